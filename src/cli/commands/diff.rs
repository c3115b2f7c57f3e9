//! `diff`: makes a plan of each side, and shows what changes between them.

use crate::cli::flags::with_flags;
use crate::cli::inputs::BundlesOrPlan;
use crate::cli::{Exit, Failure, args, render, terminal};
use crate::diff::Diff;
use crate::plan::{Holder, InstalledState, stages};
use crate::{Bundle, Error, Plan, Planner};

pub(in crate::cli) fn run(args: &args::Diff) -> Result<Exit, Failure> {
    let loader = args.reading.loader();
    let old = BundlesOrPlan::read(&loader, &args.old)?;
    let new = BundlesOrPlan::read(&loader, &args.new)?;
    // A bundle is compared with a saved plan under that plan's namespace and catalog.
    let planner = match old.target().or(new.target()) {
        Some(target) => args.planning.planner_for(target, &loader)?,
        None => args.planning.planner(&loader)?,
    };
    // `--replaces` is meant for the new side, unless that is already a plan.
    let old_planner = match new {
        BundlesOrPlan::Bundles(_) => planner.clone().without_replacements(),
        BundlesOrPlan::Plan(_) => planner.clone(),
    };
    let mut old = match old {
        BundlesOrPlan::Bundles(bundles) => old_planner.plan(&bundles)?,
        BundlesOrPlan::Plan(plan) => *plan,
    };
    old.has_run |= is_installed(&old, &planner.installed_state()?);
    let new = match new {
        BundlesOrPlan::Bundles(bundles) => plan_as_upgrade(planner, &old, &bundles)?,
        BundlesOrPlan::Plan(plan) => *plan,
    };

    old.refuse_large_schemas()?;
    new.refuse_large_schemas()?;
    report_what_no_diff_shows(&old, &new)?;
    let diff = diff_with_flags(&old, &new);
    terminal::show(&render::diff::draw(&old, &new, &diff, &args.shown))?;
    Ok(Exit::no_if(args.exit_code && !diff.is_empty()))
}

/// A diff goes by the steps, and a saved plan can say more than those. Fails for a snapshot that
/// turns out to be edited.
fn report_what_no_diff_shows(old: &Plan, new: &Plan) -> Result<(), Error> {
    for plan in [old, new] {
        let reservation = plan.reservation().cloned();
        terminal::note(&render::findings::snippets(reservation.as_slice()));
    }
    if old.fingerprint() != new.fingerprint() {
        return Ok(());
    }
    if let Some(finding) = new.edited_secret(old) {
        return Err(finding.into());
    }
    if let Some(difference) = new.unhashed_difference(old) {
        note_unhashed(&difference);
    }
    Ok(())
}

pub(super) fn note_unhashed(difference: &str) {
    let text = format!("the fingerprints are equal, but {difference}");
    render::findings::warn(&text, None);
}

/// Whether each of the plan's CSVs is the installed one of its package.
fn is_installed(plan: &Plan, installed: &InstalledState) -> bool {
    plan.releases.iter().all(|release| {
        let holder = Holder::new(plan.namespace(), &release.package);
        let package = installed.packages.get(&holder);
        let csv = package.and_then(|package| package.csv.as_ref());
        csv.is_some_and(|csv| csv.name == *release.name())
    })
}

/// Plans the bundles with `old` installed. If each side has one package, the two are taken for
/// versions of the same one, even if it was renamed.
fn plan_as_upgrade(planner: Planner, old: &Plan, bundles: &[Bundle]) -> Result<Plan, Error> {
    let planner = planner.installed_plan(old);
    let mut installed = planner.installed_state()?;
    // Another installed version of a package must not take the place of `old`.
    installed
        .packages
        .extend(InstalledState::of_plans([old]).packages);
    if let [old_release] = &old.releases[..]
        && let [bundle] = bundles
    {
        let holder = Holder::new(old.namespace(), &old_release.package);
        installed.rename(&holder, bundle.package());
    }
    let selected = planner.select(bundles, &installed)?;
    stages::plan(planner.options(), &selected, &installed)
}

/// The diff as the command shows it: a note that is about an option ends in that option's flag.
pub(super) fn diff_with_flags(old: &Plan, new: &Plan) -> Diff {
    let mut diff = Diff::between(old, new);
    for change in &mut diff.changes {
        if let Some(note) = &mut change.note {
            *note = with_flags(note, change.setting.as_slice());
        }
    }
    diff
}
