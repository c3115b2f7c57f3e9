//! `graph`: draws the dependencies between a plan's objects.

use crate::cli::{Exit, Failure, args, render, terminal};

pub(in crate::cli) fn run(args: &args::Graph) -> Result<Exit, Failure> {
    let Some(plan) = args.bundles.plan()? else {
        return Ok(Exit::Fine);
    };
    terminal::show(&render::graph::draw(plan.graph(), args.output))?;
    Ok(Exit::Fine)
}
