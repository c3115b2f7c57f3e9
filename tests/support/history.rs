//! Versions of one package `a`, and what `check -o json` says of their upgrades.

use serde_json::Value;

use super::draft::{DEPLOYMENT, Draft};
use super::{Scratch, run};

/// `N.0.0`, without edges.
pub fn version(major: u32) -> Draft {
    Draft::new("a", &format!("{major}.0.0")).csv("/metadata/annotations", "{}")
}

/// The same, replacing the version before it.
pub fn next(major: u32) -> Draft {
    version(major).replacing(major - 1)
}

impl Draft {
    pub fn replacing(self, major: u32) -> Self {
        self.csv("/spec/replaces", &format!("a.v{major}.0.0"))
    }

    pub fn skipping(self, major: u32) -> Self {
        self.csv("/spec/skips", &format!("[a.v{major}.0.0]"))
    }

    pub fn with_range(self, range: &str) -> Self {
        self.csv("/metadata/annotations/olm.skipRange", &format!("'{range}'"))
    }

    pub fn in_channels(self, channels: &str) -> Self {
        let annotations = self.annotations().replace("stable", channels);
        self.file("metadata/annotations.yaml", &annotations)
    }

    /// No upgrade works between this and the usual selector.
    pub fn with_other_selector(self) -> Self {
        let selector = "{matchExpressions: [{key: app, operator: Exists}]}";
        self.csv(&format!("{DEPLOYMENT}/spec/selector"), selector)
    }
}

/// Writes each to `a/N`, and returns that folder.
pub fn package(scratch: &Scratch, versions: &[Draft]) -> String {
    for draft in versions {
        let version = draft.csv["spec"]["version"].as_str().unwrap();
        draft.write(scratch, &format!("a/{}", version.trim_end_matches(".0.0")));
    }
    scratch.path("a")
}

pub struct Checked(pub Value);

pub fn check(arguments: &str, exit: i32) -> Checked {
    let line = format!("check --upgrades -o json {arguments}");
    Checked(run(&line).exits(exit).json())
}

fn folder_name(path: &Value) -> &str {
    path.as_str()
        .unwrap_or_default()
        .rsplit('/')
        .next()
        .unwrap()
}

/// Such as `1>2`, or `>2` for a bundle alone.
fn hop(entry: &Value) -> String {
    let [from, bundle] = ["from", "bundle"].map(|key| folder_name(&entry[key]));
    format!("{from}>{bundle}")
}

impl Checked {
    pub fn hops(&self) -> Vec<String> {
        let checked = self.0["checked"].as_array().unwrap().iter();
        let upgrades = checked.filter(|entry| entry["from"].is_string());
        let mut hops: Vec<String> = upgrades.map(hop).collect();
        hops.sort();
        hops
    }

    /// Such as `error immutable-field 1>2`.
    pub fn findings(&self) -> Vec<String> {
        let mut findings = Vec::new();
        for finding in self.0["findings"].as_array().unwrap() {
            let [severity, code] = ["severity", "code"].map(|key| finding[key].as_str().unwrap());
            findings.push(format!("{severity} {code} {}", hop(finding)));
        }
        findings.sort();
        findings
    }

    pub fn finding(&self, code: &str) -> &Value {
        let mut findings = self.0["findings"].as_array().unwrap().iter();
        findings.find(|finding| finding["code"] == code).unwrap()
    }

    #[track_caller]
    pub fn says(&self, code: &str, field: &str, part: &str) {
        let text = self.finding(code)[field].as_str().unwrap();
        assert!(text.contains(part), "no {part:?} in {text:?}");
    }

    /// The major versions, such as `1 2`.
    pub fn starts(&self, code: &str) -> String {
        let names = self.finding(code)["startingVersions"].as_array().unwrap();
        let majors = names.iter().map(|name| {
            let name = name.as_str().unwrap();
            name.trim_start_matches("a.v").trim_end_matches(".0.0")
        });
        majors.collect::<Vec<_>>().join(" ")
    }
}
