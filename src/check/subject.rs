//! What a rule is given: one package's steps, what surrounds them, and a place to report.

use std::cell::RefCell;

use super::KubeVersion;
use super::cursor::Cursor;
use crate::bundle::Contents;
use crate::finding::{Code, Finding};
use crate::plan::{BundleSteps, Step};

/// What a rule looks at, and where it reports.
pub(super) struct Subject<'s> {
    /// The package that is checked.
    pub new: &'s BundleSteps,
    /// The other packages that are given, or installed in the same namespace.
    pub neighbours: Vec<&'s BundleSteps>,
    pub namespace: &'s str,
    pub kube_version: KubeVersion,
    pub findings: &'s RefCell<Vec<Finding>>,
}

impl<'s> Subject<'s> {
    /// A cursor at the root of the step's object.
    pub fn at(&self, step: &'s Step, code: Code) -> Cursor<'s> {
        Cursor::new(step, code, self.findings)
    }

    pub fn csv(&self, code: Code) -> Cursor<'s> {
        self.at(&self.new.release.csv, code)
    }

    pub fn csv_spec(&self, code: Code) -> Cursor<'s> {
        self.csv(code).get("spec")
    }

    /// Each Deployment of the CSV, under its name.
    pub fn deployments(&self, code: Code) -> impl Iterator<Item = Cursor<'s>> {
        let install = self.csv_spec(code).get("install").get("spec");
        install.get("deployments").items().map(|deployment| {
            deployment.within(format!("Deployment {}", deployment.get("name").text()))
        })
    }

    /// The bundle behind the steps, which a plan that was read back may lack.
    pub fn bundle(&self) -> Option<&'s Contents> {
        self.new.release.bundle.as_ref().map(|bundle| &*bundle.0)
    }

    /// Whether every file could be read. If not, what seems to be missing may well be in one.
    pub fn is_complete(&self) -> bool {
        self.bundle().is_some_and(|bundle| !bundle.incomplete)
    }

    pub fn report(&self, finding: Finding) {
        self.findings.borrow_mut().push(finding);
    }
}

pub(super) fn steps_of_kind<'p>(
    package: &'p BundleSteps,
    kind: &'p str,
) -> impl Iterator<Item = &'p Step> {
    let steps = package.steps.iter();
    steps.filter(move |step| step.real_id().kind == kind)
}
