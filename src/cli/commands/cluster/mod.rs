//! The commands that write to a cluster, and what they share.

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
use crate::cli::inputs::{self, Version};
use crate::cli::render::findings::message;
use crate::cli::{Failure, terminal};
use crate::{Loader, Plan, Planner, cluster};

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
