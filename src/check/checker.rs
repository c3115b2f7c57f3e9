//! Runs the stages of planning, and the rules between the first stage and the others.

use std::cell::RefCell;

use super::{KubeVersion, Subject, olm, server, upgrade};
use crate::bundle::Bundle;
use crate::diff::paired_releases;
use crate::finding::{self, Error, Finding};
use crate::plan::{BundleSteps, Holder, InstalledState, Plan, Planner, stages};

/// Runs every rule over bundles, as they would be planned.
///
/// ```
/// use installplan::check::Checker;
/// use installplan::{Bundle, Code, Planner};
///
/// let old = Bundle::from_dir("tests/data/cases/deployment-selector-changed/old")?;
/// let new = Bundle::from_dir("tests/data/cases/deployment-selector-changed/new")?;
/// let findings = Checker::new(Planner::new("operators").installed_bundle(&old)).check([&new]);
/// assert_eq!(findings[0].code, Code::ImmutableField);
/// # Ok::<(), installplan::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Checker {
    planner: Planner,
    kube_version: KubeVersion,
}

impl Checker {
    /// Checks against the planner's target, and against what it takes to be installed.
    pub fn new(planner: Planner) -> Self {
        Self {
            planner,
            kube_version: KubeVersion::default(),
        }
    }

    /// The release whose removed APIs count as errors.
    pub fn kube_version(self, kube_version: KubeVersion) -> Self {
        Self {
            kube_version,
            ..self
        }
    }

    /// Every finding, by file and line. Without an error among them, the plan completes on a
    /// standard cluster.
    pub fn check<'b>(&self, bundles: impl IntoIterator<Item = &'b Bundle>) -> Vec<Finding> {
        let bundles: Vec<&Bundle> = bundles.into_iter().collect();
        match self.planner.installed_state() {
            Ok(installed) => self.check_against(&bundles, &installed),
            Err(error) => with_bundle_warnings(error.findings().to_vec(), &bundles),
        }
    }

    /// Like [`Self::check`], but the caller says what is installed.
    pub(crate) fn check_against(
        &self,
        bundles: &[&Bundle],
        installed: &InstalledState,
    ) -> Vec<Finding> {
        let mut findings = Vec::new();
        if let Err(error) = self.plan_with_rules(bundles, installed, &mut findings) {
            findings.extend_from_slice(error.findings());
        }
        with_bundle_warnings(findings, bundles)
    }

    /// Only what the upgrade rules find between two plans.
    pub fn check_upgrade(old: &Plan, new: &Plan) -> Vec<Finding> {
        let findings = RefCell::new(Vec::new());
        for (old_release, new_release) in paired_releases(old, new) {
            let old_steps = BundleSteps::in_plan(old_release, old);
            let new_steps = BundleSteps::in_plan(new_release, new);
            let subject = Subject {
                new: &new_steps,
                neighbours: Vec::new(),
                namespace: new.namespace(),
                kube_version: KubeVersion::default(),
                findings: &findings,
            };
            for rule in upgrade::RULES {
                rule(&subject, &old_steps);
            }
        }
        let mut findings = findings.into_inner();
        finding::sort_and_dedup(&mut findings);
        findings
    }

    /// The rules run before conflicts are settled, so that they see what each package ships, and
    /// report even if no plan can be made.
    fn plan_with_rules(
        &self,
        bundles: &[&Bundle],
        installed: &InstalledState,
        findings: &mut Vec<Finding>,
    ) -> Result<(), Error> {
        let options = self.planner.options();
        let selected = self.planner.select(bundles.iter().copied(), installed)?;
        let given = stages::build_steps(options, &selected)?;
        for package in &given {
            findings.extend(self.run_rules(package, &given, installed));
            findings.extend_from_slice(&package.warnings);
        }
        let plan = stages::plan_steps(options, given, installed)?;
        findings.extend_from_slice(plan.warnings());
        Ok(())
    }

    fn run_rules(
        &self,
        new: &BundleSteps,
        given: &[BundleSteps],
        installed: &InstalledState,
    ) -> Vec<Finding> {
        let namespace = self.planner.options().target.namespace.as_str();
        let findings = RefCell::new(Vec::new());
        let subject = Subject {
            new,
            neighbours: neighbours(new, given, installed, namespace),
            namespace,
            kube_version: self.kube_version,
            findings: &findings,
        };
        for rule in olm::RULES.iter().chain(server::RULES) {
            rule(&subject);
        }
        let holder = Holder::new(namespace, &new.release.package);
        if let Some(package) = installed.packages.get(&holder)
            && let Some(old) = &package.steps
        {
            for rule in upgrade::RULES {
                rule(&subject, old);
            }
        }
        findings.into_inner()
    }
}

/// The other packages that the namespace has once the given ones are installed.
fn neighbours<'p>(
    new: &BundleSteps,
    given: &'p [BundleSteps],
    installed: &'p InstalledState,
    namespace: &str,
) -> Vec<&'p BundleSteps> {
    let mut neighbours = Vec::new();
    for other in given {
        if other.release.package != new.release.package {
            neighbours.push(other);
        }
    }
    for (holder, package) in &installed.packages {
        let is_upgraded = given
            .iter()
            .any(|each| each.release.package == holder.package);
        if holder.namespace == namespace
            && !is_upgraded
            && let Some(steps) = package.steps.as_deref()
        {
            neighbours.push(steps);
        }
    }
    neighbours
}

/// Adds what was found when the bundles were read, which holds however far planning came.
fn with_bundle_warnings(mut findings: Vec<Finding>, bundles: &[&Bundle]) -> Vec<Finding> {
    for bundle in bundles {
        findings.extend_from_slice(bundle.warnings());
    }
    finding::sort_and_dedup(&mut findings);
    findings
}
