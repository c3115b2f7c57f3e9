//! The command line: arguments, rendering and exit codes. Not part of the library's API.

mod args;
mod commands;
mod each;
mod flags;
mod inputs;
mod render;
mod terminal;

use std::io;
use std::process::ExitCode;

use clap::Parser;

use args::{Arguments, Command};

/// Enough for values at the nesting limit, also in a debug build.
const STACK_BYTES: usize = 32 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    Fine = 0,
    /// Errors found, snapshot differs, apply incomplete.
    No = 1,
    /// Bad usage, or input that cannot be planned.
    Unusable = 2,
}

impl Exit {
    fn no_if(condition: bool) -> Self {
        if condition { Self::No } else { Self::Fine }
    }
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Input(#[from] crate::Error),
    #[cfg(feature = "cluster")]
    #[error(transparent)]
    Cluster(#[from] crate::cluster::Error),
    #[error("cannot write {0}: {1}")]
    Output(String, io::Error),
    #[error("{0}")]
    Usage(String, &'static str),
}

type Outcome = Result<Exit, Failure>;

impl Failure {
    /// The text for stderr, and the exit code.
    fn explain(&self) -> (String, Exit) {
        let plain = |hint: &str, exit| {
            (
                render::findings::message("error", &self.to_string(), Some(hint)),
                exit,
            )
        };
        match self {
            Self::Input(error) => (render::findings::snippets(error.findings()), Exit::Unusable),
            #[cfg(feature = "cluster")]
            Self::Cluster(error) => {
                use crate::cluster::Error::{Plan, Refused, Rejected, TimedOut};
                let hint = flags::with_flags(error.hint(), error.settings());
                match error {
                    Plan(error) => (render::findings::snippets(error.findings()), Exit::Unusable),
                    Refused { .. } | Rejected { .. } | TimedOut(_) => plain(&hint, Exit::No),
                    _ => plain(&hint, Exit::Unusable),
                }
            }
            Self::Output(..) => plain(
                "check the path, its permissions and the free space",
                Exit::Unusable,
            ),
            Self::Usage(_, hint) => plain(hint, Exit::Unusable),
        }
    }
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    let command = Arguments::parse().command;
    let worker = std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(|| {
            run(command).unwrap_or_else(|failure| {
                let (text, exit) = failure.explain();
                terminal::note(&text);
                exit
            })
        });
    ExitCode::from(
        worker
            .ok()
            .and_then(|worker| worker.join().ok())
            .unwrap_or(Exit::Unusable) as u8,
    )
}

fn run(command: Command) -> Outcome {
    match command {
        Command::Plan(args) => commands::plan::plan(&args),
        Command::Fingerprint(args) => commands::plan::fingerprint(&args),
        Command::Configmap(args) => commands::plan::config_map(&args),
        Command::Graph(args) => commands::plan::graph(&args),
        Command::Check(args) => commands::check::run(&args),
        Command::Diff(args) => commands::diff::run(&args),
        Command::Verify(args) => commands::verify::run(&args),
        #[cfg(feature = "cluster")]
        Command::Submit(args) => commands::cluster::submit(&args),
        #[cfg(feature = "cluster")]
        Command::Approve(args) => commands::cluster::approve(&args),
        #[cfg(feature = "cluster")]
        Command::Apply(args) => commands::cluster::apply(&args),
        Command::Explain(args) => commands::manual::explain(&args),
        Command::Completions { shell } => commands::manual::completions(shell),
        Command::Man => commands::manual::man(),
    }
}
