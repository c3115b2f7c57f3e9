//! `--each`.

use std::collections::BTreeSet;

use crate::support::draft::{DEPLOYMENT, Draft};
use crate::support::{Scratch, run};

/// Twelve packages of three versions. In `p0`, the second version changes its selector.
fn catalog(scratch: &Scratch) -> String {
    for (package, version) in
        (0..12).flat_map(|package| (1..=3).map(move |version| (package, version)))
    {
        let mut draft = Draft::new(&format!("p{package}"), &format!("{version}.0.0"));
        if package == 0 && version > 1 {
            draft = draft.csv(
                &format!("{DEPLOYMENT}/spec/selector"),
                "{matchExpressions: [{key: app, operator: Exists}]}",
            );
        }
        draft.write(scratch, &format!("catalog/p{package}/{version}.0.0"));
    }
    scratch.path("catalog")
}

#[test]
fn output_is_in_path_order_and_one_bad_bundle_stops_no_other() {
    let scratch = Scratch::new();
    let root = catalog(&scratch);
    scratch.write("catalog/p5/2.0.0/manifests/broken.yaml", "a: [");
    for command in ["fingerprint", "plan -o json", "plan", "check -o json"] {
        let [one, many] = [1, 7].map(|jobs| run(&format!("{command} --each {root} --jobs {jobs}")));
        assert_eq!((&one.stdout, &one.stderr), (&many.stdout, &many.stderr));
        one.exits(if command.starts_with("check") { 1 } else { 2 })
            .says(&["36 bundles", "p5/2.0.0/manifests/broken.yaml"]);
    }
    let listed = run(&format!("fingerprint --each {root}")).stdout;
    let lines: Vec<_> = listed
        .lines()
        .map(|line| line.split_once("  ").unwrap())
        .collect();
    assert!(lines.len() == 35 && lines.is_sorted_by_key(|line| line.1));
    assert_eq!(
        run(&format!("fingerprint {}", lines[4].1)).ok().trim(),
        lines[4].0
    );
    assert_eq!(
        run(&format!("plan --each -o json {root}"))
            .stdout
            .lines()
            .count(),
        35
    );
    run("fingerprint --each src")
        .exits(2)
        .says(&["not a bundle"]);
}

#[test]
fn every_older_version_is_checked_against_the_head_that_skips_it() {
    let scratch = Scratch::new();
    let root = catalog(&scratch);
    run(&format!("check --each {root}")).exits(0);
    run(&format!("check --each --upgrades {root}"))
        .exits(1)
        .says(&["24 upgrades", "1 error,", "p0/3.0.0", "immutable-field"]);
}

#[test]
fn shards_split_a_catalog_by_package() {
    let scratch = Scratch::new();
    let root = catalog(&scratch);
    let shards =
        [1, 2, 3].map(|shard| run(&format!("fingerprint --each {root} --shard {shard}/3")).ok());
    let packages = |shard: &String| {
        shard
            .lines()
            .map(|line| line.rsplit('/').nth(1).unwrap())
            .collect::<BTreeSet<_>>()
            .len()
    };
    assert!(
        shards
            .iter()
            .all(|shard| !shard.is_empty() && shard.lines().count() == 3 * packages(shard))
    );
    assert_eq!(
        (
            shards.concat().lines().collect::<BTreeSet<_>>().len(),
            shards.concat().lines().count()
        ),
        (36, 36)
    );
    run(&format!("fingerprint --each {root} --shard 0/3")).exits(2);
}

#[test]
fn missing_and_stale_snapshots_are_reported_and_mended() {
    let scratch = Scratch::new();
    let line = format!(
        "verify --each {} --snapshot {}",
        catalog(&scratch),
        scratch.path("golden")
    );
    run(&line).exits(1).says(&["36 missing"]);
    run(&format!("{line} --update")).exits(0);
    run(&line).exits(0);
    let unrelated = scratch.write(
        "golden/notes.yaml",
        "apiVersion: example.com/v1\nkind: Notes\n",
    );
    std::fs::remove_dir_all(scratch.path("catalog/p1/1.0.0")).unwrap();
    Draft::new("p2", "1.0.0")
        .ships("ConfigMap", "new", "")
        .write(&scratch, "catalog/p2/1.0.0");
    run(&line).exits(1).says(&[
        "p1/1.0.0.yaml is stale: it has no bundle",
        "p2/1.0.0.yaml is stale",
        "create ConfigMap/new",
    ]);
    run(&format!("{line} --update"))
        .exits(0)
        .says(&["1 written, 1 deleted"]);
    run(&line).exits(0);
    assert!(std::path::Path::new(&unrelated).exists());
}

#[test]
fn no_link_is_passed_over_in_silence() {
    let scratch = Scratch::new();
    Draft::new("a", "1.0.0").write(&scratch, "catalog/a/1.0.0");
    Draft::new("b", "1.0.0").write(&scratch, "elsewhere/1.0.0");
    let catalog = scratch.path("catalog");
    std::os::unix::fs::symlink("../elsewhere", scratch.path("catalog/b")).unwrap();
    run(&format!("check --each {catalog}"))
        .exits(0)
        .says(&["catalog/b is a link to a folder", "1 bundle checked"]);
    run(&format!("check --each {catalog} {catalog}/b"))
        .exits(0)
        .says(&["2 bundles checked"])
        .never_says("is a link");

    std::os::unix::fs::symlink("nowhere", scratch.path("catalog/a/2.0.0")).unwrap();
    for (command, code) in [("fingerprint", 2), ("plan", 2), ("check", 1)] {
        run(&format!("{command} --each {catalog}"))
            .exits(code)
            .says(&["catalog/a/2.0.0"]);
    }
}
