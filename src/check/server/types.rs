//! Decodes objects into k8s-openapi's types, to find wrong types and unknown fields.

use k8s_openapi::api::{apps, core, networking, policy, rbac, scheduling};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{api_version, objects};
use crate::bundle::csv::{type_name, wrong_type_hint};
use crate::check::Subject;
use crate::check::cursor::Cursor;
use crate::finding::Code;
use crate::object::quantity::Quantity;
use crate::object::{FieldPath, Fields, Segment, kinds, quantity_paths, shorten};

/// A decoder stops at its first error, so each further one costs another pass.
const MAX_PASSES: usize = 20;
/// Stands in for a quantity that does not parse, so that decoding finds its path.
const NO_QUANTITY: Value = Value::Bool(false);

/// Finds a value that the server cannot decode, and a field that it drops.
pub(super) fn field_unknown_or_of_wrong_type(subject: &Subject<'_>) {
    for object in objects::all(subject, Code::WrongType) {
        if !object.step.is_generated() && api_version::is_current(object.step) {
            decode_object(&object);
        }
    }
}

fn decode_object(object: &Cursor<'_>) {
    let mut value = object.value.clone();
    quantity_paths::for_each_quantity(&mut value, &mut |quantity, _| {
        *quantity = if quantity.is_null() || Quantity::of(quantity).is_some() {
            "0".into()
        } else {
            NO_QUANTITY
        };
    });
    // The types refuse any API version but their own, which has its own rule.
    value.remove("apiVersion");
    match object.step.object().kind.as_str() {
        kinds::CSV => {
            let listed = object
                .get("spec")
                .get("install")
                .get("spec")
                .get("deployments");
            for (deployment, prepared) in listed
                .items()
                .zip(value["spec"]["install"]["spec"]["deployments"].items())
            {
                let deployment =
                    deployment.within(format!("Deployment {}", deployment.get("name").text()));
                decode::<Option<apps::v1::DeploymentSpec>>(
                    &deployment.get("spec"),
                    prepared["spec"].clone(),
                );
            }
        }
        kinds::CRD => decode::<apiextensions::v1::CustomResourceDefinition>(object, value),
        "ConfigMap" => decode::<core::v1::ConfigMap>(object, value),
        "Secret" => decode::<core::v1::Secret>(object, value),
        "Service" => decode::<core::v1::Service>(object, value),
        "ServiceAccount" => decode::<core::v1::ServiceAccount>(object, value),
        "Role" => decode::<rbac::v1::Role>(object, value),
        "RoleBinding" => decode::<rbac::v1::RoleBinding>(object, value),
        "ClusterRole" => decode::<rbac::v1::ClusterRole>(object, value),
        "ClusterRoleBinding" => decode::<rbac::v1::ClusterRoleBinding>(object, value),
        "PodDisruptionBudget" => decode::<policy::v1::PodDisruptionBudget>(object, value),
        "PriorityClass" => decode::<scheduling::v1::PriorityClass>(object, value),
        "NetworkPolicy" => decode::<networking::v1::NetworkPolicy>(object, value),
        _ => decode::<Option<ObjectMeta>>(&object.get("metadata"), value["metadata"].take()),
    }
}

type Failure = serde_path_to_error::Error<serde_json::Error>;

fn decode<T: DeserializeOwned>(at: &Cursor<'_>, value: Value) {
    let attempt = |value: &Value, unknown: &mut dyn FnMut(serde_ignored::Path<'_>)| {
        let mut note = |path: serde_ignored::Path<'_>| unknown(path);
        serde_path_to_error::deserialize::<_, T>(serde_ignored::Deserializer::new(value, &mut note))
            .err()
    };
    report(at, value, &attempt);
}

type Attempt<'a> = &'a dyn Fn(&Value, &mut dyn FnMut(serde_ignored::Path<'_>)) -> Option<Failure>;

fn report(at: &Cursor<'_>, mut value: Value, attempt: Attempt<'_>) {
    drop_nulls(&mut value);
    let mut unknown = Vec::new();
    for _ in 0..MAX_PASSES {
        unknown.clear();
        let Some(failure) = attempt(&value, &mut |path| unknown.push(ignored_path(&path))) else {
            break;
        };
        let (path, cause) = (error_path(failure.path()), failure.inner().to_string());
        let found = path.find(at.value);
        let (expected, stand_in) = expectation(&cause);
        if cause.contains("Quantity") {
            let problem = format!(
                "is {}, which is no quantity",
                shorten(&found.to_string(), 40)
            );
            at.fail_below(
                &path,
                problem,
                "write a number with an optional suffix, such as 500m, 1.5, 128Mi or 1G",
            );
        } else if !found.is_null() {
            // Never the decoder's own words, which quote the value, and that may be a secret.
            let actual = if found.is_string() && expected == "base64" {
                "other text"
            } else {
                type_name(found)
            };
            at.fail_below(
                &path,
                format!("must be {expected}, but is {actual}"),
                wrong_type_hint(expected, found),
            );
        }
        match path.find_mut(&mut value) {
            Some(place) if *place != stand_in => *place = stand_in,
            _ => break,
        }
    }
    let at = at.coded(Code::UnknownField);
    for path in unknown
        .iter()
        .filter(|path| !path.find(at.value).is_blank())
    {
        at.fail_below(
            path,
            "is no known field, and is dropped",
            "check its spelling and indentation, or remove it",
        );
    }
}

/// What a decoder asked for, and a value that lets it go on.
fn expectation(cause: &str) -> (&'static str, Value) {
    match cause.rsplit("expected ").next().unwrap_or_default() {
        "a string" => ("a string", json!("")),
        "a boolean" => ("true or false", json!(true)),
        "i32" | "i64" => ("a whole number of at most 32 bits", json!(0)),
        "f64" => ("a number", json!(0)),
        "a sequence" => ("a list", json!([])),
        _ if cause.contains("Quantity") => ("a quantity", json!("0")),
        _ if cause.contains("IntOrString") || cause.contains("32-bit integer") => {
            ("a whole number or a string", json!(0))
        }
        _ if cause.starts_with("invalid type")
            && !cause.contains("base64")
            && !cause.contains("time") =>
        {
            ("a map", json!({}))
        }
        _ if cause.contains("time") || cause.contains("parse") => {
            ("a timestamp", json!("2000-01-01T00:00:00Z"))
        }
        _ => ("base64", json!("")),
    }
}

/// Go takes a null for any type's zero value.
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            members.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

fn error_path(path: &serde_path_to_error::Path) -> FieldPath {
    let segment = |segment: &serde_path_to_error::Segment| match segment {
        serde_path_to_error::Segment::Seq { index } => Some(Segment::Index(*index)),
        serde_path_to_error::Segment::Map { key } => Some(Segment::Key(key.clone())),
        _ => None,
    };
    FieldPath(path.iter().filter_map(segment).collect())
}

fn ignored_path(path: &serde_ignored::Path<'_>) -> FieldPath {
    use serde_ignored::Path;
    match path {
        Path::Root => FieldPath::default(),
        Path::Seq { parent, index } => ignored_path(parent).child(*index),
        Path::Map { parent, key } => ignored_path(parent).child(key.as_str()),
        Path::Some { parent }
        | Path::NewtypeStruct { parent }
        | Path::NewtypeVariant { parent } => ignored_path(parent),
    }
}
