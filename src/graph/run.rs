//! The skip rules, as a state machine without I/O.

use std::collections::BTreeSet;
use std::fmt;

use super::{Action, Graph, Reason, Retention};
use crate::object::ObjectId;

/// Work that may be done now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Task<'g> {
    /// Create or update the object.
    Apply(&'g ObjectId),
    /// Wait until the applied object is ready, because another needs that. A dry run reports it done at once.
    AwaitReady(&'g ObjectId),
    /// Delete the object.
    Prune(&'g ObjectId),
}

impl<'g> Task<'g> {
    /// The object to work on.
    pub fn object(self) -> &'g ObjectId {
        match self {
            Self::Apply(object) | Self::AwaitReady(object) | Self::Prune(object) => object,
        }
    }
}

/// How a [`Task`] went.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// It succeeded.
    Done,
    /// It failed, for this reason.
    Failed(String),
    /// Time ran out.
    TimedOut,
    /// The driver chose to leave the object as it is, for this reason.
    Declined(String),
}

/// What became of an object.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// It is applied, and ready if anything needed that.
    Applied,
    /// It is deleted.
    Pruned,
    /// It was never to be deleted.
    Retained(Retention),
    /// Its task failed, for this reason.
    Failed(String),
    /// Its task ran out of time.
    TimedOut,
    /// The driver left it as it is, for this reason.
    Declined(String),
    /// It was not attempted, because of this dependency or dependent.
    Skipped(ObjectId, Cause),
}

/// What about a related object causes a skip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// Its task failed.
    Failed,
    /// It was skipped in turn, or declined.
    Skipped,
    /// Its task ran out of time.
    TimedOut,
    /// It stays on the cluster, and needs the object to prune.
    Kept,
    /// One of the two is to be applied, and needs the other, which is to be pruned.
    StrategyMismatch,
}

impl fmt::Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Failed => "failed",
            Self::Skipped => "was skipped",
            Self::TimedOut => "timed out",
            Self::Kept => "is kept",
            Self::StrategyMismatch => {
                "goes the other way: one is to be applied and needs one to be pruned"
            }
        })
    }
}

#[derive(Clone, Default)]
struct State {
    /// How many related objects have not yet come far enough.
    waiting: usize,
    exists: bool,
    verdict: Option<Verdict>,
}

/// One pass over a [`Graph`]. It hands out tasks and takes their outcomes; the caller does the work, in parallel if
/// it likes.
///
/// ```
/// use installplan::graph::{Outcome, Verdict};
///
/// let bundle = installplan::Bundle::from_dir("bundles/minimal")?;
/// let plan = installplan::Planner::new("operators").plan([&bundle])?;
/// let mut run = plan.graph().run();
/// while let Some(task) = run.next_task() {
///     let outcome = if task.object().kind == "Role" { Outcome::Failed("forbidden".into()) } else { Outcome::Done };
///     run.report(task, outcome);
/// }
/// let (skipped, _) = run.verdicts().find(|(_, verdict)| matches!(verdict, Verdict::Skipped(..))).unwrap();
/// assert_eq!(skipped.kind, "RoleBinding");
/// # Ok::<(), installplan::Error>(())
/// ```
#[non_exhaustive]
pub struct Run<'g> {
    graph: &'g Graph,
    states: Vec<State>,
    /// Nodes that wait for nothing, and whose next task is not yet handed out.
    runnable: BTreeSet<usize>,
    running: BTreeSet<usize>,
    /// Nodes that wait for nothing, and that the skip rules have not yet been asked about.
    undecided: Vec<usize>,
    /// Pruning starts when this reaches zero.
    open_applies: usize,
}

impl<'g> Run<'g> {
    pub(super) fn new(graph: &'g Graph) -> Self {
        let states = vec![State::default(); graph.nodes.len()];
        let (runnable, running, undecided) = Default::default();
        let mut run = Self {
            graph,
            states,
            runnable,
            running,
            undecided,
            open_applies: graph.apply_order().count(),
        };
        for (at, node) in graph.nodes.iter().enumerate() {
            let related = if node.action == Action::Apply {
                &node.dependencies
            } else {
                &node.dependents
            };
            run.states[at].waiting = related
                .iter()
                .filter(|edge| *run.action(edge.0) == node.action)
                .count();
            if let Action::Retain(retention) = &node.action {
                run.states[at].verdict = Some(Verdict::Retained(retention.clone()));
            }
        }
        run.start_phase(if run.open_applies > 0 {
            &Action::Apply
        } else {
            &Action::Prune
        });
        run.decide();
        run
    }

    /// A task that may run now. `None` while all that is left waits for running tasks, and at the end.
    pub fn next_task(&mut self) -> Option<Task<'g>> {
        let at = if self.open_applies > 0 {
            self.runnable.pop_first()
        } else {
            self.runnable.pop_last()
        }?;
        self.running.insert(at);
        Some(self.task_of(at))
    }

    /// Records how a task went. A task that is not running is ignored.
    pub fn report(&mut self, task: Task<'_>, outcome: Outcome) {
        let Some(&at) = self.graph.index.get(task.object()) else {
            return;
        };
        if self.task_of(at) != task || !self.running.remove(&at) {
            return;
        }
        match (outcome, task) {
            (Outcome::Done, Task::Apply(_)) if self.is_awaited(at) => {
                self.states[at].exists = true;
                self.release(at, |reason| !reason.needs_ready());
                self.runnable.insert(at);
            }
            (Outcome::Done, Task::Prune(_)) => self.conclude(at, Verdict::Pruned),
            (Outcome::Done, _) => self.conclude(at, Verdict::Applied),
            (Outcome::Failed(reason), _) => self.conclude(at, Verdict::Failed(reason)),
            (Outcome::Declined(reason), _) => self.conclude(at, Verdict::Declined(reason)),
            (Outcome::TimedOut, _) => self.conclude(at, Verdict::TimedOut),
        }
        self.decide();
    }

    /// Whether every object has its verdict.
    pub fn is_finished(&self) -> bool {
        self.runnable.is_empty() && self.running.is_empty()
    }

    /// The verdicts so far: objects to apply in their order, then the others in the order of pruning.
    pub fn verdicts(&self) -> impl Iterator<Item = (&'g ObjectId, &Verdict)> {
        let applied = self
            .graph
            .order
            .iter()
            .filter(|&&at| *self.action(at) == Action::Apply);
        let others = self
            .graph
            .order
            .iter()
            .rev()
            .filter(|&&at| *self.action(at) != Action::Apply);
        applied
            .chain(others)
            .filter_map(|&at| Some((&self.graph.nodes[at].id, self.states[at].verdict.as_ref()?)))
    }

    fn action(&self, at: usize) -> &'g Action {
        &self.graph.nodes[at].action
    }

    fn task_of(&self, at: usize) -> Task<'g> {
        let id = &self.graph.nodes[at].id;
        match self.action(at) {
            Action::Apply if self.states[at].exists => Task::AwaitReady(id),
            Action::Apply => Task::Apply(id),
            _ => Task::Prune(id),
        }
    }

    fn is_awaited(&self, at: usize) -> bool {
        let mut dependents = self.graph.nodes[at].dependents.iter();
        dependents.any(|&(dependent, reason)| {
            reason.needs_ready() && *self.action(dependent) == Action::Apply
        })
    }

    fn start_phase(&mut self, action: &Action) {
        let free = (0..self.states.len())
            .filter(|&at| self.action(at) == action && self.states[at].waiting == 0);
        self.undecided = free.collect();
    }

    /// Tells those that wait for `at`, over the edges that `due` picks, to wait for it no longer.
    fn release(&mut self, at: usize, due: impl Fn(Reason) -> bool) {
        let node = &self.graph.nodes[at];
        for &(other, reason) in if node.action == Action::Apply {
            &node.dependents
        } else {
            &node.dependencies
        } {
            if due(reason) && *self.action(other) == node.action {
                self.states[other].waiting -= 1;
                if self.states[other].waiting == 0 {
                    self.undecided.push(other);
                }
            }
        }
    }

    fn conclude(&mut self, at: usize, verdict: Verdict) {
        let existed = self.states[at].exists;
        self.states[at].verdict = Some(verdict);
        self.release(at, |reason| !existed || reason.needs_ready());
        if *self.action(at) == Action::Apply {
            self.open_applies -= 1;
            if self.open_applies == 0 {
                self.start_phase(&Action::Prune);
            }
        }
    }

    /// A node is judged only when all that it waits for has come in, so its reason does not depend on timing.
    fn decide(&mut self) {
        while let Some(at) = self.undecided.pop() {
            match self.obstacle(at) {
                Some((other, cause)) => self.conclude(
                    at,
                    Verdict::Skipped(self.graph.nodes[other].id.clone(), cause),
                ),
                None => _ = self.runnable.insert(at),
            }
        }
    }

    fn obstacle(&self, at: usize) -> Option<(usize, Cause)> {
        let node = &self.graph.nodes[at];
        let setback = |other: usize| match self.states[other].verdict.as_ref()? {
            Verdict::Failed(_) => Some((other, Cause::Failed)),
            Verdict::TimedOut => Some((other, Cause::TimedOut)),
            Verdict::Declined(_) if *self.action(other) == Action::Prune => {
                Some((other, Cause::Kept))
            }
            Verdict::Skipped(..) | Verdict::Declined(_) => Some((other, Cause::Skipped)),
            Verdict::Applied | Verdict::Pruned | Verdict::Retained(_) => None,
        };
        if node.action == Action::Apply {
            return node.dependencies.iter().find_map(|&(other, reason)| {
                match self.action(other) {
                    Action::Prune => Some((other, Cause::StrategyMismatch)),
                    _ if self.states[other].exists && !reason.needs_ready() => None,
                    _ => setback(other),
                }
            });
        }
        let dependent = node
            .dependents
            .iter()
            .find_map(|&(other, _)| match self.action(other) {
                Action::Apply => Some((other, Cause::StrategyMismatch)),
                Action::Prune => setback(other),
                Action::Retain(_) | Action::Leave => Some((other, Cause::Kept)),
            });
        dependent.or_else(|| node.successors.iter().find_map(|&other| setback(other)))
    }
}
