//! Bad and odd bundle directories: each is read, or refused with a place and a hint.

use std::os::unix::fs::symlink;
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::support::draft::Draft;
use crate::support::images::gzip;
use crate::support::{Ran, Scratch, finish, run};

const CSV: &str = "manifests/minimal.clusterserviceversion.yaml";

/// Plans a copy of `bundles/minimal` after `change`. The copy is the scratch folder's `b`.
fn plan_changed(change: impl FnOnce(&Scratch)) -> Ran {
    let scratch = Scratch::new();
    let bundle = scratch.copy("bundles/minimal", "b");
    change(&scratch);
    capped(&bundle)
}

/// Fingerprints `source` under a memory cap of 1 GiB.
pub fn capped(source: &str) -> Ran {
    let script = r#"ulimit -v 1048576; exec "$0" fingerprint "$1""#;
    finish(Command::new("sh").args(["-c", script, env!("CARGO_BIN_EXE_installplan"), source]))
}

/// Plans a copy of `bundles/minimal` in which this file is added or replaced.
fn with_file(name: &str, content: impl AsRef<[u8]>) -> Ran {
    plan_changed(|scratch| {
        scratch.write(&format!("b/{name}"), content);
    })
}

/// Plans a copy of `bundles/minimal` with `count` more manifests, each of `size` zero bytes.
fn with_sparse_files(count: usize, size: u64) -> Ran {
    plan_changed(|scratch| {
        for index in 0..count {
            let path = scratch.path(&format!("b/manifests/{index}"));
            std::fs::File::create(path).unwrap().set_len(size).unwrap();
        }
    })
}

fn make_fifo(path: &str) {
    let status = Command::new("mkfifo").arg(path).status().unwrap();
    assert!(status.success());
}

#[test]
fn all_problems_are_reported_at_once_with_their_lines() {
    let csv = std::fs::read_to_string(format!("bundles/minimal/{CSV}"))
        .unwrap()
        .replace("displayName: Minimal", "displayName: yes");
    let ran = plan_changed(|scratch| {
        scratch.write(&format!("b/{CSV}"), csv);
        scratch.write("b/manifests/tab.yaml", "a:\n\tb: 1\n");
        scratch.write("b/manifests/a b.yaml", "kind: A");
        scratch.write("b/manifests/a+b.yaml", "kind: B");
        scratch.write("b/metadata/annotations.yaml", "annotations: {}");
    });
    ran.refuses(&[
        "tab.yaml:2",
        "indent with spaces",
        "a b.yaml and",
        "a+b.yaml",
        "yaml:6",
        "displayName: yes",
        "quotes",
        "name no package",
    ]);
}

#[test]
fn odd_files_are_skipped_and_change_nothing() {
    let expected = run("fingerprint bundles/minimal").ok();
    for (name, content, warning) in [
        ("manifests/.DS_Store", "\0", ""),
        ("manifests/csv.yaml~", "kind: ClusterServiceVersion", ""),
        ("manifests/a.swp", "\0", ""),
        ("manifests/README.md", "Some words.", "no `kind`"),
        ("manifests/empty.yaml", "", "holds no object"),
        ("manifests/nested/a.yaml", "kind: A", "folder is skipped"),
        ("metadata/broken.yaml", "a: [", "file is skipped"),
    ] {
        let ran = with_file(name, content).exits(0).says(&[warning]);
        assert_eq!(ran.stdout, expected, "{name}");
        assert_eq!(ran.stderr.is_empty(), warning.is_empty(), "{name}");
    }
}

#[test]
fn a_bundle_needs_exactly_one_usable_csv() {
    plan_changed(|scratch| std::fs::remove_file(scratch.path(&format!("b/{CSV}"))).unwrap())
        .refuses(&["csv-missing"]);
    with_file("manifests/second.yaml", "kind: ClusterServiceVersion").refuses(&[
        "2 CSVs",
        "second.yaml",
        "minimal.clusterserviceversion.yaml",
    ]);
    with_file(CSV, "kind: [")
        .refuses(&["yaml-syntax"])
        .never_says("csv-missing");
    with_file(CSV, "kind: ClusterServiceVersion\nspec: {version: one}").refuses(&[
        "no apiVersion",
        "no name",
        "strategy",
        "semantic version",
    ]);
}

#[test]
fn pointing_beside_a_bundle_says_where_to_point() {
    run("plan bundles/minimal/manifests").refuses(&["metadata/: bundles/minimal\n"]);
    run(&format!("plan bundles/minimal/{CSV}")).refuses(&["metadata/: bundles/minimal\n"]);
    run("plan bundles/memcached").refuses(&["bundles/memcached/0.2.0", "--each"]);
    run("plan absent").refuses(&["absent", "check the path"]);
    run("plan bundles/minimal -n Upper").refuses(&["`Upper` is not a valid namespace"]);
}

#[test]
fn links_stay_inside_and_only_regular_files_are_read() {
    let scratch = Scratch::new();
    let bundle = scratch.copy("bundles/minimal", "b");
    symlink(
        scratch.write("b/extra.yaml", "kind: Inside"),
        scratch.path("b/manifests/inside.yaml"),
    )
    .unwrap();
    run(&format!("plan {bundle}")).exits(0).says(&["Inside"]);
    symlink(
        scratch.write("outside.yaml", "kind: Outside"),
        scratch.path("b/manifests/outside.yaml"),
    )
    .unwrap();
    run(&format!("plan {bundle}")).refuses(&["outside.yaml", "--follow-symlinks"]);
    run(&format!("plan {bundle} --follow-symlinks"))
        .exits(0)
        .says(&["Outside"]);

    plan_changed(|scratch| symlink("loop", scratch.path("b/manifests/loop")).unwrap())
        .refuses(&["manifests/loop"]);
    plan_changed(|scratch| make_fifo(&scratch.path("b/manifests/pipe")))
        .refuses(&["not a regular file"]);
    make_fifo(&scratch.path("pipe"));
    run(&format!("plan {}", scratch.path("pipe"))).refuses(&["not a regular file"]);
}

#[test]
fn an_alias_bomb_is_refused_within_the_memory_cap() {
    let mut bomb = "kind: A\na0: &a0 {x: 1}\n".to_owned();
    for level in 1..12 {
        let aliases = vec![format!("*a{}", level - 1); 9].join(",");
        bomb.push_str(&format!("a{level}: &a{level} [{aliases}]\n"));
    }
    with_file("manifests/bomb.yaml", bomb).refuses(&["aliases"]);
}

#[test]
fn deep_nesting_is_refused_within_the_memory_cap() {
    for deep in [
        "[".repeat(100_000),
        "{\"a\":".repeat(100_000),
        "- ".repeat(100_000),
    ] {
        with_file("manifests/deep.yaml", deep).refuses(&["deeper than 200"]);
    }
}

#[test]
fn too_large_or_too_many_files_are_refused_within_the_memory_cap() {
    with_sparse_files(1, (64 << 20) + 1).refuses(&["64 MiB"]);
    with_sparse_files(5, 60 << 20).refuses(&["256 MiB"]);
    with_sparse_files(10_000, 0).refuses(&["10000 files"]);
}

#[test]
fn bad_gzip_in_a_config_map_is_refused_within_the_memory_cap() {
    let scratch = Scratch::new();
    let mut config_map = run("configmap bundles/minimal --gzip -o json").json();
    let bomb = gzip(&[0; 1 << 20]).repeat(2000);
    // OLM encodes the gzip as base64, and `binaryData` encodes that again.
    let stored = BASE64_STANDARD.encode(bomb);
    config_map["binaryData"]["bomb"] = json!(BASE64_STANDARD.encode(stored));
    capped(&scratch.write("bomb.json", config_map.to_string())).refuses(&["bomb", "64 MiB"]);
    config_map["binaryData"]["bomb"] = json!("AAAA");
    capped(&scratch.write("broken.json", config_map.to_string())).refuses(&["`bomb` is cut short"]);
}

#[test]
fn a_value_at_the_nesting_limit_passes_every_command() {
    let scratch = Scratch::new();
    let mut schema = json!({"type": "string"});
    for _ in 0..96 {
        schema = json!({"type": "object", "properties": {"a": schema}});
    }
    let mut deep = crate::support::draft::crd("example.com");
    deep["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = schema;
    let bundle = Draft::new("deep", "1.0.0")
        .with(deep)
        .write(&scratch, "deep");
    let saved = scratch.write("plan.yaml", run(&format!("plan {bundle}")).ok());
    for line in [
        format!("check {bundle}"),
        format!("diff {saved} {bundle} --exit-code"),
    ] {
        run(&line).exits(0);
    }
}

#[test]
fn what_pasting_leaves_behind_is_named() {
    with_file("manifests/a.yaml", "kind: A\nb:\u{A0}c\nd: e\n").refuses(&["no-break space"]);
    with_file("manifests/a.yaml", "```yaml\nkind: A\n```\n").refuses(&["Markdown fence"]);
}

#[test]
fn a_broken_secret_is_reported_without_its_text() {
    with_file(
        "manifests/secret.yaml",
        "kind: Secret\ndata:\n  key: hunter2: x\n",
    )
    .refuses(&["secret.yaml:3"])
    .never_says("hunter2");
}
