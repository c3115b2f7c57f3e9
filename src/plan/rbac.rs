//! The accounts, roles and bindings that OLM generates from a CSV, with its exact names and hashes.

use serde_json::{Value, json};
use sha2::{Digest, Sha224};

use crate::bundle::csv::go_field;
use crate::object::kinds::{CSV, RBAC, RBAC_API};
use crate::object::{CsvName, FieldPath, Fields, ObjectId, path};
use crate::yaml::json;

const HASH_LABEL: &str = "olm.permissions.hash";
const MAX_NAME: usize = 63;

/// OLM copies the CSV's `apiVersion` as written, even a wrong one.
pub(crate) fn owner_reference(api_version: &str, csv: &str) -> Value {
    json!({"apiVersion": api_version, "kind": CSV, "name": csv, "uid": "", "controller": false, "blockOwnerDeletion": false})
}

pub(crate) fn owner_labels(csv: &str, namespace: &str) -> Value {
    json!({"olm.owner": csv, "olm.owner.kind": CSV, "olm.owner.namespace": namespace})
}

/// Each object with the CSV field that it comes from. An account appears once for each entry that names it.
pub(super) fn generate(csv: &Value, name: &str, namespace: &str) -> Vec<(Value, FieldPath)> {
    let (mut objects, owner) = (Vec::new(), owner_reference(csv["apiVersion"].text(), name));
    for (section, role_kind) in [
        ("permissions", "Role"),
        ("clusterPermissions", "ClusterRole"),
    ] {
        for (index, entry) in go_field(csv, &["spec", "install", "spec", section])
            .items()
            .iter()
            .enumerate()
        {
            let field = path!["spec", "install", "spec", section, index];
            let generated = for_entry(entry, role_kind, name, namespace, &owner);
            objects.extend(generated.into_iter().map(|object| (object, field.clone())));
        }
    }
    objects
}

fn for_entry(
    entry: &Value,
    role_kind: &str,
    csv: &str,
    namespace: &str,
    owner: &Value,
) -> Vec<Value> {
    let account = go_field(entry, &["serviceAccountName"]).text();
    let rules = go_rules(go_field(entry, &["rules"]));
    let permission = format!(
        r#"{{"serviceAccountName":{},"rules":{rules}}}"#,
        go_string(account)
    );
    let (csv_json, namespace_json, namespaced) =
        (go_string(csv), go_string(namespace), role_kind == "Role");
    let name = if namespaced {
        hashed_name(
            &format!("{csv}-{account}"),
            &format!(r#"{{"name":{csv_json},"permission":{permission}}}"#),
        )
    } else {
        hashed_name(
            csv,
            &format!(
                r#"{{"name":{csv_json},"namespace":{namespace_json},"permission":{permission}}}"#
            ),
        )
    };
    let metadata = |hashed: &str| {
        let mut metadata = json!({"name": name, "labels": owner_labels(csv, namespace)});
        metadata["labels"][HASH_LABEL] = hash(hashed).into();
        if namespaced {
            metadata["ownerReferences"] = json!([owner]);
        }
        metadata
    };
    let role_ref = format!(
        r#"{{"apiGroup":"{RBAC}","kind":"{role_kind}","name":{}}}"#,
        go_string(&name)
    );
    let subjects = format!(
        r#"[{{"kind":"ServiceAccount","name":{},"namespace":{namespace_json}}}]"#,
        go_string(account)
    );
    let mut objects = vec![
        json!({"apiVersion": RBAC_API, "kind": role_kind, "metadata": metadata(&rules), "rules": json::read_back(&rules)}),
        json!({
            "apiVersion": RBAC_API,
            "kind": format!("{role_kind}Binding"),
            "metadata": metadata(&format!(r#"{{"RoleRef":{role_ref},"Subjects":{subjects}}}"#)),
            "roleRef": json::read_back(&role_ref),
            "subjects": json::read_back(&subjects),
        }),
    ];
    if account != "default" {
        let metadata = json!({"name": account, "ownerReferences": [owner]});
        objects.push(json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}));
    }
    objects
}

/// Whether the object has the marks of a generated one, and nothing beyond them.
pub(super) fn looks_generated(id: &ObjectId, object: &Value, csv: &CsvName) -> bool {
    let only = |value: &Value, keys: &[&str]| value.entries().all(|(key, _)| keys.contains(&key));
    let (metadata, labels) = (&object["metadata"], &object["metadata"]["labels"]);
    if id.is("", "ServiceAccount") {
        return only(object, &["apiVersion", "kind", "metadata"])
            && only(metadata, &["name", "namespace", "ownerReferences"])
            && metadata["ownerReferences"]
                .items()
                .iter()
                .any(|owner| *owner == owner_reference(owner["apiVersion"].text(), csv.as_str()));
    }
    id.group == RBAC
        && labels["olm.owner"] == csv.as_str()
        && labels[HASH_LABEL].is_string()
        && only(
            labels,
            &[
                "olm.owner",
                "olm.owner.kind",
                "olm.owner.namespace",
                HASH_LABEL,
            ],
        )
        && only(
            metadata,
            &["name", "namespace", "labels", "ownerReferences"],
        )
        && only(
            object,
            &[
                "apiVersion",
                "kind",
                "metadata",
                "rules",
                "roleRef",
                "subjects",
            ],
        )
}

/// Go's JSON also escapes what is unsafe in HTML.
fn go_string(text: &str) -> String {
    let plain = json::text_of(|out| json::write_string(text, out));
    if plain.is_ascii() && !plain.contains(['<', '>', '&']) {
        return plain;
    }
    ['<', '>', '&', '\u{2028}', '\u{2029}']
        .into_iter()
        .fold(plain, |json, unsafe_character| {
            json.replace(
                unsafe_character,
                &format!("\\u{:04x}", u32::from(unsafe_character)),
            )
        })
}

fn go_list(list: &Value, item: impl Fn(&Value) -> String) -> String {
    match list.as_array() {
        Some(items) => format!("[{}]", items.iter().map(item).collect::<Vec<_>>().join(",")),
        None => "null".to_owned(),
    }
}

fn go_rules(rules: &Value) -> String {
    go_list(rules, |rule| {
        let fields = [
            "verbs",
            "apiGroups",
            "resources",
            "resourceNames",
            "nonResourceURLs",
        ]
        .into_iter();
        let written = fields
            .map(|key| (key, go_field(rule, &[key])))
            .filter(|(key, list)| *key == "verbs" || !list.is_blank());
        let members = written.map(|(key, list)| {
            format!(
                r#""{key}":{}"#,
                go_list(list, |item| go_string(item.text()))
            )
        });
        format!("{{{}}}", members.collect::<Vec<_>>().join(","))
    })
}

/// SHA-224 as a base-62 number.
fn hash(text: &str) -> String {
    const DIGITS: &[u8] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    let (mut number, mut digits) = (Sha224::digest(text), Vec::new());
    while number.iter().any(|&byte| byte != 0) {
        let remainder = number.iter_mut().fold(0, |carried: usize, byte| {
            let part = carried << 8 | usize::from(*byte);
            *byte = (part / 62) as u8;
            part % 62
        });
        digits.push(char::from(DIGITS[remainder]));
    }
    digits.into_iter().rev().collect()
}

fn hashed_name(base: &str, hashed: &str) -> String {
    let hash = hash(&format!("{hashed}\n"));
    // OLM forgets the dash in this test, so a name can have 64 characters.
    let kept = if base.len() + hash.len() > MAX_NAME {
        MAX_NAME - 1 - hash.len()
    } else {
        base.len()
    };
    format!("{}-{hash}", &base[..base.floor_char_boundary(kept)])
}
