//! The output of `check`, written as findings arrive so that a catalog needs no more memory than a bundle.

use serde_json::{Value, json};

use crate::cli::args::CheckFormat;
use crate::cli::{Failure, terminal};
use crate::yaml::json;
use crate::{Code, Finding};

pub(in crate::cli) struct Report {
    format: CheckFormat,
    errors: usize,
    warnings: usize,
}

impl Report {
    pub fn begin(format: CheckFormat) -> Result<Self, Failure> {
        match format {
            CheckFormat::Json => terminal::print("{\"findings\":[")?,
            CheckFormat::Sarif => {
                let start = r#"{"$schema":"https://json.schemastore.org/sarif-2.1.0.json","version":"2.1.0","runs":[{"tool":"#;
                terminal::print(&format!(
                    "{start}{},\"results\":[",
                    json::to_string(&sarif_tool())
                ))?;
            }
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
            let separator = if self.errors + self.warnings == 0 {
                "\n"
            } else {
                ",\n"
            };
            let item = |value: Value| {
                terminal::print(&format!(
                    "{separator}{}",
                    json::for_terminal(json::to_string(&value))
                ))
            };
            match self.format {
                CheckFormat::Text => {
                    terminal::show(&super::findings::snippets(std::slice::from_ref(finding)))?
                }
                CheckFormat::Json => item(json!(finding))?,
                CheckFormat::Sarif => item(sarif_result(finding))?,
                CheckFormat::Github => terminal::print(&workflow_command(finding))?,
            }
            *(if finding.is_error() {
                &mut self.errors
            } else {
                &mut self.warnings
            }) += 1;
        }
        Ok(())
    }

    /// Returns the numbers of errors and warnings.
    pub fn end(self) -> Result<(usize, usize), Failure> {
        match self.format {
            CheckFormat::Json => terminal::print("]}\n")?,
            CheckFormat::Sarif => terminal::print("]}]}\n")?,
            CheckFormat::Text | CheckFormat::Github => {}
        }
        Ok((self.errors, self.warnings))
    }
}

fn sarif_tool() -> Value {
    let rule = |code: Code| {
        json!({
            "id": code,
            "shortDescription": {"text": code.summary()},
            "fullDescription": {"text": code.explanation()},
            "defaultConfiguration": {"level": code.severity()},
        })
    };
    json!({"driver": {"name": "installplan", "version": env!("CARGO_PKG_VERSION"), "rules": Code::all().map(rule).collect::<Value>()}})
}

fn sarif_result(finding: &Finding) -> Value {
    // `[text](target)` would be a link.
    let text = format!("{}\nHint: {}", finding.message, finding.hint).replace("](", "]\\(");
    let mut result =
        json!({"ruleId": finding.code, "level": finding.severity, "message": {"text": text}});
    if let Some(file) = &finding.file {
        let escape = |byte: u8| match byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            true => char::from(byte).to_string(),
            false => format!("%{byte:02X}"),
        };
        let scheme = if file.starts_with('/') { "file://" } else { "" };
        let uri = scheme.to_owned()
            + &file
                .trim_start_matches("./")
                .bytes()
                .map(escape)
                .collect::<String>();
        let place = json!({"artifactLocation": {"uri": uri}, "region": {"startLine": finding.line.unwrap_or(1)}});
        result["locations"] = json!([{"physicalLocation": place}]);
    }
    result
}

fn workflow_command(finding: &Finding) -> String {
    let data = |text: &str| {
        terminal::safe(
            &text
                .replace('%', "%25")
                .replace('\r', "%0D")
                .replace('\n', "%0A"),
        )
        .into_owned()
    };
    let file = finding.file.as_ref().map(|file| {
        format!(
            "file={},",
            data(file.trim_start_matches("./"))
                .replace(':', "%3A")
                .replace(',', "%2C")
        )
    });
    let line = finding.line.map(|line| format!("line={line},"));
    let text = data(&format!("{}\nHint: {}", finding.message, finding.hint));
    format!(
        "::{} {}{}title={}::{text}\n",
        finding.severity,
        file.unwrap_or_default(),
        line.unwrap_or_default(),
        finding.code
    )
}
