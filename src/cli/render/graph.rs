//! The dependency graph as a tree, as Graphviz and as Mermaid.
//!
//! The tree is drawn by walking the graph. The other two formats are lists of numbered nodes and
//! of the edges between them.

use std::collections::{HashMap, HashSet};

use crate::ObjectId;
use crate::cli::args::GraphFormat;
use crate::cli::terminal::{DIM, safe, styled};
use crate::graph::{Action, Graph, Reason};

/// The tree is indented by at most this many characters. A long chain of dependencies would
/// otherwise be indented by its length.
const MAX_INDENT: usize = 96;

pub(in crate::cli) fn draw(graph: &Graph, format: GraphFormat) -> String {
    match format {
        GraphFormat::Tree => tree(graph),
        GraphFormat::Dot => dot(graph),
        GraphFormat::Mermaid => mermaid(graph),
    }
}

fn node_label(graph: &Graph, id: &ObjectId) -> String {
    let action = match graph.action(id) {
        Some(Action::Prune) => " (prune)",
        Some(Action::Retain(_)) => " (retain)",
        Some(Action::Leave) => " (installed)",
        Some(Action::Apply) | None => "",
    };
    format!("{}{action}", safe(&id.to_string()))
}

fn edge_label(reason: Reason) -> String {
    if reason.needs_ready() {
        format!("{reason}, ready")
    } else {
        format!("{reason}, exists")
    }
}

/// An edge from an object to its dependency, each given by its position in [`Graph::objects`].
struct NumberedEdge {
    from: usize,
    to: usize,
    label: String,
}

fn numbered_edges(graph: &Graph) -> Vec<NumberedEdge> {
    let mut numbers = HashMap::new();
    for (number, (id, _)) in graph.objects().enumerate() {
        numbers.insert(id, number);
    }
    let mut edges = Vec::new();
    for (id, _) in graph.objects() {
        for (dependency, reason) in graph.dependencies(id) {
            edges.push(NumberedEdge {
                from: numbers[id],
                to: numbers[dependency],
                label: edge_label(reason),
            });
        }
    }
    edges
}

fn dot(graph: &Graph) -> String {
    let mut out = "digraph installplan {\n  rankdir=RL;\n  node [shape=box];\n".to_owned();
    for (number, (id, _)) in graph.objects().enumerate() {
        let label = escape_for_dot(&node_label(graph, id));
        out += &format!("  n{number} [label=\"{label}\"];\n");
    }
    for NumberedEdge { from, to, label } in numbered_edges(graph) {
        out += &format!("  n{from} -> n{to} [label=\"{label}\"];\n");
    }
    out + "}\n"
}

/// Graphviz reads both backslash escapes and HTML entities in a label.
pub(super) fn escape_for_dot(text: &str) -> String {
    text.replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('&', "&amp;")
}

fn mermaid(graph: &Graph) -> String {
    let mut out = "flowchart RL\n".to_owned();
    for (number, (id, _)) in graph.objects().enumerate() {
        let label = escape_for_mermaid(&node_label(graph, id));
        out += &format!("  n{number}[\"{label}\"]\n");
    }
    for NumberedEdge { from, to, label } in numbered_edges(graph) {
        out += &format!("  n{from} -->|\"{label}\"| n{to}\n");
    }
    out
}

/// Writes every character that could be markup as an entity code, such as `#34;`.
pub(super) fn escape_for_mermaid(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if character.is_alphanumeric() || " /.-:()".contains(character) {
            escaped.push(character);
        } else {
            escaped += &format!("#{};", u32::from(character));
        }
    }
    escaped
}

/// Shows below each object what needs it.
fn tree(graph: &Graph) -> String {
    let mut tree = Tree {
        graph,
        expanded: HashSet::new(),
        out: String::new(),
    };
    for (id, _) in graph.objects() {
        if graph.dependencies(id).next().is_none() {
            tree.draw_from(id);
        }
    }
    // Objects that the plan leaves alone may need each other in a circle, which no root reaches.
    for (id, _) in graph.objects() {
        if !tree.expanded.contains(id) {
            tree.draw_from(id);
        }
    }
    tree.out
}

struct Tree<'g> {
    graph: &'g Graph,
    /// The objects that have appeared. Their dependents are shown only the first time.
    expanded: HashSet<&'g ObjectId>,
    out: String,
}

/// A line of the tree that is still to be drawn.
struct Branch<'g> {
    id: &'g ObjectId,
    /// Why the object needs the one above it.
    reason: Reason,
    indent: String,
    is_last: bool,
}

impl<'g> Tree<'g> {
    /// Keeps its own stack, because recursion would overflow on a long chain.
    fn draw_from(&mut self, root: &'g ObjectId) {
        self.expanded.insert(root);
        self.out += &format!("{}\n", node_label(self.graph, root));
        let mut stack = self.branches_last_first(root, "");
        while let Some(branch) = stack.pop() {
            self.draw_branch(&branch);
            let is_first_appearance = self.expanded.insert(branch.id);
            if is_first_appearance {
                stack.extend(self.branches_last_first(branch.id, &branch.indent_below()));
            }
        }
    }

    fn draw_branch(&mut self, branch: &Branch<'_>) {
        let mut note = format!("  [{}]", edge_label(branch.reason));
        let has_dependents = self.graph.dependents(branch.id).next().is_some();
        if has_dependents && self.expanded.contains(branch.id) {
            note += " (see above)";
        }
        let connector = if branch.is_last {
            "└── "
        } else {
            "├── "
        };
        let label = node_label(self.graph, branch.id);
        let note = styled(DIM, &note);
        self.out += &format!("{}{connector}{label}{note}\n", branch.indent);
    }

    /// The dependents of `id`, in the order in which they go onto the stack.
    fn branches_last_first(&self, id: &ObjectId, indent: &str) -> Vec<Branch<'g>> {
        let dependents: Vec<_> = self.graph.dependents(id).collect();
        let mut branches = Vec::new();
        for (id, reason) in dependents.into_iter().rev() {
            branches.push(Branch {
                id,
                reason,
                indent: indent.to_owned(),
                is_last: branches.is_empty(),
            });
        }
        branches
    }
}

impl Branch<'_> {
    fn indent_below(&self) -> String {
        if self.indent.chars().count() >= MAX_INDENT {
            self.indent.clone()
        } else if self.is_last {
            format!("{}    ", self.indent)
        } else {
            format!("{}│   ", self.indent)
        }
    }
}
