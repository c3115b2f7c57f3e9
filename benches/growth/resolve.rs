//! The inputs of `resolve`.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::measure::Case;

pub const CASES: &[Case] = &[
    Case {
        name: "resolve, packages in the catalog",
        size: 500,
        prepare: packages,
    },
    Case {
        name: "resolve, versions of two packages",
        size: 200,
        prepare: versions,
    },
];

/// One channel. Each version requires what `requires` gives for its number.
fn package(name: &str, versions: usize, requires: impl Fn(usize) -> Option<Value>) -> String {
    let mut text =
        json!({"schema": "olm.package", "name": name, "defaultChannel": "stable"}).to_string();
    let mut entries = Vec::new();
    for minor in 0..versions {
        let csv = format!("{name}.v1.{minor}.0");
        let mut entry = json!({"name": csv});
        if minor > 0 {
            entry["replaces"] = json!(format!("{name}.v1.{}.0", minor - 1));
        }
        entries.push(entry);
        let identity = json!({"packageName": name, "version": format!("1.{minor}.0")});
        let mut properties = vec![json!({"type": "olm.package", "value": identity})];
        if let Some(value) = requires(minor) {
            properties.push(json!({"type": "olm.package.required", "value": value}));
        }
        let bundle = json!({
            "schema": "olm.bundle",
            "package": name,
            "name": csv,
            "image": format!("example.com/{name}:{minor}"),
            "properties": properties,
        });
        text += &bundle.to_string();
    }
    let channel =
        json!({"schema": "olm.channel", "package": name, "name": "stable", "entries": entries});
    text + &channel.to_string()
}

fn resolve_first_package(folder: &Path, catalog: String) -> Vec<OsString> {
    fs::write(folder.join("catalog.json"), catalog).unwrap();
    let mut arguments = ["resolve", "--package=p0", "--catalog"]
        .map(OsString::from)
        .to_vec();
    arguments.push(folder.into());
    arguments
}

/// Each has ten versions, and every other one requires the next package.
fn packages(folder: &Path, size: usize) -> Vec<OsString> {
    let mut catalog = String::new();
    for index in 0..size {
        let next = json!({"packageName": format!("p{}", index + 1), "versionRange": ">=1.0.0"});
        catalog += &package(&format!("p{index}"), 10, |_| {
            (index % 2 == 0).then(|| next.clone())
        });
    }
    resolve_first_package(folder, catalog)
}

/// Each version requires its own version of a second package, of which the newer half is missing.
fn versions(folder: &Path, size: usize) -> Vec<OsString> {
    let first = package("p0", size, |minor| {
        Some(json!({"packageName": "p1", "versionRange": format!("1.{minor}.0")}))
    });
    resolve_first_package(folder, first + &package("p1", size / 2, |_| None))
}
