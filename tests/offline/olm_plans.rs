//! Plans as OLM makes them: from several catalogs, with a step for each bundle's copy of an object,
//! and with ConfigMaps that its unpacker has filled.

use installplan::diff::Diff;
use installplan::{Loader, Plan, StepForm};
use serde_json::{Value, json};

use crate::support::draft::{Draft, depending, object};
use crate::support::olm_plan::{Listed, OlmPlan, catalog_options, overlapping_pair};
use crate::support::{Scratch, run};

fn read(bundles: &[&Listed]) -> Plan {
    OlmPlan::new("operators", bundles).read().unwrap()
}

fn listed(package: &str) -> Listed {
    Listed::new(Draft::new(package, "1.0.0"))
}

fn steps_named<'p>(plan: &'p Plan, kind: &str) -> Vec<&'p Value> {
    let steps = plan.steps().iter();
    let of_kind = steps.filter(|step| step.object().kind == kind);
    of_kind.map(|step| step.manifest()).collect()
}

/// Holds every form in which the plan can be stored to its fingerprint and its snapshot.
fn assert_survives_storing(plan: &Plan) {
    let scratch = Scratch::new();
    let by_reference = plan.to_document(StepForm::Reference).unwrap().to_string();
    for text in [plan.to_yaml(), by_reference, plan.to_snapshot()] {
        let path = scratch.write("plan.yaml", &text);
        let stored = Loader::new().plans(path).unwrap().remove(0);
        assert_eq!(stored.fingerprint(), plan.fingerprint());
        assert_eq!(stored.to_snapshot(), plan.to_snapshot());
        assert!(Diff::between(plan, &stored).is_empty());
    }
}

#[test]
fn each_step_is_bound_to_its_catalog() {
    let one = read(&[
        &listed("a").in_catalog("red"),
        &listed("b").in_catalog("blue"),
    ]);
    let swapped = read(&[
        &listed("a").in_catalog("blue"),
        &listed("b").in_catalog("red"),
    ]);
    assert_ne!(one.fingerprint(), swapped.fingerprint());
    let diff = serde_json::to_string(&Diff::between(&one, &swapped)).unwrap();
    assert!(
        diff.contains("olm/red") && diff.contains("a.v1.0.0"),
        "{diff}"
    );
    assert!(one.to_snapshot().starts_with("apiVersion: installplan/v2"));
    assert_survives_storing(&one);

    let single = read(&[&listed("a"), &listed("b")]);
    assert!(
        single
            .to_snapshot()
            .starts_with("apiVersion: installplan/v1")
    );
}

#[test]
fn the_catalog_of_every_entry_counts_even_where_steps_are_merged() {
    let [shop, db] = overlapping_pair();
    let genuine = OlmPlan::new("operators", &[&shop, &db.in_catalog("vendor")]);
    let expected = genuine.read().unwrap();
    for index in 0..genuine.clone().steps().len() {
        let mut edited = genuine.clone();
        let source = &mut edited.steps()[index]["resource"]["sourceName"];
        *source = json!(if source == "vendor" {
            "community"
        } else {
            "vendor"
        });
        let actual = edited.read().unwrap();
        assert_ne!(actual.fingerprint(), expected.fingerprint(), "{index}");
        assert!(!Diff::between(&expected, &actual).is_empty());
    }
}

#[test]
fn the_order_of_bundles_plays_no_part_and_every_content_has_a_step() {
    let [shop, db] = overlapping_pair();
    let plan = read(&[&shop, &db]);
    assert_eq!(plan.to_yaml(), read(&[&db, &shop]).to_yaml());

    let [account] = steps_named(&plan, "ServiceAccount")[..] else {
        panic!("the accounts are not merged");
    };
    assert_eq!(
        account["metadata"]["ownerReferences"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    assert_eq!(steps_named(&plan, "ConfigMap").len(), 1);
    assert_eq!(steps_named(&plan, "ClusterRole").len(), 2);
    assert_eq!(steps_named(&plan, "Secret").len(), 2);
    let warnings = plan.warnings().iter();
    assert_eq!(
        warnings
            .filter(|each| each.message.contains("OLM writes each copy"))
            .count(),
        2
    );
    assert!(plan.to_yaml().contains("Conflicted"));
    assert!(!plan.to_snapshot().contains("hunter"));
    assert_survives_storing(&plan);
}

#[test]
fn equal_objects_of_olms_plan_read_as_those_of_named_bundles() {
    let drafts = ["a", "b"].map(|package| {
        Draft::new(package, "1.0.0")
            .csv(
                "/spec/install/spec/permissions/0/serviceAccountName",
                "manager",
            )
            .ships("ConfigMap", "common", "data: {a: b}")
    });
    let planner = crate::planner().catalog("community", "olm");
    let named = planner
        .plan(&drafts.clone().map(|draft| draft.bundle()))
        .unwrap();
    let [a, b] = drafts.map(Listed::new);
    assert_eq!(read(&[&b, &a]).to_snapshot(), named.to_snapshot());
}

#[test]
fn a_change_to_either_copy_shows_in_the_diff_and_in_its_rights() {
    let pair = overlapping_pair();
    let old = read(&[&pair[0], &pair[1]]);
    for side in 0..2 {
        let mut changed = pair.clone();
        changed[side].draft.objects[1]["rules"][0]["verbs"] = json!(["delete"]);
        let diff = Diff::between(&old, &read(&[&changed[0], &changed[1]]));
        assert!(
            diff.changes
                .iter()
                .any(|change| change.object.name == "reader")
        );
        let mut granted = diff.permissions.granted.iter();
        assert!(granted.any(|each| each.verbs.contains(&"delete".to_owned())));

        // The copy that is left may not have been the live one, so its rights may be new.
        let mut lost = pair.clone();
        lost[side].draft.objects.remove(1);
        let diff = Diff::between(&old, &read(&[&lost[0], &lost[1]]));
        assert!(
            diff.changes
                .iter()
                .any(|change| change.object.name == "reader")
        );
        assert_eq!(diff.permissions.granted[0].verbs, [["list"], ["get"]][side]);
    }
}

#[test]
fn a_stored_snapshot_of_version_2_opens_whole() {
    let [shop, db] = overlapping_pair();
    let expected = read(&[&shop, &db.in_catalog("vendor")]);
    let path = "tests/data/stored/snapshot-v2.yaml";
    let stored = Loader::new().plans(path).unwrap().remove(0);
    assert_eq!(stored.to_snapshot(), expected.to_snapshot());

    let scratch = Scratch::new();
    let text = std::fs::read_to_string(path).unwrap();
    for (old, new) in [
        ("name: vendor", "name: community"),
        ("installplan/v2", "installplan/v1"),
        (
            "kind: PlanSnapshot",
            "kind: PlanSnapshot\ncatalog: {name: vendor, namespace: olm}",
        ),
    ] {
        let edited = scratch.write("edited.yaml", text.replacen(old, new, 1));
        run(&format!("fingerprint {edited}"))
            .exits(2)
            .says(&["edited"]);
    }
}

#[test]
fn files_that_olm_passes_over_change_nothing() {
    let bundle = listed("a");
    let clean = OlmPlan::new("operators", &[&bundle]);
    let expected = clean.read().unwrap().fingerprint();
    let csv = bundle.draft.csv.to_string();
    for (key, text) in [
        (".DS_Store", "\0\0\0\u{1}Bud1\0\0\u{10}"),
        (
            ".csv.json.swp",
            "b0VIM 9.0\0\0\0\nkind: ClusterServiceVersion\n",
        ),
        ("README.md", "# Notes\n\nSee: this: and [that\n"),
        ("csv.json-", &csv),
        (
            "-csv.json-",
            &csv.replace("example.com/a:1", "example.com/a:2"),
        ),
        (
            "dependencies.yaml",
            "dependencies: [{type: olm.package, value: {version: 1}}]",
        ),
    ] {
        let mut plan = clean.clone();
        plan.config_maps[0]["data"][key] = text.into();
        assert_eq!(plan.read().unwrap().fingerprint(), expected, "{key}");
    }

    // OLM takes the CSV with the last key.
    let mut plan = clean.clone();
    plan.config_maps[0]["data"]["csv.json-"] = csv.replace("a:1", "a:2").into();
    assert_ne!(plan.read().unwrap().fingerprint(), expected);
    // OLM's parser may find an object where ours finds none.
    for text in [
        "kind: \"Service\"# c",
        "{\"kind\": \"Service\"}\0",
        "\"\\x6bind\": \"a\"# c",
    ] {
        let mut plan = clean.clone();
        plan.config_maps[0]["data"][".first"] = text.into();
        assert!(plan.read().is_err(), "{text}");
    }
}

#[test]
fn dependencies_that_allow_no_order_are_ignored_as_olm_does() {
    let on = |name: &str| format!("/namespaces/operators/ConfigMap/{name}");
    let draft = Draft::new("a", "1.0.0")
        .with(depending(object("ConfigMap", "x", ""), &on("y")))
        .with(depending(object("ConfigMap", "y", ""), &on("x")));
    assert_survives_storing(&read(&[&Listed::new(draft)]));
}

#[test]
fn a_plan_of_an_old_olm_is_named_as_such() {
    let name = "a.v1.0.0-a-6b7c9d5f84";
    let mut plan = OlmPlan::new("operators", &[&listed("a")]);
    plan.steps()[1]["resource"]["name"] = name.into();
    let scratch = Scratch::new();
    run(&format!("fingerprint {}", plan.write(&scratch, "old.json")))
        .exits(2)
        .says(&["olm-too-old", "before v0.27"])
        .never_says("edit");

    let role = json!({"metadata": {"name": name, "labels": {"olm.owner": "a.v1.0.0"}}});
    plan.steps()[1]["resource"]["manifest"] = role.to_string().into();
    let inline = plan.read().unwrap();
    assert!(inline.warnings()[0].message.contains("before v0.27"));
}

/// OLM builds such steps from `olm.bundle.object`, for an account that is shipped and generated.
#[test]
fn inline_steps_of_one_csv_for_one_object_count_in_their_order() {
    let mut plan = OlmPlan::new("operators", &[&listed("a")]);
    let mut shipped = plan.steps()[3].clone();
    let account = object("ServiceAccount", "a", "imagePullSecrets: [{name: b}]");
    shipped["resource"]["manifest"] = account.to_string().into();
    plan.steps().push(shipped);
    let shipped_last = plan.read().unwrap();
    assert_eq!(steps_named(&shipped_last, "ServiceAccount").len(), 2);
    assert_survives_storing(&shipped_last);

    plan.steps().swap(3, 4);
    let generated_last = plan.read().unwrap();
    assert_ne!(generated_last.fingerprint(), shipped_last.fingerprint());
    assert!(!Diff::between(&shipped_last, &generated_last).is_empty());
}

/// The first release wrote the joined names of all catalogs into every step.
#[test]
fn joined_names_of_catalogs_are_still_one_catalog() {
    let [a, b] = ["a", "b"].map(|package| listed(package).in_catalog("blue,red"));
    let plan = read(&[&a, &b]);
    assert!(plan.to_snapshot().starts_with("apiVersion: installplan/v1"));
    assert_survives_storing(&plan);
}

#[test]
fn each_bundles_object_with_a_generated_name_has_a_step() {
    let generated =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"generateName": "note-"}});
    let [a, b] =
        ["a", "b"].map(|package| Listed::new(Draft::new(package, "1.0.0").with(generated.clone())));
    let scratch = Scratch::new();
    let options = catalog_options(&scratch, "operators", &[&a, &b]);
    let snapshot = scratch.path("snapshot.yaml");
    run(&format!("verify {options} --snapshot {snapshot} --update")).exits(0);
    let plan = Loader::new().plans(snapshot).unwrap().remove(0);
    assert_eq!(steps_named(&plan, "ConfigMap").len(), 2);
    assert_survives_storing(&plan);
}
