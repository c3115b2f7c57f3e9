//! `apply`: writes a plan's objects to a cluster without OLM, and prunes what is left over.

use serde_json::json;

use super::{announce, block_on, dry_suffix, open, planner, read, warn};
use crate::Planner;
use crate::cli::args::cluster::{Apply, Prune, ReportFormat};
use crate::cli::inputs::Version;
use crate::cli::render::findings::snippets;
use crate::cli::{Exit, Outcome, render, terminal};
use crate::yaml::json;

pub(in crate::cli) fn apply(args: &Apply) -> Outcome {
    let loader = args.reading.loader();
    let version = read(&args.sources, &args.planning, &loader)?;
    let prune = match args.prune {
        Prune::None => crate::Prune::None,
        Prune::Safe => crate::Prune::Safe,
        Prune::All => crate::Prune::All,
    };
    block_on(async {
        let session = open(&args.writing).await?;
        let planner = planner(&args.planning, &version, &session, &loader)?.prune(prune);
        let planner = args
            .remove
            .iter()
            .map(String::as_str)
            .fold(planner, Planner::remove);
        announce(&session, &planner.options().target.namespace, &args.writing);
        let (cluster, bar) = (session.cluster.force(args.force), terminal::progress(None));
        let progress = |object: &crate::ObjectId| {
            bar.set_message(terminal::safe(&object.to_string()).into_owned());
            bar.inc(1);
        };
        let report = match &version {
            Version::Bundles(bundles) => cluster.apply(&planner, bundles, progress).await,
            Version::Plan(plan) => cluster.apply_plan(&planner, plan, progress).await,
        };
        bar.finish_and_clear();
        let report = report?;
        terminal::note(&snippets(&report.findings));
        warn(&report.warnings);
        match args.output {
            ReportFormat::Json => terminal::print(&json::to_pretty(&json!(report)))?,
            ReportFormat::Text => terminal::show(&render::table::applied(&report))?,
        }
        let advice = if report.complete {
            ""
        } else {
            "; incomplete: fix the causes, and run the same command again"
        };
        terminal::note(&format!(
            "{}{}{advice}\n",
            render::table::outcome_counts(&report),
            dry_suffix(&args.writing)
        ));
        Ok(Exit::no_if(!report.complete))
    })
}
