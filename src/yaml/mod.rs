//! Bytes to values as Kubernetes reads them, and values to canonical JSON and safe YAML.

mod block;
mod builder;
#[cfg(any(test, fuzzing))]
pub(crate) mod differential;
mod events;
pub(crate) mod json;
mod json_reader;
mod scalar;
#[cfg(test)]
mod tests;
mod text;
mod tree;
mod writer;

use std::sync::Arc;

pub(crate) use text::{Decoded, decode};
pub(crate) use tree::{Node, Note, Tree};
pub(crate) use writer::to_yaml;

pub(crate) const MAX_DEPTH: usize = 200;
pub(crate) const MAX_EXPANSION: u64 = 64 << 20;

/// Why a text is not YAML that Kubernetes reads.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{cause}")]
pub(crate) struct SyntaxError {
    /// Byte offset into the decoded text.
    pub at: usize,
    pub cause: String,
    pub hint: &'static str,
    pub past_limit: bool,
}

impl SyntaxError {
    fn new(at: usize, cause: impl Into<String>, hint: &'static str) -> Self {
        Self {
            at,
            cause: cause.into(),
            hint,
            past_limit: false,
        }
    }

    fn too_deep(at: usize) -> Self {
        let cause = format!("values nest deeper than {MAX_DEPTH} levels");
        Self {
            past_limit: true,
            ..Self::new(
                at,
                cause,
                "flatten the structure; no Kubernetes object needs this depth",
            )
        }
    }
}

/// Reads every document of `text`, which [`decode`] has prepared.
pub(crate) fn parse(text: &Arc<String>) -> Result<Tree, SyntaxError> {
    if !text.trim_start().starts_with('{') {
        return parse_yaml(text);
    }
    // Kubernetes tries JSON first on such a file, and falls back to YAML's flow style.
    json_reader::read(text).or_else(|error| {
        if error.past_limit {
            Err(error)
        } else {
            parse_yaml(text)
        }
    })
}

fn parse_yaml(text: &Arc<String>) -> Result<Tree, SyntaxError> {
    let survey = text::survey(text)?;
    block::read(text, &survey).map_or_else(|| events::read(text, &survey), Ok)
}
