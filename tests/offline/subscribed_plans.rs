//! `plan`, `fingerprint`, `graph`, `check` and `verify` take a Subscription and a catalog.

use installplan::{Bundle, Catalog, Code, Planner, Resolver, Subscription};
use serde_json::{Value, json};

use crate::support::draft::{DEPLOYMENT, Draft};
use crate::support::listing::{Listing, installed_csv, needs, subscription, write_list};
use crate::support::{Scratch, run};

const QUEUE: &str = "--subscription subscriptions/queue.yaml --catalog catalog --bundles bundles";

fn manifests_of_kind(plan: &Value, kind: &str) -> Vec<Value> {
    let mut manifests = Vec::new();
    for step in plan["status"]["plan"].as_array().unwrap() {
        if step["resource"]["kind"] == kind {
            manifests.push(
                step["resource"]["manifest"]
                    .as_str()
                    .unwrap()
                    .parse()
                    .unwrap(),
            );
        }
    }
    manifests
}

#[test]
fn the_example_has_its_snapshots() {
    run(&format!(
        "verify {QUEUE} --snapshot snapshots/queue-subscription.yaml"
    ))
    .ok();
    let upgrade = "--package memcached --catalog example=catalog --bundles bundles \
                   --installed bundles/memcached/0.1.0";
    run(&format!(
        "verify {upgrade} --snapshot snapshots/memcached-upgrade.yaml"
    ))
    .ok();
}

#[test]
fn a_first_install_has_olms_subscription_step_and_the_channels_replaces() {
    let plan = run(&format!("plan {QUEUE} -o json")).json();
    assert_eq!(plan["spec"]["approval"], "Manual");
    assert_eq!(plan["status"]["catalogSources"], json!(["example"]));
    let csvs = manifests_of_kind(&plan, "ClusterServiceVersion");
    assert_eq!(csvs[0]["spec"]["replaces"], "memcached.v0.1.0");
    let [created] = &manifests_of_kind(&plan, "Subscription")[..] else {
        panic!("{plan}");
    };
    assert_eq!(created["metadata"]["name"], "memcached-stable-example-olm");
    assert_eq!(created["spec"]["startingCSV"], "memcached.v0.2.0");
    assert_eq!(created["spec"]["installPlanApproval"], "Automatic");

    let fingerprint = run(&format!("fingerprint {QUEUE}")).ok();
    let scratch = Scratch::new();
    for form in ["inline", "reference"] {
        let saved = scratch.write(
            "plan.yaml",
            run(&format!("plan {QUEUE} --steps {form}")).ok(),
        );
        assert_eq!(run(&format!("fingerprint {saved}")).ok(), fingerprint);
    }
    run(&format!("graph {QUEUE}"))
        .exits(0)
        .says(&["memcached-stable-example-olm"]);
    run(&format!("check {QUEUE}"))
        .exits(0)
        .says(&["2 bundles checked, 0 with errors: 0 errors, 0 warnings"]);
}

#[test]
fn the_library_plans_from_the_callers_bundles() {
    let resolution = Resolver::new(Planner::new("operators"))
        .catalog("example", "olm", &Catalog::from_dir("catalog").unwrap())
        .subscription(Subscription::new("queue"))
        .resolve()
        .unwrap();
    let paths = [
        "bundles/queue",
        "bundles/memcached/0.1.0",
        "bundles/memcached/0.2.0",
    ];
    let bundles = paths.map(|path| Bundle::from_dir(path).unwrap());
    let plan = resolution.plan(&bundles).unwrap().unwrap();
    assert_eq!(
        plan.fingerprint().to_string(),
        run(&format!("fingerprint {QUEUE}")).ok().trim()
    );
    let error = resolution.plan(&bundles[..2]).unwrap_err();
    assert_eq!(error.findings()[0].code, Code::BundleMissing);
    assert!(
        error
            .to_string()
            .contains("example.com/memcached-bundle:0.2.0")
    );
}

/// `a` needs `b`, and each has two versions. The second of `b` changes its selector.
fn two_packages(scratch: &Scratch, versions: &[&str]) -> String {
    let mut listing = Listing::default();
    for version in versions {
        listing = listing
            .bundle(&format!("a {version}"), &needs("b", ">=1.0.0"))
            .bundle(&format!("b {version}"), "");
        Draft::new("a", version).write(scratch, &format!("bundles/a{version}"));
        let labels = format!("{{app: 'v{version}'}}");
        Draft::new("b", version)
            .csv(&format!("{DEPLOYMENT}/spec/selector/matchLabels"), &labels)
            .csv(
                &format!("{DEPLOYMENT}/spec/template/metadata/labels"),
                &labels,
            )
            .write(scratch, &format!("bundles/b{version}"));
    }
    format!(
        "--catalog {} --bundles {}",
        listing.write(scratch, "catalog"),
        scratch.path("bundles")
    )
}

#[test]
fn an_installed_snapshot_brings_the_subscriptions_that_it_created() {
    let scratch = Scratch::new();
    let wish = write_list(&scratch, "s.json", &[subscription("a", "")]);
    let first = scratch.path("first.yaml");
    let options = format!(
        "{} --subscription {wish}",
        two_packages(&scratch, &["1.0.0"])
    );
    run(&format!("verify {options} --snapshot {first} --update")).ok();

    let done = run(&format!("plan {options} --installed {first}"))
        .exits(0)
        .says(&["nothing to do"]);
    assert_eq!(done.stdout, "");
    run(&format!(
        "verify {options} --installed {first} --snapshot {first} --update"
    ))
    .exits(1)
    .says(&["there is no plan"]);
    run(&format!(
        "verify {options} --installed {first} --snapshot {first}.absent"
    ))
    .ok();

    two_packages(&scratch, &["1.0.0", "2.0.0"]);
    let plan = run(&format!("plan {options} --installed {first} -o json")).json();
    assert_eq!(
        plan["spec"]["clusterServiceVersionNames"],
        json!(["a.v2.0.0", "b.v2.0.0"])
    );
    assert!(manifests_of_kind(&plan, "Subscription").is_empty());

    // A bundle does not say whether it has a Subscription.
    let installed = format!("--installed {}", scratch.path("bundles/b1.0.0"));
    run(&format!("fingerprint {options} {installed}"))
        .exits(0)
        .says(&["no Subscription is given for the installed b.v1.0.0"]);
}

#[test]
fn check_takes_the_old_bundle_of_an_exported_csv_from_the_catalog() {
    let scratch = Scratch::new();
    let options = two_packages(&scratch, &["1.0.0", "2.0.0"]);
    let csvs = write_list(&scratch, "csvs.json", &[installed_csv("b 1.0.0", "")]);
    let line = format!("check {options} --package b --installed {csvs}");
    run(&line).exits(1).says(&["immutable-field"]);
    std::fs::remove_dir_all(scratch.path("bundles/b1.0.0")).unwrap();
    run(&line)
        .exits(0)
        .says(&["upgrade-not-checked", "b.v1.0.0"]);
    std::fs::remove_dir_all(scratch.path("bundles/b2.0.0")).unwrap();
    run(&format!("{line} --allow bundle-missing"))
        .exits(2)
        .says(&["bundle-missing"]);
    run(&format!(
        "check {options} --package c --starting-csv c.v1 -o json --allow no-solution"
    ))
    .exits(1)
    .says(&["no-solution"]);
}

#[test]
fn an_exported_csv_is_what_a_named_bundle_replaces() {
    let scratch = Scratch::new();
    let csvs = write_list(
        &scratch,
        "csvs.json",
        &[installed_csv("memcached 0.0.9", "")],
    );
    let plan = run(&format!(
        "plan bundles/memcached/0.2.0 --installed {csvs} -o json"
    ))
    .json();
    assert_eq!(
        manifests_of_kind(&plan, "ClusterServiceVersion")[0]["spec"]["replaces"],
        "memcached.v0.0.9"
    );
}

#[test]
fn an_export_may_have_no_csv_yet_but_two_need_a_separator() {
    let scratch = Scratch::new();
    let resolve = |export: String| {
        let path = scratch.write("export.yaml", export);
        run(&format!(
            "resolve --catalog catalog --package memcached --installed {path}"
        ))
    };
    let list = |item: &Value| format!("apiVersion: v1\nkind: List\nitems: [{item}]\n");
    let mut exported = subscription("memcached", "");
    exported["metadata"]["uid"] = "1".into();
    resolve(list(&exported)).exits(0).says(&["1 install,"]);

    let csvs = ["memcached 0.1.0", "other 1.0.0"].map(|csv| list(&installed_csv(csv, "")));
    resolve(csvs.join("---\n")).exits(0).says(&["1 upgrade"]);
    resolve(csvs.concat()).refuses(&["export.yaml:", "`---`"]);
}
