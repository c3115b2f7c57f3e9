//! The real server refuses what `check` calls an error, and takes each near miss.

use std::sync::Mutex;

use serde_json::Value;

use crate::server::{Server, space};
use crate::support::faults::{self, errors};
use crate::support::tools::eventually;

/// Both tables use the same cluster-scoped names.
static NAMES: Mutex<()> = Mutex::new(());

fn collection(object: &Value, namespace: &str) -> String {
    let (api_version, kind) = (
        object["apiVersion"].as_str().unwrap(),
        object["kind"].as_str().unwrap(),
    );
    let is_cluster_scoped = ["Cluster", "Custom", "Priority", "Validating"]
        .iter()
        .any(|start| kind.starts_with(start));
    let scope = if is_cluster_scoped {
        String::new()
    } else {
        format!("/namespaces/{namespace}")
    };
    let plural = format!("{}s", kind.to_lowercase())
        .replace("classs", "classes")
        .replace("policys", "policies");
    format!(
        "/{}/{api_version}{scope}/{plural}",
        if api_version == "v1" { "api" } else { "apis" }
    )
}

fn disagreement(
    label: &str,
    faulty: bool,
    found: &[installplan::Finding],
    (status, answer): (u16, Value),
) -> Option<String> {
    let agrees = (status >= 400, !found.is_empty()) == (faulty, faulty);
    (!agrees).then(|| {
        format!(
            "{label:.200}\n  faulty: {faulty}\n  server: {status} {:.300}\n  check: {:?}",
            answer["message"].to_string(),
            found.first()
        )
    })
}

#[test]
fn on_creating() {
    let (space, _turn) = (space!("creating"), NAMES.lock());
    let mut problems = Vec::new();
    for row in faults::on_create() {
        for (object, faulty) in row.objects.iter().zip([true, false]) {
            let answer = space.server.send(
                "POST",
                &format!("{}?dryRun=All", collection(object, &space.name)),
                object,
            );
            problems.extend(disagreement(
                &row.label,
                faulty,
                &errors(object, None),
                answer,
            ));
        }
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

#[test]
fn on_the_size_that_etcd_stores() {
    let space = space!("sizes");
    for (size, faulty) in [(1_600_000, true), (1_500_000, false)] {
        let mut large = crate::support::draft::crd(&space.group());
        large["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["description"] =
            "a".repeat(size).into();
        let answer = space.server.send("POST", crate::server::CRDS, &large);
        assert_eq!(
            disagreement("size", faulty, &errors(&large, None), answer),
            None
        );
    }
}

fn update(server: &Server, path: &str, object: &Value) -> (u16, Value) {
    let mut object = object.clone();
    loop {
        object["metadata"]["resourceVersion"] =
            server.get(path)["metadata"]["resourceVersion"].take();
        match server.send("PUT", &format!("{path}?dryRun=All"), &object) {
            (409, _) => {}
            answer => return answer,
        }
    }
}

#[test]
fn on_updating() {
    let (space, _turn) = (space!("updating"), NAMES.lock());
    let (server, mut problems) = (space.server, Vec::new());
    for row in faults::on_update() {
        let (installed, collection) = (&row.objects[0], collection(&row.objects[0], &space.name));
        let path = format!(
            "{collection}/{}",
            installed["metadata"]["name"].as_str().unwrap()
        );
        if installed["kind"] == "CustomResourceDefinition" {
            server.define(installed)
        } else {
            drop(server.create(&collection, installed))
        }
        for (object, faulty) in row.objects[1..].iter().zip([true, false]) {
            problems.extend(disagreement(
                &row.label,
                faulty,
                &errors(object, Some(installed)),
                update(server, &path, object),
            ));
        }
        server.delete(&path);
        eventually("the object is gone", || server.get(&path).is_null());
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}
