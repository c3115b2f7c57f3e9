//! The error that decoding and all readers report, with a position and a hint.

use super::{MAX_DEPTH, MAX_EXPANSION};

/// Why a text is not YAML that Kubernetes reads.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{cause}")]
pub(crate) struct SyntaxError {
    /// Byte offset into the decoded text.
    pub at: usize,
    pub cause: String,
    pub hint: &'static str,
    /// Whether the text broke one of our limits, rather than a rule of YAML.
    pub past_limit: bool,
}

impl SyntaxError {
    pub(super) fn new(at: usize, cause: impl Into<String>, hint: &'static str) -> Self {
        Self {
            at,
            cause: cause.into(),
            hint,
            past_limit: false,
        }
    }

    pub(super) fn too_deep(at: usize) -> Self {
        Self {
            at,
            cause: format!("values nest deeper than {MAX_DEPTH} levels"),
            hint: "flatten the structure; no Kubernetes object needs this depth",
            past_limit: true,
        }
    }

    pub(super) fn too_much_expansion(at: usize) -> Self {
        Self {
            at,
            cause: format!("aliases grow the file past {} MiB", MAX_EXPANSION >> 20),
            hint: "repeat less through aliases",
            past_limit: true,
        }
    }

    pub(super) fn too_many_values(at: usize) -> Self {
        Self {
            at,
            cause: "the file holds millions of small values, more than fit into memory".to_owned(),
            hint: "check that this is the right input; no Kubernetes object can be this large",
            past_limit: true,
        }
    }

    pub(super) fn too_many_anchors(at: usize, limit: usize) -> Self {
        Self {
            at,
            cause: format!("the file has more than {limit} anchors"),
            hint: "remove the anchors that no alias uses",
            past_limit: true,
        }
    }

    pub(super) fn unescaped_character(at: usize, character: char) -> Self {
        let code_point = u32::from(character);
        let cause = format!("the character U+{code_point:04X} cannot stand here unescaped");
        let hint = match character {
            '\0' => "save the file as UTF-8, or as UTF-16 with a byte order mark",
            _ => "remove it, or write it as \\uXXXX in a double-quoted string",
        };
        Self::new(at, cause, hint)
    }
}
