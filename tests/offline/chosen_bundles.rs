//! Where the bundles of a catalog come from, when none is pulled.

use crate::support::catalogs::package_of;
use crate::support::images::tar;
use crate::support::{Ran, Scratch, files_of, run};

const IMAGE: &str = "registry.invalid/memcached:0.2.0";
const BUNDLE: &str = "bundles/memcached/0.2.0";

/// Plans the one bundle of a catalog, from these folders of the scratch folder.
fn fingerprint_from(scratch: &Scratch, folders: &[&str]) -> Ran {
    let catalog = scratch.write("catalog.json", package_of(BUNDLE, Some(IMAGE)));
    let mut line = format!("fingerprint --catalog {catalog} --package memcached");
    for folder in folders {
        line.push_str(&format!(" --bundles {}", scratch.path(folder)));
    }
    run(&line)
}

fn csv_file(folder: &str) -> String {
    let (path, _) = files_of(BUNDLE)
        .into_iter()
        .find(|(path, _)| path.contains("clusterserviceversion"))
        .unwrap();
    format!("{folder}/{path}")
}

#[test]
fn a_bundle_is_found_among_broken_ones_and_in_any_form() {
    let scratch = Scratch::new();
    scratch.copy(BUNDLE, "alone");
    let expected = fingerprint_from(&scratch, &["alone"]).ok();

    scratch.write("all/any/name.tar", tar(&files_of(BUNDLE)));
    scratch.copy("bundles/memcached/0.1.0", "all/older");
    scratch.copy(BUNDLE, "all/newer");
    scratch.write(&csv_file("all/newer"), "replaces: [memcached.v0.2.0");
    scratch.copy("bundles/vault", "all/vault");
    scratch.write("all/vault/manifests/broken.yaml", "[");
    scratch.write("all/junk.tar", "no archive");
    assert_eq!(fingerprint_from(&scratch, &["all"]).ok(), expected);
    assert_eq!(fingerprint_from(&scratch, &["all", "alone"]).ok(), expected);
    fingerprint_from(&scratch, &["all", "misspelled"]).refuses(&["misspelled", "--bundles"]);
}

#[test]
fn two_matches_that_differ_are_refused_in_either_order() {
    let scratch = Scratch::new();
    let one = scratch.copy(BUNDLE, "one");
    let two = scratch.copy(BUNDLE, "two");
    scratch.write(
        "two/manifests/more.yaml",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: more}}",
    );
    let forward = fingerprint_from(&scratch, &["one", "two"]).refuses(&[&one, &two, "differ"]);
    assert_eq!(
        fingerprint_from(&scratch, &["two", "one"]).stderr,
        forward.stderr
    );
}

#[test]
fn a_missing_bundle_is_named_with_its_image_and_with_what_may_have_been_it() {
    let scratch = Scratch::new();
    scratch.copy("bundles/memcached/0.1.0", "all/older");
    scratch.write("all/older/manifests/of-another-version.yaml", "[");
    let missing = [
        "bundle-missing",
        "memcached.v0.2.0",
        IMAGE,
        "catalog.json:3",
    ];
    fingerprint_from(&scratch, &["all"])
        .refuses(&missing)
        .never_says("of-another-version");

    scratch.copy(BUNDLE, "all/broken");
    scratch.write(&csv_file("all/broken"), "name: [memcached.v0.2.0");
    scratch.copy(BUNDLE, "all/nameless");
    scratch.write("all/nameless/metadata/annotations.yaml", "annotations: {}");
    fingerprint_from(&scratch, &["all"])
        .refuses(&missing)
        .says(&["yaml-syntax", "name no package"]);
}

#[test]
fn all_missing_bundles_are_named_at_once() {
    let line = "plan --catalog catalog --package queue --bundles bundles/minimal";
    run(line).refuses(&["memcached-bundle", "queue-bundle"]);
}

#[test]
fn an_entry_without_an_image_has_the_plan_of_its_objects() {
    let scratch = Scratch::new();
    scratch.copy(BUNDLE, "alone");
    let expected = fingerprint_from(&scratch, &["alone"]).ok();
    let text = package_of(BUNDLE, None);
    let catalog = scratch.write("objects.json", &text);
    let line = format!("fingerprint --catalog {catalog} --package memcached");
    assert_eq!(run(&line).ok(), expected);
    assert_eq!(
        run(&format!("{line} --bundles bundles/vault")).ok(),
        expected
    );

    scratch.write("objects.json", text.replace("memcached.v0.2.0", "renamed"));
    run(&line).refuses(&["lists renamed", "the CSV memcached.v0.2.0"]);
}
