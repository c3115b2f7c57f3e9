//! Findings with their source lines.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::Finding;
use crate::cli::flags::findings_with_flags;
use crate::cli::terminal::{BOLD, RED, YELLOW, safe, styled};

pub(in crate::cli) fn snippets(findings: &[Finding]) -> String {
    findings_with_flags(findings).iter().map(snippet).collect()
}

fn snippet(finding: &Finding) -> String {
    let level = if finding.is_error() {
        Level::ERROR
    } else {
        Level::WARNING
    };
    let mut group = Group::with_title(
        level
            .primary_title(safe(&finding.message))
            .id(finding.code.name()),
    );
    let file = finding.file.as_deref().map(safe);
    group = match (file, finding.line, &finding.snippet) {
        (Some(file), Some(line), Some(source)) => {
            let (before, after) = source.text.split_at(source.start);
            let [before, after] =
                [before, after].map(|part| safe(&part.replace('\t', " ")).into_owned());
            let marked =
                AnnotationKind::Primary.span(before.len()..before.len() + after.trim_end().len());
            group.element(
                Snippet::source(before + &after)
                    .line_start(line)
                    .path(file)
                    .annotation(marked),
            )
        }
        (Some(file), Some(line), None) => group.element(Origin::path(file).line(line)),
        (Some(file), None, _) => group.element(Origin::path(file)),
        (None, ..) => group,
    };
    let group = group.element(Level::HELP.with_name("hint").message(safe(&finding.hint)));
    Renderer::styled().render(&[group]) + "\n\n"
}

/// A problem that has no code and no place.
pub(in crate::cli) fn message(level: &str, text: &str, hint: Option<&str>) -> String {
    let label = styled(if level == "error" { RED } else { YELLOW }.bold(), level);
    let hint = hint
        .map(|hint| format!("  = {}: {}\n", styled(BOLD, "hint"), safe(hint)))
        .unwrap_or_default();
    format!("{label}: {}\n{hint}", safe(text))
}
