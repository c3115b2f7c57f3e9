//! Findings as workflow commands, which GitHub Actions shows as annotations.
//!
//! The runner decodes only the few escapes below, so general percent-encoding would garble text.

use super::message_with_hint;
use crate::Finding;
use crate::cli::terminal::safe;

/// Such as `::error file=csv.yaml,line=3,title=immutable-field::MESSAGE`.
pub(super) fn workflow_command(finding: &Finding) -> String {
    let mut properties = Vec::new();
    if let Some(file) = &finding.file {
        let file = escape_property(file.trim_start_matches("./"));
        properties.push(format!("file={file}"));
    }
    if let Some(line) = finding.line {
        properties.push(format!("line={line}"));
    }
    properties.push(format!("title={}", finding.code));
    let properties = properties.join(",");
    let message = escape_message(&message_with_hint(finding));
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
