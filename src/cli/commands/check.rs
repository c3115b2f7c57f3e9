//! `check`: reads bundles, runs the [`Checker`] over them, and prints its findings.
//!
//! The bundles are checked together, or with `--each` one at a time. `--upgrades` first reads every
//! bundle's metadata, to find the version that each one upgrades.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::bundle::BundleMeta;
use crate::check::Checker;
use crate::cli::args::{Check, Denied};
use crate::cli::flags::findings_with_flags;
use crate::cli::render::report::Report;
use crate::cli::{Exit, Failure, terminal};
use crate::finding::{self, Code, Finding, Severity};
use crate::object::PackageName;
use crate::{Bundle, Loader, Planner};

pub(in crate::cli) fn run(args: &Check) -> Result<Exit, Failure> {
    let loader = args.bundles.reading.loader();
    let planning = &args.bundles.planning;
    let sources = &args.bundles.sources;
    let planner = planning.upgrade_planner(&args.from, &loader);
    let mut report = Report::begin(args.output)?;
    let mut summary = String::new();
    let mut findings = Vec::new();
    match planner {
        Ok(planner) if args.each.each => {
            summary = check_each(args, &loader, &planner, &mut report)?;
        }
        Ok(planner) => findings = check_together(args, &loader, &planner, sources),
        Err(error) => {
            findings.extend_from_slice(error.findings());
            // With an old version that cannot be read, the new one is still checked on its own.
            if let Ok(planner) = planning.planner(&loader) {
                findings.extend(check_together(args, &loader, &planner, sources));
            }
        }
    }
    let was_misused = findings.iter().any(|finding| is_misuse(args, finding));
    report.add(&apply_allow_and_deny(args, findings))?;

    let (errors, warnings) = report.end()?;
    terminal::note(&format!(
        "{summary}{}, {}\n",
        terminal::count(errors, "error"),
        terminal::count(warnings, "warning")
    ));
    if was_misused {
        return Ok(Exit::Unusable);
    }
    Ok(Exit::no_if(errors > 0))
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

fn check_together(
    args: &Check,
    loader: &Loader,
    planner: &Planner,
    sources: &[PathBuf],
) -> Vec<Finding> {
    let mut bundles = Vec::new();
    let mut findings = Vec::new();
    for source in sources {
        match loader.unchecked_bundles(source) {
            Ok(found) => bundles.extend(found),
            Err(error) => findings.extend_from_slice(error.findings()),
        }
    }
    if !bundles.is_empty() {
        findings.extend(run_checker(args, planner, &bundles));
    }
    findings
}

fn run_checker(args: &Check, planner: &Planner, bundles: &[Bundle]) -> Vec<Finding> {
    let checker = Checker::new(planner.clone()).kube_version(args.kube_version);
    // `NEW --from OLD` is an upgrade even if the package has been renamed in between.
    if !args.from.is_empty()
        && let [bundle] = bundles
        && let Ok(mut installed) = planner.installed_state()
    {
        installed.rename_only_package(bundle.package());
        return checker.check_against(&[bundle], &installed);
    }
    checker.check(bundles)
}

/// The findings as they are printed. A misuse cannot be allowed.
fn apply_allow_and_deny(args: &Check, mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.retain(|finding| !args.allow.contains(&finding.code) || is_misuse(args, finding));
    let denies_all = args.deny.contains(&Denied::Warnings);
    for finding in &mut findings {
        if denies_all || args.deny.contains(&Denied::Code(finding.code)) {
            finding.severity = Severity::Error;
        }
    }
    finding::sort_and_dedup(&mut findings);
    findings_with_flags(&findings)
}

/// Reports each bundle as it is checked, and returns the start of the summary line.
fn check_each(
    args: &Check,
    loader: &Loader,
    planner: &Planner,
    report: &mut Report,
) -> Result<String, Failure> {
    let paths = args.each.paths(&args.bundles.sources, loader);
    let mut predecessors = BTreeMap::new();
    if args.upgrades {
        predecessors = find_predecessors(args, loader, &paths)?;
    }
    let mut failing = 0;
    args.each.run(
        &paths,
        |path: &Path| check_one(args, loader, planner, path, predecessors.get(path)),
        |_, findings| {
            if findings.iter().any(Finding::is_error) {
                failing += 1;
            }
            report.add(&findings)?;
            Ok(true)
        },
    )?;

    let mut checked = terminal::count(paths.len(), "bundle");
    if args.upgrades {
        let upgrades = terminal::count(predecessors.len(), "upgrade");
        checked = format!("{checked} and {upgrades}");
    }
    Ok(format!("{checked} checked, {failing} with errors: "))
}

fn check_one(
    args: &Check,
    loader: &Loader,
    planner: &Planner,
    path: &Path,
    predecessor: Option<&PathBuf>,
) -> Vec<Finding> {
    let mut planner = planner.clone();
    // A broken predecessor is reported on its own turn.
    if let Some(predecessor) = predecessor
        && let Ok(installed) = loader.bundles(predecessor)
    {
        for bundle in &installed {
            planner = planner.installed_bundle(bundle);
        }
    }
    let findings = check_together(args, loader, &planner, &[path.to_owned()]);
    apply_allow_and_deny(args, findings)
}

/// All that is kept of a bundle while predecessors are looked for.
struct Entry {
    path: PathBuf,
    meta: BundleMeta,
}

impl Entry {
    fn read(loader: &Loader, path: &Path) -> Option<Self> {
        let bundles = loader.unchecked_bundles(path).ok()?;
        let mut meta = bundles.first()?.meta().clone();
        // Properties can be large, and a whole catalog's entries are held at once.
        meta.properties = Vec::new();
        Some(Self {
            path: path.to_owned(),
            meta,
        })
    }
}

/// The path of each bundle that upgrades another, with the path of that other.
fn find_predecessors(
    args: &Check,
    loader: &Loader,
    paths: &[PathBuf],
) -> Result<BTreeMap<PathBuf, PathBuf>, Failure> {
    let mut packages = BTreeMap::<PackageName, Vec<Entry>>::new();
    args.each.run(
        paths,
        |path: &Path| Entry::read(loader, path),
        |_, entry| {
            if let Some(entry) = entry {
                let package = entry.meta.package.clone();
                packages.entry(package).or_default().push(entry);
            }
            Ok(true)
        },
    )?;
    let mut predecessors = BTreeMap::new();
    for versions in packages.values() {
        for new in versions {
            if let Some(old) = predecessor_of(&new.meta, versions) {
                predecessors.insert(new.path.clone(), old.path.clone());
            }
        }
    }
    Ok(predecessors)
}

/// The version that the bundle replaces, or else the newest that it skips.
fn predecessor_of<'e>(new: &BundleMeta, versions: &'e [Entry]) -> Option<&'e Entry> {
    versions
        .iter()
        .filter(|old| old.meta.csv_name != new.csv_name && new.upgrades_from(&old.meta))
        .max_by_key(|&old| {
            let is_replaced = new.edges.replaces.as_ref() == Some(&old.meta.csv_name);
            (is_replaced, &old.meta.version)
        })
}
