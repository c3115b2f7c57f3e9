//! The Deployments of a CSV, and their pods.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{containers, metadata, policy};
use crate::check::Subject;
use crate::check::cursor::Cursor;
use crate::finding::Code;
use crate::object::{Fields, NameRule};

pub(super) fn deployments(subject: &Subject<'_>) {
    let csv = subject.csv_spec(Code::DeploymentInvalid);
    csv.get("install")
        .get("spec")
        .get("deployments")
        .unique("name");
    for deployment in subject.deployments(Code::DeploymentInvalid) {
        let (name, spec) = (deployment.get("name"), deployment.get("spec"));
        name.required_name(NameRule::Subdomain);
        metadata::labels(&deployment.get("label"));
        spec.get("replicas").in_range(0..=i64::MAX);
        spec.get("revisionHistoryLimit").in_range(0..=i64::MAX);
        spec.get("progressDeadlineSeconds").in_range(
            spec.value["minReadySeconds"]
                .as_i64()
                .unwrap_or(0)
                .saturating_add(1)..=i64::MAX,
        );
        selector(&spec);
        strategy(&spec.get("strategy"));
        let template = spec.get("template");
        metadata::labels(&template.get("metadata").get("labels"));
        metadata::annotations(&template.get("metadata").get("annotations"));
        let mut served = csv.value["webhookdefinitions"]
            .items()
            .iter()
            .chain(csv.value["apiservicedefinitions"]["owned"].items());
        pod(
            &template.get("spec"),
            served.any(|each| each["deploymentName"] == name.text()),
        );
    }
}

fn selector(spec: &Cursor<'_>) {
    let (selector, labels) = (
        spec.get("selector"),
        &spec.value["template"]["metadata"]["labels"],
    );
    metadata::selector(&selector);
    if !selector.get("matchLabels").is_set() && !selector.get("matchExpressions").is_set() {
        selector.fail(
            "is missing or empty",
            "add `matchLabels`, with labels of the pod template",
        );
    }
    let hint = "give the pod template's `metadata.labels` what the selector asks for";
    for (_, wanted) in selector
        .get("matchLabels")
        .entries()
        .filter(|(key, wanted)| labels.get(key) != Some(wanted.value))
    {
        wanted.fail("does not match the pod template's labels", hint);
    }
    let holds = |expression: &Value| {
        let label = labels.get(expression["key"].text());
        let is_listed = label.is_some_and(|label| expression["values"].items().contains(label));
        match expression["operator"].text() {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "Exists" => label.is_some(),
            "DoesNotExist" => label.is_none(),
            _ => true,
        }
    };
    for expression in selector
        .get("matchExpressions")
        .items()
        .filter(|expression| !holds(expression.value))
    {
        expression.fail("does not match the pod template's labels", hint);
    }
}

fn strategy(strategy: &Cursor<'_>) {
    let rolling = strategy.get("rollingUpdate");
    strategy.get("type").one_of(&["RollingUpdate", "Recreate"]);
    if strategy.value["type"] == "Recreate" {
        return rolling.forbid("with the strategy Recreate");
    }
    let limits = (
        policy::amount(&rolling.get("maxUnavailable"), 100),
        policy::amount(&rolling.get("maxSurge"), i64::MAX),
    );
    if limits == (Some(0), Some(0)) {
        rolling.fail(
            "has both maxUnavailable and maxSurge at 0",
            "raise one of them",
        );
    }
}

fn pod(pod: &Cursor<'_>, gets_certificates: bool) {
    pod.get("restartPolicy").one_of(&["Always"]);
    pod.get("dnsPolicy")
        .one_of(&["ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"]);
    pod.get("activeDeadlineSeconds").forbid("in a Deployment");
    for name in [
        "serviceAccountName",
        "priorityClassName",
        "runtimeClassName",
        "nodeName",
    ] {
        pod.get(name).named(NameRule::Subdomain);
    }
    pod.get("hostname").named(NameRule::Label);
    metadata::labels(&pod.get("nodeSelector"));
    containers::identity(&pod.get("securityContext"));
    scheduling(pod);

    let mut volumes: BTreeSet<_> = pod.value["volumes"]
        .items()
        .iter()
        .map(|volume| volume["name"].text())
        .collect();
    if gets_certificates {
        volumes.extend(["apiservice-cert", "webhook-cert"]);
    }
    pod.get("volumes").unique("name");
    pod.get("volumes").items().for_each(|each| volume(&each));

    let mut names = BTreeSet::new();
    for container in pod
        .get("containers")
        .required("list at least one container")
        .items()
        .chain(pod.get("initContainers").items())
    {
        let name = container.get("name");
        if !names.insert(name.text()) {
            name.fail(
                format!("repeats `{}`", name.text()),
                "give every container a name of its own",
            );
        }
        containers::check(&container, &volumes);
    }
    for init in pod
        .get("initContainers")
        .items()
        .filter(|init| init.value["restartPolicy"] != "Always")
    {
        containers::PROBES
            .iter()
            .chain(&["lifecycle"])
            .for_each(|field| init.get(field).forbid("in an init container"));
    }
}

fn volume(volume: &Cursor<'_>) {
    volume.get("name").required_name(NameRule::Label);
    let sources = [
        ("secret", "secretName"),
        ("configMap", "name"),
        ("persistentVolumeClaim", "claimName"),
        ("hostPath", "path"),
    ];
    for (source, field) in sources
        .into_iter()
        .filter(|(source, _)| volume.get(source).exists())
    {
        let source = volume.get(source);
        source.get(field).required("say what to mount");
        source.get("defaultMode").in_range(0..=0o777);
        for item in source.get("items").items() {
            item.get("key").required("name the key to mount");
            containers::relative_path(item.get("path").required("name the file"));
        }
    }
    let kinds = [
        "secret",
        "configMap",
        "persistentVolumeClaim",
        "hostPath",
        "emptyDir",
        "projected",
        "downwardAPI",
        "csi",
        "nfs",
    ];
    if kinds.iter().any(|kind| volume.get(kind).exists()) {
        volume.exactly_one_of(&kinds);
    }
}

fn scheduling(pod: &Cursor<'_>) {
    for toleration in pod.get("tolerations").items() {
        let (key, operator, effect) = (
            toleration.get("key"),
            toleration.get("operator"),
            toleration.get("effect"),
        );
        key.named(NameRule::Qualified);
        operator.one_of(&["Equal", "Exists", "Lt", "Gt"]);
        effect.one_of(&["NoSchedule", "PreferNoSchedule", "NoExecute"]);
        if operator.text() != "Exists" {
            key.required("name a key, or use `operator: Exists` to tolerate everything");
        } else if toleration.get("value").is_set() {
            toleration.get("value").forbid("with the operator Exists");
        }
        if effect.text() != "NoExecute" {
            toleration
                .get("tolerationSeconds")
                .forbid("unless the effect is NoExecute");
        }
    }
    for constraint in pod.get("topologySpreadConstraints").items() {
        constraint
            .get("maxSkew")
            .required("use 1 or more")
            .in_range(1..=i64::MAX);
        constraint.get("topologyKey").required("name a node label");
        constraint
            .get("whenUnsatisfiable")
            .required_one_of(&["DoNotSchedule", "ScheduleAnyway"]);
    }
    const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
    for (kind, affinity) in pod
        .get("affinity")
        .entries()
        .filter(|(kind, _)| kind.ends_with("Affinity"))
    {
        let (required, preferred) = (
            affinity.get(REQUIRED),
            affinity.get("preferredDuringSchedulingIgnoredDuringExecution"),
        );
        preferred.items().for_each(|term| {
            term.get("weight")
                .required("use 1 to 100")
                .in_range(1..=100)
        });
        if kind != "nodeAffinity" {
            for term in required
                .items()
                .chain(preferred.items().map(|term| term.get("podAffinityTerm")))
            {
                term.get("topologyKey").required_name(NameRule::Qualified);
                metadata::selector(&term.get("labelSelector"));
            }
        } else if required.exists() {
            let terms = required.get("nodeSelectorTerms");
            for expression in terms
                .required("list at least one term")
                .items()
                .flat_map(|term| term.get("matchExpressions").items())
            {
                expression.get("operator").required_one_of(&[
                    "In",
                    "NotIn",
                    "Exists",
                    "DoesNotExist",
                    "Gt",
                    "Lt",
                ]);
                if matches!(expression.value["operator"].text(), "In" | "NotIn") {
                    expression.get("values").required("list at least one value");
                }
            }
        }
    }
}
