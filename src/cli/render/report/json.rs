//! Every finding as JSON, followed by what was checked and what was not.

use serde_json::{Value, json};

use super::Summary;
use super::summary::explain;
use crate::cli::reported::{Outcome, Reported};
use crate::cli::{Failure, terminal};
use crate::yaml::json;

/// A list that is printed item by item, one to a line.
pub(super) struct JsonList {
    is_empty: bool,
}

impl JsonList {
    /// `opening` ends with the list's bracket.
    pub fn begin(opening: &str) -> Result<Self, Failure> {
        terminal::print(opening)?;
        Ok(Self { is_empty: true })
    }

    pub fn add(&mut self, item: &Value) -> Result<(), Failure> {
        let separator = if self.is_empty { "\n" } else { ",\n" };
        self.is_empty = false;
        terminal::print(&format!("{separator}{}", to_text(item)))
    }
}

pub(super) fn to_text(value: &Value) -> String {
    json::for_terminal(json::to_string(value))
}

pub(super) struct JsonReport {
    findings: JsonList,
    /// Each bundle's source, with the older version's for an upgrade.
    checked: Vec<(String, Option<String>)>,
}

impl JsonReport {
    pub fn begin() -> Result<Self, Failure> {
        Ok(Self {
            findings: JsonList::begin("{\"findings\":[")?,
            checked: Vec::new(),
        })
    }

    pub fn add_checked(&mut self, outcome: &Outcome) {
        for bundle in &outcome.bundles {
            self.checked.push((bundle.source.clone(), None));
        }
        for (old, new) in &outcome.upgrades {
            self.checked
                .push((new.source.clone(), Some(old.source.clone())));
        }
    }

    pub fn add(&mut self, reported: &Reported) -> Result<(), Failure> {
        let bundle = reported.bundle.as_ref();
        let from = reported.from.as_ref();
        let mut item = json!(reported.finding);
        item["bundle"] = json!(bundle.map(|bundle| &bundle.source));
        item["package"] = json!(bundle.map(|bundle| &bundle.package));
        item["csv"] = json!(bundle.map(|bundle| &bundle.csv));
        item["from"] = json!(from.map(|from| &from.source));
        item["fromCsv"] = json!(from.map(|from| &from.csv));
        item["startingVersions"] = json!(reported.starting_versions);
        self.findings.add(&item)
    }

    pub fn end(self, summary: &Summary) -> Result<(), Failure> {
        let mut checked = JsonList::begin("],\n\"checked\":[")?;
        for (bundle, from) in &self.checked {
            checked.add(&json!({"bundle": bundle, "from": from}))?;
        }
        let mut not_checked = JsonList::begin("],\n\"notChecked\":[")?;
        for (&omission, &count) in &summary.omissions {
            let explained = explain(omission, count);
            not_checked.add(&json!({
                "reason": explained.reason,
                "count": count,
                "message": explained.message,
                "hint": explained.hint,
            }))?;
        }
        let baseline = summary.baseline.as_ref();
        let baseline = baseline.map(|each| json!({"known": each.known, "gone": each.gone.len()}));
        terminal::print(&format!(
            "],\n\"baseline\":{},\"complete\":{}}}\n",
            to_text(&json!(baseline)),
            summary.is_complete()
        ))
    }
}
