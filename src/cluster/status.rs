//! Says how far OLM has got with a plan, once or until the plan ends.

use serde_json::Value;

use super::live_plan::{self, InstallPlans};
use super::{
    Cluster, Error, ErrorKind, InstallPlan, InstallPlanStatus, InstallPlanStep, Phase, StepStatus,
};
use crate::plan::document::FINGERPRINT;

pub(super) const RETRY_HINT: &str = "remove the cause, and submit again with retry turned on";

/// Who made an InstallPlan, and so who can make it again.
#[derive(Clone, Copy)]
enum Author {
    Submit,
    Olm,
}

impl Author {
    fn of(install_plan: &InstallPlan) -> Self {
        let metadata = &install_plan.metadata;
        let mut owners = metadata.owner_references.iter().flatten();
        let has_subscription = owners.any(|owner| owner.kind == "Subscription");
        let mut annotations = metadata.annotations.iter().flatten();
        let has_fingerprint = annotations.any(|(key, _)| key == FINGERPRINT);
        if has_fingerprint && !has_subscription {
            Self::Submit
        } else {
            Self::Olm
        }
    }

    fn hint_after_failure(self) -> &'static str {
        match self {
            Self::Submit => RETRY_HINT,
            // OLM plans nothing for a Subscription whose current CSV exists.
            Self::Olm => {
                "remove the cause, then delete this InstallPlan and the CSVs that it has created, \
                 so that OLM makes a new plan for the Subscription"
            }
        }
    }
}

impl Cluster {
    /// Reads the status of an InstallPlan. It neither writes nor waits, so it suits a reconciler.
    ///
    /// Returns `None` if there is no such InstallPlan. That does not mean that it never ran: OLM
    /// keeps only five in a namespace. A failed plan is no error here, and
    /// [`InstallPlanStatus::explanation`] says what OLM has found.
    pub async fn status(
        &self,
        namespace: &str,
        name: &str,
    ) -> Result<Option<InstallPlanStatus>, Error> {
        let api = self.api();
        let install_plans = InstallPlans::discover(&api, namespace).await?;
        let live = install_plans.get(name).await?;
        Ok(live.map(|live| live.typed.status))
    }

    /// Waits until the InstallPlan is complete, and fails if it fails, is deleted or takes too
    /// long. Whenever a step has a new status, `progress` gets `Kind/name` and that status.
    pub async fn wait(
        &self,
        namespace: &str,
        name: &str,
        progress: impl FnMut(&str, &str),
    ) -> Result<(), Error> {
        let api = self.api();
        if api.is_dry() {
            return Ok(());
        }
        let install_plans = InstallPlans::discover(&api, namespace).await?;
        let mut follower = Follower {
            name,
            progress,
            author: None,
            last_seen: InstallPlanStatus::default(),
        };
        let ending = api
            .watch(&install_plans.collection, name, |live| {
                follower.observe(live)
            })
            .await?;
        ending.unwrap_or_else(|| Err(follower.timed_out()))
    }
}

/// Reports each change of one InstallPlan.
struct Follower<'n, F> {
    name: &'n str,
    progress: F,
    /// `None` until the plan has been seen.
    author: Option<Author>,
    last_seen: InstallPlanStatus,
}

impl<F: FnMut(&str, &str)> Follower<'_, F> {
    /// Returns how the wait ends, or `None` if it goes on.
    fn observe(&mut self, live: Option<&Value>) -> Option<Result<(), Error>> {
        let Some(live) = live else {
            return Some(Err(self.deleted()));
        };
        let install_plan = match live_plan::decode(live) {
            Ok(install_plan) => install_plan,
            Err(error) => return Some(Err(error)),
        };
        let author = Author::of(&install_plan);
        self.author = Some(author);
        let status = install_plan.status;
        self.report_changed_steps(&status.steps);
        self.last_seen = status;
        match self.last_seen.phase {
            Phase::Complete => Some(Ok(())),
            Phase::Failed => Some(Err(self.failed(author))),
            _ => None,
        }
    }

    fn report_changed_steps(&mut self, steps: &[InstallPlanStep]) {
        for (index, step) in steps.iter().enumerate() {
            let before = self.last_seen.steps.get(index);
            let is_unchanged = before.is_some_and(|before| before.status == step.status);
            if !is_unchanged && step.status != StepStatus::Unknown {
                (self.progress)(&step.resource.to_string(), step.status.as_str());
            }
        }
    }

    fn deleted(&self) -> Error {
        let message = format!("the plan {} was deleted", self.name);
        let hint = match self.author {
            Some(Author::Submit) => "submit it again; OLM keeps only five plans in a namespace",
            Some(Author::Olm) => "see whether the Subscription's status names a newer InstallPlan",
            None => "check its name and namespace; OLM keeps only five plans in a namespace",
        };
        Error::refused(message, hint).with_kind(ErrorKind::NotFound)
    }

    fn failed(&self, author: Author) -> Error {
        let message = format!(
            "the plan {} failed: {}",
            self.name,
            self.last_seen.describe()
        );
        Error::refused(message, author.hint_after_failure()).with_kind(ErrorKind::PlanFailed)
    }

    fn timed_out(&self) -> Error {
        Error::TimedOut(format!(
            "the plan {} is still in the phase {}: {}",
            self.name,
            self.last_seen.phase,
            self.last_seen.describe()
        ))
    }
}

/// The error for a plan that had failed before the operation began.
pub(super) fn has_failed(name: &str, install_plan: &InstallPlan) -> Error {
    let cause = install_plan.status.describe();
    let hint = Author::of(install_plan).hint_after_failure();
    let message = format!("the plan {name} has failed, and never runs again: {cause}");
    Error::refused(message, hint).with_kind(ErrorKind::PlanFailed)
}

impl InstallPlanStatus {
    /// Why the plan has failed or is stalled: OLM's message, and the step that it has not got past.
    ///
    /// Returns `None` if the plan is complete, or waits or runs with no complaint from OLM.
    pub fn explanation(&self) -> Option<String> {
        let is_in_trouble = match self.phase {
            Phase::Failed => true,
            Phase::Complete => false,
            _ => self.complaint().is_some(),
        };
        if !is_in_trouble {
            return None;
        }
        Some(self.describe())
    }

    /// The first step that OLM has not got past.
    pub fn first_unfinished_step(&self) -> Option<&InstallPlanStep> {
        self.steps.iter().find(|step| !step.status.is_finished())
    }

    fn describe(&self) -> String {
        let complaint = self.complaint().unwrap_or("OLM gives no message");
        match self.first_unfinished_step() {
            Some(step) => format!(
                "{complaint}; the first unfinished step is {}",
                step.resource
            ),
            None => complaint.to_owned(),
        }
    }

    /// OLM's words for what is wrong, from the most telling field that has any.
    fn complaint(&self) -> Option<&str> {
        if let Some(message) = non_empty(&self.message) {
            return Some(message);
        }
        let mut conditions = self.conditions.iter();
        let installed = conditions.find(|condition| condition.type_ == "Installed")?;
        // OLM withdraws a complaint by emptying the message and setting the reason to `Unknown`.
        let reason = non_empty(&installed.reason).filter(|reason| *reason != "Unknown");
        non_empty(&installed.message).or(reason)
    }
}

fn non_empty(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.is_empty())
}
