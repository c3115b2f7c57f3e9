//! Turns the parser's errors into ours, each with a hint at the likely mistake.

use granit_parser::{ErrorKind, ScanError};

use super::byte_offset;
use crate::yaml::SyntaxError;

pub(super) fn explain(source: &str, error: &ScanError) -> SyntaxError {
    let at = byte_offset(source, error.marker());
    if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) {
        return SyntaxError::too_deep(at);
    }
    let hint = hint_for_pasted_text(source, at).unwrap_or_else(|| hint_for_kind(error));
    SyntaxError::new(at, error.info(), hint)
}

/// Recognises what copying from a web page leaves behind, which causes errors of many kinds.
fn hint_for_pasted_text(source: &str, at: usize) -> Option<&'static str> {
    if line_and_line_above(source, at).contains('\u{A0}') {
        Some("replace the no-break space (U+00A0) in or just above this line with a plain one")
    } else if source[at..].starts_with("```") {
        Some("remove the Markdown fence around the YAML")
    } else {
        None
    }
}

fn line_and_line_above(source: &str, at: usize) -> &str {
    let start = match source[..at].rmatch_indices('\n').nth(1) {
        Some((newline, _)) => newline,
        None => 0,
    };
    let end = match source[at..].find('\n') {
        Some(distance) => at + distance,
        None => source.len(),
    };
    &source[start..end]
}

fn hint_for_kind(error: &ScanError) -> &'static str {
    match error.kind() {
        ErrorKind::TabNotAllowed
        | ErrorKind::TabInBlockIndentation
        | ErrorKind::TabInIndentation
        | ErrorKind::TabInPlainScalar
        | ErrorKind::TabAtBlockScalarStart => "indent with spaces, not tabs",
        ErrorKind::UnknownAnchor => {
            "define the anchor with `&name` earlier in the same document, or quote the value"
        }
        ErrorKind::UnclosedQuotedScalar | ErrorKind::DocumentIndicatorInQuotedScalar => {
            "close the quotation mark"
        }
        ErrorKind::UnknownQuotedScalarEscape => "double the backslash, or use single quotes",
        ErrorKind::CommentNotSeparated => "put a space before the `#`",
        ErrorKind::BomInsideDocument => {
            "remove the byte order mark; joining files often leaves one"
        }
        ErrorKind::UnexpectedCharacter { .. } => "quote a value that starts with this character",
        ErrorKind::MappingValueNotAllowed => {
            "check this line's indentation, and quote a value that contains `: `"
        }
        _ => "check the indentation, quotes and brackets of this line and of those above it",
    }
}
