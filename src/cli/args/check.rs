//! The options of `check` and `graph`, the two commands that follow upgrades.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::{Bundles, Connection, Each, Reporting, Rules};

#[derive(Args)]
pub(in crate::cli) struct Check {
    /// Check the upgrade from this bundle, saved plan or live:NAME; each is an upgrade of its own
    #[arg(long, value_name = "OLD", conflicts_with = "catalog")]
    pub from: Vec<PathBuf>,
    /// With --each, also check each bundle against the one that it replaces
    #[arg(long, requires = "each")]
    pub upgrades: bool,
    #[command(flatten)]
    pub bundles: Bundles,
    #[command(flatten)]
    pub rules: Rules,
    #[command(flatten)]
    pub reporting: Reporting,
    #[command(flatten)]
    pub each: Each,
    #[command(flatten)]
    pub connection: Connection,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(in crate::cli) enum GraphFormat {
    Tree,
    Dot,
    Mermaid,
}

#[derive(Args)]
pub(in crate::cli) struct Graph {
    /// The format
    #[arg(short, long, value_name = "FORMAT", default_value = "tree")]
    pub output: GraphFormat,
    #[command(flatten)]
    pub bundles: Bundles,
    #[command(flatten)]
    pub connection: Connection,
}
