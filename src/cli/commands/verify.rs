//! `verify`.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use crate::cli::args::{DiffFormat, Verify};
use crate::cli::inputs::Version;
use crate::cli::{Exit, Failure, Outcome, render, terminal};
use crate::diff::Diff;
use crate::source::discover;
use crate::{Loader, Plan};

#[derive(Clone, Copy, PartialEq)]
enum State {
    Current,
    Written,
    Missing,
    Stale,
}

struct Comparison {
    state: State,
    path: PathBuf,
    diff: String,
}

pub(in crate::cli) fn run(args: &Verify) -> Outcome {
    if args.each.each {
        return verify_each(args);
    }
    let comparison = compare(args, &args.bundles.plan()?, &args.snapshot)?;
    if comparison.state == State::Current {
        say(&args.snapshot, "is up to date");
    }
    tell(&comparison)?;
    Ok(Exit::no_if(matches!(
        comparison.state,
        State::Missing | State::Stale
    )))
}

fn compare(args: &Verify, plan: &Plan, path: &Path) -> Result<Comparison, Failure> {
    let result = |state, diff| {
        Ok(Comparison {
            state,
            path: path.to_owned(),
            diff,
        })
    };
    if path.is_dir() {
        return Err(Failure::Usage(
            format!("{} is a directory", path.display()),
            "name the snapshot's file, or pass --each",
        ));
    }
    let saved = match path.exists().then(|| Version::read(&Loader::new(), path)) {
        Some(Ok(Version::Plan(saved))) => Some(saved),
        Some(Ok(Version::Bundles(_))) => {
            return Err(Failure::Usage(
                format!("{} is a bundle", path.display()),
                "give --snapshot the saved plan",
            ));
        }
        Some(Err(failure)) if !args.update => return Err(failure),
        _ => None,
    };
    let mut shown = String::new();
    if let Some(saved) = &saved {
        let diff = Diff::between(saved, plan);
        if saved.fingerprint() == plan.fingerprint() && diff.is_empty() {
            return result(State::Current, shown);
        }
        shown = render::diff::draw(saved, plan, &diff, &args.shown);
    }
    if args.update {
        terminal::write_file(path, &plan.to_snapshot(), || false)?;
        return result(State::Written, shown);
    }
    result(
        if saved.is_some() {
            State::Stale
        } else {
            State::Missing
        },
        shown,
    )
}

fn say(path: &Path, what: &str) {
    terminal::note(&format!(
        "{} {what}\n",
        terminal::safe(&path.to_string_lossy())
    ));
}

fn tell(Comparison { state, path, diff }: &Comparison) -> Result<(), Failure> {
    terminal::show(diff)?;
    match state {
        State::Current => {}
        State::Written => say(path, "is written"),
        State::Missing => say(path, "is missing; pass --update to write it"),
        State::Stale => say(
            path,
            "is stale: the plan differs; if that is intended, pass --update",
        ),
    }
    Ok(())
}

/// Where the snapshots of a catalog are: each at its bundle's path below the given paths' common folder.
struct Mirror<'m> {
    base: PathBuf,
    snapshots: &'m Path,
}

impl<'m> Mirror<'m> {
    fn new(args: &'m Verify, bundles: &[PathBuf]) -> Self {
        let folder_of = |source: &PathBuf| {
            if bundles.contains(source) {
                source.parent().unwrap_or(source)
            } else {
                source
            }
            .to_owned()
        };
        let common = |a: PathBuf, b: PathBuf| {
            a.components()
                .zip(b.components())
                .map_while(|(a, b)| (a == b).then_some(a))
                .collect()
        };
        Self {
            base: args
                .bundles
                .sources
                .iter()
                .map(folder_of)
                .reduce(common)
                .unwrap_or_default(),
            snapshots: &args.snapshot,
        }
    }

    fn folder(&self, path: &Path) -> PathBuf {
        let below = path.strip_prefix(&self.base).unwrap_or(path).components();
        self.snapshots.join(
            below
                .filter(|part| matches!(part, Component::Normal(_)))
                .collect::<PathBuf>(),
        )
    }

    fn file(&self, bundle: &Path) -> PathBuf {
        match self.folder(bundle) {
            folder if folder == self.snapshots => folder.join("bundle.yaml"),
            folder => folder.with_added_extension("yaml"),
        }
    }
}

fn verify_each(args: &Verify) -> Outcome {
    let (sources, everything) = (
        &args.bundles.sources,
        discover::bundles_under(&args.bundles.sources),
    );
    let (mirror, mut states) = (Mirror::new(args, &everything), Vec::new());
    let paths = args.each.paths(sources, &args.bundles.reading.loader());
    let tally = args.each.plans(
        &args.bundles,
        &paths,
        |path, plan| compare(args, &plan, &mirror.file(path)),
        |comparison| {
            if args.shown.output != DiffFormat::Json
                && !comparison.diff.is_empty()
                && states.iter().any(|state| *state != State::Current)
            {
                terminal::print("\n")?;
            }
            states.push(comparison.state);
            tell(&comparison).map(|()| true)
        },
    )?;
    let mut orphans = BTreeSet::new();
    // A snapshot without a bundle belongs to no package, so the first shard has it.
    // A path that holds no bundle at all is more likely a typing error than an emptied catalog.
    for source in sources.iter().filter(|source| {
        !everything.contains(source) && args.each.shard.is_none_or(|shard| shard.index == 0)
    }) {
        snapshots_under(&mirror.folder(source), &mut orphans);
    }
    everything
        .iter()
        .for_each(|bundle| _ = orphans.remove(&mirror.file(bundle)));
    for orphan in &orphans {
        if args.update {
            std::fs::remove_file(orphan)
                .map_err(|error| Failure::Output(orphan.display().to_string(), error))?;
        }
        say(
            orphan,
            if args.update {
                "has no bundle, and is deleted"
            } else {
                "is stale: it has no bundle; pass --update to delete it"
            },
        );
    }
    let count = |wanted| states.iter().filter(|state| **state == wanted).count();
    let [current, written, missing, stale] =
        [State::Current, State::Written, State::Missing, State::Stale].map(count);
    let details = match args.update {
        true => format!(
            "{current} up to date, {written} written, {} deleted",
            orphans.len()
        ),
        false => format!(
            "{current} up to date, {missing} missing, {} stale",
            stale + orphans.len()
        ),
    };
    Ok(tally.close(&details).max(Exit::no_if(
        !args.update && missing + stale + orphans.len() > 0,
    )))
}

/// Only files that `verify` wrote, so that nothing else is ever deleted.
fn snapshots_under(folder: &Path, found: &mut BTreeSet<PathBuf>) {
    const START: &[u8; 24] = b"apiVersion: installplan/";
    let is_snapshot = |path: &Path| {
        let mut start = [0; START.len()];
        path.extension()
            .is_some_and(|extension| extension == "yaml")
            && std::fs::File::open(path)
                .and_then(|mut file| file.read_exact(&mut start))
                .is_ok()
            && start == *START
    };
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        match entry.file_type() {
            Ok(kind) if kind.is_dir() => snapshots_under(&entry.path(), found),
            Ok(kind) if kind.is_file() && is_snapshot(&entry.path()) => {
                _ = found.insert(entry.path())
            }
            _ => {}
        }
    }
}
