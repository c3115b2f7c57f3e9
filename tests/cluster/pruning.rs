//! Upgrades and removals, with the garbage collector running.

use serde_json::json;

use crate::apply::outcome;
use crate::server::{CRDS, Space, space};
use crate::support::draft::{Draft, crd, object};
use crate::support::tools::eventually;

/// Deletes a CSV, and waits until the collector has dealt with all that it owned.
fn retire(space: &Space<'_>, csv: &str) {
    let path = space.path(&format!("clusterserviceversions/{csv}"));
    space
        .server
        .send("DELETE", &path, &json!({"propagationPolicy": "Foreground"}));
    eventually("the CSV is collected", || space.server.get(&path).is_null());
    let mentions = |plural: &str| {
        space.list(plural).iter().any(|each| {
            each["metadata"]["ownerReferences"]
                .to_string()
                .contains(csv)
        })
    };
    eventually("nothing names it as an owner", || {
        !["configmaps", "serviceaccounts", "roles"]
            .into_iter()
            .any(mentions)
    });
}

#[test]
fn an_upgrade_prunes_what_it_should_and_survives_the_old_csv() {
    let space = space!("prune");
    let (definition, keep) = (
        format!("{CRDS}/widgets.{}", space.group()),
        "metadata: {annotations: {cli-utils.sigs.k8s.io/on-remove: keep}}",
    );
    let old = ["obsolete", "same", "recreated"]
        .iter()
        .fold(space.draft("1.0.0"), |draft, name| {
            draft.ships("ConfigMap", name, "")
        });
    space
        .run_with(
            "apply",
            &old.ships("ConfigMap", "kept", keep)
                .ships("ClusterRole", "prune", "")
                .owning(crd(&space.group())),
        )
        .exits(0);
    space.server.create(
        &space.path("widgets"),
        &json!({"apiVersion": format!("{}/v1", space.group()), "kind": "Widget", "metadata": {"name": "data"}}),
    );
    space.server.delete(&space.path("configmaps/recreated"));
    space.server.create(
        &space.path("configmaps"),
        &object("ConfigMap", "recreated", ""),
    );

    let new = space.draft("2.0.0").ships("ConfigMap", "same", "");
    space
        .run_with("apply --prune none", &new)
        .exits(0)
        .never_says("pruned");
    assert!(space.has("configmaps/obsolete"));
    let ran = space.run_with("apply -o json", &new).exits(0);
    let outcomes = [
        "ConfigMap/obsolete",
        "ClusterRole/prune",
        "ConfigMap/recreated",
        "CustomResourceDefinition/widgets.prune.example.com",
    ];
    assert_eq!(
        outcomes.map(|object| outcome(&ran, object)),
        ["pruned", "pruned", "retained", "retained"]
    );
    assert_eq!(
        space.get("clusterserviceversions/prune.v2.0.0")["spec"]["replaces"],
        "prune.v1.0.0"
    );
    assert_eq!(
        (
            space.list("roles").len(),
            space.list("clusterserviceversions").len()
        ),
        (1, 2)
    );

    retire(&space, "prune.v1.0.0");
    for needed in [
        "configmaps/same",
        "configmaps/kept",
        "configmaps/recreated",
        "serviceaccounts/prune",
        "widgets/data",
    ] {
        assert!(space.has(needed), "{needed}");
    }
    space.writes_nothing(|| space.run_with("apply", &new).exits(0));

    space
        .run_with("apply --prune all", &new)
        .exits(0)
        .says(&["still has custom resources"]);
    space.server.delete(&space.path("widgets/data"));
    space
        .run_with("apply --prune all", &new)
        .exits(0)
        .says(&["1 pruned"]);
    eventually("the CRD is gone", || {
        space.server.get(&definition).is_null()
    });
}

#[test]
fn nothing_is_pruned_while_the_new_csv_is_refused() {
    let space = space!("refused");
    space
        .run_with("apply", &space.draft("1.0.0").ships("Role", "obsolete", ""))
        .exits(0);
    space
        .run_with(
            "apply",
            &space
                .draft("2.0.0")
                .csv("/metadata/labels", "{a: not a label}"),
        )
        .exits(1)
        .never_says("pruned");
    assert_eq!(space.list("roles").len(), 2);
    space.run_with("apply", &space.draft("2.0.1")).exits(0);
    assert_eq!(
        space.get("clusterserviceversions/refused.v2.0.1")["spec"]["replaces"],
        "refused.v1.0.0"
    );
    assert_eq!(space.list("roles").len(), 1);
}

#[test]
fn removing_a_package_hands_over_what_another_has() {
    let space = space!("remove");
    let draft = |package: &str, value: &str| {
        Draft::new(package, "1.0.0")
            .ships("ConfigMap", "shared", "")
            .ships("ConfigMap", "contested", &format!("data: {{a: {value}}}"))
    };
    let detached = "metadata: {annotations: {client.lifecycle.config.k8s.io/deletion: detach}}";
    space
        .run_with(
            "apply",
            &draft("leaving", "a").ships("ConfigMap", "own", "").ships(
                "ConfigMap",
                "detached",
                detached,
            ),
        )
        .exits(0);
    space.run_with("apply", &draft("staying", "b")).exits(1);
    space
        .run("apply --remove leaving")
        .exits(0)
        .says(&["handed over to the package staying"]);
    retire(&space, "leaving.v1.0.0");
    let names: Vec<_> = space
        .list("configmaps")
        .iter()
        .map(|each| each["metadata"]["name"].clone())
        .collect();
    assert_eq!(
        names,
        [
            "contested",
            "detached",
            "installplan-inventory-staying",
            "shared"
        ]
    );
    space.run_with("apply", &draft("staying", "b")).exits(0);
    space.writes_nothing(|| {
        space
            .run("apply --remove leaving")
            .exits(0)
            .says(&["nothing to remove"])
    });
}

#[test]
fn an_inventory_of_a_later_format_is_not_touched() {
    let space = space!("future");
    space.run_with("apply", &space.draft("1.0.0")).exits(0);
    space.patch(
        "configmaps/installplan-inventory-future",
        r#"data: {inventory.json: '{"version": 2}'}"#,
    );
    space.writes_nothing(|| {
        space
            .run_with("apply", &space.draft("2.0.0"))
            .exits(1)
            .says(&["format version 2"])
    });
    space
        .server
        .delete(&space.path("configmaps/installplan-inventory-future"));
}
