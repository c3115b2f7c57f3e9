//! The six annotations that say what a bundle is.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use super::documents;
use crate::finding::{Code, File, Finding, Place};
use crate::object::{FieldPath, path};
use crate::yaml::{Node, json};

pub(crate) const PACKAGE: &str = "operators.operatorframework.io.bundle.package.v1";
pub(crate) const CHANNELS: &str = "operators.operatorframework.io.bundle.channels.v1";
pub(crate) const DEFAULT_CHANNEL: &str = "operators.operatorframework.io.bundle.channel.default.v1";
pub(crate) const MEDIA_TYPE: &str = "operators.operatorframework.io.bundle.mediatype.v1";
pub(crate) const MANIFESTS: &str = "operators.operatorframework.io.bundle.manifests.v1";
pub(crate) const METADATA: &str = "operators.operatorframework.io.bundle.metadata.v1";

#[derive(Default)]
pub(crate) struct Annotations {
    pub values: BTreeMap<&'static str, String>,
    pub place: Option<Place>,
}

impl Annotations {
    pub fn get(&self, key: &str) -> &str {
        self.values.get(key).map_or("", String::as_str)
    }

    pub fn missing(label: &str) -> Finding {
        let hint = format!("create it, with `annotations:` and below that `{PACKAGE}: NAME`");
        Finding::new(
            Code::AnnotationsInvalid,
            "the bundle has no annotations.yaml",
            hint,
        )
        .in_file(label)
    }

    pub fn from_file(file: &Arc<File>, findings: &mut Vec<Finding>) -> Self {
        let tree = match file.parse() {
            Ok(tree) => tree,
            Err(finding) => {
                findings.push(*finding);
                return Self::default();
            }
        };
        documents::report_notes(file, &tree, findings);
        let (index, root) = documents::first(&tree).map_or((0, Value::Null), |(index, root)| {
            (index, Node::to_value(root))
        });
        Self::from_map(
            &root["annotations"],
            Place::new(file, index).below(&path!["annotations"]),
            findings,
        )
    }

    pub fn from_map(map: &Value, place: Place, findings: &mut Vec<Finding>) -> Self {
        let mut values = BTreeMap::new();
        for key in [
            PACKAGE,
            CHANNELS,
            DEFAULT_CHANNEL,
            MEDIA_TYPE,
            MANIFESTS,
            METADATA,
        ] {
            let mut report = |code, message: String, hint| {
                findings.push(place.locate(&path![key], Finding::new(code, message, hint)));
            };
            match &map[key] {
                Value::Null => {}
                Value::String(text) => _ = values.insert(key, text.clone()),
                Value::Array(_) | Value::Object(_) => {
                    let hint = "write one string; channels are separated by commas";
                    report(
                        Code::AnnotationsInvalid,
                        format!("`{key}` is not a string"),
                        hint,
                    );
                }
                // OLM's reader turns these back into text, but not always into what was written.
                scalar => {
                    let read = json::to_string(scalar);
                    report(
                        Code::ImplicitType,
                        format!("`{key}` is not quoted, and is read as `{read}`"),
                        "quote it",
                    );
                    values.insert(key, read);
                }
            }
        }
        if values.get(PACKAGE).is_none_or(String::is_empty) {
            let hint = format!("add `{PACKAGE}: NAME` below `annotations:`");
            let finding = Finding::new(
                Code::AnnotationsInvalid,
                "the annotations name no package",
                hint,
            );
            findings.push(place.locate(&FieldPath::default(), finding));
        }
        Self {
            values,
            place: Some(place),
        }
    }
}
