//! Findings in SARIF 2.1.0, the format that code scanning services read.
//!
//! A log is [`opening`], then a [`result`] for each finding, then [`CLOSING`].

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::message_with_hint;
use crate::cli::flags::with_flags;
use crate::yaml::json;
use crate::{Code, Finding};

const SCHEMA: &str = "https://json.schemastore.org/sarif-2.1.0.json";

/// Everything but the slash and the characters that RFC 3986 calls unreserved.
const ESCAPED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// Closes the list of results, the run, the list of runs and the log.
pub(super) const CLOSING: &str = "]}]}\n";

/// The log up to its first result.
pub(super) fn opening() -> String {
    let rules: Vec<Value> = Code::all().map(rule).collect();
    let tool = json::to_string(&json!({
        "driver": {
            "name": "installplan",
            "version": env!("CARGO_PKG_VERSION"),
            "rules": rules,
        },
    }));
    format!(r#"{{"$schema":"{SCHEMA}","version":"2.1.0","runs":[{{"tool":{tool},"results":["#)
}

fn rule(code: Code) -> Value {
    json!({
        "id": code,
        "shortDescription": {"text": code.summary()},
        "fullDescription": {"text": with_flags(code.explanation(), code.settings())},
        "defaultConfiguration": {"level": code.severity()},
    })
}

pub(super) fn result(finding: &Finding) -> Value {
    // SARIF would read `[text](target)` as a link.
    let text = message_with_hint(finding).replace("](", "]\\(");
    let mut result = json!({
        "ruleId": finding.code,
        "level": finding.severity,
        "message": {"text": text},
    });
    if let Some(file) = &finding.file {
        result["locations"] = json!([{
            "physicalLocation": {
                "artifactLocation": {"uri": file_uri(file)},
                "region": {"startLine": finding.line.unwrap_or(1)},
            },
        }]);
    }
    result
}

/// A relative path stays relative, so that the reader resolves it against the repository.
fn file_uri(file: &str) -> String {
    let path = utf8_percent_encode(file.trim_start_matches("./"), ESCAPED_IN_PATH);
    if file.starts_with('/') {
        format!("file://{path}")
    } else {
        path.to_string()
    }
}
