//! The properties that a catalog build derives from a bundle, and the annotation that OLM makes of them.

use serde_json::{Value, json};

use super::Object;
use super::csv::{go_field, type_name};
use crate::finding::{Code, Finding, Place};
use crate::object::{FieldPath, Fields, PackageName, path};
use crate::yaml::json;

pub(crate) const ANNOTATION: &str = "operatorframework.io/properties";
pub(crate) const PACKAGE: &str = "olm.package";
pub(crate) const PROVIDED_API: &str = "olm.gvk";
pub(crate) const REQUIRED_API: &str = "olm.gvk.required";
pub(crate) const REQUIRED_PACKAGE: &str = "olm.package.required";

pub(crate) struct Property {
    pub kind: String,
    pub value: Value,
    /// What it was derived from.
    pub place: Place,
}

/// The annotation's text: sorted by type and then by value, without repeats.
pub(crate) fn annotation<'p>(properties: impl Iterator<Item = (&'p str, &'p Value)>) -> String {
    let mut sorted: Vec<_> = properties
        .map(|(kind, value)| (kind, json::to_string(value), value))
        .collect();
    sorted.sort_by(|a, b| (a.0, &a.1).cmp(&(b.0, &b.1)));
    sorted.dedup();
    let listed: Value = sorted
        .into_iter()
        .map(|(kind, _, value)| json!({"type": kind, "value": value}))
        .collect();
    json::to_string(&json!({"properties": listed}))
}

/// The properties in an annotation's text. Anything else gives none.
pub(crate) fn parse_annotation(text: &str) -> Vec<(String, Value)> {
    let parsed: Value = serde_json::from_str(text).unwrap_or_default();
    parsed["properties"]
        .items()
        .iter()
        .map(|each| (each["type"].text().to_owned(), each["value"].clone()))
        .collect()
}

/// The package that an annotation's text names.
pub(crate) fn package_in(annotation: &str) -> Option<PackageName> {
    let (_, identity) = parse_annotation(annotation)
        .into_iter()
        .find(|(kind, _)| kind == PACKAGE)?;
    identity["packageName"].as_str().map(PackageName::from)
}

fn api(group: &str, kind: &str, version: &str) -> Value {
    json!({"group": group, "kind": kind, "version": version})
}

fn listed_api(value: &Value) -> Value {
    let field = |key| go_field(value, &[key]).text();
    api(field("group"), field("kind"), field("version"))
}

/// Every version of a CRD, also in the single `spec.version` of v1beta1.
pub(crate) fn crd_versions(crd: &Value) -> impl Iterator<Item = &str> {
    let listed = crd["spec"]["versions"]
        .items()
        .iter()
        .map(|version| version["name"].text());
    listed.chain(
        crd["spec"]["version"]
            .as_str()
            .filter(|_| crd["apiVersion"].text().ends_with("v1beta1")),
    )
}

struct Collector<'f> {
    properties: Vec<Property>,
    findings: &'f mut Vec<Finding>,
}

pub(super) fn collect(
    package: &PackageName,
    csv: &Object,
    objects: &[Object],
    metadata: &[(Value, Place)],
    findings: &mut Vec<Finding>,
) -> Vec<Property> {
    let mut collector = Collector {
        properties: Vec::new(),
        findings,
    };
    collector.add_from_csv(package, csv);
    for crd in objects.iter().filter(|object| object.id().is_crd()) {
        let spec = &crd.manifest.outline()["spec"];
        for version in crd_versions(crd.manifest.outline()) {
            collector.add(
                PROVIDED_API,
                api(spec["group"].text(), spec["names"]["kind"].text(), version),
                &crd.place,
            );
        }
    }
    for key in ["dependencies", "properties"] {
        let mut holders = metadata
            .iter()
            .filter(|(document, _)| !go_field(document, &[key]).is_blank());
        if let Some((document, place)) = holders.next() {
            collector.add_declared(
                key == "dependencies",
                go_field(document, &[key]),
                &place.below(&path![key]),
            );
        }
        for (_, place) in holders {
            let message = format!("only the first file with `{key}` is read, so these are lost");
            collector.report(
                Code::MetadataIgnored,
                &place.below(&path![key]),
                message,
                "merge the files into one",
            );
        }
    }
    collector.properties
}

impl Collector<'_> {
    fn add(&mut self, kind: &str, value: Value, place: &Place) {
        self.properties.push(Property {
            kind: kind.to_owned(),
            value,
            place: place.clone(),
        });
    }

    fn report(&mut self, code: Code, place: &Place, message: String, hint: &str) {
        self.findings
            .push(place.locate(&FieldPath::default(), Finding::new(code, message, hint)));
    }

    fn add_from_csv(&mut self, package: &PackageName, csv: &Object) {
        let spec = go_field(csv.manifest.outline(), &["spec"]);
        let mut identity =
            json!({"packageName": package, "version": go_field(spec, &["version"]).text()});
        if let Some(release) = go_field(spec, &["release"])
            .as_str()
            .filter(|release| !release.is_empty())
        {
            identity["release"] = release.into();
        }
        self.add(PACKAGE, identity, &csv.place);
        for (kind, section, role) in [
            (PROVIDED_API, "apiservicedefinitions", "owned"),
            (REQUIRED_API, "apiservicedefinitions", "required"),
            (REQUIRED_API, "customresourcedefinitions", "required"),
        ] {
            for (index, listed) in go_field(spec, &[section, role]).items().iter().enumerate() {
                let mut value = listed_api(listed);
                if section == "customresourcedefinitions" {
                    value["group"] = listed["name"]
                        .text()
                        .split_once('.')
                        .unwrap_or_default()
                        .1
                        .into();
                }
                self.add(
                    kind,
                    value,
                    &csv.place.below(&path!["spec", section, role, index]),
                );
            }
        }
        let Some(text) = csv.manifest.annotation("olm.properties") else {
            return;
        };
        let place = csv
            .place
            .below(&path!["metadata", "annotations", "olm.properties"]);
        match serde_json::from_str::<Value>(text) {
            Ok(listed) => self.add_declared(false, &listed, &place),
            Err(error) => {
                let message =
                    format!("`olm.properties` is ignored, because it is not JSON: {error}");
                self.report(
                    Code::MetadataIgnored,
                    &place,
                    message,
                    r#"write '[{"type": "...", "value": ...}]'"#,
                );
            }
        }
    }

    fn add_declared(&mut self, are_dependencies: bool, listed: &Value, place: &Place) {
        if !listed.is_array()
            || listed
                .items()
                .iter()
                .any(|each| !go_field(each, &["type"]).is_string())
        {
            let message =
                "this is ignored, because it is not a list whose entries all have a `type`"
                    .to_owned();
            return self.report(
                Code::MetadataIgnored,
                place,
                message,
                "write each entry as `- type: ...` and `value: ...`",
            );
        }
        for (index, declared) in listed.items().iter().enumerate() {
            let (kind, value) = (
                go_field(declared, &["type"]).text(),
                go_field(declared, &["value"]),
            );
            let place = place.below(&path![index]);
            let strings: &[&str] = match kind {
                PROVIDED_API => &["group", "kind", "version"],
                PACKAGE => &["packageName", "version"],
                _ => &[],
            };
            for &key in strings {
                let found = go_field(value, &[key]);
                if !found.is_string() && !found.is_null() {
                    let message = format!(
                        "`{key}` of this {kind} entry must be a string, but is {}",
                        type_name(found)
                    );
                    self.report(
                        Code::MetadataInvalid,
                        &place.below(&path!["value", key]),
                        message,
                        "quote the value",
                    );
                }
            }
            match (kind, are_dependencies) {
                (PROVIDED_API, true) => self.add(REQUIRED_API, listed_api(value), &place),
                (PROVIDED_API, false) => self.add(PROVIDED_API, listed_api(value), &place),
                (PACKAGE, true) => {
                    let field = |key| go_field(value, &[key]).text();
                    let required = json!({"packageName": field("packageName"), "versionRange": field("version")});
                    self.add(REQUIRED_PACKAGE, required, &place);
                }
                // The annotations and the CSV say which package and version this is.
                (PACKAGE, false) => {}
                _ => self.add(kind, value.clone(), &place),
            }
        }
    }
}
