//! What `check` is told about the cluster: its namespace, its APIs and its release.

use installplan::check::Checker;

use crate::planner;
use crate::support::draft::Draft;
use crate::support::images::{layout, tar};
use crate::support::{Ran, Scratch, run, yaml};

fn new() -> Draft {
    Draft::new("a", "1.0.0")
}

fn check(draft: &Draft, options: &str) -> Ran {
    let scratch = Scratch::new();
    run(&format!("check {} {options}", draft.write(&scratch, "a")))
}

#[test]
fn the_suggested_namespace_passes_until_another_is_named() {
    const CODE: &str = "subject-namespace-fixed";
    let binding = "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}, \
                   subjects: [{kind: ServiceAccount, name: a, namespace: home}]";
    let plain = new().ships("ClusterRoleBinding", "view", binding);
    check(&plain, "").says(&[CODE]);
    for (key, value) in [
        ("suggested-namespace", "NAME"),
        (
            "suggested-namespace-template",
            r#"'{"metadata": {"name": "NAME"}}'"#,
        ),
    ] {
        let pointer = format!("/metadata/annotations/operatorframework.io~1{key}");
        let suggesting = plain.clone().csv(&pointer, &value.replace("NAME", "home"));
        check(&suggesting, "").exits(0).never_says(CODE);
        check(&suggesting, "-n home").exits(0).never_says(CODE);
        check(&suggesting, "-n other").says(&[CODE]);
        check(&suggesting, "-n operators").says(&[CODE]);
        let elsewhere = plain.clone().csv(&pointer, &value.replace("NAME", "away"));
        check(&elsewhere, "").says(&[CODE]);
    }
}

#[test]
fn an_api_of_the_cluster_silences_only_what_it_covers() {
    let monitor =
        "{apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor, metadata: {name: m}}";
    let native = "[{group: monitoring.coreos.com, version: v1, kind: ServiceMonitor}]";
    let required =
        "[{name: servicemonitors.monitoring.coreos.com, version: v1, kind: ServiceMonitor}]";
    for (draft, code) in [
        (new().with(yaml(monitor)), "api-not-standard"),
        (new().csv("/spec/nativeAPIs", native), "api-not-standard"),
        (
            new().csv("/spec/customresourcedefinitions/required", required),
            "requirement-unmet",
        ),
    ] {
        check(&draft, "").says(&[code, "--api"]);
        for covering in [
            "monitoring.coreos.com",
            "monitoring.coreos.com/v1 --api example.com",
            "v1,apps/v1,monitoring.coreos.com/v1/ServiceMonitor",
        ] {
            check(&draft, &format!("--api {covering}"))
                .exits(0)
                .never_says(code);
        }
        for other in [
            "coreos.com",
            "monitoring.coreos.com/v2",
            "monitoring.coreos.com/v1/Probe",
        ] {
            check(&draft, &format!("--api {other}")).says(&[code]);
        }
        let checker = Checker::new(planner()).api("monitoring.coreos.com".parse().unwrap());
        assert_eq!(checker.check([&draft.bundle()]), []);
    }
}

#[test]
fn a_misspelled_api_is_refused() {
    for (api, problem) in [
        ("ServiceMonitor", "no API group"),
        ("a.com,", "no API group"),
        ("a.com/Widget", "no API version"),
        ("a.com/v1/widgets", "no kind"),
        ("a.com/v1/Widget/x", "no kind"),
    ] {
        check(&new(), &format!("--api {api}"))
            .exits(2)
            .says(&[problem, "GROUP[/VERSION[/KIND]]"]);
    }
}

const DECLARED: &str = "--kube-version declared";

fn declaring(draft: Draft, label: &str) -> Draft {
    let annotations = draft.annotations();
    let text = format!("{annotations}  com.redhat.openshift.versions: {label}\n");
    draft.file("metadata/annotations.yaml", &text)
}

/// Ships an API that Kubernetes 1.25 removed, which is OpenShift 4.12.
fn with_old_budget(package: &str) -> Draft {
    let budget = format!(
        "{{apiVersion: policy/v1beta1, kind: PodDisruptionBudget, metadata: {{name: {package}}}}}"
    );
    Draft::new(package, "1.0.0").with(yaml(&budget))
}

#[test]
fn an_api_counts_as_removed_if_any_declared_release_lacks_it() {
    for label in ["v4.6-v4.11", "4.6-4.11", "=v4.11", "'=4.9'", "v4.1-v4.2"] {
        let draft = declaring(with_old_budget("a"), label);
        check(&draft, DECLARED).exits(0);
        check(&draft, "").exits(1).says(&["api-removed"]);
    }
    for label in [
        "v4.6",
        "'4.10'",
        "v4.6-v4.12",
        "=v4.12",
        "v4.5,v4.6",
        "v4.6-v5.0",
        "v4.6-v4.99",
    ] {
        check(&declaring(with_old_budget("a"), label), DECLARED)
            .exits(1)
            .says(&["api-removed", "at v4.11"])
            .never_says("openshift-versions-invalid");
    }
    check(&with_old_budget("a"), DECLARED)
        .exits(1)
        .says(&["api-removed"]);
}

#[test]
fn a_minimum_is_an_error_only_if_no_declared_release_meets_it() {
    let draft = new().csv("/spec/minKubeVersion", "1.25.0");
    for label in ["v4.6", "v4.6-v4.12"] {
        check(&declaring(draft.clone(), label), DECLARED)
            .exits(0)
            .never_says("minKubeVersion");
    }
    check(&declaring(draft, "v4.6-v4.11"), DECLARED)
        .exits(1)
        .says(&["Kubernetes 1.24"]);
}

#[test]
fn a_label_that_cannot_be_read_is_an_error() {
    for label in [
        "4.10",
        "v4.6,v4.7",
        "v4.8-v4.6",
        "'>=v4.6'",
        "v4.6-",
        "v4",
        "v1.21",
        "''",
        "",
        "[v4.6]",
    ] {
        let draft = declaring(new(), label);
        check(&draft, DECLARED)
            .exits(1)
            .says(&["openshift-versions-invalid", "annotations.yaml:7"]);
        check(&draft, "").exits(0);
    }
}

#[test]
fn each_bundle_is_held_to_its_own_label_in_every_form() {
    let scratch = Scratch::new();
    let ended = declaring(with_old_budget("ended"), "v4.6-v4.8");
    let open = declaring(with_old_budget("open"), "v4.6").write(&scratch, "open");
    let files = Vec::from_iter(ended.all_files());
    let mut config_map = ended
        .bundle()
        .to_config_map("olm", installplan::Encoding::Gzip);
    config_map["metadata"]["annotations"]["com.redhat.openshift.versions"] = "v4.6-v4.8".into();
    for source in [
        ended.write(&scratch, "ended"),
        layout(&scratch, "image", &[tar(&files)]),
        scratch.write("config-map.json", config_map.to_string()),
    ] {
        run(&format!("check {source} {DECLARED}")).exits(0);
        run(&format!("check {source} {open} {DECLARED}"))
            .says(&["PodDisruptionBudget/open"])
            .never_says("PodDisruptionBudget/ended");
    }
}

#[test]
fn the_label_is_in_neither_the_config_map_nor_the_plan() {
    let scratch = Scratch::new();
    let plain = new().write(&scratch, "plain");
    let labelled = declaring(new(), "v4.6").write(&scratch, "labelled");
    for command in ["configmap", "plan -o yaml", "fingerprint"] {
        let of_plain = run(&format!("{command} {plain}")).ok();
        assert_eq!(run(&format!("{command} {labelled}")).ok(), of_plain);
    }
}
