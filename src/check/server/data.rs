//! ConfigMaps and Secrets.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::bundle::config_map::MAX_SIZE;
use crate::check::cursor::Cursor;
use crate::object::{Fields, NameRule};

/// The bytes under each key, as the server stores them.
pub(in crate::check) fn contents(object: &Value) -> BTreeMap<&str, Vec<u8>> {
    let (encoded, plain) = if object["kind"] == "Secret" {
        ("data", "stringData")
    } else {
        ("binaryData", "data")
    };
    let decode = |value: &Value| {
        BASE64_STANDARD
            .decode(value.text().replace(['\r', '\n'], ""))
            .unwrap_or_default()
    };
    let decoded = object[encoded]
        .entries()
        .map(|(key, value)| (key, decode(value)));
    decoded
        .chain(
            object[plain]
                .entries()
                .map(|(key, value)| (key, value.text().into())),
        )
        .collect()
}

fn keys_and_size(object: &Cursor<'_>, sections: [&'static str; 2]) {
    for (key, value) in sections
        .into_iter()
        .flat_map(|section| object.get(section).entries())
    {
        value.judge_name("has the key", key, NameRule::DataKey);
    }
    let size: usize = contents(object.value).values().map(Vec::len).sum();
    if size > MAX_SIZE {
        object.fail(
            format!("holds {size} bytes, and the limit is {MAX_SIZE}"),
            "split it, or put the data into an image",
        );
    }
}

pub(super) fn config_map(config_map: &Cursor<'_>) {
    keys_and_size(config_map, ["data", "binaryData"]);
    for (_, value) in config_map
        .get("binaryData")
        .entries()
        .filter(|(key, _)| config_map.value["data"].get(key).is_some())
    {
        value.fail("is also in `data`", "remove one of the two");
    }
}

pub(super) fn secret(secret: &Cursor<'_>) {
    keys_and_size(secret, ["data", "stringData"]);
    let (kind, contents) = (secret.get("type"), contents(secret.value));
    let has = |key: &str| contents.contains_key(key);
    let has_json = |key: &str| {
        contents
            .get(key)
            .is_some_and(|bytes| serde_json::from_slice::<serde_json::Map<_, _>>(bytes).is_ok())
    };
    let account =
        secret.value["metadata"]["annotations"]["kubernetes.io/service-account.name"].text();
    let needed = match kind
        .text()
        .strip_prefix("kubernetes.io/")
        .unwrap_or_default()
    {
        "tls" if !has("tls.crt") || !has("tls.key") => "the keys tls.crt and tls.key",
        "basic-auth" if !has("username") && !has("password") => "the key username or password",
        "ssh-auth" if contents.get("ssh-privatekey").is_none_or(Vec::is_empty) => {
            "the key ssh-privatekey"
        }
        "dockercfg" if !has_json(".dockercfg") => "JSON under the key .dockercfg",
        "dockerconfigjson" if !has_json(".dockerconfigjson") => {
            "JSON under the key .dockerconfigjson"
        }
        "service-account-token" if account.is_empty() => {
            "the annotation kubernetes.io/service-account.name"
        }
        _ => return,
    };
    kind.fail(
        format!("is {}, which needs {needed}", kind.text()),
        "add that, or use the type Opaque",
    );
}
