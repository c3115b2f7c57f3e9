//! The example bundles, and published ones where a corpus is given, on a server of their own.

use std::path::PathBuf;

use crate::server::{CRDS, Server};
use crate::support::tools::eventually;
use crate::support::{Dice, EXAMPLES, all_bundles, corpus, outcomes};

#[test]
fn the_server_accepts_a_submit_of_every_bundle() {
    let Some(server) = Server::with_olm() else {
        return;
    };
    let (space, mut too_large) = (server.space("everything"), 0);
    let bundles = all_bundles();
    for bundle in &bundles {
        let ran = space.run(&format!("submit {}", bundle.display()));
        if ran.stderr.contains("error[bundle-too-large]") {
            too_large += 1;
            continue;
        }
        ran.exits(0).says(&["created"]);
        server.delete(&space.path(&space.only_plan().1));
    }
    println!(
        "submitted {} of {} bundles; the rest have too large a ConfigMap",
        bundles.len() - too_large,
        bundles.len()
    );
}

/// Stand-ins for the APIs that were present when OLM's outcomes were recorded.
fn define_add_ons(server: &Server) {
    let console = [
        "ConsoleYAMLSample",
        "ConsoleQuickStart",
        "ConsoleCLIDownload",
        "ConsoleLink",
        "ConsolePlugin",
    ];
    for (group, scope, kinds) in [
        (
            "monitoring.coreos.com",
            "Namespaced",
            &["ServiceMonitor", "PrometheusRule"][..],
        ),
        (
            "autoscaling.k8s.io",
            "Namespaced",
            &["VerticalPodAutoscaler"],
        ),
        ("console.openshift.io", "Cluster", &console),
    ] {
        let is_absent = |kind: &&&str| {
            server
                .get(&format!("{CRDS}/{}s.{group}", kind.to_lowercase()))
                .is_null()
        };
        kinds
            .iter()
            .filter(is_absent)
            .for_each(|kind| server.define_open(group, "v1", kind, scope));
    }
}

/// `INSTALLPLAN_SAMPLE` says how many of the bundles that OLM completed are drawn.
#[test]
fn a_second_apply_of_a_real_bundle_writes_nothing() {
    let Some(server) = Server::with_olm() else {
        return;
    };
    let completed = outcomes()
        .into_iter()
        .filter(|outcome| outcome.get("failure").is_none() && outcome.get("from").is_none());
    let mut bundles: Vec<PathBuf> = completed
        .filter_map(|outcome| Some(corpus()?.join(outcome["bundle"].as_str()?)))
        .collect();
    Dice(1).shuffle(&mut bundles);
    bundles
        .truncate(std::env::var("INSTALLPLAN_SAMPLE").map_or(25, |count| count.parse().unwrap()));
    bundles.extend(EXAMPLES.map(PathBuf::from));

    let mut problems = Vec::new();
    for (index, bundle) in bundles.iter().enumerate() {
        let (space, line) = (
            server.space(&format!("real{index}")),
            format!("apply {}", bundle.display()),
        );
        define_add_ons(&server);
        // A bundle that ships one of the add-ons has to take it from its stand-in.
        let first = space.run(&format!("{line} --force"));
        let writes = space.writes(|| drop(space.run(&line)));
        let removed = space.run(&format!(
            "apply -o json --prune all --remove {}",
            installplan::Bundle::from_dir(bundle).unwrap().package()
        ));
        if first.code != 0 || removed.code != 0 || !writes.is_empty() {
            let failures: Vec<_> = first
                .stdout
                .lines()
                .filter(|line| line.starts_with("failed"))
                .collect();
            problems.push(format!(
                "{}: exits {} and {}, {failures:?}, second writes {writes:?}",
                bundle.display(),
                first.code,
                removed.code
            ));
            println!("{}", problems[problems.len() - 1]);
        }
        for crd in removed.json()["objects"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|line| {
                line["kind"] == "CustomResourceDefinition" && line["outcome"] == "pruned"
            })
        {
            eventually("the CRD is gone", || {
                server
                    .get(&format!("{CRDS}/{}", crd["name"].as_str().unwrap()))
                    .is_null()
            });
        }
    }
    println!(
        "applied {} bundles twice, {} with a problem",
        bundles.len(),
        problems.len()
    );
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}
