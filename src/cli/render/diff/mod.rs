//! A diff for a reviewer: first what breaks and what is allowed, then the objects.
//!
//! `findings`, `images`, `permissions` and `objects` each turn their part of a [`Diff`] into the
//! lines of a section. `document` then writes the sections for a terminal or as Markdown.

mod document;
mod fields;
mod findings;
mod fold;
mod images;
mod line;
mod objects;
mod paths;
mod permissions;
mod prose;
mod schema;
mod values;

use serde_json::json;

use self::document::Document;
use crate::check::Checker;
use crate::cli::args::{DiffFormat, DiffOutput};
use crate::cli::flags::findings_with_flags;
use crate::cli::terminal::count;
use crate::diff::Diff;
use crate::yaml::json;
use crate::{Code, Finding, Plan};

/// The title only counts the packages of a plan that has more than this.
const MAX_CSVS_IN_TITLE: usize = 3;

/// How much of a diff is shown.
#[derive(Clone, Copy, PartialEq)]
enum Detail {
    /// Everything, as `--full` asks.
    Full,
    /// Long values are cut, and long lists are summed up.
    Brief,
}

pub(in crate::cli) fn draw(old: &Plan, new: &Plan, diff: &Diff, options: &DiffOutput) -> String {
    let mut findings = findings_with_flags(&Checker::check_upgrade(old, new));
    // Two drafts of one CSV share their name, which is a fault only once one of them is installed.
    if !old.has_run {
        findings.retain(|finding| finding.code != Code::CsvNameReused);
    }
    let detail = if options.full {
        Detail::Full
    } else {
        Detail::Brief
    };
    let title = format!("{} -> {}", plan_title(old), plan_title(new));
    match options.output {
        DiffFormat::Json => to_json(diff, &findings),
        DiffFormat::Text if diff.is_empty() => String::new(),
        DiffFormat::Text => lay_out(title, diff, &findings, detail).to_text(),
        DiffFormat::Markdown if diff.is_empty() => "No changes.\n".to_owned(),
        DiffFormat::Markdown => lay_out(title, diff, &findings, detail).to_markdown(),
    }
}

fn to_json(diff: &Diff, findings: &[Finding]) -> String {
    let mut document = json!(diff);
    document["findings"] = json!(findings);
    json::to_pretty(&document)
}

fn lay_out(title: String, diff: &Diff, findings: &[Finding], detail: Detail) -> Document {
    let granted = permissions::granted_lines(&diff.permissions.granted);
    let revoked = permissions::revoked_lines(&diff.permissions.revoked, detail);
    let mut document = Document::new(title);
    document.add_section("Findings", findings::lines(findings, detail));
    document.add_section("Images", images::lines(&diff.images, detail));
    document.add_section("Permissions granted", granted);
    document.add_section("Permissions revoked", revoked);
    document.add_section("Objects", objects::lines(diff, detail));
    document
}

fn plan_title(plan: &Plan) -> String {
    let names: Vec<String> = plan.csv_names().map(ToString::to_string).collect();
    if names.len() > MAX_CSVS_IN_TITLE {
        count(names.len(), "package")
    } else {
        names.join(", ")
    }
}
