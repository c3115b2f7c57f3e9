//! `diff` is empty exactly when the fingerprints are equal, and otherwise says why they are not.

use installplan::diff::{ChangeAction, Diff};
use installplan::{Loader, Plan};
use serde_json::{Value, json};

use crate::support::draft::{CONTAINER, Draft, RULES, object};
use crate::support::{Dice, Scratch, run, yaml};
use crate::{plan_of, planner};

fn base() -> Draft {
    let rules = "[{apiGroups: [''], resources: [pods, nodes], verbs: [get]}]";
    let images = "[{name: x, image: example.com/x}, {name: z, image: example.com/z}]";
    Draft::new("a", "1.0.0")
        .csv(RULES, rules)
        .csv("/spec/relatedImages", images)
        .csv(&format!("{CONTAINER}/resources/limits/cpu"), "'2'")
        .ships("ConfigMap", "settings", "data: {a: b}")
        .ships("Secret", "login", "stringData: {password: hunter2}")
}

/// A small change to a bundle or to its saved plan, and what a diff must say about it.
struct Edit<T> {
    apply: fn(&mut T),
    says: &'static str,
}

const BUNDLE_EDITS: [Edit<Draft>; 6] = [
    Edit {
        apply: |draft| draft.objects[0]["immutable"] = Value::Null,
        says: "immutable: null",
    },
    Edit {
        apply: |draft| draft.objects[1]["stringData"]["password"] = json!("hunter3"),
        says: "stringData.password",
    },
    Edit {
        apply: |draft| reverse(&mut draft.csv["spec"]["relatedImages"]),
        says: "relatedImages (order)",
    },
    Edit {
        apply: |draft| draft.csv["spec"]["relatedImages"][0]["extra"] = json!("x"),
        says: "extra",
    },
    Edit {
        apply: |draft| reverse(&mut draft.csv.pointer_mut(RULES).unwrap()[0]["resources"]),
        says: "resources",
    },
    Edit {
        apply: |draft| {
            let mut twin = object("ConfigMap", "settings", "data: {a: b}");
            twin["apiVersion"] = json!("example.com/v1");
            draft.objects.push(twin);
        },
        says: "ConfigMap/settings",
    },
];

const PLAN_EDITS: [Edit<Value>; 7] = [
    Edit {
        apply: |plan| step(plan, "ConfigMap")["resolving"] = json!("b.v1"),
        says: "resolving",
    },
    Edit {
        apply: |plan| step(plan, "ServiceAccount")["resolving"] = json!("b.v1"),
        says: "resolving",
    },
    Edit {
        apply: |plan| set_in(plan, "ClusterServiceVersion", "/spec/replaces", "a.v1.0.0"),
        says: "replaces",
    },
    Edit {
        apply: |plan| {
            let pointer = "/metadata/annotations/operatorframework.io~1properties";
            let value = json!({"packageName": "a", "version": "9.9.9"});
            let properties = json!({"properties": [{"type": "olm.package", "value": value}]});
            let text = properties.to_string();
            set_in(plan, "ClusterServiceVersion", pointer, &text);
        },
        says: "9.9.9",
    },
    Edit {
        apply: |plan| set_in(plan, "Role", "/metadata/ownerReferences/0/name", "b.v1"),
        says: "b.v1",
    },
    Edit {
        apply: |plan| {
            set_in(
                plan,
                "RoleBinding",
                "/metadata/labels/olm.permissions.hash",
                "x",
            )
        },
        says: "olm.permissions.hash",
    },
    Edit {
        apply: |plan| {
            set_in(
                plan,
                "ServiceAccount",
                "/metadata/ownerReferences/0/uid",
                "1",
            )
        },
        says: "uid",
    },
];

fn reverse(list: &mut Value) {
    list.as_array_mut().unwrap().reverse();
}

fn step<'p>(plan: &'p mut Value, kind: &str) -> &'p mut Value {
    let mut steps = plan["status"]["plan"].as_array_mut().unwrap().iter_mut();
    steps.find(|step| step["resource"]["kind"] == kind).unwrap()
}

fn set_in(plan: &mut Value, kind: &str, pointer: &str, text: &str) {
    let manifest = &mut step(plan, kind)["resource"]["manifest"];
    let mut object: Value = serde_json::from_str(manifest.as_str().unwrap()).unwrap();
    crate::support::set(&mut object, pointer, json!(text));
    *manifest = json!(object.to_string());
}

/// Like a plan that OLM made, it states no fingerprint that an edit would contradict.
fn document_of(draft: &Draft) -> Value {
    let mut document = yaml(&plan_of(&draft.bundle()).to_yaml());
    document["metadata"] = json!({"name": "install-abcde", "namespace": "operators"});
    document
}

fn load(text: &str) -> Plan {
    let scratch = Scratch::new();
    let file = scratch.write("plan.yaml", text);
    Loader::new().plans(file).unwrap().remove(0)
}

fn assert_every_format_says(old: &Value, new: &Value, part: &str) {
    let scratch = Scratch::new();
    let old = scratch.write("old.json", old.to_string());
    let new = scratch.write("new.json", new.to_string());
    for options in ["", "--full", "-o markdown"] {
        for (from, to) in [(&old, &new), (&new, &old)] {
            run(&format!("diff {from} {to} --exit-code {options}"))
                .exits(1)
                .says(&[part])
                .never_says("hunter");
        }
    }
    let json = run(&format!("diff {old} {new} --exit-code -o json")).exits(1);
    assert_ne!(json.json()["changes"], json!([]));
}

#[test]
fn each_small_difference_is_explained_in_every_format() {
    let original = document_of(&base());
    for edit in BUNDLE_EDITS {
        let mut draft = base();
        (edit.apply)(&mut draft);
        assert_every_format_says(&original, &document_of(&draft), edit.says);
    }
    for edit in PLAN_EDITS {
        let mut document = original.clone();
        (edit.apply)(&mut document);
        assert_every_format_says(&original, &document, edit.says);
    }
}

#[test]
fn a_diff_is_empty_exactly_when_the_fingerprints_are_equal() {
    let mut dice = Dice(10);
    let mut plans = Vec::new();
    for _ in 0..30 {
        let mut draft = base();
        if dice.below(2) == 0 {
            draft = draft.csv(&format!("{CONTAINER}/resources/limits/cpu"), "2000m");
        }
        for _ in 0..dice.below(3) {
            (BUNDLE_EDITS[dice.below(BUNDLE_EDITS.len())].apply)(&mut draft);
        }
        let mut document = document_of(&draft);
        for _ in 0..dice.below(3) {
            (PLAN_EDITS[dice.below(PLAN_EDITS.len())].apply)(&mut document);
        }
        let plan = load(&document.to_string());
        plans.push(load(&plan.to_snapshot()));
        plans.push(plan);
    }
    for old in &plans {
        for new in &plans {
            let diff = Diff::between(old, new);
            assert_eq!(diff.is_empty(), old.fingerprint() == new.fingerprint());
            let mut fields = diff.changes.iter().flat_map(|change| &change.fields);
            assert!(fields.all(|field| field.path != "fingerprint"), "{diff:?}");
        }
    }
}

#[test]
fn a_generated_step_that_is_missing_is_shown_even_if_no_right_changes() {
    let draft = Draft::new("a", "1.0.0").csv(RULES, "[]");
    let whole = document_of(&draft);
    let mut partial = whole.clone();
    let steps = partial["status"]["plan"].as_array_mut().unwrap();
    steps.retain(|step| step["resource"]["kind"] != "RoleBinding");
    assert_every_format_says(&whole, &partial, "RoleBinding/a.v1.0.0-a-");
}

#[test]
fn what_a_csv_replaces_is_shown_if_nothing_else_differs() {
    let bundle = base().bundle();
    let replacing = planner().replaces("a.v0.9.0").plan([&bundle]).unwrap();
    let diff = Diff::between(&plan_of(&bundle), &replacing);
    assert_eq!(diff.changes[0].fields[0].path, "spec.replaces");
}

#[test]
fn json_tells_a_null_from_an_absent_field() {
    let mut draft = base();
    draft.objects[0]["immutable"] = Value::Null;
    let diff = Diff::between(&plan_of(&base().bundle()), &plan_of(&draft.bundle()));
    assert_eq!(
        json!(diff.changes[0].fields),
        json!([{"path": "immutable", "old": null, "new": null, "absent": "old"}])
    );
}

#[test]
fn a_created_object_shows_its_content_in_full_and_in_json() {
    let empty = Draft::new("a", "1.0.0");
    let diff = Diff::between(&plan_of(&empty.bundle()), &plan_of(&base().bundle()));
    let mut created = diff.changes;
    created.retain(|change| change.action == ChangeAction::Create);
    let secret = created[0].manifest.as_ref().unwrap();
    assert_eq!(secret["stringData"], json!({"password": "(hidden)"}));
    let config_map = created[1].manifest.as_ref().unwrap();
    assert_eq!(config_map["data"], json!({"a": "b"}));

    let scratch = Scratch::new();
    let old = empty.write(&scratch, "old");
    let new = base().write(&scratch, "new");
    run(&format!("diff {old} {new}")).never_says("a: b");
    for options in ["--full", "--full -o markdown", "-o json"] {
        run(&format!("diff {old} {new} {options}"))
            .says(&["password", "(hidden)"])
            .never_says("hunter")
            .never_says("sha256:");
    }
    run(&format!("diff {old} {new} --full")).says(&["+       a: b"]);
}

#[test]
fn a_secrets_hidden_key_is_not_shown_as_a_digest() {
    let empty = plan_of(&Draft::new("a", "1.0.0").bundle());
    let mut draft = base();
    draft.objects[1]["stringData"]["password=hunter3"] = json!("x");
    let new = plan_of(&draft.bundle());
    for old in [empty, plan_of(&base().bundle())] {
        let shown = json!(Diff::between(&old, &new)).to_string();
        assert!(shown.contains("(hidden)"), "{shown}");
        assert!(!shown.contains("sha256:"), "{shown}");
        assert!(!shown.contains("hunter"), "{shown}");
    }
}
