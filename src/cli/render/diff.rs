//! A diff for a reviewer: first what breaks and what is allowed, then the objects.

use anstyle::Style;
use indexmap::IndexMap;
use serde_json::json;

use super::diff_fields::{self, Detail};
use crate::check::Checker;
use crate::cli::args::{DiffFormat, DiffOutput};
use crate::cli::flags::findings_with_flags;
use crate::cli::terminal::{BOLD, GREEN, RED, YELLOW, count, safe, styled};
use crate::diff::{ChangeAction, Diff, ImageChange, Permission};
use crate::yaml::json;
use crate::{Code, Finding, Plan};

/// How many warnings of a tightened schema are spelled out without `--full`.
const SCHEMA_WARNINGS: usize = 6;
/// Every grant is spelled out. Of what is revoked, this many lines for each account are.
const REVOKED_LINES: usize = 5;
/// With more updated CRDs than this, each gets only its counts.
const FEW_CRDS: usize = 6;
const NAMES_PER_LINE: usize = 3;

/// A sign as in a unified diff, and the text after it.
pub(super) type Line = (char, String);

pub(in crate::cli) fn draw(old: &Plan, new: &Plan, diff: &Diff, options: &DiffOutput) -> String {
    let findings = findings_with_flags(&Checker::check_upgrade(old, new));
    if options.output == DiffFormat::Json {
        let mut document = json!(diff);
        document["findings"] = json!(findings);
        return json::to_pretty(&document);
    }
    if diff.is_empty() {
        return if options.output == DiffFormat::Markdown {
            "No changes.\n".to_owned()
        } else {
            String::new()
        };
    }
    let mut sections = vec![
        ("Findings", finding_lines(&findings, options.full)),
        ("Images", diff.images.iter().flat_map(image_lines).collect()),
        (
            "Permissions granted",
            permission_lines('+', &diff.permissions.granted, usize::MAX),
        ),
        (
            "Permissions revoked",
            permission_lines(
                '-',
                &diff.permissions.revoked,
                if options.full {
                    usize::MAX
                } else {
                    REVOKED_LINES
                },
            ),
        ),
        ("Objects", object_lines(diff, options.full)),
    ];
    sections.retain(|(_, lines)| !lines.is_empty());
    let names = |plan: &Plan| match plan.releases.len() {
        ..=3 => plan
            .csv_names()
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join(", "),
        many => count(many, "package"),
    };
    let title = format!("{} -> {}", names(old), names(new));
    if options.output == DiffFormat::Markdown {
        markdown(&title, &sections)
    } else {
        text(&title, &sections)
    }
}

fn text(title: &str, sections: &[(&str, Vec<Line>)]) -> String {
    let mut out = styled(BOLD, title) + "\n";
    for (heading, lines) in sections {
        out += &format!("\n{}\n", styled(BOLD, heading));
        for (sign, line) in lines {
            let style = [('+', GREEN), ('-', RED), ('~', YELLOW), ('!', RED.bold())]
                .into_iter()
                .find(|known| known.0 == *sign);
            out += &(styled(
                style.map_or(Style::new(), |known| known.1),
                &format!("{sign} {line}"),
            ) + "\n");
        }
    }
    out
}

/// All text from a bundle stands inside code, behind more backticks than it holds.
fn markdown(title: &str, sections: &[(&str, Vec<Line>)]) -> String {
    let ticks = |text: &str, least: usize| {
        "`".repeat(
            text.split(|c| c != '`')
                .map(|run| run.len() + 1)
                .max()
                .unwrap_or(0)
                .max(least),
        )
    };
    let mut out = format!("### {0} {1} {0}\n", ticks(title, 1), safe(title));
    for (heading, lines) in sections {
        let body: String = lines
            .iter()
            .map(|(sign, line)| format!("{sign} {}\n", safe(line)))
            .collect();
        out += &format!("\n**{heading}**\n\n{0}diff\n{body}{0}\n", ticks(&body, 3));
    }
    out
}

fn finding_lines(findings: &[Finding], full: bool) -> Vec<Line> {
    let (schema, mut shown): (Vec<_>, Vec<_>) = findings
        .iter()
        .partition(|finding| finding.code == Code::SchemaTightened && !full);
    // A dropped CRD is listed as retained.
    shown.retain(|finding| full || finding.code != Code::CrdDropped);
    shown.sort_by_key(|finding| !finding.is_error());
    let line = |finding: &&Finding| {
        let text = format!(
            "{}[{}] {}",
            finding.severity,
            finding.code,
            finding.message.replace("CustomResourceDefinition/", "")
        );
        let hint = finding
            .is_error()
            .then(|| (' ', format!("  hint: {}", finding.hint)));
        std::iter::once((if finding.is_error() { '!' } else { '~' }, text)).chain(hint)
    };
    let mut lines: Vec<_> = shown
        .iter()
        .chain(schema.iter().take(SCHEMA_WARNINGS))
        .flat_map(line)
        .collect();
    if let Some(rest) = schema
        .get(SCHEMA_WARNINGS..)
        .filter(|rest| !rest.is_empty())
    {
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
                image.split('@').next().map_or(0, |name| {
                    name.rfind(':')
                        .filter(|at| !name[*at..].contains('/'))
                        .unwrap_or(name.len())
                })
            };
            let (old_end, new_end) = (repository(old), repository(new));
            let shown = if old[..old_end] == new[..new_end] {
                &new[new_end..]
            } else {
                new
            };
            vec![(
                '~',
                format!("{name}: {} -> {}", short_digest(old), short_digest(shown)),
            )]
        }
        (old, new) => {
            let sides = [('-', old), ('+', new)].into_iter();
            sides
                .filter_map(|(sign, image)| {
                    Some((sign, format!("{name}: {}", short_digest(image?))))
                })
                .collect()
        }
    }
}

fn short_digest(image: &str) -> String {
    image
        .split_once("@sha256:")
        .map_or(image.to_owned(), |(name, hex)| {
            format!("{name}@sha256:{}", crate::object::shorten(hex, 12))
        })
}

/// Resources with the same verbs share a line, and sensitive grants come first. Past `most` lines for an account,
/// the rest are only counted.
fn permission_lines(sign: char, permissions: &[Permission], most: usize) -> Vec<Line> {
    let mut accounts = IndexMap::<_, IndexMap<_, IndexMap<&str, Vec<String>>>>::new();
    for each in permissions {
        let name = each
            .resource_name
            .as_ref()
            .map(|name| format!(" ({name})"))
            .unwrap_or_default();
        let groups = accounts
            .entry((&each.account, each.scope))
            .or_default()
            .entry((each.sensitive, &each.verbs))
            .or_default();
        groups
            .entry(&each.api_group)
            .or_default()
            .push(format!("{}{name}", each.resource));
    }
    let mut lines = Vec::new();
    for ((account, scope), mut rules) in accounts {
        lines.push((
            ' ',
            format!(
                "{account}, {}:",
                if scope == "cluster" {
                    "cluster-wide"
                } else {
                    "in the namespace"
                }
            ),
        ));
        rules.sort_by_cached_key(|(sensitive, _), _| sensitive.is_none());
        for ((sensitive, verbs), groups) in rules.iter().take(most) {
            let listed = |(group, resources): (&&str, &Vec<String>)| match *group {
                "" => resources.join(", "),
                _ => format!("{} in {group}", resources.join(", ")),
            };
            let mark = sensitive
                .map(|why| format!("  << {why}"))
                .unwrap_or_default();
            let resources = groups.iter().map(listed).collect::<Vec<_>>().join("; ");
            lines.push((
                if sensitive.is_some() { '!' } else { sign },
                format!("  {} on {resources}{mark}", verbs.join(",")),
            ));
        }
        let rest: usize = rules
            .values()
            .skip(most)
            .flat_map(IndexMap::values)
            .map(Vec::len)
            .sum();
        lines.extend((rest > 0).then(|| {
            (
                sign,
                format!(
                    "  … and rights on {}; see --full",
                    count(rest, "more resource")
                ),
            )
        }));
    }
    lines
}

/// Objects that change in the same way, as regenerated CRDs do, are listed together above one copy of the change.
fn object_lines(diff: &Diff, full: bool) -> Vec<Line> {
    let updated_crds = diff
        .changes
        .iter()
        .filter(|change| change.object.is_crd() && change.action == ChangeAction::Update);
    let detail = match updated_crds.count() {
        _ if full => Detail::Full,
        ..=FEW_CRDS => Detail::Brief,
        _ => Detail::CountsForCrds,
    };
    let mut alike = IndexMap::<_, Vec<&str>>::new();
    for change in &diff.changes {
        let (sign, verb) = match change.action {
            ChangeAction::Create => ('+', "create"),
            ChangeAction::Update => ('~', "update"),
            ChangeAction::Prune => ('-', "prune"),
            ChangeAction::Retain => (' ', "retain"),
        };
        let key = (
            sign,
            verb,
            &change.object.kind,
            &change.note,
            diff_fields::lines(change, &diff.images, detail),
        );
        alike.entry(key).or_default().push(&change.object.name);
    }
    let mut lines = Vec::new();
    for ((sign, verb, kind, note, fields), names) in alike {
        let note = note
            .as_ref()
            .map(|note| format!(": {note}"))
            .unwrap_or_default();
        let rows = names.chunks(if full { 1 } else { NAMES_PER_LINE });
        lines.extend(rows.map(|names| (sign, format!("{verb} {kind}/{}{note}", names.join(", ")))));
        lines.extend(
            fields
                .into_iter()
                .map(|(sign, line)| (sign, format!("    {line}"))),
        );
    }
    lines
}
