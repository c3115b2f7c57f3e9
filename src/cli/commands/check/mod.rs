//! `check`: reads bundles or a finished plan, runs the [`Checker`], and prints its findings.
//!
//! The bundles are checked together, or with `--each` one at a time. [`earlier`] reads what they
//! are checked against, and the checker runs once for each earlier version. For `--upgrades`,
//! [`predecessors`] first finds the version that each bundle upgrades.

mod earlier;
mod predecessors;
mod subscriptions;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::check::Checker;
use crate::cli::args::{Check, Denied};
use crate::cli::flags::findings_with_flags;
use crate::cli::reader::Reader;
use crate::cli::render::report::Report;
use crate::cli::{Exit, Failure, each, inputs, terminal};
use crate::finding::{self, Code, Finding, Severity};
use crate::load::{Input, PlanFilter};
use crate::plan::Target;
use crate::{Bundle, Plan};
use earlier::{Earlier, OldVersions};

pub(in crate::cli) fn run(args: &Check) -> Result<Exit, Failure> {
    let reader = args.bundles.reading.loader();
    let mut report = Report::begin(args.output)?;
    let mut run = Run {
        args,
        reader: &reader,
        report: &mut report,
        was_misused: false,
    };
    let result = if args.each.each {
        run.check_each()
    } else if args.bundles.subscribing.catalog.is_empty() {
        run.check_together()
    } else {
        run.check_subscriptions()
    };
    let was_misused = run.was_misused;
    let (errors, warnings) = report.end()?;
    let summary = match result {
        Ok(summary) => summary,
        Err(failure) => {
            // Whatever the cause, it is no answer about the bundles.
            terminal::note(&failure.render());
            return Ok(Exit::Unusable);
        }
    };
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

struct Run<'r> {
    args: &'r Check,
    reader: &'r Reader,
    report: &'r mut Report,
    was_misused: bool,
}

impl Run<'_> {
    /// Returns the start of the summary line, which is empty.
    fn check_together(&mut self) -> Result<String, Failure> {
        let args = self.args;
        let sources = &args.bundles.sources;
        let mut bundles = Vec::new();
        let mut plan = None;
        let mut findings = Vec::new();
        for source in sources {
            match self.reader.unchecked_input(source, PlanFilter::All) {
                Ok(Input::Bundles(found)) => bundles.extend(found),
                Ok(Input::Plans(_)) if sources.len() > 1 => {
                    findings.extend(as_findings(inputs::plan_is_not_alone(source))?);
                }
                Ok(Input::Plans(plans)) => match inputs::only_plan(plans, source) {
                    Ok(only) => plan = Some(only),
                    Err(failure) => findings.extend(as_findings(failure)?),
                },
                Err(failure) => findings.extend(as_findings(failure)?),
            }
        }
        let is_all_read = findings.is_empty();

        let target: Option<&Target> = plan.as_ref().map(|plan| &plan.target);
        let earlier = Earlier::read(args, self.reader, target)?;
        if let Some(plan) = &plan {
            findings.extend(check_plan(args, &earlier, plan, &sources[0])?);
        } else if !bundles.is_empty() {
            findings.extend(check_bundles(args, &earlier, &bundles, None));
        }
        findings = apply_allow_and_deny(args, findings);
        findings.extend(findings_with_flags(&earlier.errors));
        if is_all_read {
            findings.extend(earlier.unused());
        }
        finding::sort_and_dedup(&mut findings);
        self.add(&findings)?;
        Ok(String::new())
    }

    /// Returns the start of the summary line.
    fn check_subscriptions(&mut self) -> Result<String, Failure> {
        let outcome = subscriptions::check(self.args, self.reader)?;
        let mut findings = apply_allow_and_deny(self.args, outcome.findings);
        findings.extend(findings_with_flags(&outcome.obstacles));
        self.add(&findings)?;
        // No solution and a broken catalog are answers. With anything else, OLM may be fine.
        let answers = [Code::NoSolution, Code::CatalogInvalid];
        let mut errors = outcome.obstacles.iter().filter(|each| each.is_error());
        self.was_misused |= errors.any(|each| !answers.contains(&each.code));
        Ok(format!(
            "{} checked: ",
            terminal::count(outcome.bundles, "bundle")
        ))
    }

    /// Reports each bundle as it is checked, and returns the start of the summary line.
    fn check_each(&mut self) -> Result<String, Failure> {
        let args = self.args;
        let reader = self.reader;
        let earlier = Earlier::read(args, reader, None)?;
        self.add(&findings_with_flags(&earlier.errors))?;
        let paths = args.each.paths(&args.bundles.sources, reader);
        let mut predecessors = BTreeMap::new();
        if args.upgrades {
            predecessors = predecessors::find(&args.each, &reader.files, &paths)?;
        }
        let mut failing = 0;
        args.each.run(
            &paths,
            |path: &Path| check_one(args, reader, &earlier, path, predecessors.get(path)),
            |_, findings| {
                let findings = apply_allow_and_deny(args, findings?);
                if findings.iter().any(Finding::is_error) {
                    failing += 1;
                }
                // One bad path of a catalog is an answer, but a bad option is not.
                self.was_misused |= findings.iter().any(|each| each.code == Code::InvalidOption);
                self.report.add(&findings)?;
                Ok(true)
            },
        )?;
        // Another shard may have the package that a `--from` is meant for.
        if args.each.shard.is_none() {
            self.add(&earlier.unused())?;
        }

        let mut checked = terminal::count(paths.len(), "bundle");
        if args.upgrades {
            let upgrades = terminal::count(predecessors.len(), "upgrade");
            checked = format!("{checked} and {upgrades}");
        }
        Ok(format!("{checked} checked, {failing} with errors: "))
    }

    fn add(&mut self, findings: &[Finding]) -> Result<(), Failure> {
        self.was_misused |= findings.iter().any(|finding| is_misuse(self.args, finding));
        self.report.add(findings)
    }
}

/// Bad input and bad usage go into the report. Any other failure ends the run.
fn as_findings(failure: Failure) -> Result<Vec<Finding>, Failure> {
    match failure {
        Failure::Input(error) => Ok(error.findings().to_vec()),
        Failure::Usage(problem, hint) => Ok(vec![Finding::new(Code::InvalidOption, problem, hint)]),
        failure => Err(failure),
    }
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

/// The findings for one path of a catalog.
fn check_one(
    args: &Check,
    reader: &Reader,
    earlier: &Earlier,
    path: &Path,
    predecessor: Option<&PathBuf>,
) -> Result<Vec<Finding>, Failure> {
    match reader.unchecked_input(path, PlanFilter::All) {
        Ok(Input::Bundles(bundles)) => {
            let old = predecessor.and_then(|path| earlier.predecessor(reader, path));
            Ok(check_bundles(args, earlier, &bundles, old.as_ref()))
        }
        Ok(Input::Plans(plans)) if plans.is_empty() => as_findings(each::no_plans(path)),
        Ok(Input::Plans(plans)) => {
            let mut findings = Vec::new();
            for plan in &plans {
                findings.extend(check_plan(args, earlier, plan, path)?);
            }
            Ok(findings)
        }
        Err(failure) => as_findings(failure),
    }
}

fn check_bundles(
    args: &Check,
    earlier: &Earlier,
    bundles: &[Bundle],
    predecessor: Option<&OldVersions>,
) -> Vec<Finding> {
    let checker = Checker::new(earlier.planner.clone()).kube_version(args.kube_version);
    let bundles: Vec<&Bundle> = bundles.iter().collect();
    let new: Vec<_> = bundles.iter().map(|bundle| bundle.meta()).collect();
    let mut findings = Vec::new();
    for installed in earlier.states(&new, predecessor) {
        findings.extend(checker.check_against(&bundles, &installed));
    }
    findings
}

fn check_plan(
    args: &Check,
    earlier: &Earlier,
    plan: &Plan,
    source: &Path,
) -> Result<Vec<Finding>, Failure> {
    if let Err(failure) = args.bundles.planning.refuse_other_steps(plan, source) {
        return as_findings(failure);
    }
    if earlier.has_versions() && earlier.namespace() != plan.namespace() {
        let problem = format!(
            "{} is a plan for the namespace {}, and the earlier versions are taken to be in {}",
            source.display(),
            plan.namespace(),
            earlier.namespace()
        );
        return as_findings(Failure::Usage(
            problem,
            "name its namespace with --namespace",
        ));
    }
    let checker = Checker::new(earlier.planner.clone()).kube_version(args.kube_version);
    let new: Vec<_> = plan.releases.iter().map(|release| &*release.meta).collect();
    let mut findings = Vec::new();
    for installed in earlier.states(&new, None) {
        findings.extend(checker.check_plan(plan, &installed));
    }
    Ok(findings)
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
