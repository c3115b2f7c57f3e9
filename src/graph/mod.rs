//! Dependencies between objects, their order, and the rules for skipping.
//!
//! A [`Graph`] comes from [`Plan::graph`](crate::Plan::graph). It covers applying and pruning together.

pub(crate) mod links;
pub(crate) mod mutation;
mod run;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::fmt;

use serde::{Deserialize, Serialize};

pub use run::{Cause, Outcome, Run, Task, Verdict};

use crate::object::{ObjectId, PackageName};

/// What is to happen to an object.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// It has a step.
    Apply,
    /// The installed version has it, and the new one does not.
    Prune,
    /// The new version lacks it, but it stays.
    Retain(Retention),
    /// It belongs to a package that the plan does not touch.
    Leave,
}

/// Why an object stays although the new version lacks it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Retention {
    /// It is a CRD, a Namespace or a volume claim.
    UserData,
    /// An annotation says to keep it.
    Annotated,
    /// Another package also has it.
    HandedOver(PackageName),
    /// It is the CSV that the new one replaces.
    Replaced,
    /// It is the namespace that is installed into.
    TargetNamespace,
    /// Pruning is switched off.
    PruningOff,
}

impl fmt::Display for Retention {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::UserData => "it may hold users' data; only --prune all deletes it",
            Self::Annotated => "it is annotated to be kept",
            Self::HandedOver(package) => {
                return write!(formatter, "it is handed over to the package {package}");
            }
            Self::Replaced => "it runs the operator until OLM retires it",
            Self::TargetNamespace => "it is the target namespace",
            Self::PruningOff => "pruning is off",
        })
    }
}

/// Why one object depends on another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Reason {
    /// The annotation `config.kubernetes.io/depends-on` lists it.
    DependsOn,
    /// The annotation `config.kubernetes.io/apply-time-mutation` reads from it.
    Mutation,
    /// It is the CRD of a custom resource.
    Definition,
    /// It is the object's Namespace.
    Namespace,
    /// It is the CSV that owns the object.
    Owner,
    /// It is the role of a binding.
    Role,
    /// It is the ServiceAccount of a token Secret.
    Account,
}

impl Reason {
    /// Whether the dependency must be ready, and not only exist.
    pub fn needs_ready(self) -> bool {
        matches!(self, Self::DependsOn | Self::Mutation | Self::Definition)
    }

    pub(crate) fn is_explicit(self) -> bool {
        matches!(self, Self::DependsOn | Self::Mutation)
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::DependsOn => "depends-on",
            Self::Mutation => "apply-time-mutation",
            Self::Definition => "definition",
            Self::Namespace => "namespace",
            Self::Owner => "owner",
            Self::Role => "role",
            Self::Account => "account",
        })
    }
}

#[derive(Clone, Debug)]
struct Node {
    id: ObjectId,
    action: Action,
    dependencies: Vec<(usize, Reason)>,
    dependents: Vec<(usize, Reason)>,
    /// For an object to prune: those whose old version needs it, and so must be applied first.
    successors: Vec<usize>,
}

/// The objects to apply and to prune, what each needs, and one order for all of them.
///
/// ```
/// let bundle = installplan::Bundle::from_dir("bundles/minimal")?;
/// let plan = installplan::Planner::new("operators").plan([&bundle])?;
/// let csv = plan.graph().apply_order().next().unwrap();
/// assert!(plan.graph().dependents(csv).any(|(object, _)| object.kind == "ServiceAccount"));
/// # Ok::<(), installplan::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Graph {
    /// In the plain order, so that a smaller index is a smaller step.
    nodes: Vec<Node>,
    index: HashMap<ObjectId, usize>,
    order: Vec<usize>,
}

/// Objects that each depend on the next, and the last on the first.
#[derive(Debug, PartialEq)]
pub(crate) struct Cycle(pub Vec<ObjectId>);

impl Graph {
    /// Edges go from an object to its dependency. One that names no node is left out.
    pub(crate) fn new<'e>(
        mut objects: Vec<(ObjectId, Action)>,
        edges: impl IntoIterator<Item = (&'e ObjectId, &'e ObjectId, Reason)>,
    ) -> Result<Self, Cycle> {
        objects.sort_by(|a, b| a.0.plain_order().cmp(&b.0.plain_order()));
        let index: HashMap<_, _> = objects
            .iter()
            .enumerate()
            .map(|(at, (id, _))| (id.clone(), at))
            .collect();
        let unlinked = |(id, action)| Node {
            id,
            action,
            dependencies: vec![],
            dependents: vec![],
            successors: vec![],
        };
        let mut nodes: Vec<Node> = objects.into_iter().map(unlinked).collect();
        let known = edges
            .into_iter()
            .filter_map(|(from, to, reason)| Some((*index.get(from)?, *index.get(to)?, reason)));
        let mut edges: Vec<_> = known.collect();
        // Of several reasons for one pair, those that need readiness sort first.
        edges.sort_unstable();
        edges.dedup_by_key(|&mut (from, to, _)| (from, to));
        for (from, to, reason) in edges {
            nodes[from].dependencies.push((to, reason));
            nodes[to].dependents.push((from, reason));
        }
        let order = sort(&nodes)?;
        Ok(Self {
            nodes,
            index,
            order,
        })
    }

    /// Holds back the pruning of `old` unless `new` is applied.
    pub(crate) fn prune_only_after(&mut self, old: &ObjectId, new: &ObjectId) {
        if let (Some(&old), Some(&new)) = (self.index.get(old), self.index.get(new))
            && (&self.nodes[old].action, &self.nodes[new].action)
                == (&Action::Prune, &Action::Apply)
        {
            self.nodes[old].successors.push(new);
        }
    }

    /// Every object with its action, dependencies first.
    pub fn objects(&self) -> impl DoubleEndedIterator<Item = (&ObjectId, &Action)> {
        self.order
            .iter()
            .map(|&at| (&self.nodes[at].id, &self.nodes[at].action))
    }

    /// What is to happen to `object`, if it is in the graph.
    pub fn action(&self, object: &ObjectId) -> Option<&Action> {
        self.index.get(object).map(|&at| &self.nodes[at].action)
    }

    /// The objects to apply, in the order of the plan's steps.
    pub fn apply_order(&self) -> impl Iterator<Item = &ObjectId> {
        self.objects()
            .filter(|(_, action)| **action == Action::Apply)
            .map(|(id, _)| id)
    }

    /// The objects to prune, dependents first.
    pub fn prune_order(&self) -> impl Iterator<Item = &ObjectId> {
        self.objects()
            .rev()
            .filter(|(_, action)| **action == Action::Prune)
            .map(|(id, _)| id)
    }

    /// What `object` needs directly.
    pub fn dependencies(
        &self,
        object: &ObjectId,
    ) -> impl Iterator<Item = (&ObjectId, Reason)> + use<'_> {
        self.named(
            self.index
                .get(object)
                .map_or(&[], |&at| &self.nodes[at].dependencies),
        )
    }

    /// What needs `object` directly.
    pub fn dependents(
        &self,
        object: &ObjectId,
    ) -> impl Iterator<Item = (&ObjectId, Reason)> + use<'_> {
        self.named(
            self.index
                .get(object)
                .map_or(&[], |&at| &self.nodes[at].dependents),
        )
    }

    fn named<'g>(
        &'g self,
        edges: &'g [(usize, Reason)],
    ) -> impl Iterator<Item = (&'g ObjectId, Reason)> {
        edges
            .iter()
            .map(|&(at, reason)| (&self.nodes[at].id, reason))
    }

    /// Starts a pass over the graph. The graph stays as it is, and can be run again.
    pub fn run(&self) -> Run<'_> {
        Run::new(self)
    }
}

/// Takes the smallest node whose dependencies are all placed.
///
/// Only an edge between two objects to apply, or two to prune, orders anything, as all pruning follows all applying.
/// Leaving the others out keeps the order of steps independent of what is installed.
fn sort(nodes: &[Node]) -> Result<Vec<usize>, Cycle> {
    let orders = |a: usize, b: usize| {
        matches!(
            (&nodes[a].action, &nodes[b].action),
            (Action::Apply, Action::Apply) | (Action::Prune, Action::Prune)
        )
    };
    let needs = |at: usize| {
        nodes[at]
            .dependencies
            .iter()
            .map(|edge| edge.0)
            .filter(move |&to| orders(at, to))
    };
    let mut waiting: Vec<usize> = (0..nodes.len()).map(|at| needs(at).count()).collect();
    let mut free: BinaryHeap<_> = (0..nodes.len())
        .filter(|&at| waiting[at] == 0)
        .map(Reverse)
        .collect();
    let mut order = Vec::with_capacity(nodes.len());
    while let Some(Reverse(at)) = free.pop() {
        order.push(at);
        for &(dependent, _) in nodes[at]
            .dependents
            .iter()
            .filter(|edge| orders(edge.0, at))
        {
            waiting[dependent] -= 1;
            if waiting[dependent] == 0 {
                free.push(Reverse(dependent));
            }
        }
    }
    // Each node that is left waits for another that is left, so a walk along them must come round.
    let (mut walk, mut seen_at) = (Vec::new(), HashMap::new());
    let mut next = waiting.iter().position(|&count| count > 0);
    while let Some(at) = next {
        if let Some(start) = seen_at.insert(at, walk.len()) {
            return Err(Cycle(walk.split_off(start)));
        }
        walk.push(nodes[at].id.clone());
        next = needs(at).find(|&to| waiting[to] > 0);
    }
    Ok(order)
}
