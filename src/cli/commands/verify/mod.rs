//! `verify`: compares a plan with its snapshot, and with `--update` writes the snapshot again.
//!
//! [`update`] guards each write. With `--each`, [`layout`] says which file belongs to which bundle,
//! [`other_catalog`] refuses a wrong folder, and [`orphans`] judges the snapshots that are left.

mod layout;
mod orphans;
mod other_catalog;
mod update;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::diff::{diff_with_flags, note_unhashed};
use crate::cli::args::{DiffFormat, Verify};
use crate::cli::each::Source;
use crate::cli::inputs::BundlesOrPlan;
use crate::cli::reader::live_name;
use crate::cli::{Exit, Failure, files, render, terminal};
use crate::object::PackageName;
use crate::{Error, Plan, Severity};
use layout::SnapshotLayout;
use orphans::Fate;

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
    /// What differs although the fingerprints are equal, so that the diff is empty.
    unhashed: Option<String>,
    packages: Vec<PackageName>,
}

pub(in crate::cli) fn run(args: &Verify) -> Result<Exit, Failure> {
    if live_name(&args.snapshot).is_some() && (args.update || args.each.each) {
        let problem = format!("{} is a plan on a cluster", args.snapshot.display());
        let hint = "leave out --update and --each, or give --snapshot a path";
        return Err(Failure::Usage(problem, hint));
    }
    if args.each.each {
        return verify_each(args);
    }
    let Some(comparison) = verify_one(args)? else {
        return Ok(verify_that_there_is_no_plan(&args.snapshot));
    };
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

/// `None` if OLM would make no plan.
fn verify_one(args: &Verify) -> Result<Option<Comparison>, Failure> {
    let snapshot = &args.snapshot;
    if live_name(snapshot).is_some() {
        let live = read_plan(args, snapshot)?;
        let Some(plan) = args.bundles.plan_for(&live.target)? else {
            return Ok(None);
        };
        plan.refuse_large_schemas()?;
        return compare(args, &plan, Some(&live), snapshot).map(Some);
    }
    let Some(plan) = args.bundles.plan()? else {
        return Ok(None);
    };
    if args.update {
        files::remove_leftovers(files::folder_of(snapshot));
    }
    let saved = read_snapshot(args, snapshot)?;
    compare_and_update(args, &plan, saved.as_ref(), snapshot).map(Some)
}

/// The snapshot is never deleted here, because it may be the record of what is installed.
fn verify_that_there_is_no_plan(snapshot: &Path) -> Exit {
    if live_name(snapshot).is_none() && !snapshot.exists() {
        return Exit::Fine;
    }
    print_status(
        snapshot,
        "is stale: there is no plan; remove it, or keep it under another name",
    );
    Exit::No
}

fn verify_in_catalog(
    args: &Verify,
    layout: &SnapshotLayout<'_>,
    source: Source<'_>,
    plan: &Plan,
) -> Result<Comparison, Failure> {
    let snapshot = layout.own_snapshot_of(source)?;
    let saved = read_snapshot(args, &snapshot)?;
    // Two catalogs that are verified into one folder would overwrite each other's snapshots.
    if args.update
        && let Some(release) = saved.as_ref().and_then(|saved| saved.releases.first())
        && plan.release(&release.package).is_none()
        && let name = layout.bundle_name_of(&snapshot)
        && let Some(other) = orphans::find_elsewhere(layout, &name, release, &BTreeSet::new())
    {
        let problem = format!(
            "{} is the snapshot of {}, which was not asked for",
            snapshot.display(),
            other.display()
        );
        let hint = "give each catalog its own folder; if the package was renamed, delete the file";
        return Err(Failure::Usage(problem, hint));
    }
    compare_and_update(args, plan, saved.as_ref(), &snapshot)
}

fn verify_each(args: &Verify) -> Result<Exit, Failure> {
    let layout = SnapshotLayout::new(&args.snapshot, &args.bundles.sources);
    if args.update {
        other_catalog::refuse(&layout, &args.bundles.reading.loader())?;
    }
    let mut counts = Counts::default();
    let mut packages = BTreeSet::new();
    let mut tally = args.each.plan_each(
        &args.bundles,
        |source, plan| verify_in_catalog(args, &layout, source, plan),
        |comparison| {
            let has_text_diff =
                args.shown.output != DiffFormat::Json && !comparison.diff.is_empty();
            if has_text_diff && counts.any_differed() {
                terminal::print("\n")?;
            }
            counts.add(comparison.state);
            comparison.print()?;
            packages.extend(comparison.packages);
            Ok(true)
        },
    )?;

    let survey = layout.survey();
    if args.update {
        for folder in &survey.folders {
            files::remove_leftovers(folder);
        }
    }
    for orphan in orphans::judge(&layout, survey.unclaimed, &packages, args.each.shard) {
        let snapshot = &orphan.snapshot;
        match orphan.fate {
            Fate::Gone if args.update => {
                fs::remove_file(snapshot)
                    .map_err(|error| Failure::cannot_write(snapshot, error))?;
                print_status(snapshot, "has no bundle, and is deleted");
                counts.deleted += 1;
            }
            Fate::Gone => {
                print_status(
                    snapshot,
                    "is stale: it has no bundle; pass --update to delete it",
                );
                counts.stale += 1;
            }
            Fate::Unreadable(bundle) => {
                let problem = format!(
                    "{} cannot be read as a bundle, so {} is kept unchecked",
                    bundle.display(),
                    snapshot.display()
                );
                let hint = "restore the bundle, or remove what is left of it";
                terminal::note(&Failure::Usage(problem, hint).render());
                tally.failed += 1;
            }
            Fate::NotAskedFor(bundle) => {
                let bundle = terminal::safe_path(&bundle);
                print_status(
                    snapshot,
                    &format!("is left alone: {bundle} was not asked for"),
                );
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

fn compare_and_update(
    args: &Verify,
    plan: &Plan,
    saved: Option<&Plan>,
    snapshot: &Path,
) -> Result<Comparison, Failure> {
    plan.refuse_large_schemas()?;
    let mut comparison = compare(args, plan, saved, snapshot)?;
    if args.update && comparison.state != SnapshotState::UpToDate {
        update::write(plan, snapshot, &args.snapshot)?;
        comparison.state = SnapshotState::Written;
    }
    Ok(comparison)
}

fn compare(
    args: &Verify,
    plan: &Plan,
    saved: Option<&Plan>,
    snapshot: &Path,
) -> Result<Comparison, Failure> {
    refuse_misleading(plan)?;
    let mut comparison = Comparison {
        snapshot: snapshot.to_owned(),
        state: SnapshotState::Missing,
        diff: String::new(),
        unhashed: None,
        packages: plan
            .releases
            .iter()
            .map(|each| each.package.clone())
            .collect(),
    };
    let Some(saved) = saved else {
        return Ok(comparison);
    };
    refuse_misleading(saved)?;
    if saved.fingerprint() == plan.fingerprint() {
        comparison.unhashed = plan.unhashed_difference(saved);
        if comparison.unhashed.is_none() {
            comparison.state = SnapshotState::UpToDate;
            return Ok(comparison);
        }
    }
    let diff = diff_with_flags(saved, plan);
    comparison.state = SnapshotState::Stale;
    comparison.diff = render::diff::draw(saved, plan, &diff, &args.shown);
    Ok(comparison)
}

/// Fails for an InstallPlan with which OLM would not do what its steps show.
fn refuse_misleading(plan: &Plan) -> Result<(), Error> {
    let Some(warning) = plan.reservation() else {
        return Ok(());
    };
    let mut error = warning.clone();
    error.severity = Severity::Error;
    Err(error.into())
}

/// `None` if there is no snapshot, or only a damaged one that `--update` may replace.
fn read_snapshot(args: &Verify, path: &Path) -> Result<Option<Plan>, Failure> {
    match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Ok(metadata) if metadata.is_dir() => {
            let problem = format!("{} is a directory", path.display());
            let hint = "name the snapshot's file, or pass --each";
            return Err(Failure::Usage(problem, hint));
        }
        _ => {}
    }
    match read_plan(args, path) {
        Ok(saved) => Ok(Some(saved)),
        // Whether the file may be replaced is decided when it is written.
        Err(_) if args.update => Ok(None),
        Err(failure) => Err(failure),
    }
}

fn read_plan(args: &Verify, path: &Path) -> Result<Plan, Failure> {
    match BundlesOrPlan::read(&args.bundles.reading.loader(), path)? {
        BundlesOrPlan::Plan(saved) => Ok(*saved),
        BundlesOrPlan::Bundles(_) => {
            let problem = format!("{} is a bundle", path.display());
            Err(Failure::Usage(problem, "give --snapshot the saved plan"))
        }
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
        if let Some(difference) = &self.unhashed {
            note_unhashed(difference);
        }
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
