//! A small model of how OLM runs an InstallPlan. It shares no code with the library.
//!
//! It models an upgrade: another CSV owns the plan's CRDs already, and OLM's namespace has every
//! pull secret.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::{Value, json};

/// All that a run leaves behind, or may leave out.
#[derive(Debug, Default, PartialEq)]
pub struct Outcome {
    /// By `Kind/name`.
    objects: BTreeMap<String, Value>,
    /// The objects whose failure would not fail the plan.
    optional: BTreeSet<String>,
    runs_as: Value,
    is_complete: bool,
}

impl Outcome {
    /// Whether each object is as one of those runs leaves it, and all else as all of them do.
    pub fn is_a_mix_of(&self, runs: &[Self]) -> bool {
        let is_alike = |run: &Self| {
            self.objects.keys().eq(run.objects.keys())
                && self.optional == run.optional
                && self.runs_as == run.runs_as
                && self.is_complete == run.is_complete
        };
        let mut objects = self.objects.iter();
        runs.iter().all(is_alike)
            && objects.all(|(key, object)| runs.iter().any(|run| run.objects[key] == *object))
    }
}

/// A bundle that references can name.
pub struct Unpacked {
    /// The text of the reference that names it.
    pub reference: String,
    /// The inline steps that OLM builds from it.
    pub steps: Vec<Value>,
}

pub fn run(install_plan: &Value, bundles: &[Unpacked]) -> Outcome {
    let status = &install_plan["status"];
    let mut run = Run {
        install_plan,
        bundles,
        first_references: BTreeMap::new(),
        required: BTreeSet::new(),
        outcome: Outcome::default(),
    };
    run.outcome.runs_as = status["attenuatedServiceAccountRef"].clone();
    if status["phase"] != "RequiresApproval" {
        return run.outcome;
    }
    let mut steps = status["plan"].as_array().unwrap().iter();
    run.outcome.is_complete = steps.all(|step| run.step(step).is_some());
    run.outcome.optional = &run.outcome.optional - &run.required;
    run.outcome
}

struct Run<'r> {
    install_plan: &'r Value,
    bundles: &'r [Unpacked],
    first_references: BTreeMap<String, Value>,
    required: BTreeSet<String>,
    outcome: Outcome,
}

impl Run<'_> {
    /// `None` if the step fails, which ends the run.
    fn step(&mut self, step: &Value) -> Option<()> {
        let manifest = self.manifest(step)?;
        match text(&step["status"]) {
            "Present" | "Created" | "WaitingForApi" => return Some(()),
            "Unknown" | "NotPresent" => {}
            _ => return None,
        }
        let kind = text(&step["resource"]["kind"]);
        let key;
        let object;
        if kind == "Secret" {
            key = format!("BundleSecret/{}", text(&step["resource"]["name"]));
            object = json!("a copy of the pull secret");
        } else {
            object = self.object(kind, &manifest, text(&step["resolving"]))?;
            key = format!("{kind}/{}", text(&object["metadata"]["name"]));
        }
        if step["optional"] == true {
            self.outcome.optional.insert(key.clone());
        } else {
            self.required.insert(key.clone());
        }
        let is_never_updated = matches!(kind, "ClusterServiceVersion" | "Secret");
        if !is_never_updated || !self.outcome.objects.contains_key(&key) {
            self.outcome.objects.insert(key, object);
        }
        Some(())
    }

    fn manifest(&mut self, step: &Value) -> Option<String> {
        let written = text(&step["resource"]["manifest"]);
        let Some(reference) = reference(written) else {
            return Some(written.to_owned());
        };
        let resolving = text(&step["resolving"]).to_owned();
        let first = self.first_references.entry(resolving).or_insert(reference);
        let (bundle, genuine) = self.bundles.iter().find_map(|bundle| {
            let genuine = self::reference(&bundle.reference)?;
            let is_named =
                first["name"] == genuine["name"] && first["namespace"] == genuine["namespace"];
            is_named.then_some((bundle, genuine))
        })?;
        // `replaces` and `properties` go into the CSV alone, which is then another one.
        if step["resource"]["kind"] == "ClusterServiceVersion" && *first != genuine {
            return None;
        }
        let fields = ["group", "version", "kind", "name"];
        let found = bundle.steps.iter().find(|each| {
            let mut fields = fields.iter();
            fields.all(|field| each["resource"][field] == step["resource"][field])
        })?;
        Some(text(&found["resource"]["manifest"]).to_owned())
    }

    fn object(&self, kind: &str, manifest: &str, resolving: &str) -> Option<Value> {
        let mut object = decode(manifest)?;
        let fields = object.as_object_mut()?;
        fields.remove("kind");
        fields.remove("apiversion");
        let status = fields.remove("status");
        if kind == "Service" && status.is_some_and(|status| !status.is_object()) {
            return None;
        }
        let metadata = fields.get_mut("metadata")?.as_object_mut()?;
        let namespace = metadata.remove("namespace");
        if namespace.is_some_and(|namespace| !namespace.is_string()) {
            return None;
        }

        let mut owners = Vec::new();
        let stated = object["metadata"]["ownerreferences"].as_array();
        for owner in stated.into_iter().flatten() {
            owners.push(text(&owner["name"]).to_owned());
        }
        if matches!(kind, "BundleSecret" | "ConfigMap" | "Service") {
            owners.push(resolving.to_owned());
        }
        for owner in &owners {
            let csv = format!("ClusterServiceVersion/{owner}");
            self.outcome.objects.get(&csv)?;
        }
        object["owners"] = json!(owners);

        let listed = self.install_plan["spec"]["clusterServiceVersionNames"].as_array()?;
        if kind == "ClusterServiceVersion" && !listed.contains(&object["metadata"]["name"]) {
            return None;
        }
        Some(object)
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn reference(manifest: &str) -> Option<Value> {
    let decoded = decode(manifest)?;
    let mut reference = json!({});
    for field in [
        "kind",
        "name",
        "namespace",
        "catalogsourcename",
        "catalogsourcenamespace",
        "replaces",
        "properties",
    ] {
        let value = match &decoded[field] {
            Value::Null => "",
            value => value.as_str()?,
        };
        if value.is_empty() && !matches!(field, "replaces" | "properties") {
            return None;
        }
        reference[field] = value.into();
    }
    (reference["kind"] == "ConfigMap").then_some(reference)
}

/// Decodes as Go does into a struct. The names of fields come out in lower case.
fn decode(manifest: &str) -> Option<Value> {
    let written: Written = serde_json::from_str(manifest).ok()?;
    let mut decoded = Value::Null;
    merge(written, "", &mut decoded);
    Some(decoded)
}

fn merge(written: Written, field: &str, into: &mut Value) {
    match written {
        Written::Other(Value::Null) => {}
        Written::Other(value) => *into = value,
        Written::Map(Members(members)) => {
            if !into.is_object() {
                *into = json!({});
            }
            let is_go_map = matches!(field, "annotations" | "data" | "labels" | "stringdata");
            for (mut key, member) in members {
                if !is_go_map {
                    key = key.to_lowercase();
                }
                merge(member, &key, &mut into[&key]);
            }
        }
    }
}

#[derive(serde::Deserialize)]
#[serde(untagged)]
enum Written {
    Map(Members),
    Other(Value),
}

/// The members of a map in the order of the text, with all repeats.
struct Members(Vec<(String, Written)>);

impl<'de> Deserialize<'de> for Members {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
