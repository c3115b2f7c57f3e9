//! `check`: reads bundles or a finished plan, runs the rules, and prints their findings.
//!
//! The bundles are checked together, or with `--each` one at a time. [`earlier`] reads what they
//! are checked against, and [`given`] runs the rules once for each earlier version. Each way of
//! checking gives [`Outcome`]s, which go through the [`gate`].

mod baseline;
mod earlier;
mod gate;
mod given;
mod predecessors;
mod subscriptions;

use std::collections::BTreeMap;
use std::path::Path;

use crate::cli::args::Check;
use crate::cli::reader::Reader;
use crate::cli::reported::Outcome;
use crate::cli::{Exit, Failure};
use crate::finding::{Code, Finding};
use crate::load::PlanFilter;
use earlier::Earlier;
use gate::Gate;
use given::Given;

pub(in crate::cli) fn run(args: &Check) -> Result<Exit, Failure> {
    let reader = args.bundles.reading.loader();
    let mut gate = Gate::open(&args.reporting)?;
    let result = if args.each.each {
        check_each(args, &reader, &mut gate)
    } else if args.bundles.subscribing.catalog.is_empty() {
        given::check_together(args, &reader).and_then(|outcome| gate.add(outcome))
    } else {
        subscriptions::check(args, &reader).and_then(|outcome| gate.add(outcome))
    };
    let counts_bundles = args.each.each || !args.bundles.subscribing.catalog.is_empty();
    gate.close(result, counts_bundles)
}

/// Reports each bundle as it is checked.
fn check_each(args: &Check, reader: &Reader, gate: &mut Gate<'_>) -> Result<(), Failure> {
    let earlier = Earlier::read(args, reader, None)?;
    gate.add(obstacles(args, earlier.errors.clone()))?;
    let paths = args.each.paths(&args.bundles.sources, reader);
    let mut predecessors = BTreeMap::new();
    if args.upgrades {
        predecessors = predecessors::find(&args.each, &reader.files, &paths)?;
    }
    let given = Given {
        args,
        earlier: &earlier,
    };
    args.each.run(
        &paths,
        |path: &Path| {
            let old = predecessors.get(path);
            let old = old.and_then(|old| earlier.predecessor(reader, old));
            let input = reader.unchecked_input(path, PlanFilter::All);
            given.check_input(path, input, old.as_ref())
        },
        |_, outcome| {
            gate.add(outcome?)?;
            Ok(true)
        },
    )?;
    // Another shard may have the package that a `--from` is meant for.
    if args.each.shard.is_none() {
        gate.add(obstacles(args, earlier.unused()))?;
    }
    Ok(())
}

fn obstacles(args: &Check, findings: Vec<Finding>) -> Outcome {
    Outcome {
        is_misuse: findings.iter().any(|finding| is_misuse(args, finding)),
        obstacles: findings,
        ..Outcome::default()
    }
}

/// Bad input and bad usage go into the report. Any other failure ends the run.
fn as_findings(failure: Failure) -> Result<Vec<Finding>, Failure> {
    match failure {
        Failure::Input(error) => Ok(error.findings().to_vec()),
        Failure::Usage(problem, hint) => Ok(vec![Finding::new(Code::InvalidOption, problem, hint)]),
        failure => Err(failure),
    }
}

/// A bundle that is broken is an answer. One that is not there, or a bad option, is not.
fn is_misuse(args: &Check, finding: &Finding) -> bool {
    match finding.code {
        Code::InvalidOption | Code::RegistryFailed => true,
        Code::UnreadableInput => {
            let file = finding.file.as_deref();
            file.is_some_and(|file| is_argument(args, Path::new(file)))
        }
        _ => false,
    }
}

fn is_argument(args: &Check, path: &Path) -> bool {
    let sources = args.bundles.sources.iter();
    let installed = &args.bundles.planning.installed;
    let mut arguments = sources.chain(&args.from).chain(installed);
    arguments.any(|argument| argument == path)
}
