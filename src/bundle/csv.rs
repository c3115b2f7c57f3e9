//! A CSV as OLM's Go types see it.

use serde_json::Value;

use super::Object;
use crate::finding::{Code, Finding};
pub(crate) use crate::object::type_name;
use crate::object::{FieldPath, Fields, kinds, path};

/// Go matches a key in any letter case, and the last match wins.
pub(crate) fn go_field<'v>(value: &'v Value, keys: &[&str]) -> &'v Value {
    keys.iter().fold(value, |parent, key| {
        let matching = parent
            .entries()
            .filter(|(written, _)| written.eq_ignore_ascii_case(key));
        matching.last().map_or(&Value::Null, |(_, member)| member)
    })
}

/// The names of the CRDs that a CSV declares as its own.
pub(crate) fn owned_crds(csv: &Value) -> impl Iterator<Item = &str> {
    go_field(csv, &["spec", "customresourcedefinitions", "owned"])
        .items()
        .iter()
        .map(|crd| crd["name"].text())
}

/// A version as leniently as OLM takes it: `v1.02` is 1.2.0.
pub(crate) fn tolerant_version(text: &str) -> Option<semver::Version> {
    let text = text.trim();
    let mut parts: Vec<&str> = text
        .strip_prefix('v')
        .unwrap_or(text)
        .splitn(3, '.')
        .collect();
    for part in &mut parts {
        while part.starts_with('0') && part[1..].starts_with(|next: char| next.is_ascii_digit()) {
            *part = &part[1..];
        }
    }
    parts.resize(3, "0");
    parts.join(".").parse().ok()
}

enum Shape {
    Text,
    Flag,
    Int32,
    /// Free-form, or judged by `check` with k8s-openapi's types.
    Any,
    MapOf(&'static Shape),
    ListOf(&'static Shape),
    /// Each entry is one or more keys, separated by blanks.
    Struct(&'static [(&'static str, Shape)]),
}
use Shape::{Any, Flag, Int32, ListOf, MapOf, Struct, Text};

const TEXTS: Shape = ListOf(&Text);
const SELECTOR: Shape = Struct(&[
    ("matchLabels", MapOf(&Text)),
    (
        "matchExpressions",
        ListOf(&Struct(&[("key operator", Text), ("values", TEXTS)])),
    ),
]);
const PERMISSIONS: Shape = ListOf(&Struct(&[
    ("serviceAccountName", Text),
    (
        "rules",
        ListOf(&Struct(&[(
            "verbs apiGroups resources resourceNames nonResourceURLs",
            TEXTS,
        )])),
    ),
]));
const RESOURCES: Shape = ListOf(&Struct(&[("kind name version", Text)]));
const DESCRIPTORS: Shape = ListOf(&Struct(&[
    ("path displayName description", Text),
    ("x-descriptors", TEXTS),
    ("value", Any),
]));
const CRDS: Shape = ListOf(&Struct(&[
    ("name version kind displayName description", Text),
    ("resources", RESOURCES),
    (
        "specDescriptors statusDescriptors actionDescriptors",
        DESCRIPTORS,
    ),
]));
const API_SERVICES: Shape = ListOf(&Struct(&[
    (
        "name group version kind deploymentName displayName description",
        Text,
    ),
    ("containerPort", Int32),
    ("resources", RESOURCES),
    (
        "specDescriptors statusDescriptors actionDescriptors",
        DESCRIPTORS,
    ),
]));
const WEBHOOKS: Shape = ListOf(&Struct(&[
    (
        "generateName type deploymentName failurePolicy matchPolicy sideEffects reinvocationPolicy webhookPath",
        Text,
    ),
    ("containerPort timeoutSeconds", Int32),
    ("targetPort", Any),
    ("admissionReviewVersions conversionCRDs", TEXTS),
    ("objectSelector", SELECTOR),
    (
        "rules",
        ListOf(&Struct(&[
            ("operations apiGroups apiVersions resources", TEXTS),
            ("scope", Text),
        ])),
    ),
]));
const INSTALL: Shape = Struct(&[
    (
        "deployments",
        ListOf(&Struct(&[
            ("name", Text),
            ("label", MapOf(&Text)),
            ("spec", Any),
        ])),
    ),
    ("permissions clusterPermissions", PERMISSIONS),
]);
const SPEC: Shape = Struct(&[
    (
        "version release maturity minKubeVersion displayName description replaces",
        Text,
    ),
    ("install", Struct(&[("strategy", Text), ("spec", INSTALL)])),
    (
        "customresourcedefinitions",
        Struct(&[("owned required", CRDS)]),
    ),
    (
        "apiservicedefinitions",
        Struct(&[("owned required", API_SERVICES)]),
    ),
    ("webhookdefinitions", WEBHOOKS),
    (
        "nativeAPIs",
        ListOf(&Struct(&[("group version kind", Text)])),
    ),
    ("keywords skips", TEXTS),
    ("maintainers", ListOf(&Struct(&[("name email", Text)]))),
    ("provider", Struct(&[("name url", Text)])),
    ("links", ListOf(&Struct(&[("name url", Text)]))),
    ("icon", ListOf(&Struct(&[("base64data mediatype", Text)]))),
    (
        "installModes",
        ListOf(&Struct(&[("type", Text), ("supported", Flag)])),
    ),
    ("labels annotations", MapOf(&Text)),
    ("selector", SELECTOR),
    ("cleanup", Struct(&[("enabled", Flag)])),
    ("relatedImages", ListOf(&Struct(&[("name image", Text)]))),
]);
const METADATA: Shape = Struct(&[
    ("name generateName namespace", Text),
    ("labels annotations", MapOf(&Text)),
]);
const CSV: Shape = Struct(&[
    ("apiVersion kind", Text),
    ("metadata", METADATA),
    ("spec", SPEC),
]);

pub(crate) enum Misfit<'v> {
    WrongType {
        expected: &'static str,
        found: &'v Value,
    },
    UnknownKey,
}

/// Where the CSV departs from the Go types.
pub(crate) fn misfits(csv: &Value) -> Vec<(FieldPath, Misfit<'_>)> {
    let mut found = Vec::new();
    compare(csv, &CSV, &mut found);
    for (path, _) in &mut found {
        path.0.reverse();
    }
    found
}

/// Paths grow from the leaf up, so that a CSV without misfits builds none.
fn compare<'v>(value: &'v Value, shape: &Shape, found: &mut Vec<(FieldPath, Misfit<'v>)>) {
    let mut below =
        |segment: &dyn Fn() -> crate::object::Segment, member: &'v Value, shape: Option<&Shape>| {
            let before = found.len();
            match shape {
                Some(shape) => compare(member, shape, found),
                None => found.push((FieldPath::default(), Misfit::UnknownKey)),
            }
            found[before..]
                .iter_mut()
                .for_each(|(path, _)| path.0.push(segment()));
        };
    let expected = match (shape, value) {
        (Any, _) | (_, Value::Null) | (Text, Value::String(_)) | (Flag, Value::Bool(_)) => return,
        (Int32, _)
            if value
                .as_i64()
                .is_some_and(|number| i32::try_from(number).is_ok()) =>
        {
            return;
        }
        (ListOf(item), Value::Array(items)) => {
            return items
                .iter()
                .enumerate()
                .for_each(|(index, member)| below(&|| index.into(), member, Some(item)));
        }
        (MapOf(item), Value::Object(_)) => {
            return value
                .entries()
                .for_each(|(key, member)| below(&|| key.into(), member, Some(item)));
        }
        (Struct(fields), Value::Object(_)) => {
            return value.entries().for_each(|(key, member)| {
                let field = fields
                    .iter()
                    .find(|(keys, _)| keys.split(' ').any(|known| known.eq_ignore_ascii_case(key)));
                below(&|| key.into(), member, field.map(|(_, shape)| shape));
            });
        }
        (Text, _) => "a string",
        (Flag, _) => "true or false",
        (Int32, _) => "a whole number",
        (ListOf(_), _) => "a list",
        (MapOf(_) | Struct(_), _) => "a map",
    };
    found.push((
        FieldPath::default(),
        Misfit::WrongType {
            expected,
            found: value,
        },
    ));
}

pub(crate) fn wrong_type_hint(expected: &str, found: &Value) -> String {
    match (expected, found) {
        ("a string", Value::Bool(_) | Value::Number(_)) => {
            "put the value in quotes; YAML 1.1 reads bare yes, no, on, off, true and 1.0 as booleans and numbers".into()
        }
        _ => format!("write {expected} here"),
    }
}

/// Reports what keeps OLM from building steps out of the CSV.
pub(super) fn validate(object: &Object, findings: &mut Vec<Finding>) {
    let csv = object.manifest.outline();
    let mut report = |at: &FieldPath, message, hint: &str| {
        findings.push(object.finding(Code::CsvInvalid, at, message, hint))
    };
    for (at, misfit) in misfits(csv) {
        if let Misfit::WrongType { expected, found } = misfit {
            report(
                &at,
                format!("`{at}` must be {expected}, but is {}", type_name(found)),
                &wrong_type_hint(expected, found),
            );
        }
    }
    if csv["apiVersion"].text().is_empty() {
        report(
            &path!["kind"],
            "the CSV has no apiVersion".into(),
            &format!("add `apiVersion: {}`", kinds::OLM_API),
        );
    }
    if object.id().name.is_empty() {
        report(
            &path!["metadata"],
            "the CSV has no name".into(),
            "add `metadata.name`, such as PACKAGE.v1.0.0",
        );
    }
    if go_field(csv, &["spec", "install", "strategy"]) != "deployment" {
        let message =
            "`spec.install.strategy` is not `deployment`, the only strategy that OLM knows".into();
        report(
            &path!["spec", "install", "strategy"],
            message,
            "write `strategy: deployment` below `spec.install`",
        );
    }
    if let Some(version) = go_field(csv, &["spec", "version"])
        .as_str()
        .filter(|text| tolerant_version(text).is_none())
    {
        let message = format!("`spec.version` is `{version}`, which is no semantic version");
        report(
            &path!["spec", "version"],
            message,
            "write MAJOR.MINOR.PATCH, such as 1.0.0",
        );
    }
}
