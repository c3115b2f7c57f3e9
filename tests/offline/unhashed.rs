//! What a file says beyond its fingerprint never passes without a word.

use serde_json::{Value, json};

use crate::support::draft::Draft;
use crate::support::{Scratch, run, yaml};

const BUNDLE: &str = "bundles/vault";

fn saved_plan(scratch: &Scratch, edit: impl FnOnce(&mut Value)) -> String {
    let mut plan = run(&format!("plan {BUNDLE} -o json")).json();
    edit(&mut plan);
    scratch.write("plan.json", plan.to_string())
}

fn snapshot_of(scratch: &Scratch, sources: &str) -> String {
    let path = scratch.path("snapshot.yaml");
    run(&format!("verify {sources} --snapshot {path} --update")).exits(0);
    path
}

#[test]
fn a_repeated_key_in_a_plans_file_is_refused() {
    let scratch = Scratch::new();
    let inline = run(&format!("plan {BUNDLE}")).ok();
    let list = run(&format!("plan {BUNDLE} --steps reference -o json")).ok();
    // Each of these keys is a note of the reader, which keeps only so many.
    let notes = "- {on: 1}\n".repeat(200);
    for text in [
        inline.replace("\nstatus:\n", "\nstatus: {plan: []}\nstatus:\n"),
        format!("notes:\n{notes}status: {{plan: []}}\n{inline}"),
        list.replacen('{', r#"{"items": [],"#, 1),
    ] {
        let path = scratch.write("plan.yaml", text);
        run(&format!("fingerprint {path}")).refuses(&["plan.yaml:", "this key is repeated"]);
    }
}

#[test]
fn an_optional_step_is_not_the_one_that_was_reviewed() {
    let scratch = Scratch::new();
    let snapshot = snapshot_of(&scratch, BUNDLE);
    let plan = saved_plan(&scratch, |plan| {
        plan["status"]["plan"][1]["optional"] = json!(true);
    });
    run(&format!("verify {plan} --snapshot {snapshot}"))
        .exits(1)
        .says(&["is optional"]);
    run(&format!("verify {BUNDLE} --snapshot {plan}"))
        .exits(1)
        .says(&["is not optional"]);
    run(&format!("verify {plan} --snapshot {snapshot} --update")).refuses(&["is optional"]);
    run(&format!("diff {snapshot} {plan} --exit-code"))
        .exits(0)
        .says(&["warning", "is optional"]);
}

#[test]
fn a_pull_secret_is_the_same_in_a_plan_and_in_its_snapshot() {
    let scratch = Scratch::new();
    let plan = saved_plan(&scratch, |plan| {
        plan["metadata"] = json!({"name": "install-x7k2p", "namespace": "operators"});
        let mut step = plan["status"]["plan"][0].clone();
        step["resolving"] = json!("");
        for (key, value) in [
            ("group", ""),
            ("version", "v1"),
            ("kind", "Secret"),
            ("name", "pull"),
            ("manifest", ""),
        ] {
            step["resource"][key] = json!(value);
        }
        plan["status"]["plan"].as_array_mut().unwrap().push(step);
    });
    let snapshot = snapshot_of(&scratch, &plan);
    for (source, expected) in [
        (&plan, &snapshot),
        (&snapshot, &plan),
        (&snapshot, &snapshot),
    ] {
        run(&format!("verify {source} --snapshot {expected}")).exits(0);
    }
}

#[test]
fn a_plan_in_which_olm_would_skip_a_step_gets_no_yes() {
    let scratch = Scratch::new();
    let snapshot = snapshot_of(&scratch, BUNDLE);
    let plan = saved_plan(&scratch, |plan| {
        plan["status"]["plan"][1]["status"] = json!("Present");
    });
    for (line, code) in [
        (format!("check {plan}"), 1),
        (format!("verify {plan} --snapshot {snapshot}"), 2),
        (format!("verify {BUNDLE} --snapshot {plan}"), 2),
        (format!("diff {snapshot} {plan}"), 0),
    ] {
        run(&line).exits(code).says(&["OLM would skip it"]);
    }
}

#[test]
fn a_secrets_text_must_belong_to_its_digest() {
    let scratch = Scratch::new();
    let snapshot = snapshot_of(&scratch, BUNDLE);
    let text = std::fs::read_to_string(&snapshot).unwrap();
    scratch.write(
        "snapshot.yaml",
        text.replace("passphrase: sha", "other: sha"),
    );
    let cause = ["Secret/vault-bootstrap does not belong to the digest"];
    run(&format!("diff {snapshot} {BUNDLE}")).refuses(&cause);
    run(&format!("diff {BUNDLE} {snapshot}")).refuses(&cause);
    let verify = format!("verify {BUNDLE} --snapshot {snapshot}");
    run(&verify).exits(1).says(&cause);
    run(&format!("{verify} --update")).exits(0);
    assert_eq!(std::fs::read_to_string(&snapshot).unwrap(), text);
}

#[test]
fn a_snapshot_is_stale_once_another_package_shares_a_step() {
    let scratch = Scratch::new();
    let shipping = |package| Draft::new(package, "1.0.0").ships("ConfigMap", "common", "");
    let a = shipping("a").write(&scratch, "a");
    let b = Draft::new("b", "1.0.0").write(&scratch, "b");
    let snapshot = snapshot_of(&scratch, &format!("{a} {b}"));
    shipping("b").write(&scratch, "b");
    let verify = format!("verify {a} {b} --snapshot {snapshot}");
    run(&verify)
        .exits(1)
        .says(&["other packages claim ConfigMap/common"]);
    run(&format!("{verify} --update")).exits(0);
    run(&verify).exits(0);

    // OLM repeats the step for each CSV, and records no more than that.
    let mut plan = yaml(&run(&format!("plan {a} {b}")).ok());
    plan["metadata"] = json!({"name": "install-x7k2p", "namespace": "operators"});
    let steps = plan["status"]["plan"].as_array_mut().unwrap();
    let shared = steps
        .iter()
        .find(|step| step["resource"]["name"] == "common");
    let mut repeat = shared.unwrap().clone();
    repeat["resolving"] = json!("b.v1.0.0");
    steps.push(repeat);
    let of_olm = scratch.write("olm.json", plan.to_string());
    run(&format!("verify {of_olm} --snapshot {snapshot}")).exits(0);
    run(&format!("verify {a} {b} --snapshot {of_olm}")).exits(0);
}

/// The steps are put in order again when they are read, so their content alone decides it.
#[test]
fn the_order_in_which_a_plan_lists_its_steps_is_no_difference() {
    let scratch = Scratch::new();
    let reversed = saved_plan(&scratch, |plan| {
        plan["status"]["plan"].as_array_mut().unwrap().reverse();
    });
    run(&format!("diff {BUNDLE} {reversed} --exit-code")).exits(0);
}

#[test]
fn a_saved_plan_that_asks_for_more_than_its_steps_is_written_again() {
    let scratch = Scratch::new();
    let line = format!("plan {BUNDLE} --out-dir {}", scratch.path("out"));
    let path = run(&line).ok().trim().to_owned();
    let text = std::fs::read_to_string(&path).unwrap();
    for (key, value) in [("optional", json!(true)), ("status", json!("Present"))] {
        let mut edited = yaml(&text);
        edited["status"]["plan"][1][key] = value;
        std::fs::write(&path, edited.to_string()).unwrap();
        run(&line).exits(0);
        assert_eq!(std::fs::read_to_string(&path).unwrap(), text);
    }
}

#[test]
fn the_first_releases_loser_may_be_a_holder_that_only_spells_the_object_differently() {
    for (fields, exit_code) in [("data: {a: b}, binaryData: null", 0), ("data: {a: b}", 1)] {
        let scratch = Scratch::new();
        let a = Draft::new("a", "1.0.0").ships("ConfigMap", "common", "data: {a: b}");
        let b = Draft::new("b", "1.0.0").ships("ConfigMap", "common", fields);
        let sources = format!("{} {}", a.write(&scratch, "a"), b.write(&scratch, "b"));
        let path = snapshot_of(&scratch, &sources);
        let text = std::fs::read_to_string(&path).unwrap();
        let as_then = text.replace("    - b\n    losers: []\n", "    losers:\n    - b\n");
        assert_ne!(as_then, text);
        scratch.write("snapshot.yaml", as_then);
        run(&format!("verify {sources} --snapshot {path}")).exits(exit_code);
    }
}
