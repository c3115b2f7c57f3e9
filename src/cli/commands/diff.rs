//! `diff`.

use std::path::Path;

use crate::cli::inputs::Version;
use crate::cli::{Exit, Failure, Outcome, args, render, terminal};
use crate::diff::Diff;

pub(in crate::cli) fn run(args: &args::Diff) -> Outcome {
    let loader = args.reading.loader();
    let read = |source: &Path| -> Result<Version, Failure> {
        #[cfg(feature = "cluster")]
        if let Some(name) = source.to_str().and_then(|text| text.strip_prefix("live:")) {
            return super::cluster::live_plan(args, name).map(|plan| Version::Plan(Box::new(plan)));
        }
        Version::read(&loader, source)
    };
    let (old, new) = (read(&args.old)?, read(&args.new)?);
    // A bundle is compared with a saved plan under that plan's namespace and catalog.
    let planner = match old.target().or(new.target()) {
        Some(target) => args.planning.planner_for(target, &loader)?,
        None => args.planning.planner(&loader)?,
    };
    let mut for_old = planner.clone();
    // `--replaces` is meant for the new side, unless that is already a plan.
    if new.target().is_none() {
        for_old = for_old.without_replacements();
    }
    let old = old.into_plan(&for_old)?;
    let new = match new {
        Version::Plan(plan) => *plan,
        Version::Bundles(bundles) => {
            let planner = planner.installed_plan(&old);
            let mut installed = planner.installed_state()?;
            if let [bundle] = &bundles[..] {
                installed.rename_only_package(bundle.package());
            }
            let selected = planner.select(&bundles, &installed)?;
            crate::plan::stages::plan(planner.options(), &selected, &installed)?
        }
    };
    let diff = Diff::between(&old, &new);
    terminal::show(&render::diff::draw(&old, &new, &diff, &args.shown))?;
    Ok(Exit::no_if(args.exit_code && !diff.is_empty()))
}
