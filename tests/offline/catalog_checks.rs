//! `check --catalog`: a catalog against its bundles, and the upgrades in its channels.

use std::collections::BTreeSet;

use installplan::{Catalog, Planner, Resolver, Subscription};
use serde_json::{Value, json};

use crate::support::draft::{Draft, crd};
use crate::support::history::{check, next, package, version};
use crate::support::listing::{Listing, installed_csv, needs, provides};
use crate::support::{Dice, Scratch, run};

const NONE: [&str; 0] = [];
const VERSIONS: u32 = 7;

fn chain(extras: &[&str]) -> Listing {
    let mut listing = Listing::default();
    for (index, extra) in extras.iter().enumerate() {
        listing = listing.bundle(&format!("a {}.0.0", index + 1), extra);
    }
    listing
}

/// Several channels with any edges, in which some versions cannot be chosen.
fn random_catalog(dice: &mut Dice) -> Listing {
    let mut listing = Listing::default().bundle("b 1.0.0", "");
    // If an installed version's own needs are unmet, OLM has no answer to compare with.
    let deprecated = "{type: olm.deprecated, value: {}}";
    let extras = [
        "",
        "",
        "",
        &needs("b", "1.0.0"),
        deprecated,
        &needs("b", "2.0.0"),
    ]
    .map(str::to_owned);
    let mut chosen = Vec::from_iter((0..VERSIONS).map(|_| &extras[dice.below(5)]));
    chosen[VERSIONS as usize - 1] = &extras[dice.below(6)];
    for channel in ["stable", "fast"] {
        for major in 1..=VERSIONS {
            if dice.below(4) > 0 {
                let bundle = format!("a {major}.0.0");
                listing = listing.in_channel(channel, &bundle, chosen[major as usize - 1]);
            }
        }
    }
    for document in &mut listing.documents {
        let is_channel = document["package"] == "a" && document["entries"].is_array();
        if is_channel {
            add_random_edges(document["entries"].as_array_mut().unwrap(), dice);
        }
    }
    listing
}

fn add_random_edges(entries: &mut [Value], dice: &mut Dice) {
    for position in 1..entries.len() {
        if dice.below(3) == 0 {
            let low = dice.below(VERSIONS as usize);
            let high = low + dice.below(4);
            entries[position]["skipRange"] = json!(format!(">={low}.0.0 <={high}.0.0"));
        }
        if position > 1 && dice.below(4) == 0 {
            entries[position]["skips"] = json!([entries[position - 1]["name"]]);
            entries[position]["replaces"] = entries[position - 1 - dice.below(2)]["name"].clone();
        }
    }
}

/// What OLM does next for a cluster on each entry.
fn hops_of_resolver(listing: &Listing, catalog: &Catalog) -> BTreeSet<String> {
    let major = |name: &str| name["a.v".len()..].trim_end_matches(".0.0").to_owned();
    let mut hops = BTreeSet::new();
    for channel in listing
        .documents
        .iter()
        .filter(|each| each["package"] == "a")
    {
        for entry in channel["entries"].as_array().into_iter().flatten() {
            let old = major(entry["name"].as_str().unwrap());
            let csv = installed_csv(&format!("a {old}.0.0"), "");
            let resolution = Resolver::new(Planner::new("operators").installed_csv(&csv).unwrap())
                .catalog("main", "olm", catalog)
                .subscription(Subscription::new("a").channel(channel["name"].as_str().unwrap()))
                .resolve()
                .unwrap();
            for chosen in resolution.bundles().iter().filter(|each| each.is_upgrade) {
                hops.insert(format!("{old}>{}", major(chosen.csv.as_str())));
            }
        }
    }
    hops
}

#[test]
fn the_hops_that_are_checked_are_those_that_the_resolver_makes() {
    let scratch = Scratch::new();
    let bundles = package(&scratch, &Vec::from_iter((1..=VERSIONS).map(version)));
    let mut dice = Dice(12);
    let mut compared = 0;
    for _ in 0..160 {
        let listing = random_catalog(&mut dice);
        let path = listing.write(&scratch, "catalog");
        let Ok(catalog) = Catalog::from_dir(&path) else {
            continue;
        };
        let line =
            format!("--catalog {path} --bundles {bundles} --package a --allow upgrade-blocked");
        let checked = BTreeSet::from_iter(check(&line, 0).hops());
        assert_eq!(
            checked,
            hops_of_resolver(&listing, &catalog),
            "{:#}",
            json!(listing.documents)
        );
        compared += checked.len();
    }
    assert!(compared > 200, "{compared}");
}

#[test]
fn the_channel_decides_the_edges_whatever_the_csvs_say() {
    let scratch = Scratch::new();
    let last = version(3).replacing(1).with_other_selector();
    let root = package(&scratch, &[version(1), version(2), last]);
    let catalog = chain(&["", "", ""]).write(&scratch, "catalog");
    let all = check(&format!("--catalog {catalog} --bundles {root}"), 1);
    assert_eq!(all.hops(), ["1>2", "2>3"]);
    assert_eq!(all.findings(), ["error immutable-field 2>3"]);
    let named = check(&format!("--each --catalog {catalog} {root}/2"), 0);
    assert_eq!(named.hops(), ["1>2"]);
    run(&format!("check --catalog {catalog} --bundles {root}"))
        .exits(0)
        .says(&["3 bundles checked"]);

    // A pull request often adds the bundle before the catalog has it.
    package(&scratch, &[next(4)]);
    let unlisted = check(&format!("--catalog {catalog} {root}/4"), 1);
    assert_eq!(unlisted.findings(), ["error immutable-field 3>4"]);
}

#[test]
fn a_bundle_that_is_missing_is_no_yes() {
    let scratch = Scratch::new();
    let root = package(&scratch, &[version(3)]);
    let catalog = chain(&["", "", ""]).write(&scratch, "catalog");
    let options = format!("--catalog {catalog} --bundles {root}");
    let all = check(&options, 1);
    let missing = "error bundle-missing >a:1";
    assert_eq!(
        all.findings(),
        [missing, missing, "warning upgrade-not-checked >3"]
    );
    let named = check(&format!("{options} {root}/3"), 0);
    let unchecked = [
        "warning upgrade-not-checked >",
        "warning upgrade-not-checked >3",
    ];
    assert_eq!(named.findings(), unchecked);

    for (wrong, advice) in [
        ("--package b", "no package b"),
        ("--channel stabel", "there is stable"),
    ] {
        run(&format!("check {options} {wrong}"))
            .exits(2)
            .says(&[advice]);
    }
    run(&format!("check --catalog {root}/nowhere")).exits(2);
    scratch.write(
        "catalog/more.json",
        r#"{"schema": "olm.package", "name": "c"}"#,
    );
    run(&format!("check {options} --allow catalog-invalid")).exits(1);
}

#[test]
fn a_requirement_blocks_a_hop_until_a_catalog_meets_it() {
    let scratch = Scratch::new();
    let dependencies =
        "dependencies: [{type: olm.package, value: {packageName: b, version: 1.0.0}}]";
    let needy = |major| version(major).file("metadata/dependencies.yaml", dependencies);
    let root = package(
        &scratch,
        &[
            version(1),
            version(2),
            needy(3),
            needy(4).with_other_selector(),
        ],
    );
    let need = needs("b", "1.0.0");
    let catalog = chain(&["", "", &need, &need]).write(&scratch, "catalog");
    let options = format!("--catalog main={catalog} --bundles {root} --package a");
    let blocked = check(&format!("{options} --allow requirement-unmet"), 1);
    // Whoever has the third version has a catalog with its dependency, and goes on.
    let findings = ["error immutable-field 3>4", "error upgrade-blocked 2>3"];
    assert_eq!(blocked.findings(), findings);
    assert_eq!(blocked.starts("upgrade-blocked"), "1 2");
    blocked.says("upgrade-blocked", "message", "requires b 1.0.0");

    let other = Listing::default()
        .bundle("b 1.0.0", "")
        .write(&scratch, "other");
    let met = format!("{options} --catalog other={other}");
    assert_eq!(check(&met, 1).findings(), findings[..1]);
    let neighbour = Draft::new("b", "2.0.0").csv("/spec/install/spec/deployments/0/name", "b");
    let installed = neighbour.write(&scratch, "b");
    let held = check(&format!("{met} --installed {installed}"), 1);
    held.says("upgrade-blocked", "message", "b.v2.0.0 is installed");
}

#[test]
fn an_entry_that_differs_from_its_bundle_is_a_finding() {
    let widget = provides("Widget");
    let owner = || version(1).owning(crd("example.com"));
    let needy = "dependencies: [{type: olm.package, value: {packageName: a, version: 1.0.0}}]";
    let cases = [
        (owner(), "", 1, "lacks example.com/v1 Widget"),
        (
            version(1),
            &widget,
            1,
            "provides example.com/v1 Widget, and",
        ),
        (
            version(1).csv("/spec/version", "1.0.1"),
            "",
            1,
            "its bundle has 1.0.1",
        ),
        (
            version(1).csv("/metadata/name", "a.1.0.0"),
            "",
            1,
            "is named a.1.0.0",
        ),
        (
            version(1).file("metadata/dependencies.yaml", needy),
            "",
            1,
            "lacks the package a",
        ),
        (
            version(1),
            &needs("a", "1.0.0"),
            0,
            "requires the package a",
        ),
    ];
    let scratch = Scratch::new();
    let options = |draft: Draft, extra: &str| {
        let bundle = draft.write(&scratch, "a/1");
        let catalog = chain(&[extra]).write(&scratch, "catalog");
        [
            format!("--catalog {catalog} --bundles {bundle}"),
            format!("--catalog {catalog} {bundle}"),
        ]
    };
    for (draft, extra, exit, problem) in cases {
        for line in options(draft, extra) {
            let checked = check(&line, exit);
            checked.says("catalog-mismatch", "message", problem);
            checked.says("catalog-mismatch", "file", "catalog.json");
        }
    }
    assert_eq!(check(&options(owner(), &widget)[0], 0).findings(), NONE);
}

#[test]
fn a_broken_ci_file_is_an_error_where_it_gives_the_edges() {
    let scratch = Scratch::new();
    let root = package(&scratch, &[version(1), version(2).with_other_selector()]);
    scratch.write("a/ci.yaml", "updateGraph: semvr");
    let catalog = chain(&[""]).write(&scratch, "catalog");
    let options = format!("--catalog {catalog} --bundles {root}");
    check(&format!("{options} {root}/2"), 1).says("edges-invalid", "file", "ci.yaml");
    check(&format!("{options} {root}/1"), 0);
}
