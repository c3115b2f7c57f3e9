//! Fits an object to the OpenAPI schema that this server publishes for its kind.
//!
//! OLM creates and updates objects, and the server then drops the fields that it does not know.
//! Server-side apply refuses such fields instead, so they are dropped here first. A `View` cannot
//! do that, because a server may be older or newer than our tables.

use serde_json::{Map, Value, json};

use super::Error;
use super::api::Api;
use crate::object::{Fields, kinds, split_api_version};

/// How often the schema is asked for. That of a new CRD is published a moment after it is served.
const ATTEMPTS: u32 = 5;

/// Leaves the object as it is if the server publishes no schema for it.
pub(super) async fn fit(api: &Api, object: &mut Value) -> Result<(), Error> {
    let api_version = object["apiVersion"].text().to_owned();
    let (group, version) = split_api_version(&api_version);
    let gvk = json!({"group": group, "version": version, "kind": object["kind"]});
    for attempt in 1.. {
        let document = api
            .openapi(&api_version, |cached| schema_of(cached, &gvk).is_some())
            .await?;
        if let Some(schema) = schema_of(&document, &gvk) {
            let fitter = Fitter {
                definitions: &document["components"]["schemas"],
                fills_missing_fields: object["kind"] == kinds::CSV,
            };
            fitter.fit(object, schema);
            break;
        }
        if !api.sleep_before_retry(attempt, ATTEMPTS).await {
            break;
        }
    }
    Ok(())
}

fn schema_of<'d>(document: &'d Value, gvk: &Value) -> Option<&'d Value> {
    for (_name, schema) in document["components"]["schemas"].entries() {
        let described = schema["x-kubernetes-group-version-kind"].items();
        if described.contains(gvk) {
            return Some(schema);
        }
    }
    None
}

struct Fitter<'d> {
    /// The document's schemas by name, which is what a `$ref` points to.
    definitions: &'d Value,
    /// Whether to write defaults, and the zero values that OLM's Go types send for required fields.
    /// The server does that itself for its built-in kinds.
    fills_missing_fields: bool,
}

impl<'d> Fitter<'d> {
    fn fit(&self, value: &mut Value, schema: &'d Value) {
        let schema = self.follow_reference(schema);
        if value.is_null() {
            *value = zero_value(schema);
        }
        match value {
            Value::Array(items) => {
                for item in items {
                    self.fit(item, &schema["items"]);
                }
            }
            Value::Object(members) if schema["properties"].is_object() => {
                self.fit_fields(members, schema);
                if self.fills_missing_fields {
                    fill_missing_fields(members, schema);
                }
            }
            Value::Object(members) if schema["additionalProperties"].is_object() => {
                for member in members.values_mut() {
                    self.fit(member, &schema["additionalProperties"]);
                }
            }
            _ => {}
        }
    }

    /// Drops nulls and unknown fields, and fits the rest.
    fn fit_fields(&self, members: &mut Map<String, Value>, schema: &'d Value) {
        let fields = &schema["properties"];
        let keeps_unknown = schema["x-kubernetes-preserve-unknown-fields"] == true;
        members.retain(|key, member| {
            let is_known = fields.get(key).is_some();
            !member.is_null() && (is_known || keeps_unknown)
        });
        for (key, member) in members {
            if let Some(field) = fields.get(key) {
                self.fit(member, field);
            }
        }
    }

    /// A field with a description or a default of its own has its `$ref` inside an `allOf`.
    fn follow_reference(&self, schema: &'d Value) -> &'d Value {
        let direct = schema["$ref"].as_str();
        let Some(reference) = direct.or(schema["allOf"][0]["$ref"].as_str()) else {
            return schema;
        };
        let name = reference.trim_start_matches("#/components/schemas/");
        self.definitions.get(name).unwrap_or(schema)
    }
}

fn fill_missing_fields(members: &mut Map<String, Value>, schema: &Value) {
    for (key, field) in schema["properties"].entries() {
        let is_required = schema["required"].texts().any(|required| required == key);
        let filler = match field.get("default") {
            Some(default) => default.clone(),
            None if is_required => zero_value(field),
            None => continue,
        };
        if !filler.is_null() {
            members.entry(key).or_insert(filler);
        }
    }
}

fn zero_value(schema: &Value) -> Value {
    match schema["type"].text() {
        "string" => json!(""),
        "boolean" => json!(false),
        "integer" => json!(0),
        "object" => json!({}),
        _ => Value::Null,
    }
}
