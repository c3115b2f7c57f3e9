//! Checks that the fast YAML reader agrees with the full one, for tests and for fuzzing.

use std::sync::Arc;

use serde_json::Value;

use super::{Node, Note, Survey, Tree, block, decode, events};

/// What both readers must agree on.
#[derive(Debug, PartialEq)]
struct Contents {
    documents: Vec<Value>,
    notes: Vec<Note>,
}

impl Contents {
    fn of(tree: Tree) -> Self {
        Self {
            documents: tree.documents().map(Node::to_value).collect(),
            notes: tree.notes,
        }
    }
}

/// Runs both readers, and returns whether the fast one accepted these bytes.
///
/// # Panics
///
/// If the fast reader accepts the bytes and the full reader gives another result.
pub fn readers_agree(bytes: &[u8]) -> bool {
    let source = Arc::new(decode(bytes.to_vec()).text);
    let Ok(survey) = Survey::of(&source) else {
        return false;
    };
    // The full reader runs on every input, so that fuzzing finds its panics too.
    let full = events::read(&source, &survey);
    let Some(fast) = block::read(&source, &survey) else {
        return false;
    };
    assert_eq!(
        Ok(Contents::of(fast)),
        full.map(Contents::of),
        "the readers differ on {source:?}"
    );
    true
}
