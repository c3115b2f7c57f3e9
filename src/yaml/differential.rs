//! Holds the fast reader to the full one, for tests and for fuzzing.

use std::sync::Arc;

use serde_json::Value;

use super::{Tree, block, decode, events, text};

/// Whether the fast reader took these bytes. Panics if the full reader makes something else of them.
pub fn readers_agree(bytes: &[u8]) -> bool {
    let source = Arc::new(decode(bytes.to_vec()).text);
    let Ok(survey) = text::survey(&source) else {
        return false;
    };
    let full = events::read(&source, &survey);
    let Some(fast) = block::read(&source, &survey) else {
        return false;
    };
    let contents = |tree: Tree| {
        (
            tree.documents()
                .map(|root| root.to_value())
                .collect::<Vec<Value>>(),
            tree.notes,
        )
    };
    assert_eq!(
        Ok(contents(fast)),
        full.map(contents),
        "the readers differ on {source:?}"
    );
    true
}
