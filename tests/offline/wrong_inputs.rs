//! What people take for a bundle gets advice of its own, from every command.

use installplan::Loader;

use crate::support::images::{gzip, tar};
use crate::support::{Scratch, command, finish, run};

const CSV: &str = "bundles/minimal/manifests/minimal.clusterserviceversion.yaml";
const KUSTOMIZATION: &str =
    "resources:\n- bases/minimal.clusterserviceversion.yaml\n- ../default\n";
const CHART: &str = "apiVersion: v2\nname: minimal\nversion: 1.0.0\n";
const OBJECTS: &str = "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: manager}\n---\n\
                       apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: manager}\n";

fn csv() -> String {
    std::fs::read_to_string(CSV).unwrap()
}

#[track_caller]
fn is_advised(input: &str, advice: &[&str]) {
    let scratch = Scratch::new();
    let snapshot = scratch.path("snapshot");
    for line in [
        format!("plan {input}"),
        format!("fingerprint {input}"),
        format!("graph {input}"),
        format!("configmap {input}"),
        format!("diff bundles/minimal {input}"),
        format!("verify {input} --snapshot {snapshot} --update"),
        format!("plan --each {input}"),
        format!("fingerprint --each {input}"),
        format!("verify --each {input} --snapshot {snapshot} --update"),
    ] {
        run(&line).exits(2).says(advice).never_says("(--each)");
    }
    // To this command, an input that is no bundle is an answer.
    for line in [format!("check {input}"), format!("check --each {input}")] {
        run(&line).exits(1).says(advice).never_says("(--each)");
    }
    let error = Loader::new().bundles(input).unwrap_err();
    assert!(!error.to_string().contains("(--"), "{error}");
}

/// A project as `operator-sdk init` and `go mod vendor` leave it.
fn project(scratch: &Scratch) -> String {
    scratch.write(
        "project/PROJECT",
        "domain: example.com\nprojectName: minimal\nversion: \"3\"\n",
    );
    scratch.write("project/config/manifests/kustomization.yaml", KUSTOMIZATION);
    scratch.write(
        "project/config/manifests/bases/minimal.clusterserviceversion.yaml",
        csv(),
    );
    scratch.write(
        "project/config/default/kustomization.yaml",
        "resources: [../manager]\n",
    );
    scratch.write(
        "project/internal/manifests/deployment.go",
        "package manifests\n",
    );
    scratch.write(
        "project/vendor/example.com/api/pkg/manifests/bundle.go",
        "package manifests\n",
    );
    scratch.path("project")
}

#[test]
fn a_project_without_a_bundle_is_told_to_make_one() {
    let scratch = Scratch::new();
    let project = project(&scratch);
    for part in [
        "",
        "/PROJECT",
        "/config",
        "/config/manifests",
        "/config/manifests/bases/minimal.clusterserviceversion.yaml",
    ] {
        is_advised(
            &format!("{project}{part}"),
            &["operator-sdk project", "run `make bundle`"],
        );
    }
    scratch.copy("bundles/vault", "vault");
    run(&format!("fingerprint --each {}", scratch.path("")))
        .exits(2)
        .says(&["1 planned, 1 failed", "make bundle"]);
}

#[test]
fn a_project_leads_to_its_bundle() {
    let scratch = Scratch::new();
    let project = project(&scratch);
    let bundle = scratch.copy("bundles/minimal", "project/bundle");
    let advice = format!("point at {bundle},");
    run(&format!("check {project}"))
        .exits(1)
        .says(&[&advice])
        .never_says("config");
    is_advised(&format!("{project}/config"), &[&advice]);
    run(&format!("check --each {project}"))
        .exits(0)
        .never_says("config");
    run(&format!("fingerprint --each {project}"))
        .exits(0)
        .says(&[&bundle, "1 bundle:"]);
}

#[test]
fn a_broken_bundle_is_not_passed_over_as_a_source() {
    let scratch = Scratch::new();
    let project = project(&scratch);
    scratch.copy("bundles/minimal", "project/bundle");
    scratch.write(
        "project/next/manifests/minimal.clusterserviceversion.yaml",
        csv(),
    );
    scratch.write("project/next/manifests/kustomization.yaml", KUSTOMIZATION);
    run(&format!("check --each {project}"))
        .exits(1)
        .says(&["next/metadata/annotations.yaml"]);
}

#[test]
fn the_old_layout_is_told_how_to_convert() {
    let package = "packageName: minimal\nchannels:\n- {name: stable, currentCSV: minimal.v1.0.0}\n";
    for name in ["minimal.package.yaml", "package.yaml"] {
        let scratch = Scratch::new();
        let file = scratch.write(&format!("old/minimal/{name}"), package);
        scratch.write(
            "old/minimal/1.0.0/minimal.v1.0.0.clusterserviceversion.yaml",
            csv(),
        );
        for input in [
            scratch.path("old"),
            scratch.path("old/minimal"),
            scratch.path("old/minimal/1.0.0"),
            file,
        ] {
            is_advised(&input, &["package-manifest layout", "pkgman-to-bundle"]);
        }
    }
}

#[test]
fn the_old_layout_is_not_left_out_silently_beside_bundles() {
    let scratch = Scratch::new();
    let annotations = std::fs::read("bundles/minimal/metadata/annotations.yaml").unwrap();
    scratch.write("all/new/1.0.0/manifests/csv.yaml", csv());
    scratch.write("all/new/1.0.0/metadata/annotations.yaml", annotations);
    scratch.write("all/old/old.package.yaml", "packageName: old\n");
    scratch.write("all/old/1.0.0/old.clusterserviceversion.yaml", csv());
    scratch.write("all/catalog/package.yaml", "schema: olm.package\n");
    let warning = "old is in the old package-manifest layout, and is left out";
    for name in ["check", "fingerprint"] {
        run(&format!("{name} --each {}", scratch.path("all")))
            .exits(0)
            .says(&[warning, "pkgman-to-bundle"])
            .never_says("catalog is in");
    }
    run(&format!("check --each {}", scratch.path("all/old")))
        .exits(1)
        .never_says("left out");
}

#[test]
fn helm_and_kustomize_are_told_how_to_make_a_bundle() {
    let scratch = Scratch::new();
    let from_helm = format!("---\n# Source: minimal/templates/all.yaml\n{OBJECTS}");
    let with_template = format!("{OBJECTS}---\n{}", csv());
    scratch.write("chart/Chart.yaml", CHART);
    scratch.write("overlay/kustomization.yaml", KUSTOMIZATION);
    let packaged = gzip(&tar(&[("minimal/Chart.yaml", CHART)]));
    for (input, description) in [
        (scratch.write("helm.yaml", from_helm), "from Helm"),
        (scratch.write("built.yaml", OBJECTS), "kustomize prints"),
        (
            scratch.write("template.yaml", with_template),
            "kustomize prints",
        ),
        (scratch.path("chart"), "a Helm chart"),
        (scratch.write("minimal-1.0.0.tgz", packaged), "a Helm chart"),
        (scratch.path("overlay"), "a kustomization"),
    ] {
        is_advised(&input, &[description, "operator-sdk generate bundle"]);
    }
    let stream = std::fs::File::open(scratch.path("helm.yaml")).unwrap();
    finish(command(["check", "-"]).stdin(stream))
        .exits(1)
        .says(&["<stdin>", "from Helm"]);
}

#[test]
fn a_bare_csv_is_told_what_it_lacks() {
    let scratch = Scratch::new();
    let file = scratch.write("flat/minimal.clusterserviceversion.yaml", csv());
    for input in [file, scratch.path("flat")] {
        is_advised(&input, &["a CSV without", "metadata/annotations.yaml"]);
    }
    let exported = "kind: ClusterServiceVersion\nmetadata: {name: a.v1.0.0, uid: 5f0c}\n";
    is_advised(
        &scratch.write("live.yaml", exported),
        &["from a cluster", "(--installed)"],
    );
}

#[test]
fn subscriptions_and_catalogs_are_told_their_options() {
    for input in ["subscriptions", "subscriptions/queue.yaml"] {
        is_advised(input, &["a Subscription", "(--subscription, --catalog"]);
    }
    let scratch = Scratch::new();
    let in_a_row =
        "{\"schema\": \"olm.package\", \"name\": \"a\"}\n{\"schema\": \"olm.channel\"}\n";
    let source = "apiVersion: operators.coreos.com/v1alpha1\nkind: CatalogSource\n";
    for input in [
        "catalog".to_owned(),
        scratch.write("catalog.json", in_a_row),
        scratch.write("catalog.yaml", "name: a\nschema: olm.package\n"),
        scratch.write("catalog.tar", tar(&[("catalog/a/index.json", in_a_row)])),
        scratch.write("source.yaml", source),
    ] {
        is_advised(
            &input,
            &["as a catalog", "(--catalog [NAME=]SOURCE, --package)"],
        );
    }
}

#[test]
fn an_oci_url_is_told_the_prefix_for_a_registry() {
    is_advised(
        "oci://registry.invalid/a/bundle:v1",
        &["write docker://registry.invalid/a/bundle:v1"],
    );
}

#[test]
fn a_search_is_suggested_only_if_it_finds_something() {
    let scratch = Scratch::new();
    scratch.write("tree/docs/README.md", "Words.");
    let tree = scratch.path("tree");
    is_advised(&tree, &["there is none below it"]);
    let bundle = scratch.copy("bundles/minimal", "tree/operators/minimal/1.0.0");
    run(&format!("check {tree}"))
        .exits(1)
        .says(&[&bundle, "(--each)"]);
}
