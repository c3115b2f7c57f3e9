//! The commands that work on a cluster, and what they share.
//!
//! Each reads its input first, so that a bad bundle is reported without a connection. It then opens
//! a [`Session`], says where it is about to write, and calls the library.

mod apply;
mod approve;
mod submit;

use std::path::PathBuf;

pub(in crate::cli) use apply::apply;
pub(in crate::cli) use approve::approve;
pub(in crate::cli) use submit::submit;

use super::connect::{self, Session, block_on};
use crate::cli::args::cluster::{DryRun, Writing};
use crate::cli::args::{self, Planning};
use crate::cli::inputs::{self, BundlesOrPlan};
use crate::cli::render::findings::message;
use crate::cli::terminal::safe;
use crate::cli::{Failure, terminal};
use crate::plan::Target;
use crate::{Error, Loader, Plan, Planner, Severity};

/// Bundles, or one saved plan. No option may contradict what such a plan has fixed.
fn read_input(
    sources: &[PathBuf],
    planning: &Planning,
    loader: &Loader,
) -> Result<BundlesOrPlan, Failure> {
    let [source] = sources else {
        return Ok(BundlesOrPlan::Bundles(inputs::bundles(loader, sources)?));
    };
    let input = BundlesOrPlan::read(loader, source)?;
    if let Some(target) = input.target()
        && asks_for_another_plan(planning, target)
    {
        let problem = format!(
            "{} is a finished plan for the namespace {}, and the options ask for another",
            source.display(),
            target.namespace
        );
        let hint = "leave those options out, or give the bundle instead";
        return Err(Failure::Usage(problem, hint));
    }
    Ok(input)
}

fn asks_for_another_plan(planning: &Planning, saved_target: &Target) -> bool {
    !planning.replaces.is_empty()
        || !planning.installed.is_empty()
        || !planning.drop_annotation.is_empty()
        || planning.target(saved_target) != *saved_target
}

async fn open_session(writing: &Writing) -> Result<Session, Failure> {
    let mut session = connect::open(&writing.connection).await?;
    session.cluster = session.cluster.dry_run(writing.dry_run.into());
    Ok(session)
}

/// The default target is that of a saved plan, and for bundles the kubeconfig's namespace.
fn planner_for(
    planning: &Planning,
    input: &BundlesOrPlan,
    session: &Session,
    loader: &Loader,
) -> Result<Planner, Error> {
    match input.target() {
        Some(target) => planning.planner_for(target, loader),
        None => planning.planner_for(&Target::new(session.namespace.clone()), loader),
    }
}

fn dry_run_suffix(writing: &Writing) -> &'static str {
    match writing.dry_run {
        DryRun::None => "",
        DryRun::Server | DryRun::Client => " (dry run)",
    }
}

fn print_destination(session: &Session, namespace: &str, writing: &Writing) {
    let namespace = safe(namespace);
    let server = safe(&session.server);
    let suffix = dry_run_suffix(writing);
    terminal::note(&format!("namespace {namespace} on {server}{suffix}\n"));
}

fn print_warnings(warnings: &[String]) {
    for warning in warnings {
        terminal::note(&message(Severity::Warning, warning, None));
    }
}

/// Prints each step's status as OLM changes it.
async fn wait_until_complete(
    session: &Session,
    namespace: &str,
    name: &str,
) -> Result<(), Failure> {
    session.cluster.wait(namespace, name, print_step).await?;
    terminal::note(&format!("installplan/{} is Complete\n", safe(name)));
    Ok(())
}

fn print_step(step: &str, status: &str) {
    terminal::note(&format!("  {:<14} {}\n", safe(status), safe(step)));
}

/// The plan that `diff` was given as `live:NAME`.
pub(super) fn live_plan(args: &args::Diff, name: &str) -> Result<Plan, Failure> {
    block_on(async {
        let session = connect::open(&args.connection).await?;
        let namespace = args.planning.namespace.as_ref();
        let namespace = namespace.unwrap_or(&session.namespace);
        Ok(session.cluster.live_plan(namespace, name).await?)
    })
}
