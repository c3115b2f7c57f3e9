//! The output of `check`.
//!
//! A [`Report`] writes each finding as it arrives, so that a catalog needs no more memory than a
//! bundle. That is why the start and the end of the JSON formats are written by hand.

mod github;
mod sarif;

use serde_json::{Value, json};

use super::findings::snippets;
use crate::Finding;
use crate::cli::args::CheckFormat;
use crate::cli::{Failure, terminal};
use crate::yaml::json;

pub(in crate::cli) struct Report {
    format: CheckFormat,
    errors: usize,
    warnings: usize,
}

impl Report {
    pub fn begin(format: CheckFormat) -> Result<Self, Failure> {
        match format {
            CheckFormat::Json => terminal::print("{\"findings\":[")?,
            CheckFormat::Sarif => terminal::print(&sarif::opening())?,
            CheckFormat::Text | CheckFormat::Github => {}
        }
        Ok(Self {
            format,
            errors: 0,
            warnings: 0,
        })
    }

    pub fn add(&mut self, findings: &[Finding]) -> Result<(), Failure> {
        for finding in findings {
            self.write(finding)?;
            if finding.is_error() {
                self.errors += 1;
            } else {
                self.warnings += 1;
            }
        }
        Ok(())
    }

    /// Returns the numbers of errors and warnings.
    pub fn end(self) -> Result<(usize, usize), Failure> {
        match self.format {
            CheckFormat::Json => terminal::print("]}\n")?,
            CheckFormat::Sarif => terminal::print(sarif::CLOSING)?,
            CheckFormat::Text | CheckFormat::Github => {}
        }
        Ok((self.errors, self.warnings))
    }

    fn write(&self, finding: &Finding) -> Result<(), Failure> {
        match self.format {
            CheckFormat::Text => terminal::show(&snippets(std::slice::from_ref(finding))),
            CheckFormat::Json => self.write_list_item(&json!(finding)),
            CheckFormat::Sarif => self.write_list_item(&sarif::result(finding)),
            CheckFormat::Github => {
                terminal::print_workflow_command(&github::workflow_command(finding))
            }
        }
    }

    /// Adds an item to the JSON list that `begin` opened.
    fn write_list_item(&self, item: &Value) -> Result<(), Failure> {
        let is_first = self.errors + self.warnings == 0;
        let separator = if is_first { "\n" } else { ",\n" };
        let item = json::for_terminal(json::to_string(item));
        terminal::print(&format!("{separator}{item}"))
    }
}

/// For the formats that have no field for a hint.
fn message_with_hint(finding: &Finding) -> String {
    format!("{}\nHint: {}", finding.message, finding.hint)
}
