//! `verify --update` loses nothing but stale snapshots.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use crate::support::draft::Draft;
use crate::support::{Ran, Scratch, children, command, finish, run};

fn update(snapshot: &str) -> Ran {
    run(&format!(
        "verify bundles/minimal --snapshot {snapshot} --update"
    ))
}

fn snapshot_of_vault(scratch: &Scratch) -> String {
    let path = scratch.path("vault.yaml");
    run(&format!("verify bundles/vault --snapshot {path} --update")).exits(0);
    fs::read_to_string(path).unwrap()
}

#[test]
fn only_a_snapshot_of_a_known_version_is_replaced() {
    let scratch = Scratch::new();
    let snapshot = snapshot_of_vault(&scratch);
    let newer = snapshot.replace("installplan/v1", "installplan/v10");
    for text in [
        "Keep me.\n".to_owned(),
        "======= Keep me =======\n".to_owned(),
        "apiVersion: installplan/v1\nnotes: keep me\n".to_owned(),
        "apiVersion: installplan/v1\nis how a snapshot starts: keep: me\n".to_owned(),
        format!("{snapshot}Keep me.\n"),
        format!("Notes: [\n{snapshot}"),
        format!("{snapshot}---\nkind: Notes\n"),
        format!("<<<<<<< ours\n{snapshot}=======\n{newer}>>>>>>> theirs\n"),
        newer,
        run("plan bundles/vault").ok(),
    ] {
        let path = scratch.write("file.yaml", &text);
        update(&path).refuses(&["is not replaced"]);
        assert_eq!(fs::read_to_string(path).unwrap(), text);
    }
    for text in [
        String::new(),
        snapshot[..30].to_owned(),
        snapshot[..40].to_owned(),
        snapshot.replace('\n', "\r\n"),
        format!("<<<<<<< ours\n{snapshot}=======\n{snapshot}>>>>>>> theirs\n"),
    ] {
        let path = scratch.write("file.yaml", &text);
        update(&path).exits(0).says(&["is written"]);
        update(&path).exits(0).says(&["up to date"]);
    }
}

#[test]
fn nothing_is_written_through_a_link() {
    let scratch = Scratch::new();
    let snapshot = snapshot_of_vault(&scratch);
    let link = scratch.path("link.yaml");
    symlink("vault.yaml", &link).unwrap();
    update(&link).refuses(&["is a link"]);
    assert_eq!(fs::read_to_string(&link).unwrap(), snapshot);

    let elsewhere = Scratch::new();
    fs::create_dir(scratch.path("golden")).unwrap();
    symlink(elsewhere.path(""), scratch.path("golden/a")).unwrap();
    write_catalog(&scratch);
    update_each(&scratch, "catalog")
        .exits(2)
        .says(&["is a link"]);
    assert!(children(elsewhere.path("")).is_empty());
}

fn write_catalog(scratch: &Scratch) {
    for package in ["a", "b", "c"] {
        for version in ["1.0.0", "2.0.0"] {
            Draft::new(package, version).write(scratch, &format!("catalog/{package}/{version}"));
        }
    }
}

fn update_each(scratch: &Scratch, arguments: &str) -> Ran {
    let line = format!("verify --each --update --snapshot golden {arguments}");
    finish(command(line.split_whitespace()).current_dir(scratch.path("")))
}

#[test]
fn a_bundle_that_cannot_be_read_keeps_its_snapshot() {
    let scratch = Scratch::new();
    write_catalog(&scratch);
    update_each(&scratch, "catalog").exits(0);
    fs::remove_dir_all(scratch.path("catalog/a")).unwrap();
    symlink("nowhere", scratch.path("catalog/a")).unwrap();
    for folder in ["manifests", "metadata"] {
        fs::remove_dir_all(scratch.path(&format!("catalog/b/1.0.0/{folder}"))).unwrap();
    }
    symlink("nowhere", scratch.path("catalog/b/1.0.0/manifests")).unwrap();
    fs::remove_dir_all(scratch.path("catalog/c/1.0.0")).unwrap();
    update_each(&scratch, "catalog")
        .exits(2)
        .says(&["1 deleted, 5 failed"]);
    assert_eq!(children(scratch.path("golden/a")).len(), 2);
    assert_eq!(children(scratch.path("golden/b")).len(), 2);
    assert_eq!(children(scratch.path("golden/c")).len(), 1);
}

#[test]
fn a_bundle_that_was_not_asked_for_keeps_its_snapshot() {
    let scratch = Scratch::new();
    write_catalog(&scratch);
    update_each(&scratch, "catalog").exits(0);
    for arguments in ["catalog/a catalog/b", "catalog --shard 1/3", "catalog/a"] {
        update_each(&scratch, arguments).says(&["0 deleted"]);
    }
    assert_eq!(children(scratch.path("golden/c")).len(), 2);
    update_each(&scratch, "catalog/b")
        .exits(2)
        .says(&["is the snapshot of", "0 written, 0 deleted"]);
}

#[test]
fn the_folder_of_another_catalog_is_left_as_it_is() {
    let scratch = Scratch::new();
    Draft::new("a", "1.0.0").write(&scratch, "here/catalog/1.0.0");
    update_each(&scratch, "here/catalog").exits(0);
    let snapshot = scratch.path("golden/1.0.0.yaml");
    let before = fs::read_to_string(&snapshot).unwrap();
    // The first would take the snapshot's place, and the second would leave it without a bundle.
    for version in ["1.0.0", "2.0.0"] {
        let catalog = format!("far/away/{version}/catalog");
        Draft::new("b", version).write(&scratch, &format!("{catalog}/{version}"));
        update_each(&scratch, &catalog).refuses(&["1.0.0.yaml", "nothing is updated"]);
        assert_eq!(fs::read_to_string(&snapshot).unwrap(), before);
        assert_eq!(children(scratch.path("golden")).len(), 1);
    }

    fs::remove_dir_all(scratch.path("here/catalog")).unwrap();
    Draft::new("a", "2.0.0").write(&scratch, "here/catalog/2.0.0");
    update_each(&scratch, "here/catalog")
        .exits(0)
        .says(&["1 written, 1 deleted"]);
}

#[test]
fn two_bundles_never_share_a_snapshot() {
    let scratch = Scratch::new();
    let minimal = run("configmap bundles/minimal").ok();
    let vault = run("configmap bundles/vault").ok();
    scratch.write("both.yaml", format!("{minimal}---\n{vault}"));
    update_each(&scratch, "both.yaml")
        .exits(2)
        .says(&["cannot share"]);
    assert!(!Path::new(&scratch.path("golden")).exists());

    Draft::new("a", "1.0.0").write(&scratch, "x");
    Draft::new("b", "1.0.0").write(&scratch, "inner/x");
    let line = "verify --each --update --snapshot golden x ../x";
    finish(command(line.split_whitespace()).current_dir(scratch.path("inner")))
        .exits(2)
        .says(&["would share", "0 written"]);
}

#[test]
fn a_snapshot_that_cannot_be_read_back_is_not_written() {
    let scratch = Scratch::new();
    // A manifest may be this deep, but a snapshot holds it three levels further down.
    let nested = format!("{}1{}", "[".repeat(198), "]".repeat(198));
    let manifest = format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\nx: {nested}\n");
    let bundle = Draft::new("a", "1.0.0")
        .file("manifests/deep.yaml", &manifest)
        .write(&scratch, "a");
    let before = snapshot_of_vault(&scratch);
    let snapshot = scratch.path("vault.yaml");
    run(&format!("verify {bundle} --snapshot {snapshot} --update")).refuses(&["read back"]);
    assert_eq!(fs::read_to_string(snapshot).unwrap(), before);
}

#[test]
fn what_a_killed_run_has_left_is_removed_unless_a_run_is_writing() {
    let scratch = Scratch::new();
    let leftover = scratch.write(".installplan-tmp-abc123", "apiVersion: inst");
    let writer = fs::File::open(scratch.path("")).unwrap();
    writer.lock_shared().unwrap();
    update(&scratch.path("a.yaml")).exits(0);
    assert!(Path::new(&leftover).exists());
    writer.unlock().unwrap();
    update(&scratch.path("a.yaml")).exits(0);
    assert_eq!(children(scratch.path("")).len(), 1);
}
