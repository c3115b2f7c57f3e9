//! `resolve`: says which bundles OLM would choose, and why.

use serde_json::json;

use crate::cli::args::{Resolve, ResolveFormat};
use crate::cli::{Exit, Failure, inputs, render, terminal};
use crate::yaml::json;

pub(in crate::cli) fn run(args: &Resolve) -> Result<Exit, Failure> {
    let reader = args.reading.loader();
    let defaults = inputs::default_target();
    let result = args
        .subscribing
        .resolve_aloud(&args.planning, &defaults, &reader);
    if let Err(Failure::NoSolution(explanation)) = &result
        && args.output == ResolveFormat::Json
    {
        // It has no `bundles`, so that it cannot be taken for a namespace with nothing to do.
        terminal::print(&json::to_pretty(&json!({"noSolution": explanation})))?;
    }
    let resolution = result?;
    match args.output {
        ResolveFormat::Tree => terminal::show(&render::resolution::tree(&resolution))?,
        ResolveFormat::Json => terminal::print(&render::resolution::to_json(&resolution))?,
    }
    Ok(Exit::Fine)
}
