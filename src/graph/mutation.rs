//! `config.kubernetes.io/apply-time-mutation`: copying a field of a live object into a manifest.

use std::sync::Arc;

use serde_json::Value;

use crate::object::kinds::{self, Scope};
use crate::object::{Fields, ObjectId, split_api_version};
use crate::yaml::{self, json};

pub(crate) const ANNOTATION: &str = "config.kubernetes.io/apply-time-mutation";
pub(super) const HINT: &str = "write a string that holds a YAML list; each entry has `sourceRef` (kind, name, and group \
    and namespace where needed), `sourcePath` and `targetPath` such as `$.spec.ports[0].port`, and optionally `token`";

pub(crate) struct Substitution {
    pub source: ObjectId,
    source_path: JsonPath,
    target_path: JsonPath,
    token: String,
}

pub(crate) fn substitutions(
    target: &ObjectId,
    manifest: &Value,
) -> Result<Vec<Substitution>, String> {
    let text = match &manifest["metadata"]["annotations"][ANNOTATION] {
        Value::Null => return Ok(Vec::new()),
        other => other.as_str().ok_or("it is not a string")?,
    };
    let tree =
        yaml::parse(&Arc::new(yaml::decode(text.into()).text)).map_err(|error| error.cause)?;
    let listed = tree
        .documents()
        .next()
        .filter(|root| root.is_list())
        .ok_or("it holds no list")?
        .to_value();
    let read = |entry: &Value| {
        let reference = &entry["sourceRef"];
        let (kind, name) = (reference["kind"].text(), reference["name"].text());
        if kind.is_empty() || name.is_empty() {
            return Err("a `sourceRef` lacks its kind or name".to_owned());
        }
        let group = reference["group"]
            .as_str()
            .unwrap_or(split_api_version(reference["apiVersion"].text()).0);
        let implied = target
            .namespace
            .as_deref()
            .filter(|_| kinds::built_in_scope(group, kind) != Some(Scope::Cluster));
        Ok(Substitution {
            source: ObjectId::new(
                group,
                kind,
                reference["namespace"].as_str().or(implied),
                name,
            ),
            source_path: JsonPath::parse(entry["sourcePath"].text())?,
            target_path: JsonPath::parse(entry["targetPath"].text())?,
            token: entry["token"].text().to_owned(),
        })
    };
    listed.items().iter().map(read).collect()
}

impl Substitution {
    pub fn make(&self, source: &Value, target: &mut Value) -> Result<(), String> {
        let missing = |path: &JsonPath, whose: &str| {
            format!("`{}` matches no single field of {whose}", path.text)
        };
        let value = self
            .source_path
            .pointer(source)
            .and_then(|pointer| source.pointer(&pointer));
        let value = value.ok_or_else(|| missing(&self.source_path, &self.source.to_string()))?;
        let place = self
            .target_path
            .pointer(target)
            .and_then(|pointer| target.pointer_mut(&pointer));
        let place = place.ok_or_else(|| missing(&self.target_path, "the manifest"))?;
        *place = match place.as_str() {
            _ if self.token.is_empty() => value.clone(),
            Some(text) => text.replace(&self.token, &as_text(value)).into(),
            None => {
                return Err(format!(
                    "`{}` is not a string, so it holds no token",
                    self.target_path.text
                ));
            }
        };
        Ok(())
    }
}

fn as_text(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| json::to_string(value), str::to_owned)
}

/// The JSONPath that these annotations use. The crates for RFC 9535 refuse its bare keys with dashes.
struct JsonPath {
    text: String,
    steps: Vec<Selector>,
}

enum Selector {
    /// A key or an index.
    Member(String),
    /// The list item whose field has this value.
    Matching { field: String, value: String },
}

impl JsonPath {
    fn parse(text: &str) -> Result<Self, String> {
        let steps = Self::selectors(text).filter(|steps| !steps.is_empty());
        Ok(Self {
            text: text.to_owned(),
            steps: steps.ok_or_else(|| format!("`{text}` is not a path to one field"))?,
        })
    }

    fn selectors(text: &str) -> Option<Vec<Selector>> {
        let unquoted = |text: &str| text.trim().trim_matches(['"', '\'']).to_owned();
        let (mut rest, mut steps) = (text.trim().strip_prefix('$')?, Vec::new());
        while !rest.is_empty() {
            if let Some(key) = rest.strip_prefix('.').filter(|key| !key.starts_with('[')) {
                let end = key.find(['.', '[']).unwrap_or(key.len());
                steps.push(Selector::Member(
                    Some(&key[..end])
                        .filter(|key| !matches!(*key, "" | "*"))?
                        .to_owned(),
                ));
                rest = &key[end..];
                continue;
            }
            let (inside, after) = rest
                .trim_start_matches('.')
                .strip_prefix('[')?
                .split_once(']')?;
            steps.push(match inside.strip_prefix("?(@.") {
                Some(filter) => {
                    let (field, value) = filter.strip_suffix(')')?.split_once("==")?;
                    Selector::Matching {
                        field: unquoted(field),
                        value: unquoted(value),
                    }
                }
                None if inside.starts_with(['"', '\'']) => Selector::Member(unquoted(inside)),
                None => Selector::Member(inside.parse::<usize>().ok()?.to_string()),
            });
            rest = after;
        }
        Some(steps)
    }

    fn pointer(&self, root: &Value) -> Option<String> {
        self.steps.iter().try_fold(String::new(), |pointer, step| {
            let member = match step {
                Selector::Member(key) => key.replace('~', "~0").replace('/', "~1"),
                Selector::Matching { field, value } => {
                    let matches = |item: &Value| {
                        as_text(field.split('.').fold(item, |at, key| &at[key])) == *value
                    };
                    let mut found = root
                        .pointer(&pointer)?
                        .items()
                        .iter()
                        .enumerate()
                        .filter(|(_, item)| matches(item));
                    found
                        .next()
                        .filter(|_| found.next().is_none())?
                        .0
                        .to_string()
                }
            };
            Some(format!("{pointer}/{member}"))
        })
    }
}
