//! Bundles become one plan: steps, conflicts, order and fingerprint.

mod conflict;
mod dependencies;
pub(crate) mod document;
mod fingerprint;
pub(crate) mod installed;
mod planner;
pub(crate) mod rbac;
pub(crate) mod release;
pub(crate) mod saved;
pub(crate) mod snapshot;
mod step;

pub use conflict::{Conflict, ConflictRule, Holder};
pub use dependencies::Prune;
pub(crate) use dependencies::retention;
pub use document::StepForm;
pub use fingerprint::Fingerprint;
pub(crate) use planner::DEFAULT_CATALOG_NAMESPACE;
pub use planner::Planner;
pub use step::{Origin, Step};

use crate::finding::Finding;
use crate::graph::Graph;
use crate::object::{CsvName, PackageName};
use release::Release;

/// Whether OLM runs a plan at once, or waits for someone to approve it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Approval {
    /// At once.
    #[default]
    Automatic,
    /// Only when `spec.approved` is set.
    Manual,
}

impl Approval {
    pub(crate) fn name(self) -> &'static str {
        if self == Self::Manual {
            "Manual"
        } else {
            "Automatic"
        }
    }
}

/// Where a plan installs, and the catalog that its steps claim to come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Target {
    pub namespace: String,
    pub catalog_source: String,
    pub catalog_namespace: String,
}

/// The steps that install or upgrade one or more bundles, in one order and under one fingerprint.
///
/// ```
/// use installplan::{Bundle, Planner};
///
/// let plan = Planner::new("operators").plan([&Bundle::from_dir("bundles/minimal")?])?;
/// let kinds: Vec<_> = plan.steps().iter().map(|step| step.object().kind.as_str()).collect();
/// assert_eq!(kinds, ["ClusterServiceVersion", "Role", "RoleBinding", "ServiceAccount"]);
/// assert!(plan.to_yaml().contains(&plan.fingerprint().to_string()));
/// # Ok::<(), installplan::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Plan {
    pub(crate) target: Target,
    pub(crate) approval: Approval,
    pub(crate) releases: Vec<Release>,
    steps: Vec<Step>,
    fingerprint: Fingerprint,
    graph: Graph,
    conflicts: Vec<Conflict>,
    /// The message of the `Conflicted` condition, which is all that a saved plan keeps of its conflicts.
    conflict_summary: Option<String>,
    warnings: Vec<Finding>,
}

impl Plan {
    /// Puts the steps into the graph's order.
    fn assemble(
        target: Target,
        approval: Approval,
        releases: Vec<Release>,
        mut steps: Vec<Step>,
        graph: Graph,
    ) -> Self {
        let positions: std::collections::HashMap<_, _> =
            graph.apply_order().zip(0_usize..).collect();
        steps.sort_by_cached_key(|step| positions.get(step.object()).copied());
        let fingerprint = Fingerprint::of(&target, &steps);
        let (conflicts, conflict_summary, warnings) = Default::default();
        Self {
            target,
            approval,
            releases,
            steps,
            fingerprint,
            graph,
            conflicts,
            conflict_summary,
            warnings,
        }
    }

    /// Equal for two plans exactly when they do the same.
    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }

    /// `install-` and the start of the fingerprint.
    pub fn name(&self) -> String {
        self.fingerprint.plan_name()
    }

    /// The namespace that it installs into.
    pub fn namespace(&self) -> &str {
        &self.target.namespace
    }

    /// CSVs, then CRDs, then the rest.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The dependencies between the steps, and what is to be pruned.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The objects that packages claim with different content. Empty for a plan that was read back.
    pub fn conflicts(&self) -> &[Conflict] {
        &self.conflicts
    }

    /// The bundles' warnings and the planner's own.
    pub fn warnings(&self) -> &[Finding] {
        &self.warnings
    }

    pub(crate) fn release(&self, package: &PackageName) -> Option<&Release> {
        self.releases
            .iter()
            .find(|release| release.package == *package)
    }

    /// A snapshot's Secrets have digests for values.
    pub(crate) fn lacks_secrets(&self) -> bool {
        self.steps.iter().any(|step| step.redacted)
    }

    pub(crate) fn csv_names(&self) -> impl Iterator<Item = &CsvName> {
        self.steps
            .iter()
            .filter(|step| step.object().is_csv())
            .map(Step::resolving)
    }
}
