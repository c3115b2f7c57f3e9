//! Dependencies in bundles: the order that they give, their errors and their drawings.

use std::fmt::Debug;

use installplan::graph::{Action, Cause, Outcome, Retention, Task, Verdict};
use installplan::{Code, ObjectId};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::support::draft::{Draft, crd, depending, object};
use crate::support::{Scratch, run};
use crate::{objects, plan_of, planner};

fn bare() -> Draft {
    Draft::new("graph", "1.0.0").csv("/spec/install/spec/permissions", "null")
}

fn needing(name: &str, other: &str) -> Value {
    depending(
        object("ConfigMap", name, ""),
        &format!("/namespaces/operators/ConfigMap/{other}"),
    )
}

#[test]
fn a_dependency_holds_back_only_its_own_step() {
    let token = "metadata: {annotations: {kubernetes.io/service-account.name: bot}}";
    let draft = bare()
        .with(needing("a", "c"))
        .ships("ConfigMap", "b", "")
        .ships("ConfigMap", "c", "")
        .ships("ConfigMap", "d", "");
    let plan = plan_of(
        &draft
            .ships("Secret", "token", token)
            .ships("ServiceAccount", "bot", "")
            .bundle(),
    );
    assert_eq!(
        objects(&plan)[1..],
        [
            "ConfigMap/b",
            "ConfigMap/c",
            "ConfigMap/a",
            "ConfigMap/d",
            "ServiceAccount/bot",
            "Secret/token"
        ]
    );
}

#[test]
fn bad_dependencies_name_their_objects() {
    let mutation = |text: &str| {
        object(
            "ConfigMap",
            "a",
            &format!(
                "metadata: {{annotations: {{config.kubernetes.io/apply-time-mutation: '{text}'}}}}"
            ),
        )
    };
    for (draft, code, words) in [
        (
            bare().with(depending(object("ConfigMap", "a", ""), "ConfigMap/b")),
            Code::DependencyMalformed,
            "ConfigMap/a is malformed",
        ),
        (
            bare().with(mutation("[{sourceRef: {kind: A, name: b}, sourcePath: a}]")),
            Code::DependencyMalformed,
            "`a` is not a path",
        ),
        (
            bare().with(needing("a", "absent")),
            Code::DependencyMissing,
            "ConfigMap/a depends on `/namespaces/operators/ConfigMap/absent`",
        ),
        (
            bare().with(needing("a", "b")).with(needing("b", "a")),
            Code::DependencyCycle,
            "ConfigMap/a -> ConfigMap/b -> ConfigMap/a",
        ),
        (
            bare().with(needing("a", "a")),
            Code::DependencyCycle,
            "ConfigMap/a -> ConfigMap/a",
        ),
        (
            bare()
                .with(depending(crd("example.com"), "/Namespace/a"))
                .ships("Namespace", "a", ""),
            Code::DependencyOrder,
            "depends on Namespace/a",
        ),
    ] {
        let error = planner().plan([&draft.bundle()]).unwrap_err();
        let finding = &error.findings()[0];
        assert!(
            finding.code == code && finding.message.contains(words) && finding.line > Some(1),
            "{error}"
        );
    }
}

#[test]
fn an_installed_object_meets_a_dependency_and_a_saved_plan_still_opens() {
    let provider = Draft::new("provider", "1.0.0")
        .ships("ConfigMap", "there", "")
        .bundle();
    let plan = planner()
        .installed_bundle(&provider)
        .plan([&bare().with(needing("a", "there")).bundle()])
        .unwrap();
    let saved = installplan::Loader::new()
        .plans(Scratch::new().write("plan.yaml", plan.to_yaml()))
        .unwrap();
    assert_eq!(saved[0].fingerprint(), plan.fingerprint());
}

#[test]
fn the_graph_is_drawn_with_its_reasons_and_names_stay_text() {
    let scratch = Scratch::new();
    let bundle = bare()
        .ships("ConfigMap", "a\"]; x[\"<b>\\", "")
        .with(needing("b", "c"))
        .ships("ConfigMap", "c", "")
        .write(&scratch, "b");
    let drawn =
        ["tree", "dot", "mermaid"].map(|format| run(&format!("graph {bundle} -o {format}")).ok());
    insta::assert_snapshot!(drawn.join("\n"));
}

/// Asserts that `value` is written as `expected`, and that `expected` reads back as `value`.
#[track_caller]
fn assert_json_form<T>(value: T, expected: Value)
where
    T: Serialize + DeserializeOwned + PartialEq + Debug,
{
    assert_eq!(json!(value), expected);
    assert_eq!(serde_json::from_value::<T>(expected).unwrap(), value);
}

#[test]
fn actions_outcomes_and_verdicts_have_json_forms() {
    assert_json_form(Action::Apply, json!("apply"));
    assert_json_form(
        Action::Retain(Retention::UserData),
        json!({"retain": "user-data"}),
    );
    assert_json_form(
        Retention::HandedOver("other".into()),
        json!({"handed-over": "other"}),
    );
    assert_json_form(Outcome::TimedOut, json!("timed-out"));
    assert_json_form(Outcome::Failed("no".into()), json!({"failed": "no"}));
    assert_json_form(
        Verdict::Retained(Retention::PruningOff),
        json!({"retained": "pruning-off"}),
    );

    let namespace = ObjectId::new("", "Namespace", None, "team");
    let namespace_json = json!({"group": "", "kind": "Namespace", "name": "team"});
    assert_eq!(
        json!(Task::AwaitReady(&namespace)),
        json!({"await-ready": namespace_json})
    );
    assert_json_form(
        Verdict::Skipped(namespace, Cause::StrategyMismatch),
        json!({"skipped": [namespace_json, "strategy-mismatch"]}),
    );
}

#[test]
fn only_the_command_names_the_flag_that_prunes_user_data() {
    let reason = Retention::UserData.to_string();
    assert!(!reason.contains("--"), "{reason}");

    let scratch = Scratch::new();
    let old = Draft::new("a", "1.0.0").with(crd("example.com"));
    let old = old.write(&scratch, "old");
    let new = Draft::new("a", "2.0.0").write(&scratch, "new");
    run(&format!("plan {new} --installed {old} -o table"))
        .says(&[&format!("retained: {reason} (--prune all)")]);
}
