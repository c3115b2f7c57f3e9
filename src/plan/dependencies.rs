//! Builds a plan's graph: its steps, what is to be pruned, and what must stay.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::installed::{Installed, InstalledObject, Ownership};
use super::release::{Release, defined_kind};
use super::{Holder, Step};
use crate::finding::{Code, Error, Finding};
use crate::graph::links::{self, DEPENDS_ON, Link};
use crate::graph::{Action, Cycle, Graph, Reason, Retention, mutation};
use crate::object::{ObjectId, path};

/// How much of what a new version lacks is deleted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Prune {
    /// Nothing.
    None,
    /// All but CRDs, Namespaces and volume claims, which hold users' data.
    #[default]
    Safe,
    /// Those too, unless something that stays needs them.
    All,
}

/// Why an object that the new version lacks stays, judged by the object alone.
pub(crate) fn retention(id: &ObjectId, annotated: bool, prune: Prune) -> Option<Retention> {
    let holds_data = id.is_crd() || id.is("", "Namespace") || id.is("", "PersistentVolumeClaim");
    match prune {
        _ if annotated => Some(Retention::Annotated),
        Prune::None => Some(Retention::PruningOff),
        Prune::Safe if holds_data => Some(Retention::UserData),
        _ => None,
    }
}

struct Node {
    action: Action,
    needs: Vec<Link>,
    defines: Option<(String, String)>,
}

pub(super) struct Context<'c> {
    pub namespace: &'c str,
    pub releases: &'c [Release],
    pub installed: &'c Installed,
    /// The packages that are planned or removed, whose installed objects may go.
    pub touched: &'c BTreeSet<Holder>,
    /// Objects that an input wants, but that an installed package keeps.
    pub ceded: &'c BTreeSet<&'c ObjectId>,
    pub prune: Prune,
    /// A saved plan may depend on objects that were installed when it was made.
    pub demands_dependencies: bool,
}

impl Context<'_> {
    pub fn graph(&self, steps: &[Step]) -> Result<Graph, Error> {
        let mut errors = Vec::new();
        let mut nodes: BTreeMap<&ObjectId, Node> = steps
            .iter()
            .map(|step| (step.object(), self.step_node(step, &mut errors)))
            .collect();
        self.add_installed(&mut nodes);
        let definitions: HashMap<_, _> = nodes
            .iter()
            .filter_map(|(&id, node)| Some((node.defines.as_ref()?, id)))
            .collect();
        let needs = |id: &ObjectId, stated: &[Link]| self.needs(id, stated, &nodes, &definitions);

        let mut edges = Vec::new();
        for (&id, node) in &nodes {
            edges.extend(
                needs(id, &node.needs)
                    .into_iter()
                    .map(|(to, reason)| (id, to, reason)),
            );
        }
        edges.retain(|(from, to, _)| {
            nodes[from].action != Action::Leave || nodes[to].action == Action::Prune
        });
        if self.demands_dependencies {
            errors.extend(steps.iter().flat_map(|step| self.unmet(step, &nodes)));
        }
        let linked: BTreeSet<_> = edges.iter().flat_map(|&(from, to, _)| [from, to]).collect();
        let shown = nodes
            .iter()
            .filter(|(id, node)| node.action != Action::Leave || linked.contains(*id));
        let sorted = Graph::new(
            shown
                .map(|(&id, node)| (id.clone(), node.action.clone()))
                .collect(),
            edges,
        );
        let mut graph = sorted.unwrap_or_else(|cycle| {
            errors.push(cycle_error(&cycle, steps));
            Graph::default()
        });
        errors.extend(
            steps
                .iter()
                .flat_map(|step| breaks_tiers(step, &graph, &nodes)),
        );
        Error::if_any(&errors)?;

        // Until an object is applied, its installed version is still there, and needs what it needed.
        for release in self.releases {
            let Some(old) = self
                .installed
                .get(&Holder::new(self.namespace, &release.package))
            else {
                continue;
            };
            let generated: Vec<_> = steps
                .iter()
                .filter(|step| step.holders.contains(&release.package) && step.is_generated())
                .collect();
            for (id, holding) in &old.objects {
                graph.prune_only_after(id, release.csv.object());
                generated
                    .iter()
                    .filter(|_| holding.generated)
                    .for_each(|new| graph.prune_only_after(id, new.object()));
                needs(id, &holding.needs)
                    .into_iter()
                    .for_each(|(needed, _)| graph.prune_only_after(needed, id));
            }
        }
        Ok(graph)
    }

    fn step_node(&self, step: &Step, errors: &mut Vec<Finding>) -> Node {
        let mut malformed = Vec::new();
        let mut needs = links::stated(step.object(), step.outline(), &mut malformed);
        errors.extend(
            malformed
                .into_iter()
                .filter(|_| self.demands_dependencies)
                .map(|each| {
                    let message = format!(
                        "the annotation `{}` of {} is malformed: {}",
                        each.annotation,
                        step.object(),
                        each.cause
                    );
                    step.finding(
                        Code::DependencyMalformed,
                        &path!["metadata", "annotations", each.annotation],
                        message,
                        each.hint,
                    )
                }),
        );
        if step.is_owned() {
            let owners = step
                .holders
                .iter()
                .filter_map(|package| self.releases.iter().find(|each| each.package == *package));
            needs.extend(owners.map(|release| Link {
                to: release.csv.object().clone(),
                reason: Reason::Owner,
            }));
        }
        Node {
            action: Action::Apply,
            needs,
            defines: defined_kind(step.outline()),
        }
    }

    fn add_installed<'n>(&'n self, nodes: &mut BTreeMap<&'n ObjectId, Node>) {
        let node = |action, holding: &InstalledObject| Node {
            action,
            needs: holding.needs.clone(),
            defines: holding.defines.clone(),
        };
        let holdings = |touched: bool| {
            let packages = self
                .installed
                .iter()
                .filter(move |(holder, _)| self.touched.contains(holder) == touched);
            packages.flat_map(|(holder, old)| {
                old.objects
                    .iter()
                    .map(move |(id, holding)| (holder, id, holding))
            })
        };
        let ours: BTreeSet<_> = holdings(true).map(|(_, id, _)| id).collect();
        for (holder, id, holding) in holdings(false) {
            let action = match (
                ours.contains(id) && !self.ceded.contains(id),
                holding.ownership,
            ) {
                (true, Ownership::Leftover) => continue,
                (true, _) => Action::Retain(Retention::HandedOver(holder.package.clone())),
                (false, _) => Action::Leave,
            };
            nodes.entry(id).or_insert_with(|| node(action, holding));
        }
        for (holder, id, holding) in holdings(true) {
            let is_upgraded = self
                .releases
                .iter()
                .any(|release| release.package == holder.package);
            let stays = match id {
                _ if id.is_csv() && is_upgraded => Some(Retention::Replaced),
                _ if id.is("", "Namespace") && id.name == self.namespace => {
                    Some(Retention::TargetNamespace)
                }
                _ => retention(id, holding.keep, self.prune),
            };
            let mut node = node(stays.map_or(Action::Prune, Action::Retain), holding);
            // What is retained is taken from its old owner, so it does not keep that owner alive.
            node.needs
                .retain(|link| link.reason != Reason::Owner || node.action == Action::Prune);
            nodes.entry(id).or_insert(node);
        }
    }

    /// The nodes that an object needs: those that it names, its CRD and its Namespace.
    fn needs<'n>(
        &self,
        id: &ObjectId,
        stated: &[Link],
        nodes: &BTreeMap<&'n ObjectId, Node>,
        definitions: &HashMap<&(String, String), &'n ObjectId>,
    ) -> Vec<(&'n ObjectId, Reason)> {
        let mut found: Vec<_> = stated
            .iter()
            .filter_map(|link| Some((find(link, nodes)?, link.reason)))
            .collect();
        // The CRDs of CSVs and of CRDs are there before any plan runs.
        if id.tier() == crate::object::Tier::Others {
            found.extend(
                definitions
                    .get(&(id.group.clone(), id.kind.clone()))
                    .map(|&crd| (crd, Reason::Definition)),
            );
        }
        if let Some(namespace) = id
            .namespace
            .as_deref()
            .filter(|namespace| *namespace != self.namespace)
        {
            let node = nodes.get_key_value(&ObjectId::new("", "Namespace", None, namespace));
            found.extend(node.map(|(&namespace, _)| (namespace, Reason::Namespace)));
        }
        found
    }

    fn unmet(&self, step: &Step, nodes: &BTreeMap<&ObjectId, Node>) -> Vec<Finding> {
        let is_target = |id: &ObjectId| id.is("", "Namespace") && id.name == self.namespace;
        let explicit = nodes[step.object()]
            .needs
            .iter()
            .filter(|link| link.reason.is_explicit());
        let report = |link: &Link| {
            let similar = nodes
                .keys()
                .find(|id| id.name == link.to.name && id.kind.eq_ignore_ascii_case(&link.to.kind));
            let hint = match similar {
                Some(id) => format!("write `{id:#}`, which is where the plan puts it"),
                None => "ship that object, add its bundle to the plan, or name its plan with --installed".to_owned(),
            };
            let message = format!(
                "{} depends on `{:#}`, which is neither in the plan nor installed",
                step.object(),
                link.to
            );
            step.finding(
                Code::DependencyMissing,
                &annotation_of(link.reason),
                message,
                hint,
            )
        };
        explicit
            .filter(|link| find(link, nodes).is_none() && !is_target(&link.to))
            .map(report)
            .collect()
    }
}

/// A `sourceRef` without a namespace gets its target's, which is wrong if the source turns out to have none.
fn find<'n>(link: &Link, nodes: &BTreeMap<&'n ObjectId, Node>) -> Option<&'n ObjectId> {
    let cluster_scoped = || {
        nodes.get_key_value(&ObjectId {
            namespace: None,
            ..link.to.clone()
        })
    };
    let found = nodes
        .get_key_value(&link.to)
        .or_else(|| (link.reason == Reason::Mutation).then(cluster_scoped)?);
    found.map(|(&id, _)| id)
}

fn annotation_of(reason: Reason) -> crate::object::FieldPath {
    path![
        "metadata",
        "annotations",
        if reason == Reason::Mutation {
            mutation::ANNOTATION
        } else {
            DEPENDS_ON
        }
    ]
}

fn breaks_tiers(step: &Step, graph: &Graph, nodes: &BTreeMap<&ObjectId, Node>) -> Vec<Finding> {
    let id = step.object();
    let later = graph
        .dependencies(id)
        .filter(|(to, _)| to.tier() > id.tier() && nodes[to].action == Action::Apply);
    let report = |(to, reason): (&ObjectId, Reason)| {
        let message =
            format!("{id} depends on {to}, but CSVs come first, then CRDs, then all else");
        step.finding(
            Code::DependencyOrder,
            &annotation_of(reason),
            message,
            "remove this dependency",
        )
    };
    later.map(report).collect()
}

fn cycle_error(Cycle(objects): &Cycle, steps: &[Step]) -> Finding {
    const SHOWN: usize = 20;
    let mut names: Vec<_> = objects
        .iter()
        .take(SHOWN)
        .map(ObjectId::to_string)
        .collect();
    names.extend((objects.len() > SHOWN).then(|| format!("({} more)", objects.len() - SHOWN)));
    let message = format!(
        "the dependencies form a cycle: {} -> {}",
        names.join(" -> "),
        names[0]
    );
    let hint = "remove one of these dependencies; an owned object already depends on its CSV, and a binding on its role";
    match steps.iter().find(|step| *step.object() == objects[0]) {
        Some(step) => step.finding(
            Code::DependencyCycle,
            &annotation_of(Reason::DependsOn),
            message,
            hint,
        ),
        None => Finding::new(Code::DependencyCycle, message, hint),
    }
}
