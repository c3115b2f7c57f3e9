//! The commands and their options. The comments here are the text of `--help`.

mod check;
#[cfg(feature = "cluster")]
pub(super) mod cluster;
mod reporting;
mod rules;
mod shared;
mod values;

use std::path::PathBuf;

use clap::{Arg, Args, Parser, Subcommand, ValueEnum};

pub(super) use check::{Check, Graph, GraphFormat};
#[cfg(feature = "cluster")]
pub(super) use cluster::Connection;
pub(super) use reporting::{CheckFormat, Denied, Reporting};
pub(super) use rules::Rules;
#[cfg(not(feature = "cluster"))]
pub(super) use shared::Connection;
pub(super) use shared::{Each, LivePlans, Planning, Reading, Shard, Steps, Subscribing};

use crate::Code;
use values::parsed;

const AFTER_HELP: &str = "\
A BUNDLE is a directory with manifests/ and metadata/, a tar or tar.gz of one, an OCI layout or \
archive, a `docker save` archive, a bundle's ConfigMap in a file or on stdin (-), or \
docker://REGISTRY/REPOSITORY:TAG. A file that holds an InstallPlan or a snapshot is that plan, and \
live:NAME is an InstallPlan on the cluster.

Exit codes: 0 fine. 1 the answer is no: errors found, no solution, snapshot differs, apply \
incomplete. 2 bad usage, or input that cannot be planned.";

/// Turns Kubernetes operator bundles into OLM InstallPlans: offline, and the same bytes every time.
#[derive(Parser)]
#[command(name = "installplan", version, after_help = AFTER_HELP, max_term_width = 110)]
pub(super) struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print no warnings
    #[arg(short, long, global = true, help_heading = "Reporting")]
    pub quiet: bool,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Print one InstallPlan for the bundles, or for Subscriptions
    #[command(after_help = AFTER_HELP)]
    Plan(Plan),
    /// Say which bundles OLM would choose for Subscriptions, and why
    Resolve(Resolve),
    /// Print the plan's fingerprint
    Fingerprint(Fingerprint),
    /// Print a bundle's ConfigMap, in --catalog-namespace or else --namespace
    Configmap(ConfigMap),
    /// Say why an install or upgrade would fail
    #[command(after_help = AFTER_HELP)]
    Check(Check),
    /// Say what an upgrade changes
    Diff(Diff),
    /// Draw the dependencies between a plan's objects, or a channel's upgrades
    Graph(Graph),
    /// Compare the plan with a saved one
    Verify(Verify),
    /// Hand bundles or a saved plan to OLM, exactly once
    #[cfg(feature = "cluster")]
    Submit(cluster::Submit),
    /// Approve a manual plan, if it is the one that was reviewed
    #[cfg(feature = "cluster")]
    Approve(cluster::Approve),
    /// Run the plan on a cluster without OLM's catalog operator, then prune
    #[cfg(feature = "cluster")]
    Apply(cluster::Apply),
    /// Print an InstallPlan of the cluster as it is, with its ConfigMaps
    #[cfg(feature = "cluster")]
    Export(Export),
    /// Explain a finding's code, or list all codes
    Explain(Explain),
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the manual page
    Man,
}

impl Command {
    /// Any input can be `live:NAME`, so reading needs the connection and the namespace too.
    pub fn locate_live_plans(&mut self) {
        match self {
            Self::Plan(Plan {
                bundles,
                connection,
                ..
            })
            | Self::Fingerprint(Fingerprint {
                bundles,
                connection,
                ..
            })
            | Self::Check(Check {
                bundles,
                connection,
                ..
            })
            | Self::Graph(Graph {
                bundles,
                connection,
                ..
            })
            | Self::Verify(Verify {
                bundles,
                connection,
                ..
            }) => {
                bundles.reading.live = LivePlans::new(connection, &bundles.planning);
            }
            Self::Resolve(args) => {
                args.reading.live = LivePlans::new(&args.connection, &args.planning)
            }
            Self::Diff(args) => {
                args.reading.live = LivePlans::new(&args.connection, &args.planning)
            }
            #[cfg(feature = "cluster")]
            Self::Submit(cluster::Submit {
                bundles, writing, ..
            }) => {
                bundles.reading.live = LivePlans::new(&writing.connection, &bundles.planning);
            }
            #[cfg(feature = "cluster")]
            Self::Approve(cluster::Approve {
                reading,
                planning,
                writing,
                ..
            })
            | Self::Apply(cluster::Apply {
                reading,
                planning,
                writing,
                ..
            }) => {
                reading.live = LivePlans::new(&writing.connection, planning);
            }
            #[cfg(feature = "cluster")]
            Self::Export(_) => {}
            Self::Configmap(_) | Self::Explain(_) | Self::Completions { .. } | Self::Man => {}
        }
    }
}

/// The bundles of one plan, and how to read and plan them.
#[derive(Args)]
pub(super) struct Bundles {
    /// Directories, archives, images or ConfigMap files, in any order; or one saved plan or
    /// live:NAME
    #[arg(value_name = "BUNDLE", required_unless_present = "catalog")]
    pub sources: Vec<PathBuf>,
    #[command(flatten)]
    pub planning: Planning,
    #[command(flatten)]
    pub subscribing: Subscribing,
    /// Take the chosen bundles from under this folder, and pull no image
    #[arg(long = "bundles", value_name = "PATH", requires = "channels")]
    #[arg(help_heading = "Subscriptions")]
    pub folders: Vec<PathBuf>,
    #[command(flatten)]
    pub reading: Reading,
}

/// For an option that leads to one plan, which no named bundle can be part of.
fn instead_of_bundles(option: Arg) -> Arg {
    option.conflicts_with_all(["sources", "each"])
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum ResolveFormat {
    Tree,
    Json,
}

#[derive(Args)]
#[command(mut_arg("catalog", |catalog| catalog.required(true)))]
pub(super) struct Resolve {
    /// The format
    #[arg(short, long, value_name = "FORMAT", default_value = "tree")]
    pub output: ResolveFormat,
    #[command(flatten)]
    pub subscribing: Subscribing,
    /// Resolving needs no bundles. The option is taken so that one command line serves all commands
    #[arg(long = "bundles", value_name = "PATH", hide = true)]
    pub folders: Vec<PathBuf>,
    #[command(flatten)]
    pub planning: Planning,
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    pub connection: Connection,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum PlanFormat {
    Yaml,
    Json,
    Table,
}

#[derive(Args)]
#[command(mut_arg("catalog", instead_of_bundles))]
pub(super) struct Plan {
    /// The format; `table` shows where each step comes from, and what is to be pruned
    #[arg(short, long, value_name = "FORMAT", default_value = "yaml")]
    pub output: PlanFormat,
    /// Whether steps hold their manifests, or refer to the bundle's ConfigMap, which is then
    /// printed too
    #[arg(long, default_value = "inline")]
    pub steps: Steps,
    /// Write DIR/NAME.yaml instead, unless that plan is already there, and print its path
    #[arg(long, value_name = "DIR", conflicts_with = "output")]
    pub out_dir: Option<PathBuf>,
    #[command(flatten)]
    pub bundles: Bundles,
    #[command(flatten)]
    pub each: Each,
    #[command(flatten)]
    pub connection: Connection,
}

#[derive(Args)]
#[command(mut_arg("catalog", instead_of_bundles))]
pub(super) struct Fingerprint {
    #[command(flatten)]
    pub bundles: Bundles,
    #[command(flatten)]
    pub each: Each,
    #[command(flatten)]
    pub connection: Connection,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum DataFormat {
    Yaml,
    Json,
}

#[derive(Args)]
pub(super) struct ConfigMap {
    /// A directory, archive, image or ConfigMap file
    #[arg(value_name = "BUNDLE")]
    pub source: PathBuf,
    /// Compress the files, as OLM does
    #[arg(long)]
    pub gzip: bool,
    /// The format
    #[arg(short, long, value_name = "FORMAT", default_value = "yaml")]
    pub output: DataFormat,
    #[command(flatten)]
    pub planning: Planning,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum DiffFormat {
    Text,
    Json,
    Markdown,
}

#[derive(Args)]
pub(super) struct DiffOutput {
    /// The format of the diff
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    pub output: DiffFormat,
    /// List every field with its whole value, also of large CRDs
    #[arg(long)]
    pub full: bool,
}

#[derive(Args)]
pub(super) struct Diff {
    /// A bundle, a saved plan, or live:NAME for an InstallPlan on the cluster
    pub old: PathBuf,
    /// The same; a bundle is planned as an upgrade of OLD
    pub new: PathBuf,
    /// Exit with 1 if anything differs
    #[arg(long)]
    pub exit_code: bool,
    #[command(flatten)]
    pub shown: DiffOutput,
    #[command(flatten)]
    pub planning: Planning,
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    pub connection: Connection,
}

#[derive(Args)]
#[command(mut_arg("catalog", instead_of_bundles))]
pub(super) struct Verify {
    /// The snapshot, a saved plan or live:NAME; with --each, a directory that mirrors the catalog
    #[arg(long, value_name = "PATH")]
    pub snapshot: PathBuf,
    /// Write the snapshot if it is missing or differs; with --each, also delete those that have no
    /// bundle
    #[arg(long)]
    pub update: bool,
    #[command(flatten)]
    pub shown: DiffOutput,
    #[command(flatten)]
    pub bundles: Bundles,
    #[command(flatten)]
    pub each: Each,
    #[command(flatten)]
    pub connection: Connection,
}

#[cfg(feature = "cluster")]
#[derive(Args)]
pub(super) struct Export {
    /// The InstallPlan's name
    pub name: String,
    /// The InstallPlan's namespace [default: the kubeconfig's]
    #[arg(short, long)]
    pub namespace: Option<String>,
    /// The format
    #[arg(short, long, value_name = "FORMAT", default_value = "yaml")]
    pub output: DataFormat,
    #[command(flatten)]
    pub connection: Connection,
}

#[derive(Args)]
pub(super) struct Explain {
    /// Such as immutable-field
    #[arg(value_parser = parsed::<Code>)]
    pub code: Option<Code>,
    /// Print the reference page of all codes
    #[arg(long, conflicts_with = "code")]
    pub markdown: bool,
}
