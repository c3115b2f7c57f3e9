//! A Secret's values are never printed or saved, wherever their author has put them.

use installplan::Loader;

use crate::support::draft::{CONTAINER, Draft};
use crate::support::{Scratch, run};

const VALUE: &str = "swordfish";

/// Secrets as they are mistyped, each with the value somewhere in it.
const MISTAKES: [&str; 20] = [
    "kind: Secret\nmetadata: {name: s}\nstringData: {swordfish!, swordfish!}",
    "kind: Secret\nmetadata: {name: s}\nstringdata: {password: swordfish}",
    "kind: Secret\nmetadata: {name: s}\nDATA: {password: swordfish}",
    "kind: Secret\nmetadata: {name: s}\nstring_data: {password: swordfish}",
    "kind: Secret\nmetadata: {name: s}\nspec: {data: [swordfish]}",
    "kind: Secret\nmetadata: {name: s}\nstringData:\npassword: swordfish",
    "kind: Secret\nmetadata: {name: s}\nstringData: swordfish",
    "kind: Secret\nmetadata: {name: s}\nstringData: {swordfish}",
    "kind: Secret\nmetadata: {name: s}\nstringData: {password=swordfish: ''}",
    "kind: Secret\nmetadata: {name: s}\ntype: {password: swordfish}",
    "kind: Secret\nmetadata: {name: s, stringData: {password: swordfish}}",
    "kind: Secret\nmetadata: {name: s, labels: {password: swordfish}}",
    "kind: Secret\nmetadata: {name: s, labels: {app: swordfish!}}",
    "kind: Secret\nmetadata: {name: s, annotations: {kapp.k14s.io/original: swordfish}}",
    "kind: Secret\nmetadata: {name: s, ownerReferences: [{name: o, password: swordfish}]}",
    "kind: secret\nmetadata: {name: s}\ndata: {password: swordfish}",
    "kind: Secert\nmetadata: {name: s}\nstringData: {password: swordfish}",
    "Kind: Secret\nmetadata: {name: s}\ndata: {password: swordfish}",
    "kind: Secret\nmetadata: {name: s}\nstringData:\n  password: *swordfish",
    "kind: Secret\nmetadata: {name: s}\nstringData:\n  password: !swordfish! x",
];

fn with_secret(version: &str, text: &str) -> Draft {
    Draft::new("p", version).file("manifests/s.yaml", &format!("apiVersion: v1\n{text}\n"))
}

#[test]
fn a_misplaced_value_is_never_printed_or_saved() {
    let scratch = Scratch::new();
    let old = with_secret("1.0.0", "kind: Secret\nmetadata: {name: s}").write(&scratch, "old");
    let without = Draft::new("p", "1.0.0").write(&scratch, "without");
    let mut leaks = Vec::new();
    for (index, mistake) in MISTAKES.iter().enumerate() {
        let new = with_secret("2.0.0", mistake).write(&scratch, "new");
        let snapshot = scratch.path(&format!("{index}.yaml"));
        for command in [
            format!("verify {new} --snapshot {snapshot} --update"),
            format!("diff {old} {new} --full"),
            format!("diff {new} {old} -o json"),
            format!("diff {without} {new} -o json"),
            format!("check {new} --from {old}"),
        ] {
            let ran = run(&command);
            if ran.stdout.contains(VALUE) || ran.stderr.contains(VALUE) {
                leaks.push(format!("{mistake}: {ran:?}"));
            }
        }
        if let Ok(saved) = std::fs::read_to_string(&snapshot) {
            assert!(!saved.contains(VALUE), "{saved}");
            run(&format!("verify {new} --snapshot {snapshot}")).exits(0);
            let changed = mistake.replace(VALUE, "catfish");
            if !mistake.starts_with("Kind") {
                let changed = with_secret("2.0.0", &changed).write(&scratch, "changed");
                run(&format!("verify {changed} --snapshot {snapshot}")).exits(1);
            }
        }
    }
    assert_eq!(leaks, [""; 0]);
}

#[test]
fn what_is_safe_stays_readable() {
    let text = "kind: Secret\ntype: kubernetes.io/tls\nimmutable: true\nstringData: {tls.key: k}\n\
                metadata: {name: s, labels: {app.kubernetes.io/name: web}}";
    let snapshot = crate::plan_of(&with_secret("1.0.0", text).bundle()).to_snapshot();
    for line in [
        "type: kubernetes.io/tls",
        "immutable: true",
        "app.kubernetes.io/name: web",
        "tls.key: sha256:",
    ] {
        assert!(snapshot.contains(line), "{line} in {snapshot}");
    }
}

#[test]
fn a_snapshot_shows_nothing_but_what_is_hashed() {
    let scratch = Scratch::new();
    let draft = Draft::new("p", "1.0.0").ships("ConfigMap", "c", "data: {mode: open}");
    let text = crate::plan_of(&draft.bundle()).to_snapshot();
    Loader::new().plans(scratch.write("s.yaml", &text)).unwrap();

    let mut reordered: serde_json::Value = crate::support::yaml(&text);
    reordered["steps"].as_array_mut().unwrap().swap(1, 2);
    for edited in [
        text.replace("      namespace: operators\n", "      namespace: sandbox\n"),
        text.replace(
            "    kind: ConfigMap\n",
            "    kind: ConfigMap\n    status: reviewed\n",
        ),
        text.replace(
            "      mode: open\n",
            "      mode: closed\n      mode: open\n",
        ),
        text.replace("  resolving:", "  optional: true\n  resolving:"),
        text.replace("catalog:\n", "approval: Manual\ncatalog:\n"),
        text.replace(
            "      mode: open\n",
            "      <<: {mode: closed}\n      mode: open\n",
        ),
        text.replace("  resolving:", "  digest: {mode: closed}\n  resolving:"),
        text.replace("  resolving:", "  shared: {mode: closed}\n  resolving:"),
        format!("{text}---\nkind: NetworkPolicy\n"),
        reordered.to_string(),
    ] {
        assert_ne!(edited, text);
        let error = Loader::new()
            .plans(scratch.write("s.yaml", &edited))
            .unwrap_err();
        assert!(error.to_string().contains("was edited"), "{error}");
    }
}

#[test]
fn a_number_that_has_lost_its_key_is_not_quoted() {
    let scratch = Scratch::new();
    let text = "kind: Secret\nmetadata: {name: s}\nstringData: {07654321}";
    let bundle = with_secret("1.0.0", text).write(&scratch, "p");
    run(&format!("check {bundle}"))
        .says(&["implicit-type", "s.yaml:4"])
        .never_says("7654321");
}

#[test]
fn a_stray_string_data_hides_no_right() {
    let scratch = Scratch::new();
    let old = Draft::new("p", "1.0.0").write(&scratch, "old");
    let role = "metadata: {labels: {rbac.authorization.k8s.io/aggregate-to-view: 'true'}}, \
                rules: [{apiGroups: [''], resources: [nodes], verbs: [delete]}], \
                stringData: {password: swordfish}, data: {pin: swordfish}";
    let new = Draft::new("p", "2.0.0")
        .csv("/stringData", "{password: swordfish}")
        .csv(&format!("{CONTAINER}/image"), "example.com/a:2")
        .ships("ClusterRole", "r", role)
        .write(&scratch, "new");
    let snapshot = scratch.path("new.yaml");
    run(&format!("verify {new} --snapshot {snapshot} --update")).exits(0);
    run(&format!("verify {new} --snapshot {snapshot}")).exits(0);
    assert!(!std::fs::read_to_string(&snapshot).unwrap().contains(VALUE));
    for side in [&new, &snapshot] {
        run(&format!("diff {old} {side} --full"))
            .says(&["delete on nodes", "example.com/a:1 -> :2"])
            .never_says(VALUE);
    }
}

/// The first release hid only `data` and `stringData`.
#[test]
fn a_snapshot_that_shows_more_of_a_secret_still_stands_for_it() {
    let scratch = Scratch::new();
    let checksum = format!("sha256:{}", "ab".repeat(32));
    let text = format!(
        "kind: Secret\nstringData: {{a: b}}\nchecksum: {checksum}\n\
         metadata: {{name: s, labels: {{tier: web}}, annotations: {{owner: team}}}}"
    );
    let bundle = with_secret("1.0.0", &text).write(&scratch, "p");
    let plan = crate::plan_of(&with_secret("1.0.0", &text).bundle());
    let mut stored = crate::support::yaml(&plan.to_snapshot());
    let mut steps = stored["steps"].as_array_mut().unwrap().iter_mut();
    let secret = steps.find(|step| step.get("digest").is_some()).unwrap();
    secret["manifest"]["checksum"] = checksum.into();
    secret["manifest"]["metadata"]["labels"]["tier"] = "web".into();
    secret["manifest"]["metadata"]["annotations"]["owner"] = "team".into();
    let snapshot = scratch.write("stored.json", stored.to_string());

    run(&format!("verify {bundle} --snapshot {snapshot}")).exits(0);
    run(&format!("diff {snapshot} {bundle} --exit-code")).exits(0);
    run(&format!("plan {bundle} --installed {snapshot}")).exits(0);
}
