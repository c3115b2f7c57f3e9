//! `graph`: draws the dependencies between a plan's objects, or the upgrades in a channel.

use super::check::{Question, packages};
use crate::cli::args::{Each, Graph};
use crate::cli::render::findings::snippets;
use crate::cli::{Exit, Failure, render, terminal};
use crate::finding::Code;

pub(in crate::cli) fn run(args: &Graph) -> Result<Exit, Failure> {
    if args.upgrades {
        return draw_upgrades(args);
    }
    if !args.bundles.sources.is_empty() && !args.bundles.subscribing.catalog.is_empty() {
        let problem = "a plan is made from bundles or from a catalog, not from both".to_owned();
        let hint = "name the catalog's bundles with --bundles, or add --upgrades";
        return Err(Failure::Usage(problem, hint));
    }
    let Some(plan) = args.bundles.plan()? else {
        return Ok(Exit::Fine);
    };
    terminal::show(&render::graph::draw(plan.graph(), args.output))?;
    Ok(Exit::Fine)
}

/// A failing hop is part of the picture, and no reason to fail. Input that is left out is one.
fn draw_upgrades(args: &Graph) -> Result<Exit, Failure> {
    let question = Question {
        from: &[],
        upgrades: true,
        switch_channels: args.switch_channels,
        bundles: &args.bundles,
        rules: &args.rules,
        each: &Each::default(),
    };
    let mut pictures = Vec::new();
    let mut left_out = Vec::new();
    packages::check(question, &args.bundles.reading.loader(), |report| {
        pictures.extend(report.pictures);
        left_out.extend(report.outcome.obstacles);
        for reported in report.outcome.findings {
            let is_placed = reported.bundle.is_some_and(|each| each.csv.is_some());
            let finding = reported.finding;
            if finding.is_error() && (!is_placed || finding.code == Code::EdgesInvalid) {
                left_out.push(finding);
            }
        }
        Ok(())
    })?;
    if !pictures.is_empty() {
        terminal::show(&render::upgrade_graph::draw(&pictures, args.output))?;
    } else if left_out.is_empty() {
        let problem = "there is no channel to draw".to_owned();
        return Err(Failure::Usage(
            problem,
            "give a package's folder, or a catalog",
        ));
    }
    terminal::note(&snippets(&left_out));
    Ok(if left_out.is_empty() {
        Exit::Fine
    } else {
        Exit::Unusable
    })
}
