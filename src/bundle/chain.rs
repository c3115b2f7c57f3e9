//! The entries of a channel that OLM chooses from.

use std::collections::{HashMap, HashSet};

use super::Edges;
use crate::object::CsvName;

/// Positions in `entries`, best first: the head and all that it replaces in turn, without those
/// that some entry skips.
///
/// A valid catalog's channel has one head. Of several, the one that is listed last comes first.
pub(crate) fn chain(entries: &[(&CsvName, &Edges)]) -> Vec<usize> {
    let mut replaced = HashSet::new();
    let mut skipped = HashSet::new();
    // Each entry is taken out when it is reached, so that a cycle ends the chain.
    let mut unvisited = HashMap::new();
    for (position, &(name, edges)) in entries.iter().enumerate() {
        replaced.extend(&edges.replaces);
        skipped.extend(&edges.skips);
        unvisited.insert(name, position);
    }

    let mut heads = Vec::new();
    for &(name, _) in entries.iter().rev() {
        if !replaced.contains(name) && !skipped.contains(name) {
            heads.push(name);
        }
    }
    // Edges that go round in a circle leave no head.
    if heads.is_empty() {
        heads.extend(entries.last().map(|&(name, _)| name));
    }

    let mut chain = Vec::new();
    for head in heads {
        let mut next = unvisited.remove(head);
        while let Some(position) = next {
            let (name, edges) = entries[position];
            if !skipped.contains(name) {
                chain.push(position);
            }
            next = edges
                .replaces
                .as_ref()
                .and_then(|old| unvisited.remove(old));
        }
    }
    chain
}
