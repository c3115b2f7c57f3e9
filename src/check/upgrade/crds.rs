//! CRDs whose update OLM refuses, always or because of the custom resources that exist.

use serde_json::Value;

use super::updated;
use crate::check::cursor::Cursor;
use crate::check::server::schema::{INT_OR_STRING, PRESERVE};
use crate::check::{Subject, Version};
use crate::finding::Code;
use crate::object::{Fields, kinds, shorten};
use crate::yaml::json;

/// A regenerated CRD can tighten hundreds of fields. The rest are counted in one more finding.
const MAX_PER_VERSION: usize = 10;

pub(super) fn dropped(subject: &Subject<'_>, old: &Version<'_>) {
    for crd in old.of_kind(kinds::CRD).filter(|crd| {
        !subject
            .new
            .of_kind(kinds::CRD)
            .any(|new| new.object() == crd.object())
    }) {
        let problem = format!(
            "no longer comes with the CRD {}, which stays on the cluster with its data",
            crd.object().name
        );
        let hint = "keep shipping it, or tell users to migrate its custom resources and delete it";
        subject
            .at(&subject.new.release.csv, Code::CrdDropped)
            .fail(problem, hint);
    }
}

pub(super) fn versions(subject: &Subject<'_>, old: &Version<'_>) {
    for (step, before) in updated(subject, old).filter(|(step, _)| step.object().is_crd()) {
        let (listed, was) = (
            subject
                .at(step, Code::VersionDropped)
                .get("spec")
                .get("versions"),
            before.view().value(),
        );
        let old_versions = was["spec"]["versions"].items();
        for name in crd_versions(before).collect::<std::collections::BTreeSet<_>>() {
            let old = old_versions.iter().find(|version| version["name"] == name);
            let new = listed.items().find(|version| version.value["name"] == name);
            let is_shipped = crd_versions(step).any(|version| version == name);
            if !is_shipped && old.is_none_or(|version| version["storage"] == true) {
                let hint =
                    format!("keep {name}, with `storage: false`, until its objects are migrated");
                listed.coded(Code::StoredVersionDropped).fail(
                    format!("lacks {name}, which the installed CRD stores"),
                    hint,
                );
            } else if !is_shipped {
                let hint = format!("keep {name} if any earlier release stored it");
                listed.fail(format!("lacks {name}, which the installed CRD has"), hint);
            } else if let Some(new) = new {
                if old.is_some_and(|version| version["served"] == true)
                    && new.value["served"] != true
                {
                    new.get("served").fail(
                        format!("turns {name} off, which breaks its clients"),
                        "announce it, or keep serving it",
                    );
                }
                let old_schema = old
                    .and_then(|version| version.get("schema"))
                    .unwrap_or(&was["spec"]["validation"]);
                report_tightening(
                    name,
                    &old_schema["openAPIV3Schema"],
                    &new.get("schema").get("openAPIV3Schema"),
                );
            }
        }
    }
}

struct Tightening<'c> {
    at: Cursor<'c>,
    field: String,
    problem: String,
    /// Existing data may be refused, rather than dropped.
    refuses: bool,
}

fn report_tightening(version: &str, old: &Value, new: &Cursor<'_>) {
    let mut found = Vec::new();
    compare(old, &new.coded(Code::SchemaTightened), "", &mut found);
    found.sort_by_key(|each| !each.refuses);
    let crd = new.step.object();
    for Tightening {
        at,
        field,
        problem,
        refuses,
    } in found.iter().take(MAX_PER_VERSION)
    {
        let hint = match refuses {
            true => {
                "tighten it in a new API version instead; OLM refuses the upgrade if an existing resource does not pass"
            }
            false => "keep the field, marked as deprecated, until users have moved off it",
        };
        at.within(format!(
            "{crd}, {version} field {}",
            if field.is_empty() { "." } else { field }
        ))
        .fail(problem, hint);
    }
    if let Some(rest) = found.get(MAX_PER_VERSION..).filter(|rest| !rest.is_empty()) {
        let fields: Vec<_> = rest.iter().map(|each| each.field.as_str()).collect();
        let problem = format!(
            "tightens or removes {} more fields: {}",
            rest.len(),
            shorten(&fields.join(", "), 600)
        );
        new.coded(Code::SchemaTightened)
            .within(format!("{crd}, {version}"))
            .fail(problem, "see them all with `installplan diff --full`");
    }
}

fn compare<'c>(old: &Value, new: &Cursor<'c>, field: &str, found: &mut Vec<Tightening<'c>>) {
    if old == new.value || !new.value.is_object() {
        return;
    }
    let below = |key: &str| {
        if field.is_empty() {
            key.to_owned()
        } else {
            format!("{field}.{key}")
        }
    };
    let mut add = |at: Cursor<'c>, field: String, problem: String, refuses| {
        found.push(Tightening {
            at,
            field,
            problem,
            refuses,
        })
    };
    let (before, after) = (old["type"].text(), new.value["type"].text());
    let widens = (before, after) == ("integer", "number") || after.is_empty();
    if before != after && !widens && (!before.is_empty() || old[INT_OR_STRING] == true) {
        let before = if before.is_empty() {
            "int-or-string"
        } else {
            before
        };
        return add(
            new.get("type"),
            field.to_owned(),
            format!("changes its type from {before} to {after}"),
            true,
        );
    }
    for (keyword, problem) in stricter_keywords(old, new.value) {
        add(
            new.get(keyword),
            field.to_owned(),
            problem,
            keyword != PRESERVE,
        );
    }
    // The server fills in a default before it validates.
    for key in new
        .get("required")
        .items()
        .filter(|key| !old["required"].items().contains(key.value))
    {
        if new.value["properties"][key.text()]["default"].is_null() {
            add(
                key.clone(),
                below(key.text()),
                "is now required".to_owned(),
                true,
            );
        }
    }
    let keeps_unknown = new.value[PRESERVE] == true || !new.value["additionalProperties"].is_null();
    let is_implied =
        |key: &str| field.is_empty() && matches!(key, "apiVersion" | "kind" | "metadata");
    for (key, _) in old["properties"]
        .entries()
        .filter(|(key, _)| new.value["properties"].get(key).is_none())
    {
        if !keeps_unknown && !is_implied(key) {
            add(
                new.get("properties"),
                below(key),
                "is removed, so its stored values are dropped".to_owned(),
                false,
            );
        }
    }
    for (key, member) in new.get("properties").entries() {
        if let Some(old_member) = old["properties"].get(key) {
            compare(old_member, &member, &below(key), found);
        }
    }
    for key in ["items", "additionalProperties"]
        .into_iter()
        .filter(|key| old[key].is_object())
    {
        compare(&old[key], &new.get(key), &format!("{field}[*]"), found);
    }
}

fn stricter_keywords(old: &Value, new: &Value) -> Vec<(&'static str, String)> {
    let mut found = Vec::new();
    let shown = |value: &Value| shorten(&json::to_string(value), 100);
    let lost: Value = old["enum"]
        .items()
        .iter()
        .filter(|value| !new["enum"].items().contains(value))
        .cloned()
        .collect();
    match (old["enum"].is_blank(), new["enum"].is_blank()) {
        (true, false) => found.push((
            "enum",
            format!("is now limited to the enum {}", shown(&new["enum"])),
        )),
        (false, false) if !lost.is_blank() => {
            found.push(("enum", format!("loses {} from its enum", shown(&lost))))
        }
        _ => {}
    }
    let bounds = [
        "minimum",
        "minLength",
        "minItems",
        "minProperties",
        "maximum",
        "maxLength",
        "maxItems",
        "maxProperties",
    ];
    for keyword in bounds {
        let Some(bound) = new[keyword].as_f64().filter(|&bound| {
            keyword.ends_with("imum") || keyword.starts_with("max") || bound > 0.0
        }) else {
            continue;
        };
        if old[keyword].as_f64().is_none_or(|before| {
            if keyword.starts_with("min") {
                bound > before
            } else {
                bound < before
            }
        }) {
            found.push((
                keyword,
                format!("has a stricter {keyword}: {}", new[keyword]),
            ));
        }
    }
    for keyword in [
        "pattern",
        "multipleOf",
        "exclusiveMinimum",
        "exclusiveMaximum",
    ] {
        if new[keyword] != old[keyword] && !new[keyword].is_null() && new[keyword] != false {
            found.push((
                keyword,
                format!("has a new {keyword}: {}", shown(&new[keyword])),
            ));
        }
    }
    let rules = |schema: &Value| {
        schema["x-kubernetes-validations"]
            .items()
            .iter()
            .map(|each| each["rule"].clone())
            .collect::<Vec<_>>()
    };
    // A rule about `oldSelf` judges changes, not what is stored.
    for rule in rules(new)
        .iter()
        .filter(|rule| !rules(old).contains(rule) && !rule.text().contains("oldSelf"))
    {
        found.push((
            "x-kubernetes-validations",
            format!("has a new rule: {}", shown(rule)),
        ));
    }
    if old[PRESERVE] == true
        && new[PRESERVE] != true
        && new["type"] == "object"
        && new["additionalProperties"].is_null()
    {
        found.push((
            PRESERVE,
            "no longer keeps unknown fields, so those are dropped".to_owned(),
        ));
    }
    found
}

fn crd_versions(crd: &crate::Step) -> impl Iterator<Item = &str> {
    let versions = crd.body.crd().into_iter().flat_map(|crd| &crd.versions);
    versions.map(|version| version.name.as_str())
}
