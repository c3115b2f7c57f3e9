//! `submit`, `approve` and `apply`.

use std::path::PathBuf;

use serde_json::json;

use super::connect::{self, Session, block_on};
use crate::cli::args::cluster::{Apply, Approve, DryRun, Prune, ReportFormat, Submit, Writing};
use crate::cli::args::{self, Planning};
use crate::cli::inputs::{self, Version};
use crate::cli::render::findings::{message, snippets};
use crate::cli::{Exit, Failure, Outcome, render, terminal};
use crate::cluster::{self, Review};
use crate::diff::Diff;
use crate::yaml::json;
use crate::{Loader, Plan, Planner};

async fn open(writing: &Writing) -> Result<Session, Failure> {
    let session = connect::open(&writing.connection).await?;
    let dry_run = match writing.dry_run {
        DryRun::None => cluster::DryRun::None,
        DryRun::Server => cluster::DryRun::Server,
        DryRun::Client => cluster::DryRun::Client,
    };
    Ok(Session {
        cluster: session.cluster.dry_run(dry_run),
        ..session
    })
}

fn dry_suffix(writing: &Writing) -> &'static str {
    if writing.dry_run == DryRun::None {
        ""
    } else {
        " (dry run)"
    }
}

fn announce(session: &Session, namespace: &str, writing: &Writing) {
    let place = format!(
        "namespace {namespace} on {}{}",
        session.server,
        dry_suffix(writing)
    );
    terminal::note(&format!("{}\n", terminal::safe(&place)));
}

fn warn(warnings: &[String]) {
    warnings
        .iter()
        .for_each(|warning| terminal::note(&message("warning", warning, None)));
}

/// Bundles, or one saved plan. No option may contradict what such a plan has fixed.
fn read(sources: &[PathBuf], planning: &Planning, loader: &Loader) -> Result<Version, Failure> {
    let [source] = sources else {
        return Ok(Version::Bundles(inputs::bundles(loader, sources)?));
    };
    let version = Version::read(loader, source)?;
    if let Some(target) = version.target() {
        let replans = !(planning.replaces.is_empty()
            && planning.installed.is_empty()
            && planning.drop_annotation.is_empty());
        if replans || planning.planner_for(target, loader)?.options().target != *target {
            let message = format!(
                "{} is a finished plan for the namespace {}, and the options ask for another",
                source.display(),
                target.namespace
            );
            return Err(Failure::Usage(
                message,
                "leave those options out, or give the bundle instead",
            ));
        }
    }
    Ok(version)
}

fn planner(
    planning: &Planning,
    version: &Version,
    session: &Session,
    loader: &Loader,
) -> Result<Planner, Failure> {
    Ok(planning.planner_for(
        version
            .target()
            .unwrap_or(&Planner::new(&session.namespace).options().target),
        loader,
    )?)
}

async fn follow(session: &Session, namespace: &str, name: &str) -> Result<(), Failure> {
    let progress = |step: &str, status: &str| {
        terminal::note(&format!(
            "  {:<14} {}\n",
            terminal::safe(status),
            terminal::safe(step)
        ))
    };
    session.cluster.wait(namespace, name, progress).await?;
    terminal::note(&format!(
        "installplan/{} is Complete\n",
        terminal::safe(name)
    ));
    Ok(())
}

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

pub(in crate::cli) fn approve(args: &Approve) -> Outcome {
    let (loader, name) = (
        args.reading.loader(),
        args.name.rsplit('/').next().unwrap_or_default(),
    );
    let reviewed = args
        .expect
        .as_ref()
        .map(|source| Version::read(&loader, source))
        .transpose()?;
    block_on(async {
        let session = open(&args.writing).await?;
        let saved_for = reviewed
            .as_ref()
            .and_then(Version::target)
            .map(|target| &target.namespace);
        let namespace = args
            .planning
            .namespace
            .as_ref()
            .or(saved_for)
            .unwrap_or(&session.namespace)
            .clone();
        announce(&session, &namespace, &args.writing);
        let reviewed = match reviewed {
            Some(Version::Bundles(bundles)) => {
                // A bundle says nothing of the catalog or of what is installed, so those are taken as they are.
                let target = session.cluster.live_plan(&namespace, name).await?.target;
                Some(
                    session
                        .cluster
                        .plan(&args.planning.planner_for(&target, &loader)?, &bundles)
                        .await?,
                )
            }
            Some(Version::Plan(plan)) => Some(*plan),
            None => None,
        };
        let Some(expected) = reviewed
            .as_ref()
            .map(Plan::fingerprint)
            .or(args.fingerprint)
        else {
            return Ok(Exit::Unusable);
        };
        let done = match session.cluster.approve(&namespace, name, expected).await? {
            Review::Approved => "approved",
            Review::AlreadyApproved => "was already approved",
            Review::Differs(live) => {
                if let Some(reviewed) = &reviewed {
                    terminal::show(&render::diff::draw(
                        reviewed,
                        &live,
                        &Diff::between(reviewed, &live),
                        &args.shown,
                    ))?;
                }
                let problem = format!(
                    "{name} is not approved: its steps have the fingerprint {}, not {expected}",
                    live.fingerprint()
                );
                let hint = format!(
                    "review it with `installplan diff REVIEWED live:{name}`; the catalog and the replaced CSV count too"
                );
                return Err(cluster::Error::refused(problem, hint).into());
            }
        };
        terminal::print(&format!(
            "installplan/{} {done}{}\n",
            terminal::safe(name),
            dry_suffix(&args.writing)
        ))?;
        if args.wait && args.writing.dry_run == DryRun::None {
            follow(&session, &namespace, name).await?;
        }
        Ok(Exit::Fine)
    })
}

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

pub(super) fn live_plan(args: &args::Diff, name: &str) -> Result<Plan, Failure> {
    block_on(async {
        let session = connect::open(&args.connection).await?;
        Ok(session
            .cluster
            .live_plan(
                args.planning
                    .namespace
                    .as_ref()
                    .unwrap_or(&session.namespace),
                name,
            )
            .await?)
    })
}
