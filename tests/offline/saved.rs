//! Saved plans and snapshots: they open whole, and never open wrong.

use installplan::{Bundle, Loader};

use crate::plan_of;
use crate::support::draft::Draft;
use crate::support::{Scratch, run};

/// These files were written by the first release. They are never regenerated.
#[test]
fn what_earlier_releases_stored_opens_whole() {
    let expected = plan_of(&Bundle::from_dir("bundles/vault").unwrap());
    for file in [
        "plan-v1.yaml",
        "plan-by-reference-v1.yaml",
        "snapshot-v1.yaml",
    ] {
        let stored = Loader::new()
            .plans(format!("tests/data/stored/{file}"))
            .unwrap()
            .remove(0);
        assert_eq!(
            (stored.fingerprint(), stored.to_snapshot()),
            (expected.fingerprint(), expected.to_snapshot()),
            "{file}"
        );
    }
}

#[test]
fn a_saved_plan_that_is_cut_short_or_edited_is_refused() {
    let scratch = Scratch::new();
    let whole = plan_of(&Bundle::from_dir("bundles/minimal").unwrap());
    for text in [whole.to_yaml(), whole.to_snapshot()] {
        // A step's own `status` comes last, and says nothing.
        let end = text
            .trim_end()
            .trim_end_matches("Unknown")
            .trim_end()
            .trim_end_matches("status:")
            .trim_end()
            .len();
        for cut in (0..end).step_by(23) {
            let error = Loader::new()
                .plans(scratch.write("cut.yaml", &text[..cut]))
                .map(drop)
                .unwrap_err();
            assert!(error.to_string().contains("cut.yaml"), "{error}");
        }
        let edited = scratch.write("edited.yaml", text.replace("watch", "delete"));
        run(&format!("diff {edited} bundles/minimal"))
            .refuses(&["edited.yaml", "its steps give sha256:"]);
        run(&format!("plan bundles/minimal --installed {edited}")).refuses(&["edited.yaml"]);
    }
}

#[test]
fn a_bundle_is_compared_under_the_saved_plans_options() {
    let scratch = Scratch::new();
    let saved = scratch.write(
        "plan.json",
        run("plan bundles/vault -n elsewhere --replaces old --steps reference -o json").ok(),
    );
    assert_eq!(
        run(&format!("diff {saved} bundles/vault --exit-code")).ok(),
        ""
    );
    run(&format!(
        "diff {saved} bundles/vault --catalog-source other --exit-code"
    ))
    .exits(1)
    .says(&["catalogSource"]);
}

#[test]
fn an_upgrade_is_checked_where_the_saved_plan_has_run() {
    let (scratch, case) = (
        Scratch::new(),
        "tests/data/cases/deployment-selector-changed",
    );
    let saved = scratch.write(
        "plan.yaml",
        run(&format!("plan {case}/old -n elsewhere")).ok(),
    );
    run(&format!("check {case}/new --from {saved}"))
        .exits(1)
        .says(&["immutable-field"]);
    run(&format!("check {case}/new --from {saved} -n operators"))
        .exits(2)
        .says(&["elsewhere"]);
    run(&format!(
        "diff {case}/old {case}/new --replaces deployment-selector-changed.v1.0.0"
    ))
    .exits(0);
}

#[test]
fn verify_shows_the_change_and_update_rewrites_the_snapshot() {
    let scratch = Scratch::new();
    let verify = |value: &str, options: &str| {
        let bundle = Draft::new("a", "1.0.0")
            .ships("Secret", "key", &format!("stringData: {{key: {value}}}"))
            .write(&scratch, "b");
        run(&format!(
            "verify {bundle} --snapshot {} {options}",
            scratch.path("golden/a.yaml")
        ))
        .never_says("hunter")
    };
    verify("hunter2", "")
        .exits(1)
        .says(&["is missing", "--update"]);
    verify("hunter2", "--update").exits(0);
    let snapshot = std::fs::read_to_string(scratch.path("golden/a.yaml")).unwrap();
    assert!(
        snapshot.contains("\n    kind: Secret\n")
            && snapshot.contains("key: sha256:")
            && !snapshot.contains("hunter"),
        "{snapshot}"
    );
    verify("hunter2", "").exits(0);
    verify("hunter3", "")
        .exits(1)
        .says(&["update Secret/key", "stringData.key", "stale"]);
    assert_eq!(
        std::fs::read_to_string(scratch.path("golden/a.yaml")).unwrap(),
        snapshot
    );
    scratch.write(
        "golden/a.yaml",
        snapshot.replace("key: sha256:", "key: sha256:0"),
    );
    verify("hunter2", "").exits(1);
    scratch.write("golden/a.yaml", "<<<<<<< ours\n");
    verify("hunter3", "").exits(2);
    verify("hunter3", "--update").exits(0);
    verify("hunter3", "").exits(0);
}
