//! `verify`: compares a plan with its snapshot, and with `--update` writes the snapshot again.

mod layout;

use std::path::{Path, PathBuf};

use super::diff::diff_with_flags;
use crate::cli::args::{DiffFormat, Verify};
use crate::cli::inputs::BundlesOrPlan;
use crate::cli::{Exit, Failure, files, render, terminal};
use crate::{Loader, Plan};
use layout::SnapshotLayout;

#[derive(Clone, Copy, PartialEq)]
enum SnapshotState {
    UpToDate,
    /// It was missing or stale, and `--update` has written it.
    Written,
    Missing,
    Stale,
}

struct Comparison {
    snapshot: PathBuf,
    state: SnapshotState,
    /// Rendered. It is empty if the snapshot was up to date or missing.
    diff: String,
}

pub(in crate::cli) fn run(args: &Verify) -> Result<Exit, Failure> {
    if args.each.each {
        return verify_each(args);
    }
    let plan = args.bundles.plan()?;
    let comparison = compare_and_update(args, &plan, &args.snapshot)?;
    comparison.print()?;
    match comparison.state {
        SnapshotState::UpToDate => {
            print_status(&args.snapshot, "is up to date");
            Ok(Exit::Fine)
        }
        SnapshotState::Written => Ok(Exit::Fine),
        SnapshotState::Missing | SnapshotState::Stale => Ok(Exit::No),
    }
}

fn verify_each(args: &Verify) -> Result<Exit, Failure> {
    let layout = SnapshotLayout::new(&args.snapshot, &args.bundles.sources);
    let mut counts = Counts::default();
    let tally = args.each.plan_each(
        &args.bundles,
        |bundle, plan| compare_and_update(args, plan, &layout.snapshot_of(bundle)),
        |comparison| {
            let has_text_diff =
                args.shown.output != DiffFormat::Json && !comparison.diff.is_empty();
            if has_text_diff && counts.any_differed() {
                terminal::print("\n")?;
            }
            counts.add(comparison.state);
            comparison.print()?;
            Ok(true)
        },
    )?;

    // A snapshot without a bundle belongs to no package, so the first shard has it.
    if args.each.shard.is_none_or(|shard| shard.index == 0) {
        for orphan in layout.orphans() {
            if args.update {
                std::fs::remove_file(&orphan)
                    .map_err(|error| Failure::cannot_write(&orphan, error))?;
                print_status(&orphan, "has no bundle, and is deleted");
                counts.deleted += 1;
            } else {
                print_status(
                    &orphan,
                    "is stale: it has no bundle; pass --update to delete it",
                );
                counts.stale += 1;
            }
        }
    }

    let others = if args.update {
        format!("{} written, {} deleted", counts.written, counts.deleted)
    } else {
        format!("{} missing, {} stale", counts.missing, counts.stale)
    };
    tally.print_summary(&format!("{} up to date, {others}", counts.up_to_date));
    let answer = Exit::no_if(counts.missing + counts.stale > 0);
    Ok(tally.exit().max(answer))
}

fn compare_and_update(args: &Verify, plan: &Plan, snapshot: &Path) -> Result<Comparison, Failure> {
    let mut comparison = Comparison {
        snapshot: snapshot.to_owned(),
        state: SnapshotState::Missing,
        diff: String::new(),
    };
    if let Some(saved) = read_snapshot(args, snapshot)? {
        let diff = diff_with_flags(&saved, plan);
        if saved.fingerprint() == plan.fingerprint() && diff.is_empty() {
            comparison.state = SnapshotState::UpToDate;
            return Ok(comparison);
        }
        comparison.state = SnapshotState::Stale;
        comparison.diff = render::diff::draw(&saved, plan, &diff, &args.shown);
    }
    if args.update {
        files::replace(snapshot, &plan.to_snapshot())?;
        comparison.state = SnapshotState::Written;
    }
    Ok(comparison)
}

/// `None` if there is no snapshot, or only a damaged one that `--update` is about to replace.
fn read_snapshot(args: &Verify, path: &Path) -> Result<Option<Plan>, Failure> {
    if !path.exists() {
        return Ok(None);
    }
    if path.is_dir() {
        let problem = format!("{} is a directory", path.display());
        let hint = "name the snapshot's file, or pass --each";
        return Err(Failure::Usage(problem, hint));
    }
    match BundlesOrPlan::read(&Loader::new(), path) {
        Ok(BundlesOrPlan::Plan(saved)) => Ok(Some(*saved)),
        Ok(BundlesOrPlan::Bundles(_)) => {
            let problem = format!("{} is a bundle", path.display());
            Err(Failure::Usage(problem, "give --snapshot the saved plan"))
        }
        Err(_) if args.update => Ok(None),
        Err(failure) => Err(failure),
    }
}

impl Comparison {
    /// Prints nothing for a snapshot that is up to date.
    fn print(&self) -> Result<(), Failure> {
        let status = match self.state {
            SnapshotState::UpToDate => return Ok(()),
            SnapshotState::Written => "is written",
            SnapshotState::Missing => "is missing; pass --update to write it",
            SnapshotState::Stale => {
                "is stale: the plan differs; if that is intended, pass --update"
            }
        };
        terminal::show(&self.diff)?;
        print_status(&self.snapshot, status);
        Ok(())
    }
}

fn print_status(snapshot: &Path, status: &str) {
    terminal::note(&format!("{} {status}\n", terminal::safe_path(snapshot)));
}

/// How many snapshots of a catalog ended in each state.
#[derive(Default)]
struct Counts {
    up_to_date: usize,
    written: usize,
    missing: usize,
    stale: usize,
    deleted: usize,
}

impl Counts {
    fn add(&mut self, state: SnapshotState) {
        match state {
            SnapshotState::UpToDate => self.up_to_date += 1,
            SnapshotState::Written => self.written += 1,
            SnapshotState::Missing => self.missing += 1,
            SnapshotState::Stale => self.stale += 1,
        }
    }

    fn any_differed(&self) -> bool {
        self.written + self.missing + self.stale > 0
    }
}
