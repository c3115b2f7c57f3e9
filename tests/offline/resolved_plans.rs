//! A plan that is resolved from catalogs has the steps of the plan that OLM makes from them.

use serde_json::json;

use crate::support::draft::{Draft, crd, depending, object};
use crate::support::olm_plan::{Listed, OlmPlan, catalog_options, overlapping_pair};
use crate::support::{Ran, Scratch, run};

/// Compares the snapshots for both orders of the bundles, and returns what planning printed.
#[track_caller]
fn assert_equals_olms(bundles: &[&Listed], more_options: &str) -> Ran {
    let scratch = Scratch::new();
    let options = catalog_options(&scratch, "operators", bundles) + " " + more_options;
    let snapshot = scratch.path("plan.yaml");
    run(&format!("verify {options} --snapshot {snapshot} --update")).exits(0);
    run(&format!("verify {options} --snapshot {snapshot}")).exits(0);
    let reversed: Vec<&Listed> = bundles.iter().rev().copied().collect();
    for order in [bundles, &reversed] {
        let olms = OlmPlan::new("operators", order).read().unwrap();
        assert_eq!(
            std::fs::read_to_string(&snapshot).unwrap(),
            olms.to_snapshot()
        );
    }
    let planned = run(&format!("plan {options}")).exits(0);
    let printed = scratch.write("printed.yaml", &planned.stdout);
    run(&format!("diff {snapshot} {printed} --exit-code")).exits(0);
    planned
}

#[test]
fn bundles_that_overlap_keep_every_content_and_their_catalogs() {
    let [shop, db] = overlapping_pair();
    assert_equals_olms(&[&shop, &db], "").says(&["OLM writes each copy", "shared-account"]);
    assert_equals_olms(&[&shop, &db.clone().in_catalog("vendor")], "");

    let scratch = Scratch::new();
    let options = catalog_options(&scratch, "operators", &[&shop, &db]);
    run(&format!("plan {options} --strict"))
        .exits(2)
        .says(&["resource-conflict"]);
}

#[test]
fn what_is_installed_gives_a_warning_and_changes_no_step() {
    let scratch = Scratch::new();
    let incumbent = Draft::new("old", "1.0.0").ships("ConfigMap", "common", "data: {a: old}");
    let newcomer = Draft::new("new", "1.0.0").ships("ConfigMap", "common", "data: {a: new}");
    let installed = format!("--installed {}", incumbent.write(&scratch, "old"));
    assert_equals_olms(&[&Listed::new(newcomer)], &installed)
        .says(&["resource-conflict", "operators/old"]);
}

#[test]
fn annotations_and_the_scopes_of_crds_change_nothing() {
    let on = |name: &str| format!("/namespaces/operators/ConfigMap/{name}");
    let widget =
        json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "w"}});
    let provider = Listed::new(Draft::new("a", "1.0.0").with(crd("example.com")));
    for needed in ["z", "absent", "x", "not/valid"] {
        let user = Draft::new("b", "1.0.0")
            .with(widget.clone())
            .with(depending(object("ConfigMap", "x", ""), &on(needed)))
            .ships("ConfigMap", "z", "");
        assert_equals_olms(&[&provider, &Listed::new(user)], "");
    }
}

#[test]
fn objects_that_olm_does_not_load_have_no_step() {
    let text = |name: &str| object("ConfigMap", name, "").to_string();
    let two = format!("# two\n{}\n---\n{}\n", text("first"), text("second"));
    let draft = Draft::new("a", "1.0.0")
        .file("manifests/two.yaml", &two)
        .file("metadata/extra.yaml", &text("extra"));
    assert_equals_olms(&[&Listed::new(draft)], "")
        .says(&["multiple-documents", "does not unpack metadata/"]);
}
