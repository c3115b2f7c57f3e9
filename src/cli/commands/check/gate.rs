//! Decides which findings count, has them printed, and gives the verdict.

use std::collections::BTreeSet;

use crate::cli::args::{Denied, Reporting};
use crate::cli::flags::findings_with_flags;
use crate::cli::render::report::Report;
use crate::cli::reported::{Checked, Outcome};
use crate::cli::{Exit, Failure, terminal};
use crate::finding::{Code, Severity};

pub(super) struct Gate<'g> {
    options: &'g Reporting,
    report: Report,
    was_misused: bool,
    expects_upgrades: bool,
    bundles: usize,
    upgrades: usize,
    failing: BTreeSet<Checked>,
}

impl<'g> Gate<'g> {
    pub fn open(options: &'g Reporting) -> Result<Self, Failure> {
        Ok(Self {
            options,
            report: Report::begin(options.output)?,
            was_misused: false,
            expects_upgrades: false,
            bundles: 0,
            upgrades: 0,
            failing: BTreeSet::new(),
        })
    }

    /// Says that upgrades were asked for, so that the summary counts them even if there are none.
    pub fn expect_upgrades(&mut self) {
        self.expects_upgrades = true;
    }

    /// Outcomes arrive in a fixed order. With upgrades, each is about one whole package.
    pub fn add(&mut self, outcome: Outcome) -> Result<(), Failure> {
        self.was_misused |= outcome.is_misuse;
        self.bundles += outcome.bundles.len();
        self.upgrades += outcome.upgrades.len();
        let mut findings = outcome.obstacles;
        for mut reported in outcome.findings {
            if self.options.allow.contains(&reported.finding.code) {
                continue;
            }
            if self.denies(reported.finding.code) {
                reported.finding.severity = Severity::Error;
            }
            if reported.finding.is_error() {
                self.failing.extend(reported.bundle);
            }
            findings.push(reported.finding);
        }
        self.report.add(&findings_with_flags(&findings))
    }

    fn denies(&self, code: Code) -> bool {
        let denied = &self.options.deny;
        denied.contains(&Denied::Warnings) || denied.contains(&Denied::Code(code))
    }

    /// `result` is that of the whole run. `is_each` says whether bundles were checked one by one.
    pub fn close(self, result: Result<(), Failure>, is_each: bool) -> Result<Exit, Failure> {
        let (errors, warnings) = self.report.end()?;
        if let Err(failure) = result {
            // Whatever the cause, it is no answer about the bundles.
            terminal::note(&failure.render());
            return Ok(Exit::Unusable);
        }
        let mut summary = String::new();
        if is_each {
            summary = terminal::count(self.bundles, "bundle");
            if self.upgrades > 0 || self.expects_upgrades {
                summary += &format!(" and {}", terminal::count(self.upgrades, "upgrade"));
            }
            summary += &format!(" checked, {} with errors: ", self.failing.len());
        }
        terminal::note(&format!(
            "{summary}{}, {}\n",
            terminal::count(errors, "error"),
            terminal::count(warnings, "warning")
        ));
        if self.was_misused {
            return Ok(Exit::Unusable);
        }
        Ok(Exit::no_if(errors > 0))
    }
}
