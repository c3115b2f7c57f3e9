//! Checks that a successful answer is what was asked for.
//!
//! A gateway in front of the server can answer 200 with a page of its own. Callers delete and
//! prune by what is absent, so such an answer is an error, and never an empty list or object.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::send::HttpRequest;
use crate::cluster::Error;
use crate::object::Fields;

/// One answer to a list request.
pub(super) struct Page {
    pub items: Vec<Value>,
    /// The token that asks for the next page. It is empty on the last one.
    pub continue_token: String,
}

/// The error for an answer that is not the `expected` one. The answer may hold a Secret, so it is
/// not quoted.
pub(super) fn unexpected(request: &HttpRequest, expected: &str) -> Error {
    let method = request.method();
    let path = request.uri().path();
    Error::Unreachable(format!("the answer to {method} {path} is not {expected}"))
}

/// Whether the value is an object of the API, with this name unless `name` is empty.
pub(super) fn is_object(value: &Value, name: &str) -> bool {
    let actual = value["metadata"]["name"].text();
    !actual.is_empty() && (name.is_empty() || actual == name)
}

pub(super) fn object(request: &HttpRequest, answer: Value, name: &str) -> Result<Value, Error> {
    if !is_object(&answer, name) {
        return Err(unexpected(request, "that object"));
    }
    Ok(answer)
}

/// The server answers a deletion with the object, or with a `Status` if it is gone at once.
pub(super) fn deletion(request: &HttpRequest, answer: &Value, name: &str) -> Result<(), Error> {
    let is_success = answer["kind"] == "Status" && answer["status"] == "Success";
    if !is_success && !is_object(answer, name) {
        return Err(unexpected(request, "the outcome of a deletion"));
    }
    Ok(())
}

pub(super) fn page(request: &HttpRequest, answer: Value) -> Result<Page, Error> {
    read_page(answer).ok_or_else(|| unexpected(request, "a list of objects"))
}

fn read_page(mut answer: Value) -> Option<Page> {
    let Value::Array(items) = answer.remove("items")? else {
        return None;
    };
    if answer["kind"].text().is_empty() || !items.iter().all(|item| is_object(item, "")) {
        return None;
    }
    let continue_token = match answer["metadata"].as_object()?.get("continue") {
        Some(token) => token.as_str()?.to_owned(),
        None => String::new(),
    };
    Some(Page {
        items,
        continue_token,
    })
}

/// Decodes a discovery document, whose content is the list in `field`.
pub(super) fn discovery<T: DeserializeOwned>(
    request: &HttpRequest,
    answer: &Value,
    field: &str,
) -> Result<T, Error> {
    // k8s-openapi would read a missing list as an empty one.
    if answer[field].is_array()
        && let Ok(document) = T::deserialize(answer)
    {
        return Ok(document);
    }
    Err(unexpected(request, "a discovery document"))
}
