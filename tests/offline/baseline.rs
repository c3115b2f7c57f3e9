//! `check --baseline`: only what is new counts.

use std::fs::read_to_string;

use crate::reporting::{with_error, with_warning};
use crate::support::draft::Draft;
use crate::support::history::{next, package, version};
use crate::support::{Ran, Scratch, command, finish, run};

const CASE: &str = "tests/data/cases/deployment-selector-changed";
const STORED: &str = "tests/data/stored/baseline-v1.yaml";

fn check(scratch: &Scratch, arguments: &str) -> Ran {
    let line = format!("check --baseline known.yaml {arguments}");
    finish(command(line.split(' ')).current_dir(scratch.path("")))
}

fn known(scratch: &Scratch) -> String {
    read_to_string(scratch.path("known.yaml")).unwrap()
}

fn warned(version: &str) -> Draft {
    with_warning(Draft::new("a", version), "twice")
}

/// One version with an error and a warning, both of them known.
fn adopted() -> Scratch {
    let scratch = Scratch::new();
    with_error(warned("1.0.0"), "old").write(&scratch, "all/1");
    let update = check(&scratch, "--each all --update-baseline");
    update.exits(0).says(&["2 findings recorded in known.yaml"]);
    scratch
}

#[test]
fn known_findings_are_counted_and_not_shown() {
    let scratch = adopted();
    let ran = check(&scratch, "--each all").says(&["2 findings known from known.yaml"]);
    assert_eq!(ran.ok(), "");
    let report = check(&scratch, "--each all -o json").json();
    assert_eq!(report["findings"], serde_json::json!([]));
    assert_eq!(report["baseline"]["known"], 2);
}

#[test]
fn a_new_version_shows_its_errors_and_only_its_own_warnings() {
    let scratch = adopted();
    with_warning(warned("2.0.0"), "fresh").write(&scratch, "all/2");
    let ran = check(&scratch, "--each all").exits(0);
    ran.says(&["fresh", "0 errors, 1 warning"])
        .never_says("twice");

    with_error(warned("2.0.0"), "old").write(&scratch, "all/2");
    for sources in ["--each all", "all/2"] {
        let ran = check(&scratch, sources).exits(1);
        ran.says(&["all/2/manifests", "1 error, 0 warnings"]);
    }
    with_warning(Draft::new("b", "1.0.0"), "twice").write(&scratch, "other");
    check(&scratch, "other").says(&["0 errors, 1 warning"]);
}

#[test]
fn an_error_is_known_only_as_often_as_it_was_recorded() {
    let scratch = adopted();
    scratch.copy(&scratch.path("all/1"), "all/copy");
    check(&scratch, "--each all").exits(1).says(&["1 error, 0"]);
    check(&scratch, "--each all --update-baseline").exits(0);
    assert!(known(&scratch).contains("times: 2"));
    check(&scratch, "--each all").exits(0);
}

#[test]
fn a_denied_warning_is_an_error() {
    let scratch = adopted();
    check(&scratch, "--each all --deny warnings").exits(1);
    check(&scratch, "--each all --deny warnings --update-baseline").exits(0);
    check(&scratch, "--each all --deny warnings").exits(0);
    warned("2.0.0").write(&scratch, "all/2");
    check(&scratch, "--each all --deny warnings").exits(1);
}

#[test]
fn it_holds_when_lines_files_and_the_working_directory_move() {
    let scratch = adopted();
    let before = known(&scratch);
    let moved = scratch.copy(&scratch.path("all/1"), "elsewhere");
    let file = format!("{moved}/manifests/twice.yaml");
    let text = read_to_string(&file).unwrap();
    std::fs::remove_file(file).unwrap();
    scratch.write(
        "elsewhere/manifests/renamed.yaml",
        format!("# a\n# b\n{text}"),
    );
    let line = format!("check {moved} --baseline {}", scratch.path("known.yaml"));
    assert_eq!(run(&line).never_says("no longer").ok(), "");
    run(&format!("{line} --update-baseline")).exits(0);
    assert_eq!(known(&scratch), before);
}

#[test]
fn an_update_changes_only_the_entries_that_it_looked_for() {
    let scratch = adopted();
    with_error(warned("2.0.0"), "second").write(&scratch, "all/2");
    check(&scratch, "all/2 --update-baseline").exits(0);
    assert_eq!(check(&scratch, "--each all").ok(), "");

    Draft::new("a", "2.0.0").write(&scratch, "all/2");
    check(&scratch, "all/1").never_says("no longer");
    let ran = check(&scratch, "--each all").exits(0);
    ran.says(&[
        "2 known findings no longer found",
        "repeated-key in a.v2.0.0",
    ]);
    check(&scratch, "all/2 --update-baseline").exits(0);
    check(&scratch, "all/1 --update-baseline --allow repeated-key").exits(0);
    assert_eq!(known(&scratch), known(&adopted()));
}

#[test]
fn the_first_format_is_read_and_knows_an_upgrade_by_both_versions() {
    let scratch = Scratch::new();
    scratch.write("known.yaml", read_to_string(STORED).unwrap());
    scratch.copy(&format!("{CASE}/new"), "new");
    scratch.copy(&format!("{CASE}/old"), "old");
    check(&scratch, "new --from old")
        .exits(0)
        .says(&["1 finding known"]);
    check(&scratch, "new --update-baseline").exits(0);
    assert_eq!(known(&scratch), read_to_string(STORED).unwrap());

    scratch.write("known.yaml", known(&scratch).replace("v1.0.0", "v0.9.0"));
    check(&scratch, "new --from old").exits(1);
}

#[test]
fn what_has_no_name_or_no_answer_is_never_recorded() {
    let scratch = adopted();
    let before = known(&scratch);
    with_error(warned("2.0.0"), "second").write(&scratch, "new");
    let misused = check(&scratch, "new --from nowhere --update-baseline");
    misused.exits(2).says(&["known.yaml is not written"]);
    assert_eq!(known(&scratch), before);

    let unreadable = Draft::new("a", "3.0.0").file("manifests/csv.json", "kind: [");
    unreadable.write(&scratch, "all/3");
    let update = check(&scratch, "--each all --update-baseline");
    update.exits(1).says(&["not recorded"]);
    assert_eq!(known(&scratch), before);
}

#[test]
fn a_missing_or_damaged_baseline_is_refused_and_left_alone() {
    let scratch = Scratch::new();
    warned("1.0.0").write(&scratch, "a");
    check(&scratch, "a").refuses(&["known.yaml", "--update-baseline"]);
    let stored = read_to_string(STORED).unwrap();
    for (text, line, cause) in [
        (String::new(), 1, "no baseline"),
        ("kind: ConfigMap\n".to_owned(), 1, "no baseline"),
        (
            stored.replace("baseline.v1", "baseline.v2"),
            2,
            "baseline.v2",
        ),
        (stored.replace("immutable-field", "nope"), 4, "`nope`"),
        (stored.replace("from:", "form:"), 10, "`form`"),
        (stored.replace("from:", "times:"), 10, "`times`"),
        (stored.replace("warnings: []", "warnings: 3"), 11, "no list"),
        (stored.replace("warnings:", "errors:"), 11, "repeated"),
        (format!("{stored}---\na: b\n"), 13, "second document"),
    ] {
        scratch.write("known.yaml", &text);
        for arguments in ["a -o json", "a --update-baseline"] {
            check(&scratch, arguments).refuses(&[&format!("known.yaml:{line}"), cause]);
        }
        assert_eq!(known(&scratch), text);
    }
}

#[test]
fn a_failure_after_the_first_output_leaves_valid_json() {
    let scratch = Scratch::new();
    let bundle = warned("1.0.0").write(&scratch, "a");
    std::os::unix::fs::symlink("nowhere", scratch.path("link")).unwrap();
    let file = scratch.path("link/known.yaml");
    let ran = run(&format!(
        "check {bundle} -o json --baseline {file} --update-baseline"
    ));
    let report = ran.exits(2).says(&["cannot write"]).json();
    assert_eq!(report["complete"], false);
    assert_eq!(report["checked"][0]["bundle"], bundle);
}

#[test]
fn one_stranded_version_hides_no_other() {
    let scratch = Scratch::new();
    package(&scratch, &[version(1), version(2)]);
    check(&scratch, "--upgrades a --update-baseline").says(&["1 finding recorded"]);
    package(&scratch, &[next(3)]);
    check(&scratch, "--upgrades a").says(&["0 errors, 0 warnings"]);
    package(&scratch, &[version(4)]);
    check(&scratch, "--upgrades a").says(&["a.v3.0.0 cannot reach", "0 errors, 1 warning"]);
}
