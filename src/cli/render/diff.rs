//! A diff for a reviewer: first what breaks and what is allowed, then the objects.

use anstyle::Style;
use indexmap::IndexMap;
use serde_json::json;

use super::diff_fields;
use crate::check::Checker;
use crate::cli::args::{DiffFormat, DiffOutput};
use crate::cli::terminal::{BOLD, GREEN, RED, YELLOW, count, safe, styled};
use crate::diff::{Change, ChangeAction, Diff, ImageChange, Permission};
use crate::yaml::json;
use crate::{Code, Finding, Plan};

/// How many warnings of a tightened schema are spelled out without `--full`.
const SCHEMA_WARNINGS: usize = 6;

/// A sign as in a unified diff, and the text after it.
pub(super) type Line = (char, String);

pub(in crate::cli) fn draw(old: &Plan, new: &Plan, diff: &Diff, options: &DiffOutput) -> String {
    let findings = Checker::check_upgrade(old, new);
    if options.output == DiffFormat::Json {
        let mut document = json!(diff);
        document["findings"] = json!(findings);
        return json::to_pretty(&document);
    }
    if diff.is_empty() {
        return if options.output == DiffFormat::Markdown { "No changes.\n".to_owned() } else { String::new() };
    }
    let mut sections = vec![
        ("Findings", finding_lines(&findings, options.full)),
        ("Images", diff.images.iter().flat_map(image_lines).collect()),
        ("Permissions granted", permission_lines('+', &diff.permissions.granted)),
        ("Permissions revoked", permission_lines('-', &diff.permissions.revoked)),
        ("Objects", diff.changes.iter().flat_map(|change| change_lines(change, diff, options.full)).collect()),
    ];
    sections.retain(|(_, lines)| !lines.is_empty());
    let names = |plan: &Plan| match plan.releases.len() {
        ..=3 => plan.csv_names().map(ToString::to_string).collect::<Vec<_>>().join(", "),
        many => count(many, "package"),
    };
    let title = format!("{} -> {}", names(old), names(new));
    if options.output == DiffFormat::Markdown { markdown(&title, &sections) } else { text(&title, &sections) }
}

fn text(title: &str, sections: &[(&str, Vec<Line>)]) -> String {
    let mut out = styled(BOLD, title) + "\n";
    for (heading, lines) in sections {
        out += &format!("\n{}\n", styled(BOLD, heading));
        for (sign, line) in lines {
            let style =
                [('+', GREEN), ('-', RED), ('~', YELLOW), ('!', RED.bold())].into_iter().find(|known| known.0 == *sign);
            out += &(styled(style.map_or(Style::new(), |known| known.1), &format!("{sign} {line}")) + "\n");
        }
    }
    out
}

/// All text from a bundle stands inside code, behind more backticks than it holds.
fn markdown(title: &str, sections: &[(&str, Vec<Line>)]) -> String {
    let ticks = |text: &str, least: usize| {
        "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).max().unwrap_or(0).max(least))
    };
    let mut out = format!("### {0} {1} {0}\n", ticks(title, 1), safe(title));
    for (heading, lines) in sections {
        let body: String = lines.iter().map(|(sign, line)| format!("{sign} {}\n", safe(line))).collect();
        out += &format!("\n**{heading}**\n\n{0}diff\n{body}{0}\n", ticks(&body, 3));
    }
    out
}

fn finding_lines(findings: &[Finding], full: bool) -> Vec<Line> {
    let (schema, mut shown): (Vec<_>, Vec<_>) =
        findings.iter().partition(|finding| finding.code == Code::SchemaTightened && !full);
    shown.sort_by_key(|finding| !finding.is_error());
    let line = |finding: &&Finding| {
        let text = format!(
            "{}[{}] {}",
            finding.severity,
            finding.code,
            finding.message.replace("CustomResourceDefinition/", "")
        );
        let hint = finding.is_error().then(|| (' ', format!("  hint: {}", finding.hint)));
        std::iter::once((if finding.is_error() { '!' } else { '~' }, text)).chain(hint)
    };
    let mut lines: Vec<_> = shown.iter().chain(schema.iter().take(SCHEMA_WARNINGS)).flat_map(line).collect();
    if let Some(rest) = schema.get(SCHEMA_WARNINGS..).filter(|rest| !rest.is_empty()) {
        let crds: indexmap::IndexSet<_> = rest
            .iter()
            .flat_map(|finding| &finding.object)
            .map(|crd| crd.name.split('.').next().unwrap_or_default())
            .collect();
        let names = Vec::from_iter(crds).join(", ");
        lines.push((
            '~',
            format!(
                "warning[{}] {} more, in {names}; see `installplan check --from` or --full",
                Code::SchemaTightened,
                rest.len()
            ),
        ));
    }
    lines
}

fn image_lines(image: &ImageChange) -> Vec<Line> {
    let name = &image.name;
    match (image.old.as_deref(), image.new.as_deref()) {
        (Some(old), Some(new)) => {
            let repository = |image: &'_ str| {
                image
                    .split('@')
                    .next()
                    .map_or(0, |name| name.rfind(':').filter(|at| !name[*at..].contains('/')).unwrap_or(name.len()))
            };
            let (old_end, new_end) = (repository(old), repository(new));
            let shown = if old[..old_end] == new[..new_end] { &new[new_end..] } else { new };
            vec![('~', format!("{name}: {} -> {}", short_digest(old), short_digest(shown)))]
        }
        (old, new) => {
            let sides = [('-', old), ('+', new)].into_iter();
            sides.filter_map(|(sign, image)| Some((sign, format!("{name}: {}", short_digest(image?))))).collect()
        }
    }
}

fn short_digest(image: &str) -> String {
    image
        .split_once("@sha256:")
        .map_or(image.to_owned(), |(name, hex)| format!("{name}@sha256:{}", crate::object::shorten(hex, 12)))
}

/// Resources with the same verbs share a line. Sensitive grants come first.
fn permission_lines(sign: char, permissions: &[Permission]) -> Vec<Line> {
    let mut accounts = IndexMap::<_, IndexMap<_, Vec<String>>>::new();
    for each in permissions {
        let resource = match &each.resource_name {
            Some(name) => format!("{} ({name})", each.resource),
            None => each.resource.clone(),
        };
        let rules = accounts.entry((&each.account, each.scope)).or_default();
        rules
            .entry((each.sensitive.is_none(), each.sensitive, &each.api_group, &each.verbs))
            .or_default()
            .push(resource);
    }
    let mut lines = Vec::new();
    for ((account, scope), mut rules) in accounts {
        lines.push((
            ' ',
            format!("{account}, {}:", if scope == "cluster" { "cluster-wide" } else { "in the namespace" }),
        ));
        rules.sort_by_cached_key(|key, _| key.0);
        for ((_, sensitive, group, verbs), resources) in rules {
            let group = if group.is_empty() { String::new() } else { format!(" in {group}") };
            let mark = sensitive.map(|why| format!("  << {why}")).unwrap_or_default();
            lines.push((
                if sensitive.is_some() { '!' } else { sign },
                format!("  {} on {}{group}{mark}", verbs.join(","), resources.join(", ")),
            ));
        }
    }
    lines
}

fn change_lines(change: &Change, diff: &Diff, full: bool) -> Vec<Line> {
    let (sign, verb) = match change.action {
        ChangeAction::Create => ('+', "create"),
        ChangeAction::Update => ('~', "update"),
        ChangeAction::Prune => ('-', "prune"),
        ChangeAction::Retain => (' ', "retain"),
    };
    let note = change.note.as_ref().map(|note| format!(": {note}")).unwrap_or_default();
    let fields =
        diff_fields::lines(change, &diff.images, full).into_iter().map(|(sign, line)| (sign, format!("    {line}")));
    std::iter::once((sign, format!("{verb} {}{note}", change.object))).chain(fields).collect()
}
