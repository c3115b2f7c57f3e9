//! The dependency graph as a tree, as Graphviz and as Mermaid.

use std::collections::{HashMap, HashSet};

use crate::ObjectId;
use crate::cli::args::GraphFormat;
use crate::cli::terminal::{DIM, safe, styled};
use crate::graph::{Action, Graph, Reason};

/// A long chain would otherwise be indented by its length.
const MAX_INDENT: usize = 24;

fn label(graph: &Graph, id: &ObjectId) -> String {
    let fate = match graph.action(id) {
        Some(Action::Prune) => " (prune)",
        Some(Action::Retain(_)) => " (retain)",
        Some(Action::Leave) => " (installed)",
        _ => "",
    };
    format!("{}{fate}", safe(&id.to_string()))
}

fn edge_label(reason: Reason) -> String {
    format!(
        "{reason}, {}",
        if reason.needs_ready() {
            "ready"
        } else {
            "exists"
        }
    )
}

pub(in crate::cli) fn draw(graph: &Graph, format: GraphFormat) -> String {
    let numbers: HashMap<_, _> = graph.objects().map(|(id, _)| id).zip(0_usize..).collect();
    let nodes = graph
        .objects()
        .map(|(id, _)| (numbers[id], label(graph, id)));
    let edges = graph.objects().flat_map(|(id, _)| {
        graph
            .dependencies(id)
            .map(move |(needed, reason)| (id, needed, reason))
    });
    let edges = edges.map(|(from, to, reason)| (numbers[from], numbers[to], edge_label(reason)));
    match format {
        GraphFormat::Tree => tree(graph),
        GraphFormat::Dot => {
            let escape = |text: &str| {
                text.replace('\\', "\\\\")
                    .replace('"', "\\\"")
                    .replace('&', "&amp;")
            };
            let nodes: String = nodes
                .map(|(number, label)| format!("  n{number} [label=\"{}\"];\n", escape(&label)))
                .collect();
            let edges: String = edges
                .map(|(from, to, label)| format!("  n{from} -> n{to} [label=\"{label}\"];\n"))
                .collect();
            format!(
                "digraph installplan {{\n  rankdir=RL;\n  node [shape=box];\n{nodes}{edges}}}\n"
            )
        }
        GraphFormat::Mermaid => {
            let escape = |c: char| {
                if c.is_alphanumeric() || " /.-:()".contains(c) {
                    c.to_string()
                } else {
                    format!("#{};", u32::from(c))
                }
            };
            let nodes: String = nodes
                .map(|(number, label)| {
                    format!(
                        "  n{number}[\"{}\"]\n",
                        label.chars().map(escape).collect::<String>()
                    )
                })
                .collect();
            let edges: String = edges
                .map(|(from, to, label)| format!("  n{from} -->|\"{label}\"| n{to}\n"))
                .collect();
            format!("flowchart RL\n{nodes}{edges}")
        }
    }
}

/// Below each object, what needs it. An object's own dependents are shown only where it first appears.
fn tree(graph: &Graph) -> String {
    let (mut out, mut expanded) = (String::new(), HashSet::new());
    let roots = graph
        .objects()
        .filter(|(id, _)| graph.dependencies(id).next().is_none());
    // Objects that are left alone are not sorted, so they may need each other in a circle without any root.
    for (root, _) in roots.chain(graph.objects()) {
        let mut stack = if expanded.contains(root) {
            vec![]
        } else {
            vec![(root, None, String::new(), true)]
        };
        while let Some((id, reason, indent, is_last)) = stack.pop() {
            let (branch, below) = match reason {
                None => ("", ""),
                Some(_) if is_last => ("└── ", "    "),
                Some(_) => ("├── ", "│   "),
            };
            let dependents: Vec<_> = graph.dependents(id).collect();
            let is_first = expanded.insert(id);
            let repeat = if is_first || dependents.is_empty() {
                ""
            } else {
                " (see above)"
            };
            let why = reason
                .map(|reason| styled(DIM, &format!("  [{}]{repeat}", edge_label(reason))))
                .unwrap_or_default();
            out += &format!("{indent}{branch}{}{why}\n", label(graph, id));
            let indent = if indent.chars().count() < 4 * MAX_INDENT {
                indent + below
            } else {
                indent
            };
            let children = dependents
                .into_iter()
                .rev()
                .enumerate()
                .filter(|_| is_first);
            stack.extend(children.map(|(position, (dependent, reason))| {
                (dependent, Some(reason), indent.clone(), position == 0)
            }));
        }
    }
    out
}
