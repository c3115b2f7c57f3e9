//! `approve`: approves an InstallPlan, but only if its steps are those that were reviewed.

use super::{announce, block_on, dry_suffix, follow, open};
use crate::Plan;
use crate::cli::args::cluster::{Approve, DryRun};
use crate::cli::inputs::Version;
use crate::cli::{Exit, Outcome, render, terminal};
use crate::cluster::{self, Review};
use crate::diff::Diff;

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
