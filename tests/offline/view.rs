//! Objects count as OLM and the server will see them, while steps keep their author's spelling.

use installplan::{Bundle, GroupVersionKind, ObjectId, Plan, StepForm};
use serde_json::{Value, json};

use crate::support::draft::{Draft, crd, object};
use crate::support::{Scratch, run};
use crate::{objects, plan_of, planner};

const RBAC: &str = "rbac.authorization.k8s.io";

fn role(api_version: &str, rules: &str) -> Value {
    let mut role = object("Role", "reader", rules);
    role["apiVersion"] = json!(api_version);
    role
}

fn pruned_kinds(plan: &Plan) -> Vec<&str> {
    let mut pruned: Vec<&ObjectId> = plan.graph().prune_order().collect();
    // Each version has generated roles of its own.
    pruned.retain(|object| !object.name.contains(".v1.0.0-"));
    pruned.iter().map(|object| object.kind.as_str()).collect()
}

#[test]
fn a_csv_is_planned_whatever_the_letter_case_of_its_keys() {
    let usual = plan_of(&Draft::new("p", "1.0.0").bundle());
    let bundle = Draft::new("p", "1.0.0")
        .csv("/apiVersion", "null")
        .csv("/ApiVersion", "operators.coreos.com/v1alpha1")
        .csv("/metadata/name", "null")
        .csv("/metadata/NAME", "p.v1.0.0")
        .bundle();
    let plan = plan_of(&bundle);
    assert_eq!(objects(&plan), objects(&usual));
    assert_eq!(plan.steps()[0].object(), usual.steps()[0].object());
    assert!(plan.steps()[0].manifest()["ApiVersion"].is_string());
    for (step, expected) in plan.steps().iter().zip(usual.steps()).skip(1) {
        assert_eq!(step.manifest(), expected.manifest());
    }

    let scratch = Scratch::new();
    let inline = scratch.write("inline.yaml", plan.to_yaml());
    let by_reference = plan.to_document(StepForm::Reference).unwrap();
    let by_reference = scratch.write("reference.json", by_reference.to_string());
    let snapshot = scratch.write("snapshot.yaml", plan.to_snapshot());
    assert_eq!(
        run(&format!("diff {inline} {by_reference} --exit-code")).ok(),
        ""
    );
    assert_eq!(
        run(&format!("diff {inline} {snapshot} --exit-code")).ok(),
        ""
    );
}

#[test]
fn a_corrected_api_version_prunes_nothing() {
    let old = Draft::new("p", "1.0.0").with(role("v1", "")).bundle();
    let fixed = Draft::new("p", "2.0.0").with(role(&format!("{RBAC}/v1"), ""));
    let upgrade = planner().installed_bundle(&old);
    assert_eq!(
        pruned_kinds(&upgrade.plan([&fixed.bundle()]).unwrap()),
        [""; 0]
    );

    let dropped = upgrade.plan([&Draft::new("p", "2.0.0").bundle()]).unwrap();
    let real = ObjectId::new(RBAC, "Role", Some("operators"), "reader");
    assert!(dropped.graph().prune_order().any(|object| *object == real));
    assert_eq!(plan_of(&old).step(&real).unwrap().object().group, "");
}

#[test]
fn a_custom_resource_is_the_same_with_its_crd_planned_or_installed() {
    let widget =
        json!({"apiVersion": "a.example.com/v1", "kind": "Widget", "metadata": {"name": "w"}});
    let definer = Draft::new("a", "1.0.0")
        .owning(crd("a.example.com"))
        .bundle();
    let user = |version| Draft::new("b", version).with(widget.clone()).bundle();

    let together = planner().plan([&definer, &user("1.0.0")]).unwrap();
    let alone = planner().installed_plan(&together).plan([&user("2.0.0")]);
    assert_eq!(pruned_kinds(&alone.unwrap()), [""; 0]);

    let joined = planner().installed_bundle(&user("1.0.0"));
    let joined = joined.plan([&definer, &user("2.0.0")]);
    assert_eq!(pruned_kinds(&joined.unwrap()), [""; 0]);
}

#[test]
fn packages_conflict_over_what_an_object_will_be() {
    let ours = role(&format!("{RBAC}/v1"), "rules: [{verbs: [get]}]");
    let plan_with = |theirs: Value| {
        let a = Draft::new("a", "1.0.0").with(ours.clone()).bundle();
        let b = Draft::new("b", "1.0.0").with(theirs).bundle();
        let plan = planner().plan([&a, &b]).unwrap();
        let readers = plan
            .steps()
            .iter()
            .filter(|step| step.object().name == "reader");
        assert_eq!(readers.count(), 1);
        plan
    };
    let other_rules = plan_with(role("v1", "Rules: [{verbs: ['*']}]"));
    assert_eq!(other_rules.conflicts()[0].winner.package.as_str(), "a");
    let other_spelling = plan_with(role("v1", "Rules: [{Verbs: [get]}], note: dropped"));
    assert_eq!(other_spelling.conflicts(), []);
}

/// A bundle with each key whose letter case the first release was strict about.
fn misspelled() -> Draft {
    let mut definition = crd("p.example.com");
    definition["spec"]["names"] = json!({"Kind": "Widget", "plural": "widgets"});
    let widget =
        json!({"apiVersion": "p.example.com/v1", "kind": "Widget", "metadata": {"name": "w"}});
    Draft::new("p", "1.0.0")
        .with(definition)
        .with(widget)
        .csv("/spec/Replaces", "p.v0.9.0")
        .csv(
            "/metadata/Annotations",
            r#"{olm.properties: '[{"type": "t", "value": 1}]'}"#,
        )
        .csv(
            "/spec/customresourcedefinitions/required",
            "[{Name: queues.q.example.com, version: v1, kind: Queue}]",
        )
}

#[test]
fn misspelled_keys_count_for_a_bundle_and_keep_its_released_fingerprint() {
    let bundle: Bundle = misspelled().bundle();
    let api = GroupVersionKind::new("p.example.com", "v1", "Widget");
    assert_eq!(bundle.meta().provides, [api]);
    assert_eq!(bundle.meta().edges.replaces, Some("p.v0.9.0".into()));
    // Release 1bad808 prints this for the bundle.
    let released = "sha256:3f0eb2c03893f87ec9df1a178d947c7061a2d226d1abcabf48563ee366f83120";
    assert_eq!(plan_of(&bundle).fingerprint().to_string(), released);
}

#[test]
fn a_plan_with_two_steps_for_one_object_equals_itself() {
    let twice = Draft::new("p", "1.0.0")
        .with(role("v1", "rules: [{verbs: [get]}]"))
        .with(role(&format!("{RBAC}/v1"), "rules: [{verbs: [list]}]"));
    let plan = plan_of(&twice.bundle());
    let readers = objects(&plan)
        .into_iter()
        .filter(|name| name == "Role/reader");
    assert_eq!(readers.count(), 2);
    assert!(installplan::diff::Diff::between(&plan, &plan).is_empty());
}
