//! Sorts the graph's nodes so that dependencies come first, or finds the cycle that prevents it.
//!
//! Only an edge between two objects to apply, or between two to prune, orders anything, because
//! all pruning follows all applying. Leaving the other edges out also keeps the order of a plan's
//! steps independent of what is installed.

use std::collections::{BTreeSet, HashMap};

use super::{Action, Edge, Node, NodeIndex};
use crate::object::ObjectId;

/// Objects that each depend on the next, and the last on the first.
#[derive(Debug, PartialEq)]
pub(crate) struct Cycle(pub Vec<ObjectId>);

/// Kahn's algorithm. Of the nodes whose dependencies are all placed, it always takes the one with
/// the smallest index, so the order differs from that of `nodes` only where an edge demands it.
pub(super) fn dependencies_first(nodes: &[Node]) -> Result<Vec<NodeIndex>, Cycle> {
    let mut unplaced_dependencies = Vec::with_capacity(nodes.len());
    let mut placeable = BTreeSet::new();
    for (index, node) in nodes.iter().enumerate() {
        let count = in_same_phase(nodes, node, &node.dependencies).count();
        unplaced_dependencies.push(count);
        if count == 0 {
            placeable.insert(index);
        }
    }

    let mut order = Vec::with_capacity(nodes.len());
    while let Some(index) = placeable.pop_first() {
        order.push(index);
        let node = &nodes[index];
        for dependent in in_same_phase(nodes, node, &node.dependents) {
            unplaced_dependencies[dependent] -= 1;
            if unplaced_dependencies[dependent] == 0 {
                placeable.insert(dependent);
            }
        }
    }

    match find_cycle(nodes, &unplaced_dependencies) {
        Some(cycle) => Err(cycle),
        None => Ok(order),
    }
}

/// The other ends of `edges` that are applied like `node`, or pruned like it.
fn in_same_phase(nodes: &[Node], node: &Node, edges: &[Edge]) -> impl Iterator<Item = NodeIndex> {
    let has_phase = matches!(node.action, Action::Apply | Action::Prune);
    edges
        .iter()
        .map(|edge| edge.node)
        .filter(move |&other| has_phase && nodes[other].action == node.action)
}

/// Returns `None` if every node was placed.
///
/// A node that was not placed waits for another such node, so a walk along them must come round.
fn find_cycle(nodes: &[Node], unplaced_dependencies: &[usize]) -> Option<Cycle> {
    let mut walk = Vec::new();
    let mut position_in_walk = HashMap::new();
    let mut current = unplaced_dependencies.iter().position(|&count| count > 0)?;
    loop {
        if let Some(&start) = position_in_walk.get(&current) {
            return Some(Cycle(walk.split_off(start)));
        }
        let node = &nodes[current];
        position_in_walk.insert(current, walk.len());
        walk.push(node.id.clone());
        current = in_same_phase(nodes, node, &node.dependencies)
            .find(|&dependency| unplaced_dependencies[dependency] > 0)?;
    }
}
