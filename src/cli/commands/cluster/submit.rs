//! `submit`: creates an InstallPlan for OLM to run.

use serde_json::json;

use super::{announce, block_on, dry_suffix, follow, open, planner, read, warn};
use crate::cli::args::cluster::{DryRun, ReportFormat, Submit};
use crate::cli::inputs::Version;
use crate::cli::render::findings::snippets;
use crate::cli::{Exit, Outcome, terminal};
use crate::yaml::json;

pub(in crate::cli) fn submit(args: &Submit) -> Outcome {
    let (loader, planning) = (args.bundles.reading.loader(), &args.bundles.planning);
    let version = read(&args.bundles.sources, planning, &loader)?;
    block_on(async {
        let session = open(&args.writing).await?;
        let planner = planner(planning, &version, &session, &loader)?;
        announce(&session, &planner.options().target.namespace, &args.writing);
        let mut plan = match version {
            Version::Plan(plan) => *plan,
            Version::Bundles(bundles) => session.cluster.plan(&planner, &bundles).await?,
        };
        plan.approval = planning.approval.map_or(plan.approval, Into::into);
        terminal::note(&snippets(plan.warnings()));
        let submission = session
            .cluster
            .clone()
            .retry(args.retry)
            .submit_as(&plan, args.steps.into())
            .await?;
        warn(&submission.warnings);
        terminal::print(&match args.output {
            ReportFormat::Json => {
                let mut result = json!(submission);
                (result["name"], result["namespace"], result["fingerprint"]) = (
                    json!(plan.name()),
                    json!(plan.namespace()),
                    json!(plan.fingerprint()),
                );
                json::to_pretty(&result)
            }
            ReportFormat::Text => {
                let phase = terminal::safe(&submission.phase);
                format!(
                    "installplan/{} {}, phase {phase}{}\n",
                    plan.name(),
                    submission.state,
                    dry_suffix(&args.writing)
                )
            }
        })?;
        if args.wait && args.writing.dry_run == DryRun::None {
            follow(&session, plan.namespace(), &plan.name()).await?;
        }
        Ok(Exit::Fine)
    })
}
