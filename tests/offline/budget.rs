//! An input is refused by what its values would cost in memory, whatever the size of its text.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::draft::{Draft, crd};
use crate::support::{Ran, Scratch, finish, run};

/// Runs a command line under a memory cap of 1 GiB.
fn capped(line: &str) -> Ran {
    let script = format!("ulimit -d 1048576; exec \"$0\" {line}");
    finish(Command::new("sh").args(["-c", &script, env!("CARGO_BIN_EXE_installplan")]))
}

/// A flow list of a few hundred bytes that stands for nine maps to the power of `levels`.
fn aliases(levels: usize) -> String {
    let mut lists = vec![format!("&a1 [{}]", ["{a: 1}"; 9].join(","))];
    for level in 2..=levels {
        let alias = format!("*a{}", level - 1);
        lists.push(format!("&a{level} [{}]", vec![alias; 9].join(",")));
    }
    format!("[{}]", lists.join(", "))
}

fn small_maps(count: usize) -> Value {
    vec![json!({"a": 1}); count].into()
}

#[test]
fn files_that_are_each_within_the_budget_share_it() {
    let scratch = Scratch::new();
    let with_files = |count| {
        let mut draft = Draft::new("p", "1.0.0");
        for index in 0..count {
            let text = format!(
                "kind: Thing\nmetadata: {{name: t{index}}}\nx: {}",
                aliases(4)
            );
            draft = draft.file(&format!("manifests/{index}.yaml"), &text);
        }
        draft.write(&scratch, "b")
    };
    capped(&format!("fingerprint {}", with_files(1))).exits(0);
    capped(&format!("fingerprint {}", with_files(200))).refuses(&[
        "limit-exceeded",
        "400 MiB",
        ".yaml:1",
    ]);
}

#[test]
fn every_place_that_is_expanded_is_charged() {
    let scratch = Scratch::new();
    let draft = || Draft::new("p", "1.0.0");
    let bomb = format!("x: {}\n", aliases(6));
    let mut with_properties = draft();
    let listed = json!([{"type": "t", "value": small_maps(100_000)}]).to_string();
    with_properties = with_properties.csv(
        "/metadata/annotations/olm.properties",
        &json!(listed).to_string(),
    );
    let permissions = json!(vec![json!({"serviceAccountName": "a"}); 6000]).to_string();
    for draft in [
        draft().file("metadata/other.yaml", &bomb),
        draft().file(
            "metadata/annotations.yaml",
            &(draft().annotations() + "\n" + &bomb),
        ),
        draft().file(
            "manifests/crd.yaml",
            &format!("kind: CustomResourceDefinition\nspec:\n  {bomb}"),
        ),
        draft().file("manifests/many.yaml", &"---\nkind: Thing\n".repeat(20_000)),
        draft().csv("/spec/install/spec/permissions", &permissions),
        with_properties,
    ] {
        let bundle = draft.write(&scratch, "b");
        capped(&format!("fingerprint {bundle}")).refuses(&["limit-exceeded"]);
    }

    let mutation = json!({"config.kubernetes.io/apply-time-mutation": aliases(6)});
    let mutated = json!({"kind": "Thing", "metadata": {"name": "t", "annotations": mutation}});
    let bundle = draft().with(mutated).write(&scratch, "b");
    capped(&format!("fingerprint {bundle}")).refuses(&["dependency-malformed", "too large"]);

    let mut plan = run("plan bundles/minimal -o json").json();
    let manifest = json!({"kind": "Role", "x": small_maps(300_000)});
    plan["status"]["plan"][1]["resource"]["manifest"] = manifest.to_string().into();
    let snapshot = format!("apiVersion: installplan/v1\nkind: PlanSnapshot\nsteps:\n- {bomb}");
    for text in [plan.to_string(), snapshot, bomb] {
        let file = scratch.write("saved.yaml", text);
        capped(&format!("diff {file} bundles/minimal")).refuses(&["limit-exceeded"]);
    }
}

#[test]
fn a_file_of_millions_of_values_is_refused_while_it_is_read() {
    let scratch = Scratch::new();
    let text = format!(r#"{{"kind": "Thing", "x": [{}1]}}"#, "1,".repeat(3_000_000));
    let bundle = Draft::new("p", "1.0.0").file("manifests/t.json", &text);
    let bundle = bundle.write(&scratch, "b");
    capped(&format!("fingerprint {bundle}")).refuses(&["limit-exceeded", "millions"]);
}

#[test]
fn large_schemas_are_planned_as_text_and_not_parsed() {
    let scratch = Scratch::new();
    let mut definition = crd("p.example.com");
    definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["allOf"] = small_maps(200_000);
    let bundle = Draft::new("p", "1.0.0").file("manifests/crd.json", &definition.to_string());
    let bundle = bundle.write(&scratch, "b");
    capped(&format!("fingerprint {bundle}")).exits(0);
    let refusal = ["limit-exceeded", "120 MiB", "crd.json"];
    capped(&format!("check {bundle}")).exits(1).says(&refusal);
    capped(&format!("diff bundles/minimal {bundle}")).refuses(&refusal);
    let snapshot = scratch.path("s.yaml");
    capped(&format!("verify {bundle} --snapshot {snapshot} --update")).refuses(&refusal);

    let numbers: Vec<u32> = (0..1_000_000).collect();
    definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = json!({"enum": numbers});
    let bundle = Draft::new("p", "1.0.0").file("manifests/crd.json", &definition.to_string());
    let bundle = bundle.write(&scratch, "b");
    capped(&format!("diff bundles/minimal {bundle}")).refuses(&refusal);
}

#[test]
fn a_saved_plan_of_many_dense_bundles_opens_beyond_the_budget_of_one() {
    let scratch = Scratch::new();
    let mut bundles = Vec::new();
    for package in ["a", "b", "c", "d"] {
        let mut definition = crd(&format!("{package}.example.com"));
        let schema = &mut definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
        for index in 0..32_000 {
            schema["properties"][format!("p{index}")] = json!({"type": "string"});
        }
        let draft =
            Draft::new(package, "1.0.0").file("manifests/crd.json", &definition.to_string());
        bundles.push(draft.write(&scratch, package));
    }
    let plan = run(&format!("plan {} -o json", bundles.join(" "))).ok();
    let file = scratch.write("plan.json", &plan);
    let fingerprint = capped(&format!("fingerprint {file}")).ok();
    assert!(plan.contains(fingerprint.trim()));
}
