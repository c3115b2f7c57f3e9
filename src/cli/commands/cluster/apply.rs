//! `apply`: writes a plan's objects to a cluster without OLM, and prunes what is left over.

use serde_json::json;

use super::{
    block_on, dry_run_suffix, open_session, planner_for, print_destination, print_warnings,
    read_input,
};
use crate::ObjectId;
use crate::cli::args::cluster::{Apply, Prune, ReportFormat};
use crate::cli::flags;
use crate::cli::inputs::BundlesOrPlan;
use crate::cli::reader::Reader;
use crate::cli::render::findings::snippets;
use crate::cli::{Exit, Failure, render, terminal};
use crate::cluster::ApplyReport;
use crate::yaml::json;

pub(in crate::cli) fn apply(args: &Apply) -> Result<Exit, Failure> {
    let loader = args.reading.loader();
    let input = read_input(&args.sources, &args.planning, &loader)?;
    let report = block_on(run_on_cluster(args, &input, &loader))?;
    print_report(args, &with_flags(report))
}

async fn run_on_cluster(
    args: &Apply,
    input: &BundlesOrPlan,
    loader: &Reader,
) -> Result<ApplyReport, Failure> {
    let session = open_session(&args.writing).await?;
    let mut planner = planner_for(&args.planning, input, &session, loader)?;
    planner = planner.prune(match args.prune {
        Prune::None => crate::Prune::None,
        Prune::Safe => crate::Prune::Safe,
        Prune::All => crate::Prune::All,
    });
    for package in &args.remove {
        planner = planner.remove(package.as_str());
    }
    print_destination(&session, &planner.options().target.namespace, &args.writing);

    let cluster = session.cluster.force(args.force);
    let bar = terminal::progress(None);
    let progress = |object: &ObjectId| {
        bar.set_message(terminal::safe(&object.to_string()).into_owned());
        bar.inc(1);
    };
    let report = match input {
        BundlesOrPlan::Bundles(bundles) => cluster.apply(&planner, bundles, progress).await,
        BundlesOrPlan::Plan(plan) => cluster.apply_plan(&planner, plan, progress).await,
    };
    bar.finish_and_clear();
    Ok(report?)
}

fn print_report(args: &Apply, report: &ApplyReport) -> Result<Exit, Failure> {
    terminal::note(&snippets(&report.findings));
    print_warnings(&report.warnings);
    match args.output {
        ReportFormat::Json => terminal::print(&json::to_pretty(&json!(report)))?,
        ReportFormat::Text => terminal::show(&render::table::applied(report))?,
    }
    let mut summary = render::table::outcome_counts(report);
    summary += dry_run_suffix(&args.writing);
    if !report.complete {
        summary += "; incomplete: fix the causes, and run the same command again";
    }
    terminal::note(&format!("{summary}\n"));
    Ok(Exit::no_if(!report.complete))
}

/// The report as the command shows it, with the flags in its hints and reasons.
fn with_flags(mut report: ApplyReport) -> ApplyReport {
    report.findings = flags::findings_with_flags(&report.findings);
    for line in &mut report.objects {
        if let Some(reason) = &mut line.reason {
            *reason = flags::with_flags(reason, &line.settings);
        }
    }
    report
}
