//! `fingerprint`: prints a plan's fingerprint, or a line for each bundle of a catalog.

use crate::cli::{Exit, Failure, args, terminal};

pub(in crate::cli) fn run(args: &args::Fingerprint) -> Result<Exit, Failure> {
    if args.each.each {
        return fingerprint_each(args);
    }
    let Some(plan) = args.bundles.plan()? else {
        return Ok(Exit::Fine);
    };
    terminal::print(&format!("{}\n", plan.fingerprint()))?;
    Ok(Exit::Fine)
}

fn fingerprint_each(args: &args::Fingerprint) -> Result<Exit, Failure> {
    let tally = args.each.plan_each(
        &args.bundles,
        |source, plan| {
            let path = terminal::safe_path(source.path);
            Ok(format!("{}  {path}\n", plan.fingerprint()))
        },
        |line| {
            terminal::print(&line)?;
            Ok(!terminal::stdout_is_closed())
        },
    )?;
    tally.print_summary(&format!("{} planned", tally.planned));
    Ok(tally.exit())
}
