//! Findings as workflow commands, which GitHub Actions shows as annotations.
//!
//! The runner decodes only the few escapes below, so general percent-encoding would garble text.

use std::io::{self, BufRead, BufReader, Seek, Write};

use tempfile::SpooledTempFile;

use super::{file_of, whole_message};
use crate::cli::Failure;
use crate::cli::reported::Reported;
use crate::cli::terminal::{print_workflow_command, safe};

/// Warnings past this size wait on the disk.
const MAX_HELD_BYTES: usize = 8 << 20;

/// Prints errors at once and warnings at the end, because GitHub shows only the first few.
pub(super) struct Annotations {
    warnings: SpooledTempFile,
}

impl Annotations {
    pub fn new() -> Self {
        Self {
            warnings: SpooledTempFile::new(MAX_HELD_BYTES),
        }
    }

    pub fn add(&mut self, reported: &Reported) -> Result<(), Failure> {
        let command = workflow_command(reported);
        if reported.finding.is_error() {
            return print_workflow_command(&command);
        }
        self.warnings
            .write_all(command.as_bytes())
            .map_err(cannot_hold)
    }

    pub fn end(mut self) -> Result<(), Failure> {
        self.warnings.rewind().map_err(cannot_hold)?;
        for line in BufReader::new(self.warnings).lines() {
            print_workflow_command(&(line.map_err(cannot_hold)? + "\n"))?;
        }
        Ok(())
    }
}

fn cannot_hold(error: io::Error) -> Failure {
    Failure::cannot_write(&std::env::temp_dir(), error)
}

/// Such as `::error file=csv.yaml,line=3,title=immutable-field::MESSAGE`.
fn workflow_command(reported: &Reported) -> String {
    let finding = &reported.finding;
    let mut properties = Vec::new();
    if let Some(file) = file_of(reported) {
        let file = escape_property(file.trim_start_matches("./"));
        properties.push(format!("file={file}"));
    }
    if let Some(line) = finding.line {
        properties.push(format!("line={line}"));
    }
    properties.push(format!("title={}", finding.code));
    let properties = properties.join(",");
    let message = escape_message(&whole_message(reported));
    format!("::{} {properties}::{message}\n", finding.severity)
}

fn escape_message(text: &str) -> String {
    let one_line = text
        .replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A");
    safe(&one_line).into_owned()
}

/// A property also ends at a colon or a comma.
fn escape_property(text: &str) -> String {
    escape_message(text).replace(':', "%3A").replace(',', "%2C")
}
