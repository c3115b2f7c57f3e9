//! Follows a plan while OLM runs it.

use serde_json::Value;

use super::{Cluster, Error, ErrorKind, live};
use crate::object::Fields;

fn label(step: &Value) -> String {
    format!(
        "{}/{}",
        step["resource"]["kind"].text(),
        step["resource"]["name"].text()
    )
}

/// OLM's message, and the step that it has not got past.
pub(super) fn explanation(plan: &Value) -> String {
    let (status, installed) = (&plan["status"], live::condition(plan, "Installed"));
    let messages = [
        &status["message"],
        &installed["message"],
        &installed["reason"],
    ];
    let message = messages
        .into_iter()
        .map(Fields::text)
        .find(|text| !text.is_empty())
        .unwrap_or("OLM gives no message");
    match status["plan"]
        .items()
        .iter()
        .find(|step| !matches!(step["status"].text(), "Created" | "Present" | "NotCreated"))
    {
        Some(step) => format!("{message}; the first unfinished step is {}", label(step)),
        None => message.to_owned(),
    }
}

impl Cluster {
    /// Waits until the InstallPlan is complete. `progress` gets each step, as `Kind/name`, with each new status.
    pub async fn wait(
        &self,
        namespace: &str,
        name: &str,
        mut progress: impl FnMut(&str, &str),
    ) -> Result<(), Error> {
        let (api, mut last) = (self.api(), Value::Null);
        if api.is_dry() {
            return Ok(());
        }
        let judge = |plan: Option<&Value>| {
            let Some(plan) = plan else {
                let hint = "submit it again; OLM keeps only five plans in a namespace";
                return Some(Err(Error::refused(
                    format!("the plan {name} was deleted"),
                    hint,
                )
                .with_kind(ErrorKind::NotFound)));
            };
            for (index, step) in plan["status"]["plan"].items().iter().enumerate() {
                if step["status"] != "Unknown"
                    && step["status"] != last["status"]["plan"][index]["status"]
                {
                    progress(&label(step), step["status"].text());
                }
            }
            last = plan.clone();
            match plan["status"]["phase"].text() {
                "Complete" => Some(Ok(())),
                "Failed" => {
                    let hint = "remove the cause, and submit again with retry turned on";
                    Some(Err(Error::refused(
                        format!("the plan {name} failed: {}", explanation(plan)),
                        hint,
                    )
                    .with_kind(ErrorKind::PlanFailed)))
                }
                _ => None,
            }
        };
        let ended = api
            .watch(
                &api.olm_collection("InstallPlan", namespace).await?,
                name,
                judge,
            )
            .await?;
        ended.unwrap_or_else(|| {
            let phase = last["status"]["phase"].text();
            Err(Error::TimedOut(format!(
                "the plan {name} is still in the phase {phase}: {}",
                explanation(&last)
            )))
        })
    }
}
