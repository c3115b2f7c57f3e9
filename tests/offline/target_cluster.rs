//! What `check` is told about the cluster: its namespace, its APIs and its release.

use installplan::check::Checker;

use crate::planner;
use crate::support::draft::Draft;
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
