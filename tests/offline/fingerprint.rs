//! What keeps the fingerprint, what changes it, and its encoding.

use installplan::{Approval, Bundle, Fingerprint, Planner};
use proptest::prelude::*;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::draft::{CONTAINER, Draft};
use crate::support::{Dice, EXAMPLES, files_of, set, yaml};
use crate::{plan_of, planner, seeded};

/// Users store these. They may never change.
#[test]
fn known_values_are_pinned() {
    let pinned = include_str!("../data/stored/fingerprints.txt");
    let now = EXAMPLES.map(|example| {
        format!(
            "{}  {example}\n",
            plan_of(&Bundle::from_dir(example).unwrap()).fingerprint()
        )
    });
    assert_eq!(now.concat(), pinned);
}

#[test]
fn the_documented_encoding_gives_the_fingerprint() {
    let hash = |fields: Vec<Vec<u8>>| {
        Sha256::digest(
            fields
                .iter()
                .flat_map(|field| [&(field.len() as u64).to_be_bytes()[..], field].concat())
                .collect::<Vec<_>>(),
        )
        .to_vec()
    };
    let plan = plan_of(&Bundle::from_dir("bundles/queue").unwrap());
    let mut fields: Vec<Vec<u8>> = ["installplan/plan/v1", "operators", "catalog", "olm"]
        .map(Vec::from)
        .into();
    for step in plan.steps() {
        let (id, mut manifest) = (step.object(), step.manifest().clone());
        if id.kind == "ClusterServiceVersion" {
            let resources =
                "{requests: {cpu: '2e0', memory: '67108864e0'}, limits: {memory: '536870912e0'}}";
            set(
                &mut manifest,
                &format!("{CONTAINER}/resources"),
                yaml(resources),
            );
        }
        manifest.sort_all_objects();
        let version = manifest["apiVersion"]
            .as_str()
            .unwrap()
            .rsplit('/')
            .next()
            .unwrap();
        let namespace = id.namespace.as_deref().unwrap_or("");
        let texts = [
            "installplan/step/v1",
            step.resolving().as_str(),
            &id.group,
            version,
            &id.kind,
            namespace,
            &id.name,
        ];
        fields.push(hash(
            texts
                .map(Vec::from)
                .into_iter()
                .chain([Sha256::digest(manifest.to_string()).to_vec()])
                .collect(),
        ));
    }
    let hex: String = hash(fields)
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    assert_eq!(
        (plan.fingerprint().to_string(), plan.name()),
        (format!("sha256:{hex}"), format!("install-{}", &hex[..20]))
    );
}

#[test]
fn options_count_as_documented() {
    let stamped = |time: &str| {
        Draft::new("stamp", "1.0.0")
            .ships(
                "ConfigMap",
                "a",
                &format!("metadata: {{annotations: {{createdAt: {time}}}}}"),
            )
            .bundle()
    };
    let of = |planner: Planner, bundle: &Bundle| planner.plan([bundle]).unwrap().fingerprint();
    let (bundle, dropping) = (stamped("noon"), planner().drop_annotation("createdAt"));
    assert_eq!(
        of(planner().approval(Approval::Manual), &bundle),
        of(planner(), &bundle)
    );
    for other in [
        Planner::new("other"),
        planner().catalog("other", "olm"),
        planner().catalog("catalog", "other"),
        planner().replaces("old"),
    ] {
        assert_ne!(of(other, &bundle), of(planner(), &bundle));
    }
    assert_ne!(of(planner(), &stamped("night")), of(planner(), &bundle));
    assert_eq!(
        of(dropping, &bundle),
        of(
            planner(),
            &Draft::new("stamp", "1.0.0")
                .ships("ConfigMap", "a", "")
                .bundle()
        )
    );
}

fn vault() -> (Vec<Value>, Vec<u8>) {
    let (mut objects, mut annotations) = (Vec::new(), Vec::new());
    for (name, bytes) in files_of("bundles/vault") {
        if name.starts_with("manifests") {
            objects.push(serde_yaml::from_slice(&bytes).unwrap())
        } else {
            annotations = bytes
        }
    }
    (objects, annotations)
}

/// JSON, with the keys of every map shuffled.
fn shuffled(value: &Value, dice: &mut Dice) -> String {
    match value {
        Value::Object(map) => {
            let mut members: Vec<_> = map
                .iter()
                .map(|(key, member)| format!("{}: {}", json!(key), shuffled(member, dice)))
                .collect();
            dice.shuffle(&mut members);
            format!("{{{}}}", members.join(", "))
        }
        Value::Array(items) => {
            format!(
                "[{}]",
                items
                    .iter()
                    .map(|item| shuffled(item, dice))
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        }
        _ => value.to_string(),
    }
}

fn regrouped(
    mut objects: Vec<Value>,
    annotations: Vec<u8>,
    dice: &mut Dice,
) -> Result<Fingerprint, installplan::Error> {
    dice.shuffle(&mut objects);
    let mut files = vec![("metadata/annotations.yaml".to_owned(), annotations)];
    while !objects.is_empty() {
        let group = objects.split_off(objects.len().saturating_sub(1 + dice.below(3)));
        let text = match dice.below(3) {
            0 => shuffled(&json!({"kind": "List", "items": group}), dice),
            1 => group
                .iter()
                .map(|object| shuffled(object, dice) + "\n")
                .collect(),
            _ => group
                .iter()
                .map(|object| format!("---\n# a comment\n{}\n", shuffled(object, dice)))
                .collect(),
        };
        files.push((
            format!("manifests/{}-{}", dice.below(1000), objects.len()),
            text.into(),
        ));
    }
    Ok(planner().plan([&Bundle::from_files(files)?])?.fingerprint())
}

fn leaves(value: &Value, at: String) -> Vec<String> {
    match value {
        Value::Object(map) => map
            .iter()
            .flat_map(|(key, member)| leaves(member, format!("{at}/{}", key.replace('/', "~1"))))
            .collect(),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .flat_map(|(index, item)| leaves(item, format!("{at}/{index}")))
            .collect(),
        _ => vec![at],
    }
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn spelling_keeps_it(
        seed in any::<u64>(),
        cpu in prop::sample::select(vec!["0.1", "'0.1'", "100m", "'1e-1'", "100000u"]),
        memory in prop::sample::select(vec!["1Gi", "1024Mi", "1073741824", "'1073741.824k'"]),
    ) {
        let (mut objects, annotations) = vault();
        let csv = objects.iter_mut().find(|object| object["kind"] == "ClusterServiceVersion").unwrap();
        set(csv, &format!("{CONTAINER}/resources/requests/cpu"), yaml(cpu));
        set(csv, &format!("{CONTAINER}/resources/limits/memory"), yaml(memory));
        set(csv, "/metadata/namespace", json!("placeholder"));
        set(csv, "/status", json!({"phase": seed}));
        let expected = plan_of(&Bundle::from_dir("bundles/vault").unwrap()).fingerprint();
        prop_assert_eq!(regrouped(objects, annotations, &mut Dice(seed)).unwrap(), expected);
    }
}

#[test]
fn any_changed_value_changes_it() {
    let (objects, annotations) = vault();
    let mut seen = std::collections::HashSet::from([regrouped(
        objects.clone(),
        annotations.clone(),
        &mut Dice(1),
    )
    .unwrap()]);
    for pointer in leaves(&json!(objects), String::new()) {
        let mut changed = json!(objects);
        let leaf = changed.pointer_mut(&pointer).unwrap();
        *leaf = match &*leaf {
            Value::Bool(flag) => json!(!flag),
            Value::String(text) => json!(format!("1{text}")),
            number => json!(number.as_i64().unwrap() + 1),
        };
        match regrouped(
            changed.as_array().unwrap().clone(),
            annotations.clone(),
            &mut Dice(1),
        ) {
            Ok(fingerprint) => assert!(seen.insert(fingerprint), "{pointer}"),
            Err(_) => assert!(
                pointer.ends_with("/kind") || pointer.ends_with("/strategy"),
                "{pointer}"
            ),
        }
    }
    assert!(seen.len() > 150);
}

#[test]
fn quantities_count_by_value_only_at_their_paths() {
    let of = |kind: &str, api_version: &str, fields: &str, amount: &str| {
        let mut object = crate::support::draft::object(kind, "a", &fields.replace('Q', amount));
        object["apiVersion"] = json!(api_version);
        plan_of(&Draft::new("paths", "1.0.0").with(object).bundle()).fingerprint()
    };
    for (kind, api_version, fields, is_quantity) in [
        (
            "Pod",
            "v1",
            "spec: {overhead: {cpu: Q}, resources: {limits: {cpu: Q}}, volumes: [{emptyDir: {sizeLimit: Q}}]}",
            true,
        ),
        (
            "Pod",
            "v1",
            "spec: {initContainers: [{env: [{valueFrom: {resourceFieldRef: {divisor: Q}}}]}]}",
            true,
        ),
        (
            "Pod",
            "v1",
            "spec: {volumes: [{projected: {sources: [{downwardAPI: {items: [{resourceFieldRef: {divisor: Q}}]}}]}}]}",
            true,
        ),
        (
            "CronJob",
            "batch/v1",
            "spec: {jobTemplate: {spec: {template: {spec: {containers: [{resources: {requests: {cpu: Q}}}]}}}}}",
            true,
        ),
        (
            "StatefulSet",
            "apps/v1",
            "spec: {volumeClaimTemplates: [{spec: {resources: {requests: {storage: Q}}}}]}",
            true,
        ),
        (
            "LimitRange",
            "v1",
            "spec: {limits: [{default: {cpu: Q}}]}",
            true,
        ),
        (
            "HorizontalPodAutoscaler",
            "autoscaling/v2",
            "spec: {metrics: [{pods: {target: {averageValue: Q}}}]}",
            true,
        ),
        (
            "Pod",
            "v1",
            "spec: {containers: [{env: [{name: A, value: Q}]}]}",
            false,
        ),
        ("ConfigMap", "v1", "data: {cpu: Q}", false),
        (
            "Deployment",
            "example.com/v1",
            "spec: {template: {spec: {containers: [{resources: {limits: {cpu: Q}}}]}}}",
            false,
        ),
    ] {
        assert_eq!(
            of(kind, api_version, fields, "2000m") == of(kind, api_version, fields, "'2'"),
            is_quantity,
            "{fields}"
        );
        assert_ne!(
            of(kind, api_version, fields, "2001m"),
            of(kind, api_version, fields, "'2'")
        );
    }
}
