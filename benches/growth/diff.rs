//! The inputs of `diff`.

use std::ffi::OsString;
use std::path::Path;

use serde_json::{Value, json};

use crate::bundle::Bundle;
use crate::measure::Case;

const RBAC_API: &str = "rbac.authorization.k8s.io/v1";

pub const CASES: &[Case] = &[
    Case {
        name: "diff, rules",
        size: 1000,
        prepare: rules,
    },
    Case {
        name: "diff, values in each list of one rule",
        size: 300,
        prepare: wide_rule,
    },
    Case {
        name: "diff, bindings",
        size: 300,
        prepare: bindings,
    },
    Case {
        name: "diff, subjects and rules of one role",
        size: 1000,
        prepare: subjects,
    },
    Case {
        name: "diff, aggregated roles",
        size: 200,
        prepare: aggregated_roles,
    },
    Case {
        name: "diff, related images",
        size: 2000,
        prepare: related_images,
    },
    Case {
        name: "diff, CRD versions",
        size: 500,
        prepare: crd_versions,
    },
    Case {
        name: "diff, fields and enum values of one schema",
        size: 2000,
        prepare: wide_schema,
    },
];

/// Writes two versions of a package, each filled in with its own major version.
fn upgrade(folder: &Path, fill: impl Fn(&mut Bundle, usize)) -> Vec<OsString> {
    let mut arguments = vec!["diff".into()];
    for major in [1, 2] {
        let version = format!("{major}.0.0");
        let mut bundle = Bundle::new("growth", &version);
        fill(&mut bundle, major);
        arguments.push(bundle.write(&folder.join(version)));
    }
    arguments
}

/// Every image changes, and half of them have no name.
fn related_images(folder: &Path, size: usize) -> Vec<OsString> {
    upgrade(folder, |bundle, major| {
        let mut images = Vec::new();
        for index in 0..size {
            let mut image = json!({"image": format!("example.com/i{index}:{major}")});
            if index % 2 == 0 {
                image["name"] = json!(format!("i{index}"));
            }
            images.push(image);
        }
        bundle.csv["spec"]["relatedImages"] = Value::Array(images);
    })
}

fn numbered(size: usize) -> Vec<String> {
    (0..size).map(|index| format!("n{index}")).collect()
}

/// A rule for each resource. The second version adds a verb to each.
fn rule_for_each(resources: &[String], major: usize) -> Vec<Value> {
    let verbs = &["get", "list"][..major];
    let mut rules = Vec::new();
    for resource in resources {
        rules.push(json!({"apiGroups": [""], "resources": [resource], "verbs": verbs}));
    }
    rules
}

fn grant(bundle: &mut Bundle, rules: Vec<Value>) {
    let entry = json!({"serviceAccountName": "growth", "rules": rules});
    bundle.csv["spec"]["install"]["spec"]["clusterPermissions"] = json!([entry]);
}

fn rules(folder: &Path, size: usize) -> Vec<OsString> {
    upgrade(folder, |bundle, major| {
        grant(bundle, rule_for_each(&numbered(size), major));
    })
}

/// The second version has one more value in each list.
fn wide_rule(folder: &Path, size: usize) -> Vec<OsString> {
    upgrade(folder, |bundle, major| {
        let names = numbered(size + major);
        let rule = json!({
            "apiGroups": names,
            "resources": names,
            "resourceNames": names,
            "verbs": ["get"],
        });
        grant(bundle, vec![rule]);
    })
}

/// Each entry generates a role and a binding, all for one account.
fn bindings(folder: &Path, size: usize) -> Vec<OsString> {
    upgrade(folder, |bundle, major| {
        let mut entries = Vec::new();
        for rule in rule_for_each(&numbered(size), major) {
            entries.push(json!({"serviceAccountName": "growth", "rules": [rule]}));
        }
        bundle.csv["spec"]["install"]["spec"]["permissions"] = Value::Array(entries);
    })
}

fn cluster_role(name: &str) -> Value {
    json!({"apiVersion": RBAC_API, "kind": "ClusterRole", "metadata": {"name": name}})
}

fn subjects(folder: &Path, size: usize) -> Vec<OsString> {
    upgrade(folder, |bundle, major| {
        let names = numbered(size);
        let mut role = cluster_role("shared");
        role["rules"] = Value::Array(rule_for_each(&names, major));
        let mut subjects = Vec::new();
        for name in names {
            subjects.push(json!({"kind": "User", "name": name}));
        }
        let binding = json!({
            "apiVersion": RBAC_API,
            "kind": "ClusterRoleBinding",
            "metadata": {"name": "shared"},
            "roleRef": {"kind": "ClusterRole", "name": "shared"},
            "subjects": subjects,
        });
        bundle.objects = vec![role, binding];
    })
}

/// Each role selects all the others, which is too much to follow exactly.
fn aggregated_roles(folder: &Path, size: usize) -> Vec<OsString> {
    upgrade(folder, |bundle, major| {
        for name in numbered(size) {
            let mut role = cluster_role(&name);
            role["aggregationRule"] = json!({"clusterRoleSelectors": [{}]});
            role["rules"] = Value::Array(rule_for_each(&[name], major));
            bundle.objects.push(role);
        }
    })
}

/// Every version gains a field, and gets a stricter bound, which is a finding.
fn crd_versions(folder: &Path, size: usize) -> Vec<OsString> {
    upgrade(folder, |bundle, major| {
        let mut schema = json!({"type": "object", "minProperties": major});
        for field in numbered(major) {
            schema["properties"][field] = json!({"type": "string"});
        }
        let mut versions = Vec::new();
        for index in 0..size {
            versions.push(json!({
                "name": format!("v{index}"),
                "served": true,
                "storage": index == 0,
                "schema": {"openAPIV3Schema": schema},
            }));
        }
        bundle.objects.push(crd(&versions));
    })
}

/// The second version has one more required field, and one more value in an enum.
fn wide_schema(folder: &Path, size: usize) -> Vec<OsString> {
    upgrade(folder, |bundle, major| {
        let names = numbered(size + major);
        let mut schema = json!({"type": "object", "required": names});
        for name in &names {
            schema["properties"][name] = json!({"type": "string"});
        }
        schema["properties"]["n0"]["enum"] = json!(names);
        let version = json!({
            "name": "v1",
            "served": true,
            "storage": true,
            "schema": {"openAPIV3Schema": schema},
        });
        bundle.objects.push(crd(&[version]));
    })
}

fn crd(versions: &[Value]) -> Value {
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.example.com"},
        "spec": {
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"kind": "Widget", "plural": "widgets"},
            "versions": versions,
        },
    })
}
