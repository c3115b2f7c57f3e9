//! `check`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::check::Checker;
use crate::cli::args::{Check, Denied};
use crate::cli::flags::findings_with_flags;
use crate::cli::render::report::Report;
use crate::cli::{Exit, Failure, Outcome, terminal};
use crate::finding::{self, Code, Finding, Severity};
use crate::object::{Fields, PackageName};
use crate::{Bundle, Loader, Planner};

pub(in crate::cli) fn run(args: &Check) -> Outcome {
    let loader = args.bundles.reading.loader();
    let planner = args.bundles.planning.upgrade_planner(&args.from, &loader);
    let mut report = Report::begin(args.output)?;
    let (mut exit, mut summary) = (Exit::Fine, String::new());
    match planner {
        Ok(planner) if args.each.each => {
            summary = check_each(args, &loader, &planner, &mut report)?
        }
        planner => {
            // With an old version that cannot be read, the new one is still checked on its own.
            let mut findings = planner
                .as_ref()
                .err()
                .map_or(Vec::new(), |error| error.findings().to_vec());
            let planner = planner.or_else(|_| args.bundles.planning.planner(&loader));
            findings.extend(
                planner
                    .iter()
                    .flat_map(|planner| check(args, &loader, planner, &args.bundles.sources)),
            );
            if findings.iter().any(|finding| is_misuse(args, finding)) {
                exit = Exit::Unusable;
            }
            report.add(&tuned(args, findings))?;
        }
    }
    let (errors, warnings) = report.end()?;
    terminal::note(&format!(
        "{summary}{}, {}\n",
        terminal::count(errors, "error"),
        terminal::count(warnings, "warning")
    ));
    Ok(exit.max(Exit::no_if(errors > 0)))
}

/// A bundle that is broken is an answer. One that is not there, or a bad option, is not.
fn is_misuse(args: &Check, finding: &Finding) -> bool {
    let mut named = args
        .bundles
        .sources
        .iter()
        .chain(&args.from)
        .chain(&args.bundles.planning.installed);
    match finding.code {
        Code::InvalidOption | Code::RegistryFailed => true,
        Code::UnreadableInput => {
            named.any(|source| finding.file.as_deref().map(Path::new) == Some(source))
        }
        _ => false,
    }
}

fn check(args: &Check, loader: &Loader, planner: &Planner, sources: &[PathBuf]) -> Vec<Finding> {
    let (mut bundles, mut findings) = (Vec::new(), Vec::new());
    for source in sources {
        match loader.unchecked_bundles(source) {
            Ok(found) => bundles.extend(found),
            Err(error) => findings.extend_from_slice(error.findings()),
        }
    }
    if !bundles.is_empty() {
        let mut checker = Checker::new(planner.clone()).kube_version(args.kube_version);
        checker.across_renames = !args.from.is_empty();
        findings.extend(checker.check(&bundles));
    }
    findings
}

fn tuned(args: &Check, mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.retain(|finding| !args.allow.contains(&finding.code) || is_misuse(args, finding));
    for finding in &mut findings {
        if args.deny.contains(&Denied::Warnings) || args.deny.contains(&Denied::Code(finding.code))
        {
            finding.severity = Severity::Error;
        }
    }
    finding::sort_and_dedup(&mut findings);
    findings_with_flags(&findings)
}

fn check_each(
    args: &Check,
    loader: &Loader,
    planner: &Planner,
    report: &mut Report,
) -> Result<String, Failure> {
    let paths = args.each.paths(&args.bundles.sources, loader);
    let predecessors = if args.upgrades {
        predecessors(args, loader, &paths)?
    } else {
        BTreeMap::new()
    };
    let work = |path: &Path| {
        // A broken predecessor is reported on its own turn.
        let old = predecessors
            .get(path)
            .and_then(|old| loader.bundles(old).ok())
            .unwrap_or_default();
        let planner = old.iter().fold(planner.clone(), Planner::installed_bundle);
        tuned(args, check(args, loader, &planner, &[path.to_owned()]))
    };
    let mut failing = 0;
    args.each.run(&paths, work, |_, findings| {
        failing += usize::from(findings.iter().any(Finding::is_error));
        report.add(&findings).map(|()| true)
    })?;
    let upgrades = if args.upgrades {
        format!(" and {}", terminal::count(predecessors.len(), "upgrade"))
    } else {
        String::new()
    };
    Ok(format!(
        "{}{upgrades} checked, {failing} with errors: ",
        terminal::count(paths.len(), "bundle")
    ))
}

/// All that is kept of a bundle between the two passes.
struct Entry {
    path: PathBuf,
    name: String,
    version: Option<semver::Version>,
    edges: crate::check::Edges,
}

/// For each path, the bundle that it replaces, or else the newest that it skips.
fn predecessors(
    args: &Check,
    loader: &Loader,
    paths: &[PathBuf],
) -> Result<BTreeMap<PathBuf, PathBuf>, Failure> {
    let describe = |path: &Path, bundle: &Bundle| {
        let csv = &bundle.0.csv_object.manifest;
        let version =
            crate::bundle::version::tolerant_version(csv.outline()["spec"]["version"].text());
        let entry = Entry {
            path: path.to_owned(),
            name: bundle.csv_name().to_string(),
            version,
            edges: crate::check::Edges::of(csv),
        };
        (bundle.package().clone(), entry)
    };
    let mut packages = BTreeMap::<PackageName, Vec<Entry>>::new();
    let work = |path: &Path| {
        Some(describe(
            path,
            loader.unchecked_bundles(path).ok()?.first()?,
        ))
    };
    args.each.run(paths, work, |_, found| {
        found
            .into_iter()
            .for_each(|(package, entry)| packages.entry(package).or_default().push(entry));
        Ok(true)
    })?;
    let pair = |new: &Entry, all: &[Entry]| {
        let earlier = all.iter().filter(|old| {
            old.name != new.name && new.edges.lead_from(&old.name, old.version.as_ref())
        });
        let old = earlier.max_by_key(|old| (new.edges.replaces == old.name, &old.version))?;
        Some((new.path.clone(), old.path.clone()))
    };
    Ok(packages
        .values()
        .flat_map(|all| all.iter().filter_map(|new| pair(new, all)))
        .collect())
}
