//! Does to a manifest what OLM's Go types do, going by the server's own schema.
//!
//! Server-side apply refuses the unknown fields and nulls that a typed client drops before it sends.

use serde_json::{Map, Value, json};

use super::Error;
use super::api::Api;
use crate::object::{Fields, split_api_version};

/// Leaves the object as it is if the server publishes no schema for it.
pub(super) async fn conform(api: &Api, object: &mut Value) -> Result<(), Error> {
    let (group, version) = split_api_version(object["apiVersion"].text());
    let identity = json!({"group": group, "version": version, "kind": object["kind"]});
    let api_version = object["apiVersion"].text().to_owned();
    // The schema of a new CRD is published a moment after the CRD is served.
    for attempt in 1.. {
        let document = api
            .openapi(&api_version, |known| find(known, &identity).is_some())
            .await?;
        if let Some(schema) = find(&document, &identity) {
            let fills = object["kind"] == crate::object::kinds::CSV;
            Schemas {
                all: &document["components"]["schemas"],
                fills,
            }
            .conform(object, schema);
            break;
        }
        if !api.sleep_before_retry(attempt, 5).await {
            break;
        }
    }
    Ok(())
}

fn find<'d>(document: &'d Value, identity: &Value) -> Option<&'d Value> {
    let mut schemas = document["components"]["schemas"]
        .entries()
        .map(|(_, schema)| schema);
    schemas.find(|schema| {
        schema["x-kubernetes-group-version-kind"]
            .items()
            .contains(identity)
    })
}

struct Schemas<'d> {
    all: &'d Value,
    /// Also writes defaults, and zero values for required fields. Built-in kinds get those from the server.
    fills: bool,
}

impl<'d> Schemas<'d> {
    fn resolved(&self, schema: &'d Value) -> &'d Value {
        let reference = schema["$ref"]
            .as_str()
            .or(schema["allOf"][0]["$ref"].as_str());
        reference
            .and_then(|reference| self.all.get(reference.rsplit('/').next()?))
            .unwrap_or(schema)
    }

    fn conform(&self, value: &mut Value, schema: &'d Value) {
        let schema = self.resolved(schema);
        if value.is_null() {
            *value = zero(schema);
        }
        match value {
            Value::Array(items) => items
                .iter_mut()
                .for_each(|item| self.conform(item, &schema["items"])),
            Value::Object(members) if schema["properties"].is_object() => {
                self.conform_struct(members, schema)
            }
            Value::Object(members) if schema["additionalProperties"].is_object() => {
                members
                    .values_mut()
                    .for_each(|member| self.conform(member, &schema["additionalProperties"]));
            }
            _ => {}
        }
    }

    fn conform_struct(&self, members: &mut Map<String, Value>, schema: &'d Value) {
        let fields = &schema["properties"];
        for (key, mut member) in std::mem::take(members)
            .into_iter()
            .filter(|(_, member)| !member.is_null())
        {
            let exact = fields.get(&key).map(|field| (key.as_str(), field));
            match exact.or_else(|| {
                fields
                    .entries()
                    .find(|(known, _)| known.eq_ignore_ascii_case(&key))
            }) {
                Some((known, field)) => {
                    self.conform(&mut member, field);
                    members.insert(known.to_owned(), member);
                }
                None if schema["x-kubernetes-preserve-unknown-fields"] == true => {
                    _ = members.insert(key, member)
                }
                None => {}
            }
        }
        for (key, field) in fields.entries().filter(|_| self.fills) {
            let is_required = || schema["required"].texts().any(|required| required == key);
            let filler = field
                .get("default")
                .cloned()
                .or_else(|| is_required().then(|| zero(field)));
            if let Some(filler) = filler.filter(|filler| !filler.is_null()) {
                members.entry(key).or_insert(filler);
            }
        }
    }
}

fn zero(schema: &Value) -> Value {
    match schema["type"].text() {
        "string" => json!(""),
        "boolean" => json!(false),
        "integer" => json!(0),
        "object" => json!({}),
        _ => Value::Null,
    }
}
