//! `config.kubernetes.io/apply-time-mutation`: copying a field of a live object into a manifest.
//!
//! The annotation holds a YAML list, which [`substitutions`] reads. Planning makes the source of
//! each entry a dependency. Applying fetches that source and calls [`Substitution::make`] just
//! before it writes the manifest.

use std::sync::Arc;

use serde_json::Value;

use super::json_path::{JsonPath, as_text};
use crate::object::{Fields, ObjectId, Scope, built_in_scope, split_api_version};
use crate::yaml;

pub(crate) const ANNOTATION: &str = "config.kubernetes.io/apply-time-mutation";
pub(super) const HINT: &str = "write a string that holds a YAML list; each entry has `sourceRef` \
    (kind, name, and group and namespace where needed), `sourcePath` and `targetPath` such as \
    `$.spec.ports[0].port`, and optionally `token`";

/// One entry of the annotation.
pub(crate) struct Substitution {
    /// The live object to read from.
    pub source: ObjectId,
    source_path: JsonPath,
    target_path: JsonPath,
    /// The text to replace within the target field. Without one, the whole field is replaced.
    token: Option<String>,
}

/// The entries of the manifest's annotation, or the reason why it cannot be read.
pub(crate) fn substitutions(
    target: &ObjectId,
    manifest: &Value,
) -> Result<Vec<Substitution>, String> {
    let list = match &manifest["metadata"]["annotations"][ANNOTATION] {
        Value::Null => return Ok(Vec::new()),
        Value::String(text) => parse_list(text)?,
        _ => return Err("it is not a string".to_owned()),
    };
    list.items()
        .iter()
        .map(|entry| Substitution::from_entry(entry, target))
        .collect()
}

fn parse_list(text: &str) -> Result<Value, String> {
    // That is room for thousands of substitutions, but aliases could ask for far more.
    const MAX_MEMORY: u64 = 16 << 20;
    let source = Arc::new(yaml::decode(text.into()).text);
    let tree = yaml::parse(&source).map_err(|error| error.cause)?;
    match tree.documents().next() {
        Some(root) if root.memory_cost(MAX_MEMORY) > MAX_MEMORY => {
            Err("it is too large".to_owned())
        }
        Some(root) if root.is_list() => Ok(root.to_value()),
        _ => Err("it holds no list".to_owned()),
    }
}

/// The object that a `sourceRef` names. By default it is in the namespace of `target`.
fn source_object(reference: &Value, target: &ObjectId) -> Result<ObjectId, String> {
    let kind = reference["kind"].text();
    let name = reference["name"].text();
    if kind.is_empty() || name.is_empty() {
        return Err("a `sourceRef` lacks its kind or name".to_owned());
    }
    let (api_version_group, _) = split_api_version(reference["apiVersion"].text());
    let group = reference["group"].as_str().unwrap_or(api_version_group);
    let is_cluster_scoped = built_in_scope(group, kind) == Some(Scope::Cluster);
    let namespace = match reference["namespace"].as_str() {
        Some(stated) => Some(stated),
        None if is_cluster_scoped => None,
        None => target.namespace.as_deref(),
    };
    Ok(ObjectId::new(group, kind, namespace, name))
}

impl Substitution {
    fn from_entry(entry: &Value, target: &ObjectId) -> Result<Self, String> {
        let token = match entry["token"].text() {
            "" => None,
            token => Some(token.to_owned()),
        };
        Ok(Self {
            source: source_object(&entry["sourceRef"], target)?,
            source_path: JsonPath::parse(entry["sourcePath"].text())?,
            target_path: JsonPath::parse(entry["targetPath"].text())?,
            token,
        })
    }

    /// Copies the field from the live object `source` into the manifest `target`.
    pub fn make(&self, source: &Value, target: &mut Value) -> Result<(), String> {
        let Self {
            source_path,
            target_path,
            ..
        } = self;
        let Some(value) = source_path.find(source) else {
            let object = &self.source;
            return Err(format!(
                "`{source_path}` matches no single field of {object}"
            ));
        };
        let Some(field) = target_path.find_mut(target) else {
            return Err(format!(
                "`{target_path}` matches no single field of the manifest"
            ));
        };
        let Some(token) = &self.token else {
            *field = value.clone();
            return Ok(());
        };
        let Value::String(text) = field else {
            return Err(format!(
                "`{target_path}` is not a string, so it holds no token"
            ));
        };
        *text = text.replace(token, &as_text(value));
        Ok(())
    }
}
