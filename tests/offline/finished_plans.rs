//! A file that holds a plan is that plan, for every command.

use installplan::{Loader, StepForm};
use serde_json::{Value, json};

use crate::support::draft::{Draft, crd, object};
use crate::support::{EXAMPLES, Scratch, command, finish, run};

/// A plan by reference with one more step than its ConfigMap gives, and no fingerprint.
fn plan_with_an_extra_step(scratch: &Scratch) -> String {
    let mut list = run("plan bundles/minimal --steps reference -o json").json();
    let plan = &mut list["items"][1];
    plan["metadata"]["annotations"] = Value::Null;
    let mut step = plan["status"]["plan"][0].clone();
    step["resolving"] = json!("nobody");
    step["resource"]["group"] = json!("");
    step["resource"]["version"] = json!("v1");
    step["resource"]["kind"] = json!("ConfigMap");
    step["resource"]["name"] = json!("Smuggled");
    step["resource"]["manifest"] = json!(object("ConfigMap", "Smuggled", "").to_string());
    plan["status"]["plan"].as_array_mut().unwrap().push(step);
    scratch.write("export.json", list.to_string())
}

#[test]
fn no_command_plans_the_config_maps_of_a_plan_again() {
    let scratch = Scratch::new();
    let export = plan_with_an_extra_step(&scratch);
    let snapshot = scratch.path("snapshot.yaml");
    run(&format!(
        "verify bundles/minimal --snapshot {snapshot} --update"
    ))
    .exits(0);

    for line in [
        "plan",
        "plan --each",
        "plan -o table",
        "plan --steps reference",
        "graph",
    ] {
        run(&format!("{line} {export}"))
            .exits(0)
            .says(&["Smuggled"]);
    }
    for line in [
        "check",
        "check --each",
        &format!("verify --snapshot {snapshot}"),
    ] {
        run(&format!("{line} {export}"))
            .exits(1)
            .says(&["Smuggled"]);
    }
    let of_bundle = run("fingerprint bundles/minimal").ok();
    let of_export = run(&format!("fingerprint {export}")).ok();
    assert_ne!(of_export, of_bundle);
    let stdin = std::fs::File::open(&export).unwrap();
    assert_eq!(
        finish(command(["fingerprint", "-"]).stdin(stdin)).ok(),
        of_export
    );

    run(&format!("configmap {export}")).refuses(&["finished plan"]);
    let error = Loader::new().bundles(&export).unwrap_err();
    assert!(error.to_string().contains("saved plan"), "{error}");
}

#[test]
fn what_contradicts_a_finished_plan_is_refused() {
    let scratch = Scratch::new();
    let text = run("plan bundles/minimal -n there").ok();
    let saved = scratch.write("plan.yaml", &text);
    assert_eq!(run(&format!("plan {saved} -n there")).ok(), text);
    run(&format!("plan {saved} --approval manual"))
        .exits(0)
        .says(&["RequiresApproval"]);
    for command in [
        "plan",
        "fingerprint",
        "fingerprint --each",
        "graph",
        "check",
    ] {
        for option in [
            "-n other",
            "--catalog-source x",
            "--replaces x",
            "--drop-annotation x",
        ] {
            run(&format!("{command} {saved} {option}"))
                .exits(2)
                .says(&["finished plan", "hint"]);
        }
    }
    run(&format!("plan {saved} --installed bundles/vault")).refuses(&["finished plan"]);
    for command in ["plan", "check"] {
        run(&format!("{command} bundles/vault {saved}"))
            .exits(2)
            .says(&["cannot be joined"]);
    }
}

#[test]
fn a_snapshot_without_its_secrets_is_never_printed_as_a_plan() {
    let scratch = Scratch::new();
    let fields = "type: kubernetes.io/dockerconfigjson, data: {.dockerconfigjson: e30=}";
    let bundle = Draft::new("a", "1.0.0")
        .ships("Secret", "pull", fields)
        .write(&scratch, "a");
    let snapshot = scratch.path("a.yaml");
    run(&format!("verify {bundle} --snapshot {snapshot} --update")).exits(0);

    let out_dir = format!("--out-dir {}", scratch.path("out"));
    for options in ["", "-o json", "--steps reference", "--each", &out_dir] {
        run(&format!("plan {snapshot} {options}")).refuses(&["snapshot"]);
    }
    let plan = Loader::new().plans(&snapshot).unwrap().remove(0);
    assert!(plan.to_document(StepForm::Inline).is_err());
    assert!(!plan.to_yaml().contains("kind: InstallPlan"));
    #[cfg(feature = "cluster")]
    {
        let typed = installplan::cluster::InstallPlan::from(&plan);
        assert_eq!(typed.status.phase, installplan::cluster::Phase::Failed);
        assert!(typed.status.steps.is_empty());
        assert!(!typed.spec.approved);
    }
    run(&format!("plan {snapshot} -o table"))
        .exits(0)
        .says(&["pull"]);
    run(&format!("check {snapshot} --deny warnings")).exits(0);
}

fn codes(line: &str) -> Vec<String> {
    let report = run(&format!("check -o json {line}")).json();
    let findings = report["findings"].as_array().unwrap();
    let mut codes: Vec<String> = findings
        .iter()
        .map(|each| each["code"].to_string())
        .collect();
    codes.sort();
    codes
}

#[test]
fn a_plan_has_the_findings_of_its_bundle() {
    let scratch = Scratch::new();
    let mut owner = Draft::new("a", "1.0.0").owning(crd("a.example.com"));
    owner.objects.clear();
    let required = "[{name: others.b.example.com, kind: Other, version: v1}]";
    let faulty = owner
        .csv("/spec/customresourcedefinitions/required", required)
        .ships("Service", "a", "spec: {ports: [{port: 70000}]}")
        .write(&scratch, "a");
    assert_eq!(codes(&faulty).len(), 3);
    for bundle in EXAMPLES.into_iter().chain([faulty.as_str()]) {
        for steps in ["inline", "reference"] {
            let text = run(&format!("plan {bundle} --steps {steps}")).ok();
            assert_eq!(
                codes(&scratch.write("plan.yaml", text)),
                codes(bundle),
                "{bundle}"
            );
        }
    }
}

#[test]
fn a_plan_is_checked_as_an_upgrade() {
    let scratch = Scratch::new();
    let case = "tests/data/cases/deployment-selector-changed";
    let saved = scratch.write("plan.yaml", run(&format!("plan {case}/new -n there")).ok());
    run(&format!("check {saved} --from {case}/old"))
        .exits(1)
        .says(&["immutable-field", "would stay installed"]);
}
