//! `--each`: every bundle of a catalog on all cores, with output in path order and flat memory.
//!
//! [`Each::paths`] finds the bundles, and [`Each::run`] works through them. [`Each::plan_each`]
//! builds on that for the commands that need a plan of each bundle.

mod queue;
mod shard;

use std::path::{Path, PathBuf};

use super::args::{Bundles, Each};
use super::render::findings::snippets;
use super::{Exit, Failure, terminal};
use crate::source::discover;
use crate::{Bundle, Loader, Plan, Planner};
use queue::OrderedQueue;

impl Each {
    /// The bundles under the sources that are this run's share.
    pub fn paths(&self, sources: &[PathBuf], loader: &Loader) -> Vec<PathBuf> {
        let mut paths = discover::bundles_under(sources);
        if let Some(shard) = self.shard {
            paths.retain(|path| shard.contains(path, loader));
        }
        paths
    }

    /// Runs `work` on each path in parallel, and hands the results to `deliver` in order.
    /// `deliver` returns whether to go on.
    pub fn run<T: Send>(
        &self,
        paths: &[PathBuf],
        work: impl Fn(&Path) -> T + Sync,
        mut deliver: impl FnMut(&Path, T) -> Result<bool, Failure> + Send,
    ) -> Result<(), Failure> {
        let bar = terminal::progress(Some(paths.len()));
        let queue = OrderedQueue::new(paths, self.threads(), |path: &Path, result| {
            bar.inc(1);
            bar.suspend(|| deliver(path, result))
        });
        let result = queue.run(work);
        bar.finish_and_clear();
        result
    }

    fn threads(&self) -> usize {
        match self.jobs {
            Some(jobs) => jobs.get(),
            None => std::thread::available_parallelism().map_or(1, usize::from),
        }
    }

    /// Like [`Each::run`], but `work` gets the plan of each bundle on its own. A bundle that fails
    /// is reported, and stops no other.
    pub fn plan_each<T: Send>(
        &self,
        bundles: &Bundles,
        work: impl Fn(&Path, &Plan) -> Result<T, Failure> + Sync,
        mut deliver: impl FnMut(T) -> Result<bool, Failure> + Send,
    ) -> Result<Tally, Failure> {
        let loader = bundles.reading.loader();
        let planner = bundles.planning.planner(&loader)?;
        let paths = self.paths(&bundles.sources, &loader);
        let mut tally = Tally::default();
        self.run(
            &paths,
            |path| plan_bundles_at(path, &loader, &planner, &work),
            |path, results| {
                let mut goes_on = true;
                for result in results {
                    match result {
                        Ok(planned) => {
                            tally.planned += 1;
                            terminal::note(&planned.warnings);
                            goes_on = deliver(planned.output)?;
                        }
                        Err(failure) => {
                            tally.failed += 1;
                            let path = terminal::safe_path(path);
                            terminal::note(&format!("{path} failed:\n{}", failure.render()));
                        }
                    }
                }
                Ok(goes_on)
            },
        )?;
        Ok(tally)
    }
}

/// All that is kept of a plan until its turn comes.
struct Planned<T> {
    warnings: String,
    output: T,
}

/// One result for each bundle, because a file of ConfigMaps can hold several.
fn plan_bundles_at<T>(
    path: &Path,
    loader: &Loader,
    planner: &Planner,
    work: &impl Fn(&Path, &Plan) -> Result<T, Failure>,
) -> Vec<Result<Planned<T>, Failure>> {
    let bundles = match loader.bundles(path) {
        Ok(bundles) => bundles,
        Err(error) => return vec![Err(error.into())],
    };
    let mut results = Vec::new();
    for bundle in bundles {
        results.push(plan_bundle(path, &bundle, planner, work));
    }
    results
}

fn plan_bundle<T>(
    path: &Path,
    bundle: &Bundle,
    planner: &Planner,
    work: &impl Fn(&Path, &Plan) -> Result<T, Failure>,
) -> Result<Planned<T>, Failure> {
    let plan = planner.plan([bundle])?;
    Ok(Planned {
        warnings: snippets(plan.warnings()),
        output: work(path, &plan)?,
    })
}

/// How many bundles were planned, and how many failed.
#[derive(Default)]
pub(super) struct Tally {
    pub planned: usize,
    failed: usize,
}

impl Tally {
    /// Prints a line such as `3 bundles: DETAILS, 1 failed`.
    pub fn print_summary(&self, details: &str) {
        let bundles = terminal::count(self.planned + self.failed, "bundle");
        terminal::note(&format!("{bundles}: {details}, {} failed\n", self.failed));
    }

    pub fn exit(&self) -> Exit {
        if self.failed > 0 {
            Exit::Unusable
        } else {
            Exit::Fine
        }
    }
}
