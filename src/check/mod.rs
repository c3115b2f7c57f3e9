//! Says before the cluster does why an install or upgrade will fail.

mod cursor;
mod olm;
mod ranges;
mod server;
mod upgrade;
mod version;

use std::cell::RefCell;

pub(crate) use upgrade::Edges;
pub use version::KubeVersion;

use crate::bundle::Bundle;
use crate::finding::{self, Code, Finding};
use crate::plan::Release;
use crate::plan::{Plan, Planner, Step, stages};
use cursor::Cursor;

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
    pub(crate) across_renames: bool,
    kube_version: KubeVersion,
}

/// One version of one package, with its own steps.
#[derive(Clone)]
struct Version<'v> {
    release: &'v Release,
    steps: Vec<&'v Step>,
}

impl<'v> Version<'v> {
    fn in_plan(release: &'v Release, plan: &'v Plan) -> Self {
        Self {
            release,
            steps: plan
                .steps()
                .iter()
                .filter(|step| step.holders.contains(&release.package))
                .collect(),
        }
    }

    fn of_kind(&self, kind: &'v str) -> impl Iterator<Item = &'v Step> {
        self.steps
            .iter()
            .copied()
            .filter(move |step| step.object().kind == kind)
    }
}

/// What a rule looks at, and where it reports.
struct Subject<'s> {
    new: &'s Version<'s>,
    /// The other packages that are given or installed.
    neighbours: Vec<&'s Version<'s>>,
    namespace: &'s str,
    kube_version: KubeVersion,
    findings: &'s RefCell<Vec<Finding>>,
}

impl<'s> Subject<'s> {
    fn at(&self, step: &'s Step, code: Code) -> Cursor<'s> {
        Cursor::new(step, code, self.findings)
    }

    fn csv_spec(&self, code: Code) -> Cursor<'s> {
        self.at(&self.new.release.csv, code).get("spec")
    }

    /// Each Deployment of the CSV, under its name.
    fn deployments(&self, code: Code) -> impl Iterator<Item = Cursor<'s>> {
        let listed = self
            .csv_spec(code)
            .get("install")
            .get("spec")
            .get("deployments")
            .items();
        listed.map(|deployment| {
            deployment.within(format!("Deployment {}", deployment.get("name").text()))
        })
    }

    fn report(&self, finding: Finding) {
        self.findings.borrow_mut().push(finding);
    }
}

impl Checker {
    /// Checks against the planner's target, and against what it takes to be installed.
    pub fn new(planner: Planner) -> Self {
        Self {
            planner,
            across_renames: false,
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

    /// Every finding, by file and line. Without an error among them, the plan completes on a standard cluster.
    pub fn check<'b>(&self, bundles: impl IntoIterator<Item = &'b Bundle>) -> Vec<Finding> {
        let bundles: Vec<_> = bundles.into_iter().collect();
        let findings = RefCell::new(
            bundles
                .iter()
                .flat_map(|bundle| bundle.warnings())
                .cloned()
                .collect::<Vec<_>>(),
        );
        if let Err(error) = self.run(bundles, &findings) {
            findings.borrow_mut().extend_from_slice(error.findings());
        }
        finished(findings)
    }

    fn run(
        &self,
        bundles: Vec<&Bundle>,
        findings: &RefCell<Vec<Finding>>,
    ) -> Result<(), crate::Error> {
        let options = self.planner.options();
        let namespace = options.target.namespace.as_str();
        let mut installed = self.planner.installed_state()?;
        if let [bundle] = bundles[..]
            && self.across_renames
        {
            installed.rename_only_package(bundle.package());
        }
        let selected = self.planner.select(bundles, &installed)?;
        let inputs = stages::build_steps(options, &selected)?;
        let given: Vec<_> = inputs
            .iter()
            .map(|built| Version {
                release: &built.release,
                steps: built.steps.iter().collect(),
            })
            .collect();
        let mut running = std::collections::BTreeMap::new();
        for (holder, package) in &installed.packages {
            if let Some(old) = &package.steps
                && holder.namespace == namespace
            {
                running.insert(
                    &holder.package,
                    Version {
                        release: &old.release,
                        steps: old.steps.iter().collect(),
                    },
                );
            }
        }
        let is_given = |package| given.iter().any(|new| new.release.package == package);
        for new in &given {
            let others = given
                .iter()
                .filter(|other| other.release.package != new.release.package);
            let neighbours = others
                .chain(
                    running
                        .iter()
                        .filter(|(package, _)| !is_given((**package).clone()))
                        .map(|(_, old)| old),
                )
                .collect();
            let subject = Subject {
                new,
                neighbours,
                namespace,
                kube_version: self.kube_version,
                findings,
            };
            olm::RULES
                .iter()
                .chain(server::RULES)
                .for_each(|rule| rule(&subject));
            if let Some(old) = running.get(&new.release.package) {
                upgrade::RULES.iter().for_each(|rule| rule(&subject, old));
            }
        }
        findings
            .borrow_mut()
            .extend(inputs.iter().flat_map(|built| &built.warnings).cloned());
        let plan = stages::plan_steps(options, inputs, &installed)?;
        findings.borrow_mut().extend_from_slice(plan.warnings());
        Ok(())
    }

    /// Only what the upgrade rules find between two plans.
    pub fn check_upgrade(old: &Plan, new: &Plan) -> Vec<Finding> {
        let findings = RefCell::new(Vec::new());
        for (before, after) in crate::diff::paired_releases(old, new) {
            let (namespace, kube_version) = (new.namespace(), KubeVersion::default());
            let (old, new) = (
                &Version::in_plan(before, old),
                &Version::in_plan(after, new),
            );
            let subject = Subject {
                new,
                neighbours: Vec::new(),
                namespace,
                kube_version,
                findings: &findings,
            };
            upgrade::RULES.iter().for_each(|rule| rule(&subject, old));
        }
        finished(findings)
    }
}

fn finished(findings: RefCell<Vec<Finding>>) -> Vec<Finding> {
    let mut findings = findings.into_inner();
    finding::sort_and_dedup(&mut findings);
    findings
}
