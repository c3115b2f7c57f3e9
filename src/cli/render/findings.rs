//! Findings for a terminal, in the style of a compiler: message, source line and hint.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::cli::flags::findings_with_flags;
use crate::cli::terminal::{BOLD, RED, YELLOW, is_quiet, note, safe, styled};
use crate::{Finding, Severity};

/// Warnings are left out if the user asked for none.
pub(in crate::cli) fn snippets(findings: &[Finding]) -> String {
    let mut findings = findings_with_flags(findings);
    if is_quiet() {
        findings.retain(Finding::is_error);
    }
    findings.iter().map(snippet).collect()
}

fn snippet(finding: &Finding) -> String {
    snippet_with_notes(finding, &[("hint", finding.hint.clone())])
}

/// Each note has a label and a text. They take the place of the hint.
pub(super) fn snippet_with_notes(finding: &Finding, notes: &[(&str, String)]) -> String {
    let level = if finding.is_error() {
        Level::ERROR
    } else {
        Level::WARNING
    };
    let title = level
        .primary_title(safe(&finding.message))
        .id(finding.code.name());
    let mut group = with_place(Group::with_title(title), finding);
    for (label, text) in notes {
        group = group.element(Level::HELP.with_name(*label).message(safe(text)));
    }
    Renderer::styled().render(&[group]) + "\n\n"
}

/// Adds as much as the finding knows of its file, its line and that line's text.
fn with_place<'f>(group: Group<'f>, finding: &'f Finding) -> Group<'f> {
    let Some(file) = finding.file.as_deref().map(safe) else {
        return group;
    };
    let Some(line) = finding.line else {
        return group.element(Origin::path(file));
    };
    let Some(source) = &finding.snippet else {
        return group.element(Origin::path(file).line(line));
    };
    let underlined = underlined_from(&source.text, source.start);
    group.element(underlined.line_start(line).path(file))
}

/// A line of source, underlined from the byte `start` to its end.
fn underlined_from<'f>(line: &str, start: usize) -> Snippet<'f, Annotation<'f>> {
    // Escaping changes lengths, so the two parts are escaped apart and measured afterwards.
    let (before, marked) = line.split_at(start);
    let before = printable(before);
    let marked = printable(marked);
    let span = before.len()..before.len() + marked.trim_end().len();
    Snippet::source(before + &marked).annotation(AnnotationKind::Primary.span(span))
}

fn printable(source: &str) -> String {
    safe(&source.replace('\t', " ")).into_owned()
}

/// A problem that has no code and no place.
pub(in crate::cli) fn message(severity: Severity, text: &str, hint: Option<&str>) -> String {
    let colour = match severity {
        Severity::Error => RED,
        Severity::Warning => YELLOW,
    };
    let label = styled(colour.bold(), &severity.to_string());
    let mut out = format!("{label}: {}\n", safe(text));
    if let Some(hint) = hint {
        out += &format!("  = {}: {}\n", styled(BOLD, "hint"), safe(hint));
    }
    out
}

/// Prints a warning that is no finding, unless the user asked for none.
pub(in crate::cli) fn warn(text: &str, hint: Option<&str>) {
    if !is_quiet() {
        note(&message(Severity::Warning, text, hint));
    }
}
