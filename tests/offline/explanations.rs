//! Without a solution, `resolve` says which facts collide and what to do.

use serde_json::Value;

use crate::resolving::resolve;
use crate::support::listing::{Listing, installed_csv, needs, needs_api, provides, subscription};

fn listing() -> Listing {
    let mut listing = Listing::default()
        .bundle("db 1.0.0", &provides("Table"))
        .bundle("db 1.1.0", &provides("Table"))
        .in_channel("fast", "db 2.0.0", &provides("Table"))
        .bundle("other-db 1.0.0", &provides("Table"))
        .bundle("shop 1.0.0", &needs("db", ">=2.0.0"))
        .bundle("wiki 1.0.0", &needs("db", "<2.0.0"))
        .bundle("wiki 2.0.0", &needs("db", ">=2.0.0"))
        .bundle("blog 1.0.0", &needs("db", "1.0.0"))
        .bundle("lonely 1.0.0", &needs_api("Friend"))
        .bundle("retired 1.0.0", "{type: olm.deprecated, value: {}}");
    for minor in 0..6 {
        listing = listing.bundle(
            &format!("picky 1.{minor}.0"),
            &needs("db", &format!("3.{minor}.0")),
        );
    }
    listing
}

fn transcript(cases: &[(&str, Vec<Value>)], exit_code: i32) -> String {
    let mut text = String::new();
    for (title, objects) in cases {
        let ran = resolve(&listing(), objects, "").exits(exit_code);
        text += &format!("# {title}\n{}{}\n", ran.stdout, ran.stderr);
    }
    text
}

#[test]
fn each_kind_of_conflict_is_explained() {
    let wish = |package| subscription(package, "");
    let stable_db = subscription("db", "channel: stable");
    let old_db = installed_csv("db 1.1.0", &provides("Table"));
    let mut second_db = subscription("db", "channel: fast");
    second_db["metadata"]["name"] = "db-again".into();
    let cases = [
        ("a misspelled package", vec![wish("wikki")]),
        (
            "a missing channel",
            vec![subscription("db", "channel: beta")],
        ),
        (
            "a startingCSV of another channel",
            vec![subscription(
                "db",
                "channel: stable, startingCSV: db.v2.0.0",
            )],
        ),
        (
            "a startingCSV without its v",
            vec![subscription("db", "channel: stable, startingCSV: db.1.0.0")],
        ),
        ("an API that nothing provides", vec![wish("lonely")]),
        ("versions that no catalog has", vec![wish("picky")]),
        ("a deprecated bundle", vec![wish("retired")]),
        (
            "a channel that is too old",
            vec![wish("shop"), stable_db.clone(), wish("wiki")],
        ),
        (
            "two operators that disagree",
            vec![wish("shop"), wish("blog")],
        ),
        (
            "an installed version that is too old",
            vec![wish("shop"), stable_db.clone(), old_db.clone()],
        ),
        ("a CSV without a Subscription", vec![wish("shop"), old_db]),
        (
            "two providers of one API",
            vec![wish("db"), wish("other-db")],
        ),
        (
            "two Subscriptions for one package",
            vec![stable_db, second_db],
        ),
    ];
    insta::assert_snapshot!(transcript(&cases, 1));
}

#[test]
fn a_newer_version_that_is_held_back_is_explained() {
    let wish = |package| subscription(package, "");
    let stable_db = subscription("db", "channel: stable");
    let cases = [
        ("by a range", vec![wish("blog")]),
        (
            "by another Subscription",
            vec![wish("wiki"), stable_db.clone()],
        ),
        (
            "by a startingCSV",
            vec![subscription("db", "startingCSV: db.v1.0.0")],
        ),
        (
            "an upgrade, by an installed operator",
            vec![
                stable_db,
                wish("blog"),
                installed_csv("db 1.0.0", ""),
                installed_csv("blog 1.0.0", &needs("db", "1.0.0")),
            ],
        ),
        (
            "for want of an edge",
            vec![
                subscription("db", "channel: fast"),
                installed_csv("db 1.1.0", ""),
            ],
        ),
    ];
    insta::assert_snapshot!(transcript(&cases, 0));
}

#[test]
fn json_without_a_solution_has_the_facts_and_no_bundles() {
    let answer = resolve(&listing(), &[subscription("lonely", "")], "-o json")
        .exits(1)
        .json();
    assert_eq!(answer["noSolution"]["facts"].as_array().unwrap().len(), 2);
    assert!(answer.get("bundles").is_none());
}
