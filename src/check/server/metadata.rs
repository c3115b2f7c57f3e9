//! Names, labels, annotations and selectors.

use crate::check::cursor::Cursor;
use crate::finding::Code;
use crate::object::{Fields, NameRule, kinds};

const MAX_ANNOTATIONS: usize = 256 << 10;

pub(super) fn object(object: &Cursor<'_>) {
    let (id, metadata) = (
        object.step.object(),
        object.get("metadata").coded(Code::NameInvalid),
    );
    // All that is wrong with a generated role's metadata is wrong with the CSV's name or with its account's.
    if object.step.is_generated() && id.kind != "ServiceAccount" {
        return;
    }
    let rule = match id.kind.as_str() {
        "Service" => NameRule::LetterLabel,
        "Role" | "RoleBinding" | "ClusterRole" | "ClusterRoleBinding" | "PodDisruptionBudget" => {
            NameRule::PathSegment
        }
        _ => NameRule::Subdomain,
    };
    let (name, prefix) = (metadata.get("name"), metadata.get("generateName"));
    if !name.is_set() && prefix.is_set() {
        prefix.judge_name("gives names like", &format!("{}x", prefix.text()), rule);
    } else if !id.is_csv() || name.is_set() {
        name.required_name(rule);
    }
    if id.is_csv() && id.name.len() > 63 {
        let problem = format!(
            "has {} characters, but OLM uses it as a label value, which may have 63",
            id.name.len()
        );
        name.fail(problem, "shorten the CSV's name");
    }
    labels(&metadata.get("labels"));
    annotations(&metadata.get("annotations"));
    for owner in metadata
        .get("ownerReferences")
        .items()
        .filter(|owner| owner.value["kind"] != kinds::CSV)
    {
        owner
            .get("uid")
            .coded(Code::WrongType)
            .required("remove the owner reference; OLM fills in only the CSV's UID");
    }
}

pub(super) fn labels(labels: &Cursor<'_>) {
    for (key, value) in labels.coded(Code::LabelInvalid).entries() {
        value.judge_name("has the key", key, NameRule::Qualified);
        value.named(NameRule::LabelValue);
    }
}

pub(super) fn annotations(annotations: &Cursor<'_>) {
    let annotations = annotations.coded(Code::AnnotationInvalid);
    for (key, value) in annotations.entries() {
        value.judge_name("has the key", &key.to_lowercase(), NameRule::Qualified);
    }
    let sizes = || {
        annotations
            .value
            .entries()
            .map(|(key, value)| (key.len() + value.text().len(), key))
    };
    let total: usize = sizes().map(|(size, _)| size).sum();
    if let Some((_, largest)) = sizes().max().filter(|_| total > MAX_ANNOTATIONS) {
        annotations.fail(
            format!("hold {total} bytes, and the limit is {MAX_ANNOTATIONS}"),
            format!("shorten `{largest}`"),
        );
    }
}

pub(in crate::check) fn selector(selector: &Cursor<'_>) {
    labels(&selector.get("matchLabels"));
    for expression in selector
        .coded(Code::LabelInvalid)
        .get("matchExpressions")
        .items()
    {
        let (operator, values) = (expression.get("operator"), expression.get("values"));
        expression.get("key").required_name(NameRule::Qualified);
        operator.required_one_of(&["In", "NotIn", "Exists", "DoesNotExist"]);
        values
            .items()
            .for_each(|value| value.named(NameRule::LabelValue));
        match operator.text() {
            "In" | "NotIn" => _ = values.required("list at least one value"),
            _ if values.is_set() => values.forbid("with this operator"),
            _ => {}
        }
    }
}
