//! `--each`: every bundle of a catalog on all cores, with output in path order and flat memory.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex, PoisonError};

use super::args::{Bundles, Each, Shard};
use super::{Exit, Failure, STACK_BYTES, render, terminal};
use crate::bundle::annotations::{Annotations, PACKAGE};
use crate::finding::File;
use crate::object::Digest;
use crate::source::{self, discover};
use crate::{Loader, Plan};

/// How many finished results per thread may wait for a slow one before them.
const LOOKAHEAD: usize = 12;

struct Queue<T, S> {
    started: usize,
    delivered: usize,
    finished: BTreeMap<usize, T>,
    deliver: S,
    failure: Option<Failure>,
    stopped: bool,
}

impl Each {
    /// The bundles under the sources that are this run's share.
    pub fn paths(&self, sources: &[PathBuf], loader: &Loader) -> Vec<PathBuf> {
        let mut paths = discover::bundles_under(sources);
        if let Some(Shard { index, count }) = self.shard {
            let number = |package: String| {
                Digest::of(package)
                    .as_ref()
                    .first_chunk()
                    .map_or(0, |bytes| u64::from_be_bytes(*bytes))
            };
            paths.retain(|path| number(package_of(path, loader)) % count == index);
        }
        paths
    }

    /// Runs `work` on each path, and hands the results to `deliver` in order, until that returns false.
    pub fn run<T: Send>(
        &self,
        paths: &[PathBuf],
        work: impl Fn(&Path) -> T + Sync,
        mut deliver: impl FnMut(&Path, T) -> Result<bool, Failure> + Send,
    ) -> Result<(), Failure> {
        let jobs = self
            .jobs
            .or_else(|| std::thread::available_parallelism().ok())
            .map_or(1, usize::from)
            .min(paths.len());
        let bar = terminal::progress(Some(paths.len()));
        let deliver = |index: usize, result| {
            bar.inc(1);
            bar.suspend(|| deliver(&paths[index], result))
        };
        let queue = Mutex::new(Queue {
            started: 0,
            delivered: 0,
            finished: BTreeMap::new(),
            deliver,
            failure: None,
            stopped: false,
        });
        let (room, lock) = (Condvar::new(), || {
            queue.lock().unwrap_or_else(PoisonError::into_inner)
        });
        let worker = || loop {
            let is_full = |queue: &mut Queue<T, _>| {
                !queue.stopped && queue.started >= queue.delivered + jobs * LOOKAHEAD
            };
            let mut state = room
                .wait_while(lock(), is_full)
                .unwrap_or_else(PoisonError::into_inner);
            let index = state.started;
            if state.stopped || index >= paths.len() {
                return;
            }
            state.started += 1;
            drop(state);
            // The others would wait for this result for ever.
            let result =
                catch_unwind(AssertUnwindSafe(|| work(&paths[index]))).unwrap_or_else(|panic| {
                    lock().stopped = true;
                    room.notify_all();
                    resume_unwind(panic)
                });
            let state = &mut *lock();
            state.finished.insert(index, result);
            while let Some(result) = state
                .finished
                .remove(&state.delivered)
                .filter(|_| !state.stopped)
            {
                let goes_on = (state.deliver)(state.delivered, result);
                state.stopped = !matches!(goes_on, Ok(true));
                state.failure = goes_on.err();
                state.delivered += 1;
            }
            room.notify_all();
        };
        std::thread::scope(|scope| {
            // If the system has no more threads to give, those that exist do the work.
            (1..jobs).for_each(|_| {
                _ = std::thread::Builder::new()
                    .stack_size(STACK_BYTES)
                    .spawn_scoped(scope, worker)
            });
            worker();
        });
        bar.finish_and_clear();
        lock().failure.take().map_or(Ok(()), Err)
    }

    /// Plans each bundle on its own. A bad one is reported and stops no other. Returns how many there were of both.
    pub fn plans<T: Send>(
        &self,
        bundles: &Bundles,
        paths: &[PathBuf],
        work: impl Fn(&Path, Plan) -> Result<T, Failure> + Sync,
        mut deliver: impl FnMut(T) -> Result<bool, Failure> + Send,
    ) -> Result<Tally, Failure> {
        let loader = bundles.reading.loader();
        let planner = bundles.planning.planner(&loader)?;
        let plan_one = |path: &Path, bundle| {
            let plan = planner.plan([&bundle])?;
            Ok((
                render::findings::snippets(plan.warnings()),
                work(path, plan)?,
            ))
        };
        let plan_all = |path: &Path| -> Vec<Result<_, Failure>> {
            match loader.bundles(path) {
                Ok(found) => found
                    .into_iter()
                    .map(|bundle| plan_one(path, bundle))
                    .collect(),
                Err(error) => vec![Err(error.into())],
            }
        };
        let mut tally = Tally::default();
        self.run(paths, plan_all, |path, results| {
            let mut goes_on = true;
            for result in results {
                tally.total += 1;
                match result {
                    Ok((warnings, value)) => {
                        terminal::note(&warnings);
                        goes_on = deliver(value)?;
                    }
                    Err(failure) => {
                        tally.failed += 1;
                        terminal::note(&format!(
                            "{} failed:\n{}",
                            terminal::safe(&path.to_string_lossy()),
                            failure.explain().0
                        ));
                    }
                }
            }
            Ok(goes_on)
        })?;
        Ok(tally)
    }
}

#[derive(Default)]
pub(super) struct Tally {
    pub total: usize,
    pub failed: usize,
}

impl Tally {
    /// Prints the closing summary.
    pub fn close(&self, details: &str) -> Exit {
        terminal::note(&format!(
            "{}: {details}, {} failed\n",
            terminal::count(self.total, "bundle"),
            self.failed
        ));
        if self.failed > 0 {
            Exit::Unusable
        } else {
            Exit::Fine
        }
    }
}

/// Reads no more than it must. A bundle that names no package goes by its folder's name, so that one shard reports it.
fn package_of(path: &Path, loader: &Loader) -> String {
    let file = path.join("metadata/annotations.yaml");
    let stated = if file.is_file() {
        let bytes = std::fs::File::open(&file)
            .ok()
            .and_then(|file| source::read_limited("", file, source::MAX_FILE_BYTES).ok());
        bytes.map(|bytes| {
            Annotations::from_file(&File::new(String::new(), bytes), &mut Vec::new())
                .get(PACKAGE)
                .to_owned()
        })
    } else {
        loader
            .unchecked_bundles(path)
            .ok()
            .and_then(|bundles| Some(bundles.first()?.package().to_string()))
    };
    let folder = || {
        path.parent()
            .and_then(Path::file_name)
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    };
    stated
        .filter(|package| !package.is_empty())
        .unwrap_or_else(folder)
}
