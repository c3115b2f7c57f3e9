//! Where objects hold quantities. Anywhere else, `2000m` is only text.
//!
//! Fingerprints depend on this table, and docs/fingerprint.md spells it out.

use serde_json::Value;

use super::quantity::Quantity;
use super::{Fields, kinds, split_api_version};

/// What a path leads to. In a path, `*` is every member of a list or map, and `a|b` is either key.
enum Holds {
    Quantity,
    /// A map from resource name to quantity.
    ResourceList,
    Nested(&'static [(&'static str, Holds)]),
}
use Holds::{Nested, ResourceList};

const DIVISOR: Holds = Nested(&[("resourceFieldRef.divisor", Holds::Quantity)]);
const RESOURCES: Holds = Nested(&[("resources.limits|requests", ResourceList)]);
const POD: Holds = Nested(&[
    ("containers|initContainers|ephemeralContainers.*", RESOURCES),
    (
        "containers|initContainers|ephemeralContainers.*.env.*.valueFrom",
        DIVISOR,
    ),
    ("resources.limits|requests", ResourceList),
    ("overhead", ResourceList),
    ("volumes.*.emptyDir.sizeLimit", Holds::Quantity),
    ("volumes.*.downwardAPI.items.*", DIVISOR),
    ("volumes.*.projected.sources.*.downwardAPI.items.*", DIVISOR),
    ("volumes.*.ephemeral.volumeClaimTemplate.spec", RESOURCES),
]);

/// Groups, kinds, a path, and what it holds.
const TABLE: &[(&str, &str, &str, Holds)] = &[
    ("", "Pod", "spec", POD),
    ("", "PodTemplate", "template.spec", POD),
    ("", "ReplicationController", "spec.template.spec", POD),
    (
        "apps|extensions",
        "DaemonSet|Deployment|ReplicaSet|StatefulSet",
        "spec.template.spec",
        POD,
    ),
    (
        "apps",
        "StatefulSet",
        "spec.volumeClaimTemplates.*.spec",
        RESOURCES,
    ),
    ("batch", "Job", "spec.template.spec", POD),
    (
        "batch",
        "CronJob",
        "spec.jobTemplate.spec.template.spec",
        POD,
    ),
    (
        "*",
        kinds::CSV,
        "spec.install.spec.deployments.*.spec.template.spec",
        POD,
    ),
    ("", "PersistentVolumeClaim", "spec", RESOURCES),
    ("", "PersistentVolume", "spec.capacity", ResourceList),
    ("", "ResourceQuota", "spec.hard", ResourceList),
    (
        "",
        "LimitRange",
        "spec.limits.*.min|max|default|defaultRequest|maxLimitRequestRatio",
        ResourceList,
    ),
    (
        "node.k8s.io",
        "RuntimeClass",
        "overhead.podFixed",
        ResourceList,
    ),
    (
        "autoscaling",
        "HorizontalPodAutoscaler",
        "spec.metrics.*.*.target.value|averageValue",
        Holds::Quantity,
    ),
    (
        "autoscaling",
        "HorizontalPodAutoscaler",
        "spec.behavior.scaleUp|scaleDown.tolerance",
        Holds::Quantity,
    ),
    (
        "autoscaling.k8s.io",
        "VerticalPodAutoscaler",
        "spec.resourcePolicy.containerPolicies.*.minAllowed|maxAllowed",
        ResourceList,
    ),
];

/// Called with a value, and with whether it is part of a resource list.
type Visit<'a> = &'a mut dyn FnMut(&mut Value, bool);

fn rows(object: &Value) -> Vec<(&'static str, &'static Holds)> {
    let among = |options: &str, name: &str| {
        options
            .split('|')
            .any(|option| option == name || option == "*")
    };
    let (group, _) = split_api_version(object["apiVersion"].text());
    let matching = TABLE
        .iter()
        .filter(|row| among(row.1, object["kind"].text()) && among(row.0, group));
    matching.map(|row| (row.2, &row.3)).collect()
}

pub(crate) fn may_hold_quantities(object: &Value) -> bool {
    !rows(object).is_empty()
}

pub(crate) fn for_each_quantity(object: &mut Value, visit: Visit<'_>) {
    for (path, holds) in rows(object) {
        follow(object, path, holds, visit);
    }
}

fn follow(value: &mut Value, path: &str, holds: &Holds, visit: Visit<'_>) {
    let (step, rest) = path.split_once('.').unwrap_or((path, ""));
    match (step, holds) {
        ("", Holds::Quantity) => visit(value, false),
        ("", ResourceList) => value
            .as_object_mut()
            .into_iter()
            .flatten()
            .for_each(|(_, each)| visit(each, true)),
        ("", Nested(rows)) => rows
            .iter()
            .for_each(|(path, holds)| follow(value, path, holds, visit)),
        ("*", _) => match value {
            Value::Array(items) => items
                .iter_mut()
                .for_each(|item| follow(item, rest, holds, visit)),
            Value::Object(map) => map
                .values_mut()
                .for_each(|member| follow(member, rest, holds, visit)),
            _ => {}
        },
        _ => {
            for key in step.split('|') {
                if let Some(member) = value.get_mut(key) {
                    follow(member, rest, holds, visit);
                }
            }
        }
    }
}

/// Gives every quantity its one spelling. Two objects are equal by value when they are equal after this.
pub(crate) fn normalise(object: &mut Value) {
    for_each_quantity(object, &mut |value, _| {
        if let Some(quantity) = Quantity::of(value) {
            *value = quantity.to_string().into();
        }
    });
}

/// Turns `cpu: 0.5` into the string that Go types make of it.
#[cfg(any(feature = "check", feature = "cluster"))]
pub(crate) fn quote_numbers(object: &mut Value) {
    for_each_quantity(object, &mut |value, _| {
        if value.is_number() {
            *value = crate::yaml::json::to_string(value).into();
        }
    });
}
