//! What `check` prints, in each format.

use serde_json::json;

use crate::support::draft::Draft;
use crate::support::{Scratch, run};

const CASE: &str = "tests/data/cases/deployment-selector-changed";

/// Its one warning is `repeated-key`, about `key`.
pub fn with_warning(draft: Draft, key: &str) -> Draft {
    let text = format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {key}\ndata:\n  {key}: a\n  {key}: b\n"
    );
    draft.file(&format!("manifests/{key}.yaml"), &text)
}

/// Its one error is about a ConfigMap's name.
pub fn with_error(draft: Draft, name: &str) -> Draft {
    draft.ships("ConfigMap", &format!("{name}_"), "")
}

/// Each version of the packages `a` and `b` has the same warning, and those of `b` an error too.
fn repository(scratch: &Scratch, versions: usize) -> String {
    for minor in 0..versions {
        let version = format!("1.{minor}.0");
        let a = with_warning(Draft::new("a", &version), "twice");
        a.write(scratch, &format!("all/a/{minor:02}"));
        let b = with_warning(Draft::new("b", &version), "twice");
        with_error(b, "bad").write(scratch, &format!("all/b/{minor:02}"));
    }
    scratch.path("all")
}

#[test]
fn an_upgrades_finding_names_both_versions_in_every_format() {
    let line = format!("check {CASE}/new --from {CASE}/old -o");
    let versions = "from deployment-selector-changed.v1.0.0 to deployment-selector-changed.v1.1.0";
    for format in ["text", "short", "markdown", "github", "sarif"] {
        let stdout = run(&format!("{line} {format}")).exits(1).stdout;
        assert!(stdout.contains(versions), "{stdout}");
    }
    let report = run(&format!("{line} json")).json();
    let (old, new) = (format!("{CASE}/old"), format!("{CASE}/new"));
    assert_eq!(report["findings"][0]["bundle"], new);
    assert_eq!(report["findings"][0]["from"], old);
    assert_eq!(
        report["checked"],
        json!([{"bundle": new, "from": null}, {"bundle": new, "from": old}])
    );
}

#[test]
fn a_cause_is_printed_once_for_each_package_with_where_it_recurs() {
    let scratch = Scratch::new();
    let all = repository(&scratch, 3);
    for format in ["text", "markdown"] {
        let line = format!("check --each {all} -o {format}");
        let stdout = run(&format!("{line} --jobs 1")).exits(1).stdout;
        assert_eq!(stdout.matches("warning[").count(), 2, "{stdout}");
        assert_eq!(stdout.matches("error[").count(), 1);
        assert_eq!(stdout.matches("also in: a.v1.1.0, a.v1.2.0\n").count(), 1);
        assert_eq!(stdout.matches("also in: b.v1.1.0, b.v1.2.0\n").count(), 2);
        assert_eq!(run(&format!("{line} --jobs 4")).stdout, stdout);
    }
    let short = run(&format!("check --each {all} -o short"));
    assert_eq!(short.stdout.lines().count(), 9);
    assert_eq!(
        short.stderr,
        "6 bundles checked, 3 with errors: 3 errors, 6 warnings\n"
    );
    let report = run(&format!("check --each {all} -o json")).json();
    assert_eq!(report["findings"].as_array().unwrap().len(), 9);
}

#[test]
fn a_long_run_ends_with_a_summary_by_code_and_by_bundle() {
    let scratch = Scratch::new();
    let all = repository(&scratch, 15);
    let ran = run(&format!("check --each {all}")).exits(1).says(&[
        "also in: 2 more, which -o short lists",
        "     0        30  repeated-key\n",
        &format!("errors  warnings  bundle\n     1         1  {all}/b/00\n"),
        "     0        10  (10 other bundles)\n",
    ]);
    let last = "\n30 bundles checked, 15 with errors: 15 errors, 30 warnings\n";
    assert!(ran.stderr.ends_with(last), "{}", ran.stderr);
}

#[test]
fn errors_come_before_the_warnings_of_earlier_bundles() {
    let scratch = Scratch::new();
    let all = repository(&scratch, 2);
    let stdout = run(&format!("check --each {all} -o github")).stdout;
    let kinds: Vec<&str> = stdout.lines().map(|line| &line[2..5]).collect();
    assert_eq!(kinds, ["err", "err", "war", "war", "war", "war"]);
    let stdout = run(&format!("check --each {all} -o markdown")).stdout;
    assert!(stdout.starts_with("### installplan check failed\n"));
    assert!(stdout.find("error[").unwrap() < stdout.find("warning[").unwrap());
}

#[test]
fn a_comment_fits_says_what_it_leaves_out_and_keeps_text_in_code() {
    let scratch = Scratch::new();
    let mut draft = with_warning(Draft::new("a", "1.0.0"), "twice");
    for number in 0..300 {
        draft = with_error(draft, &format!("n{number}\n````\n@all <img> ##[x]"));
    }
    let bundle = draft.write(&scratch, "a");
    let errors = run(&format!("check {bundle} -q -o short"))
        .stdout
        .lines()
        .count();
    let comment = run(&format!("check {bundle} -o markdown")).exits(1).stdout;
    assert!(
        (60_000..=65_536).contains(&comment.len()),
        "{}",
        comment.len()
    );
    let left_out = errors - comment.matches("\nerror[").count();
    let sentence = format!("Left out to fit a comment: {left_out} errors and 1 warning.");
    assert!(comment.contains(&sentence), "{comment}");
    let mut is_code = false;
    for line in comment.lines() {
        is_code ^= line.starts_with("`````");
        assert!(is_code || !line.contains("@all"), "{line}");
    }
    assert!(!is_code);
}

#[test]
fn a_run_without_an_answer_says_so_in_every_document() {
    let line = "check bundles/minimal --from nowhere -o";
    assert_eq!(
        run(&format!("{line} json")).exits(2).json()["complete"],
        false
    );
    let sarif = run(&format!("{line} sarif")).exits(2).json();
    assert_eq!(
        sarif["runs"][0]["invocations"][0]["executionSuccessful"],
        false
    );
    let comment = run(&format!("{line} markdown")).exits(2).stdout;
    assert!(comment.starts_with("### installplan check could not finish\n"));
}

#[test]
fn sarif_has_what_github_requires_even_for_a_finding_without_a_file() {
    let line = "check bundles/minimal --namespace Not_A_Name -o";
    assert!(run(&format!("{line} json")).json()["findings"][0]["file"].is_null());
    let log = run(&format!("{line} sarif")).json();
    for rule in log["runs"][0]["tool"]["driver"]["rules"]
        .as_array()
        .unwrap()
    {
        assert!(!rule["help"]["text"].as_str().unwrap().is_empty());
        for field in ["shortDescription", "fullDescription"] {
            let length = rule[field]["text"].as_str().unwrap().len();
            assert!((1..=1024).contains(&length), "{rule}");
        }
    }
    assert_eq!(
        log["runs"][0]["results"][0]["locations"][0]["physicalLocation"],
        json!({"artifactLocation": {"uri": "."}, "region": {"startLine": 1}})
    );
}

#[test]
fn quiet_silences_warnings_and_nothing_else() {
    let scratch = Scratch::new();
    let all = repository(&scratch, 1);
    for command in ["plan", "fingerprint", "graph", "configmap", "plan --each"] {
        let loud = run(&format!("{command} {all}/a/00")).says(&["warning["]);
        let quiet = run(&format!("{command} {all}/a/00 -q")).never_says("warning");
        assert_eq!(quiet.ok(), loud.stdout);
    }
    run("--quiet plan nowhere").refuses(&["error["]);
    let checked = run(&format!("check --each {all} -q")).exits(1);
    checked
        .never_says("warning[")
        .says(&["error[", "1 error, 2 warnings"]);
    let denied = run(&format!("check {all}/a/00 -q --deny warnings"));
    denied.exits(1).says(&["error[repeated-key]"]);
}
