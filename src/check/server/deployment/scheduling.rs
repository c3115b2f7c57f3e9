//! The rules for the parts of a pod template that say on which nodes it runs.

use super::pods;
use crate::check::Subject;
use crate::check::cursor::Cursor;
use crate::check::server::metadata;
use crate::object::NameRule;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";
const NODE_OPERATORS: [&str; 6] = ["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"];

/// Finds a toleration with a malformed field, or with one that its operator or effect rules out.
pub(in crate::check::server) fn toleration_invalid(subject: &Subject<'_>) {
    for pod in pods(subject) {
        for toleration in pod.get("tolerations").items() {
            let key = toleration.get("key");
            let operator = toleration.get("operator");
            let value = toleration.get("value");
            let effect = toleration.get("effect");
            key.named(NameRule::Qualified);
            operator.one_of(&["Equal", "Exists", "Lt", "Gt"]);
            effect.one_of(&["NoSchedule", "PreferNoSchedule", "NoExecute"]);
            if operator.text() != "Exists" {
                key.required("name a key, or use `operator: Exists` to tolerate everything");
            } else if value.is_set() {
                value.forbid("with the operator Exists");
            }
            if effect.text() != "NoExecute" {
                let seconds = toleration.get("tolerationSeconds");
                seconds.forbid("unless the effect is NoExecute");
            }
        }
    }
}

/// Finds a topology spread constraint that lacks one of the three fields without a default.
pub(in crate::check::server) fn spread_constraint_invalid(subject: &Subject<'_>) {
    for pod in pods(subject) {
        for constraint in pod.get("topologySpreadConstraints").items() {
            constraint
                .get("maxSkew")
                .required("use 1 or more")
                .at_least(1);
            constraint.get("topologyKey").required("name a node label");
            let action = constraint.get("whenUnsatisfiable");
            action.required_one_of(&["DoNotSchedule", "ScheduleAnyway"]);
        }
    }
}

/// Finds a node affinity with no term, an incomplete expression, or a weight out of range.
pub(in crate::check::server) fn node_affinity_invalid(subject: &Subject<'_>) {
    for pod in pods(subject) {
        let affinity = pod.get("affinity").get("nodeAffinity");
        for preference in affinity.get(PREFERRED).items() {
            weight_invalid(&preference);
        }
        let required = affinity.get(REQUIRED);
        if !required.exists() {
            continue;
        }
        let terms = required.get("nodeSelectorTerms");
        terms.required("list at least one term");
        for term in terms.items() {
            for expression in term.get("matchExpressions").items() {
                let operator = expression.get("operator");
                operator.required_one_of(&NODE_OPERATORS);
                if matches!(operator.text(), "In" | "NotIn") {
                    expression.get("values").required("list at least one value");
                }
            }
        }
    }
}

/// Finds a pod affinity or anti-affinity with a malformed topology key, selector or weight.
pub(in crate::check::server) fn pod_affinity_invalid(subject: &Subject<'_>) {
    for pod in pods(subject) {
        for key in ["podAffinity", "podAntiAffinity"] {
            let affinity = pod.get("affinity").get(key);
            for term in affinity.get(REQUIRED).items() {
                pod_affinity_term_invalid(&term);
            }
            for preference in affinity.get(PREFERRED).items() {
                weight_invalid(&preference);
                pod_affinity_term_invalid(&preference.get("podAffinityTerm"));
            }
        }
    }
}

fn pod_affinity_term_invalid(term: &Cursor<'_>) {
    term.get("topologyKey").required_name(NameRule::Qualified);
    metadata::selector(&term.get("labelSelector"));
}

fn weight_invalid(preference: &Cursor<'_>) {
    let weight = preference.get("weight");
    weight.required("use 1 to 100").in_range(1..=100);
}
