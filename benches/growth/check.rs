//! The inputs of `check`.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::bundle::Bundle;
use crate::measure::Case;

pub const CASES: &[Case] = &[
    Case {
        name: "check, bundles",
        size: 200,
        prepare: bundles,
    },
    Case {
        name: "check, bundles and as many installed",
        size: 200,
        prepare: bundles_with_installed,
    },
    Case {
        name: "check, upgrades of one package",
        size: 200,
        prepare: upgrades,
    },
    Case {
        name: "check, findings in one list",
        size: 2000,
        prepare: findings_in_one_list,
    },
    Case {
        name: "check, findings in one file's documents",
        size: 800,
        prepare: findings_in_documents,
    },
];

/// A package that owns a CRD, has permissions, and requires the API of the package before it.
fn linked_package(index: usize, version: &str) -> Bundle {
    let package = format!("p{index}");
    let mut bundle = Bundle::new(&package, version);
    let spec = &mut bundle.csv["spec"];
    spec["customresourcedefinitions"]["owned"] = json!([crd_entry(index)]);
    if index > 0 {
        spec["customresourcedefinitions"]["required"] = json!([crd_entry(index - 1)]);
    }
    spec["install"]["spec"]["permissions"] = json!([{
        "serviceAccountName": package,
        "rules": [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}],
    }]);
    bundle.objects.push(json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": crd_entry(index)["name"]},
        "spec": {
            "group": format!("{package}.example.com"),
            "scope": "Namespaced",
            "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [{
                "name": "v1",
                "served": true,
                "storage": true,
                "schema": {"openAPIV3Schema": {"type": "object"}},
            }],
        },
    }));
    bundle
}

fn crd_entry(index: usize) -> Value {
    json!({"name": format!("widgets.p{index}.example.com"), "kind": "Widget", "version": "v1"})
}

fn bundles(folder: &Path, size: usize) -> Vec<OsString> {
    let mut arguments = vec!["check".into()];
    for index in 0..size {
        let bundle = linked_package(index, "2.0.0");
        arguments.push(bundle.write(&folder.join(format!("new{index}"))));
    }
    arguments
}

fn bundles_with_installed(folder: &Path, size: usize) -> Vec<OsString> {
    let mut arguments = bundles(folder, size);
    for index in 0..size {
        let bundle = linked_package(index, "1.0.0");
        arguments.push("--installed".into());
        arguments.push(bundle.write(&folder.join(format!("old{index}"))));
    }
    arguments
}

/// Each version has all earlier ones in its skip range.
fn upgrades(folder: &Path, size: usize) -> Vec<OsString> {
    for index in 0..size {
        let version = format!("1.{index}.0");
        Bundle::new("growth", &version).write(&folder.join(version));
    }
    let words = ["check", "--upgrades", "--jobs=1", "--each"];
    let mut arguments = words.map(OsString::from).to_vec();
    arguments.push(folder.into());
    arguments
}

/// Every port is out of range, and the whole file is one line.
fn findings_in_one_list(folder: &Path, size: usize) -> Vec<OsString> {
    let mut ports = Vec::new();
    for index in 0..size {
        ports.push(json!({"name": format!("p{index}"), "port": 100_000 + index}));
    }
    let mut bundle = Bundle::new("growth", "1.0.0");
    bundle.objects.push(json!({
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"name": "growth"},
        "spec": {"ports": ports},
    }));
    vec!["check".into(), bundle.write(folder)]
}

/// Every document has a name that is not allowed.
fn findings_in_documents(folder: &Path, size: usize) -> Vec<OsString> {
    let root = Bundle::new("growth", "1.0.0").write(folder);
    let mut text = String::new();
    for index in 0..size {
        text += &format!("---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: Bad_{index}\n");
    }
    fs::write(folder.join("manifests/many.yaml"), text).unwrap();
    vec!["check".into(), root]
}
