//! The steps of one bundle, and how they relate to its ConfigMap.

use std::collections::BTreeSet;

use installplan::{Bundle, Encoding, Loader, Origin, StepForm};
use serde_json::{Value, json};

use crate::support::draft::{Draft, RULES, crd};
use crate::support::{Dice, EXAMPLES, Scratch, all_bundles, corpus, run, yaml};
use crate::{objects, plan_of, planner};

#[test]
fn the_examples_have_their_snapshots() {
    for example in EXAMPLES {
        let plan = plan_of(&Bundle::from_dir(example).unwrap());
        assert_eq!(
            serde_yaml::from_str::<Value>(&plan.to_yaml()).unwrap(),
            plan.to_document(StepForm::Inline).unwrap()
        );
        insta::with_settings!({snapshot_path => "../../snapshots", prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(example["bundles/".len()..].replace('/', "-"), plan.to_yaml());
        });
    }
}

#[test]
fn a_config_map_gives_its_directorys_plan() {
    for path in all_bundles() {
        let bundle = Bundle::from_dir(&path).unwrap();
        let expected = plan_of(&bundle).to_document(StepForm::Inline).unwrap();
        for encoding in [Encoding::Plain, Encoding::Gzip] {
            let again = Bundle::from_config_map(&bundle.to_config_map("olm", encoding)).unwrap();
            assert!(
                plan_of(&again).to_document(StepForm::Inline).unwrap() == expected,
                "{path:?} {encoding:?}"
            );
        }
    }
}

#[test]
fn config_map_items_and_steps_lead_to_each_other_in_any_order() {
    let two = "{apiVersion: v1, kind: ConfigMap, metadata: {name: b}}\n---\n{apiVersion: v1, kind: Secret, metadata: {name: a}}";
    let bundle = Draft::new("tie", "1.0.0")
        .with(crd("example.com"))
        .file("manifests/two objects.yaml", two)
        .bundle();
    let (mut config_map, plan) = (
        bundle.to_config_map("olm", Encoding::Plain),
        plan_of(&bundle),
    );
    let data = config_map.as_object_mut().unwrap().remove("data").unwrap();
    let in_items = data.as_object().unwrap().iter().flat_map(|(key, text)| {
        let documents = text.as_str().unwrap().split("\n---\n").map(yaml).zip(1..);
        documents.map(move |(object, number)| {
            (key.clone(), number, object["metadata"]["name"].to_string())
        })
    });
    let in_steps = plan.steps().iter().filter_map(|step| match step.origin() {
        Origin::Shipped { key, document, .. } => Some((
            key.clone(),
            *document,
            json!(step.object().name).to_string(),
        )),
        _ => None,
    });
    assert_eq!(in_steps.collect::<BTreeSet<_>>(), in_items.collect());
    assert_eq!(plan.steps().len(), 4 + 3);

    let (scratch, mut dice) = (Scratch::new(), Dice(1));
    let mut entries: Vec<_> = data
        .as_object()
        .unwrap()
        .iter()
        .map(|(key, text)| format!("{}:{text}", json!(key)))
        .collect();
    for _ in 0..10 {
        dice.shuffle(&mut entries);
        let file = scratch.write(
            "map.json",
            format!(
                "{{\"data\":{{{}}},{}",
                entries.join(","),
                &config_map.to_string()[1..]
            ),
        );
        assert_eq!(
            plan_of(&Loader::new().bundles(file).unwrap()[0]).to_yaml(),
            plan.to_yaml()
        );
    }
}

#[test]
fn fifty_processes_print_the_same_bytes() {
    let published = corpus().map(|root| {
        crate::support::children(root.join("dynatrace-operator"))
            .pop()
            .unwrap()
    });
    let line = format!(
        "plan {}",
        published.unwrap_or("bundles/vault".into()).display()
    );
    assert_eq!(
        (0..50)
            .map(|_| run(&line).ok())
            .collect::<BTreeSet<_>>()
            .len(),
        1
    );
}

#[test]
fn generated_names_follow_gos_json() {
    let role = |rules: &str| {
        let plan = plan_of(&Draft::new("go", "1.0.0").csv(RULES, rules).bundle());
        plan.steps()
            .iter()
            .find(|step| step.object().kind == "Role")
            .unwrap()
            .object()
            .name
            .clone()
    };
    // SHA-224 of the text that Go writes, with `\u003c`, computed apart from this crate.
    assert_eq!(
        role("[{resources: ['<a>'], verbs: [get]}]"),
        "go.v1.0.0-go-1Pa6rU0eO84UG4UABsmU1tsdj7aRAkfk9rVXec"
    );
    assert_eq!(
        role("[{Resources: ['<a>'], VERBS: [get], apiGroups: [], unknown: 1}]"),
        role("[{resources: ['<a>'], verbs: [get]}]")
    );
    assert_ne!(role("[{verbs: []}]"), role("[{}]"));
}

#[test]
fn manifests_are_placed_and_stripped() {
    let custom = |group: &str| json!({"apiVersion": format!("{group}/v1"), "kind": "Widget", "metadata": {"name": group, "namespace": "theirs"}});
    let exported = "metadata: {namespace: theirs, creationTimestamp: null}, status: {a: 1}";
    let draft = Draft::new("place", "1.0.0")
        .csv("/spec/replaces", "ignored")
        .csv("/spec/install/spec/permissions", "null");
    let draft = draft
        .ships("Secret", "z", exported)
        .ships("ClusterRole", "a", exported)
        .with(crd("known.example.com"));
    let plan = plan_of(
        &draft
            .with(custom("known.example.com"))
            .with(custom("unknown.example.com"))
            .bundle(),
    );
    assert_eq!(
        objects(&plan)[2..],
        [
            "Secret/z",
            "ClusterRole/a",
            "Widget/known.example.com",
            "Widget/unknown.example.com"
        ]
    );
    let namespaces: Vec<_> = plan
        .steps()
        .iter()
        .map(|step| step.manifest()["metadata"]["namespace"].as_str())
        .collect();
    assert_eq!(
        namespaces,
        [
            Some("operators"),
            None,
            Some("operators"),
            None,
            Some("operators"),
            Some("theirs")
        ]
    );
    assert_eq!(
        plan.steps()[3].manifest(),
        &yaml("{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: a}}")
    );
    assert_eq!(plan.steps()[0].manifest()["spec"].get("replaces"), None);
}

#[test]
fn a_step_stays_inline_where_olm_could_not_rebuild_it() {
    let inline = |draft: Draft| {
        let list = planner()
            .drop_annotation("stamp")
            .plan([&draft.bundle()])
            .unwrap()
            .to_document(StepForm::Reference)
            .unwrap();
        let steps = list["items"].as_array().unwrap().last().unwrap()["status"]["plan"]
            .as_array()
            .unwrap()
            .clone();
        let inline = steps.iter().filter(|step| {
            !step["resource"]["manifest"]
                .as_str()
                .unwrap()
                .contains("catalogSourceName")
        });
        inline
            .map(|step| step["resource"]["name"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    let (base, map) = (
        || Draft::new("ref", "1.0.0"),
        |name: &str| format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\n"),
    );
    assert_eq!(
        inline(base().file("manifests/a.yaml", &format!("---\n{}---\n", map("a")))),
        [""; 0]
    );
    assert_eq!(
        inline(base().file(
            "manifests/a.yaml",
            &format!("{}---\n{}", map("a"), map("later"))
        )),
        ["later"]
    );
    assert_eq!(
        inline(base().file(
            "manifests/a.yaml",
            "{kind: List, items: [{kind: ConfigMap, metadata: {name: item}}]}"
        )),
        ["item"]
    );
    assert_eq!(
        inline(base().ships(
            "ConfigMap",
            "stamped",
            "metadata: {annotations: {stamp: now}}"
        )),
        ["stamped"]
    );
    assert_eq!(
        inline(base().file("manifests/a.yaml", &format!("\n---\n{}", map("a")))).len(),
        5
    );
}

#[test]
fn a_plan_too_large_for_a_cluster_names_the_way_out() {
    let scratch = Scratch::new();
    let large = |name: &str| {
        crate::support::draft::object(
            "ConfigMap",
            name,
            &format!("data: {{a: {}}}", "x".repeat(800_000)),
        )
    };
    let apart = Draft::new("large", "1.0.0")
        .with(large("a"))
        .with(large("b"))
        .write(&scratch, "apart");
    run(&format!("plan {apart}"))
        .exits(0)
        .says(&["inline-plan-too-large", "--steps reference"]);
    assert_eq!(
        run(&format!("plan {apart} --steps reference"))
            .exits(0)
            .stderr,
        ""
    );
    let listed = json!({"kind": "List", "items": [large("a"), large("b")]}).to_string();
    let together = Draft::new("large", "1.0.0")
        .file("manifests/list.json", &listed)
        .write(&scratch, "together");
    run(&format!("plan {together} --steps reference")).refuses(&[
        "plan-too-large",
        "ConfigMap/a",
        "ConfigMap/b",
    ]);
}
