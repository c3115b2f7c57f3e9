//! `resolve` makes OLM's choices, from inputs as people have them.

use installplan::{Catalog, Code, Planner, ResolveError, Resolver, Subscription};
use serde_json::{Value, json};

use crate::support::listing::{
    Listing, installed_csv, needs, needs_api, provides, subscription, write_list,
};
use crate::support::{Dice, Ran, Scratch, run};

/// Resolves the objects, of which the CSVs are what is installed.
pub fn resolve(listing: &Listing, objects: &[Value], options: &str) -> Ran {
    let scratch = Scratch::new();
    let catalog = listing.write(&scratch, "main");
    let file = write_list(&scratch, "objects.json", objects);
    let mut line = format!("resolve --catalog main={catalog} --subscription {file} {options}");
    if objects
        .iter()
        .any(|each| each["kind"] == "ClusterServiceVersion")
    {
        line += &format!(" --installed {file}");
    }
    run(&line)
}

#[track_caller]
fn chosen(ran: Ran) -> Vec<String> {
    let answer = ran.exits(0).json();
    let bundles = answer["bundles"].as_array().unwrap().iter();
    bundles
        .map(|each| each["csv"].as_str().unwrap().to_owned())
        .collect()
}

fn three_versions() -> Listing {
    Listing::default()
        .bundle("a 1.0.0", "")
        .bundle("a 1.1.0", "")
        .bundle("a 1.2.0", "")
}

#[test]
fn an_install_takes_the_head_and_an_upgrade_one_hop() {
    let listing = three_versions();
    let wish = subscription("a", "");
    let first = resolve(&listing, std::slice::from_ref(&wish), "-o json").json();
    assert_eq!(first["bundles"][0]["csv"], "a.v1.2.0");
    assert_eq!(first["bundles"][0]["replaces"], "a.v1.1.0");
    assert_eq!(first["bundles"][0]["isUpgrade"], false);

    let upgrade = resolve(
        &listing,
        &[wish.clone(), installed_csv("a 1.0.0", "")],
        "-o json",
    )
    .json();
    assert_eq!(upgrade["bundles"][0]["csv"], "a.v1.1.0");
    assert_eq!(upgrade["bundles"][0]["heldBack"]["csv"], "a.v1.2.0");

    resolve(&listing, &[wish, installed_csv("a 1.2.0", "")], "")
        .exits(0)
        .says(&["a.v1.2.0: stays", "nothing to do"]);
}

#[test]
fn a_skipped_entry_is_chosen_only_as_a_starting_csv() {
    let mut listing = Listing::default()
        .bundle("a 1.0.0", "")
        .bundle("a 1.1.0", "");
    let channel = listing
        .documents
        .iter_mut()
        .find(|each| each["schema"] == "olm.channel");
    channel.unwrap()["entries"][1] = json!({"name": "a.v1.1.0", "skips": ["a.v1.0.0"]});
    let listing = listing.bundle("b 1.0.0", &needs("a", "1.0.0"));
    let pinned = subscription("a", "startingCSV: a.v1.0.0");
    assert_eq!(
        chosen(resolve(&listing, &[pinned], "-o json")),
        ["a.v1.0.0"]
    );
    resolve(&listing, &[subscription("b", "")], "")
        .exits(1)
        .says(&["passes over a 1.0.0", "install a.v1.0.0 first"]);
}

#[test]
fn an_entry_is_no_upgrade_of_itself() {
    let mut listing = Listing::default().bundle("a 1.0.0-final", "");
    let channel = listing
        .documents
        .iter_mut()
        .find(|each| each["schema"] == "olm.channel");
    channel.unwrap()["entries"][0]["skipRange"] = json!("<1.0.0");
    let objects = [subscription("a", ""), installed_csv("a 1.0.0-final", "")];
    resolve(&listing, &objects, "")
        .exits(0)
        .says(&["a.v1.0.0-final: stays", "nothing to do"]);
}

#[test]
fn a_status_says_which_csv_a_subscription_has() {
    let listing = three_versions();
    let csv = installed_csv("a 1.0.0", "");
    let mut wish = subscription("a", "");
    wish["status"] = json!({"lastUpdated": null});
    assert_eq!(
        chosen(resolve(&listing, &[wish.clone(), csv.clone()], "-o json")),
        ["a.v1.1.0"]
    );

    wish["status"] = json!({"currentCSV": "a.v1.0.0"});
    resolve(&listing, &[wish.clone(), csv.clone()], "")
        .exits(1)
        .says(&["without a Subscription", "the `startingCSV` a.v1.0.0"]);

    let mut copied = csv;
    copied["metadata"]["labels"]["olm.copiedFrom"] = json!("elsewhere");
    assert_eq!(
        chosen(resolve(&listing, &[wish.clone(), copied], "-o json")),
        ["a.v1.2.0"]
    );

    wish["status"] = json!({"installedCSV": "a.v1.0.0"});
    resolve(&listing, &[wish], "").exits(0).says(&[
        "resolution-uncertain",
        "that CSV is not given",
        "--installed",
    ]);
}

#[test]
fn a_dependency_comes_from_its_own_catalog_and_then_by_priority() {
    let scratch = Scratch::new();
    let wanting = Listing::default().bundle("a 1.0.0", &needs_api("Widget"));
    let source = |name: &str, priority: i64| json!({"kind": "CatalogSource", "metadata": {"name": name, "namespace": "olm"}, "spec": {"priority": priority}});
    let objects = [subscription("a", ""), source("high", 5), source("best", -1)];
    let mut options = format!(
        "--subscription {}",
        write_list(&scratch, "s.json", &objects)
    );
    for name in ["best", "high"] {
        let listing = Listing::default().bundle(&format!("{name} 1.0.0"), &provides("Widget"));
        options += &format!(" --catalog {name}={}", listing.write(&scratch, name));
    }
    let main = wanting.write(&scratch, "main");
    let line = format!("resolve {options} --catalog main={main} -o json");
    let answer = run(&line).json();
    assert_eq!(answer["subscriptions"], json!(["high-stable-high-olm"]));
    assert_eq!(answer["bundles"][1]["requiredBy"], json!(["a.v1.0.0"]));

    wanting
        .bundle("own 1.0.0", &provides("Widget"))
        .write(&scratch, "main");
    assert_eq!(chosen(run(&line)), ["a.v1.0.0", "own.v1.0.0"]);
    resolve(
        &Listing::default().bundle("a 1.0.0", &needs_api("Widget")),
        &objects,
        "",
    )
    .exits(1)
    .says(&["the catalog high is not given"]);
}

fn with_constraint(constraint: &str) -> Ran {
    let listing = Listing::default()
        .bundle(
            "a 1.0.0",
            &format!("{{type: olm.constraint, value: {constraint}}}"),
        )
        .bundle(
            "b 1.0.0",
            &format!("{}, {{type: rank, value: 3}}", provides("Widget")),
        )
        .bundle("b 2.0.0", &provides("Widget"));
    resolve(&listing, &[subscription("a", "")], "-o json")
}

#[test]
fn constraints_are_met_by_one_bundle() {
    let api = "{gvk: {group: example.com, version: v1, kind: Widget}}";
    let newest = "{package: {packageName: b, versionRange: '>=2.0.0'}}";
    let all = format!("{{all: {{constraints: [{api}, {{not: {{constraints: [{newest}]}}}}]}}}}");
    assert_eq!(chosen(with_constraint(&all)), ["a.v1.0.0", "b.v1.0.0"]);
    let any = format!("{{ANY: {{constraints: [{newest}]}}}}");
    assert_eq!(chosen(with_constraint(&any)), ["a.v1.0.0", "b.v2.0.0"]);
    with_constraint(
        "{not: {constraints: [{gvk: {group: example.com, version: 1, kind: Widget}}]}}",
    )
    .exits(1)
    .says(&["`version` that is no string"]);
    with_constraint("{pakage: {}}")
        .exits(1)
        .says(&["unknown field `pakage`", "catalog.json:2"]);
}

#[cfg(feature = "cel")]
#[test]
fn cel_rules_are_evaluated_or_refused() {
    let with_rule = |rule: &str| {
        with_constraint(
            &json!({"failureMessage": "needs a rank", "cel": {"rule": rule}}).to_string(),
        )
    };
    for rule in [
        "properties.exists(p, p.type == 'rank' && p.value > 2.5)",
        // Most properties have no `packageName`, and a later match makes up for those errors.
        "properties.exists(p, p.value.packageName == 'b' && semver_compare(p.value.version, 'v2') < 0)",
        "properties.filter(p, p.type == 'rank').exists_one(p, p.value == 3)",
    ] {
        assert_eq!(chosen(with_rule(rule)), ["a.v1.0.0", "b.v1.0.0"], "{rule}");
    }
    with_rule("properties[0].value.absent == 1")
        .exits(1)
        .says(&["passes the rule", "needs a rank"]);
    with_rule("properties.exists(p,")
        .exits(1)
        .says(&["does not parse"]);
    with_rule("property.size() > 0")
        .exits(1)
        .says(&["unknown name `property`"]);
    with_rule("size(properties)").exits(1).says(&["no boolean"]);
    for deep in ["(".repeat(2000), format!("true{}", " == true".repeat(100))] {
        with_rule(&deep).refuses(&["unknown what OLM would choose", "nests too deeply"]);
    }
    with_rule("duration('1s') > duration('0s')").refuses(&["unknown what OLM would choose"]);
    let nested = format!(
        "{}true{}",
        "[1,2,3,4,5,6,7,8,9].all(x, ".repeat(12),
        ")".repeat(12)
    );
    with_rule(&nested).refuses(&["limit-exceeded"]);
}

#[test]
fn what_is_chosen_and_deprecated_gets_a_warning() {
    let mut listing = three_versions();
    let entry =
        |reference: Value, message: &str| json!({"reference": reference, "message": message});
    listing.documents.push(
        json!({"schema": "olm.deprecations", "package": "a", "entries": [
            entry(json!({"schema": "olm.package"}), "use b"),
            entry(json!({"schema": "olm.channel", "name": "stable"}), "use fast"),
            entry(json!({"schema": "olm.bundle", "name": "a.v1.2.0"}), "leaks"),
            entry(json!({"schema": "olm.bundle", "name": "a.v1.0.0"}), "is old"),
        ]}),
    );
    resolve(&listing, &[subscription("a", "")], "")
        .exits(0)
        .says(&["use b", "use fast", "a.v1.2.0 is deprecated: leaks"])
        .never_says("is old");
}

#[test]
fn an_answer_that_depends_on_olms_order_gets_a_warning() {
    let listing = Listing::default()
        .bundle("a 1.0.0", "")
        .bundle("a 2.0.0", &provides("Widget"))
        .bundle("b 1.0.0", "")
        .bundle("b 2.0.0", &provides("Widget"));
    let both = [subscription("a", ""), subscription("b", "")];
    resolve(&listing, &both, "").exits(0).says(&[
        "may choose a.v1.0.0",
        "b.v2.0.0 is held back",
        "a 2.0.0 is chosen first",
    ]);
    resolve(&listing, &both[..1], "")
        .exits(0)
        .never_says("uncertain");
}

#[test]
fn a_hard_instance_ends_at_the_limit_of_work() {
    // Each package needs an API to itself, and there is one API too few.
    let resolver_for = |packages: usize| {
        let mut listing = Listing::default();
        let mut resolver = Resolver::new(Planner::new("operators")).work_limit(1_000_000);
        for package in 0..packages {
            for api in 1..packages {
                listing = listing.bundle(
                    &format!("p{package} {api}.0.0"),
                    &provides(&format!("K{api}")),
                );
            }
            resolver = resolver.subscription(Subscription::new(format!("p{package}")));
        }
        let text: String = listing.documents.iter().map(Value::to_string).collect();
        resolver.catalog(
            "main",
            "olm",
            &Catalog::from_files([("c.json", text)]).unwrap(),
        )
    };
    assert!(matches!(
        resolver_for(3).resolve(),
        Err(ResolveError::NoSolution(_))
    ));
    let Err(ResolveError::Input(error)) = resolver_for(14).resolve() else {
        panic!("the search has ended");
    };
    assert_eq!(error.findings()[0].code, Code::LimitExceeded);
    assert!(error.to_string().contains("1000000 steps"));
}

#[test]
fn any_order_of_files_documents_and_options_gives_the_same_bytes() {
    let mut dice = Dice(7);
    let mut exit_codes = Vec::new();
    for _ in 0..20 {
        let mut listings = [Listing::default(), Listing::default()];
        for listing in &mut listings {
            for package in ["a", "b", "c", "d"] {
                for minor in 0..3 {
                    let extra = match dice.below(4) {
                        0 => needs(["a", "b", "c", "d"][dice.below(4)], "1.1.0"),
                        1 => needs_api("Widget"),
                        2 => provides("Widget"),
                        _ => String::new(),
                    };
                    let channel = ["stable", "fast"][dice.below(2)];
                    *listing = listing.clone().in_channel(
                        channel,
                        &format!("{package} 1.{minor}.0"),
                        &extra,
                    );
                }
            }
        }
        let objects = [
            subscription("a", ""),
            subscription("b", "channel: fast, source: other"),
        ];
        let csvs = [
            installed_csv("b 1.0.0", ""),
            installed_csv("c 1.2.0", &provides("Widget")),
        ];
        let format = ["tree", "json"][dice.below(2)];
        let first = resolve_shuffled(&listings, &objects, &csvs, format, &mut dice);
        for _ in 0..2 {
            let again = resolve_shuffled(&listings, &objects, &csvs, format, &mut dice);
            assert_eq!(
                (&first.stdout, &first.stderr),
                (&again.stdout, &again.stderr)
            );
        }
        exit_codes.push(first.code);
    }
    assert!(
        exit_codes.contains(&0) && exit_codes.contains(&1) && !exit_codes.contains(&2),
        "{exit_codes:?}"
    );
}

fn resolve_shuffled(
    listings: &[Listing],
    objects: &[Value],
    csvs: &[Value],
    format: &str,
    dice: &mut Dice,
) -> Ran {
    let scratch = Scratch::new();
    let mut options = Vec::new();
    for (listing, name) in listings.iter().zip(["main", "other"]) {
        let mut documents = listing.documents.clone();
        dice.shuffle(&mut documents);
        for (number, part) in documents.chunks_mut(1 + dice.below(9)).enumerate() {
            for entries in part.iter_mut().filter_map(|each| each.get_mut("entries")) {
                dice.shuffle(entries.as_array_mut().unwrap());
            }
            scratch.write(
                &format!("{name}/{number}.json"),
                part.iter().map(Value::to_string).collect::<String>(),
            );
        }
        options.push(format!("--catalog {name}={}", scratch.path(name)));
    }
    for (flag, items) in [("subscription", objects), ("installed", csvs)] {
        for (number, item) in items.iter().enumerate() {
            options.push(format!(
                "--{flag} {}",
                scratch.write(&format!("{flag}{number}"), item.to_string())
            ));
        }
    }
    dice.shuffle(&mut options);
    run(&format!("resolve -o {format} {}", options.join(" ")))
}

#[test]
fn a_subscription_reads_the_same_however_it_is_saved() {
    let scratch = Scratch::new();
    let resolve_file =
        |path: &str| run(&format!("resolve --catalog catalog --subscription {path}")).ok();
    let clean = std::fs::read_to_string("subscriptions/queue.yaml").unwrap();
    let object = crate::support::yaml(&clean);
    let knative = "apiVersion: messaging.knative.dev/v1\nkind: Subscription\nmetadata: {name: k}\n";
    let utf16: Vec<u8> = format!("\u{feff}{clean}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let expected = resolve_file("subscriptions/queue.yaml");
    for bytes in [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into_bytes(),
        format!("# ours\n---\nkind: Namespace\n---\n{knative}---\n{clean}---\n").into_bytes(),
        serde_json::to_vec_pretty(&object).unwrap(),
        json!({"kind": "SubscriptionList", "items": [object]})
            .to_string()
            .into_bytes(),
        utf16,
    ] {
        assert_eq!(
            resolve_file(&scratch.write("saved/s.yaml", bytes)),
            expected
        );
    }
    assert_eq!(resolve_file(&scratch.path("saved")), expected);
}

#[test]
fn what_cannot_be_resolved_says_why_and_exits_2() {
    let listing = three_versions();
    let with_spec = |spec| resolve(&listing, &[subscription("a", spec)], "");
    with_spec("channel: 1.5").refuses(&["subscription-invalid", "objects.json:1", "in quotes"]);
    with_spec("source: null").refuses(&["`spec.source` is missing"]);
    with_spec("installPlanApproval: manual").refuses(&["write `Manual`"]);
    with_spec("source: other").refuses(&["olm/other, which is not given", "--catalog"]);
    with_spec("startingCsv: a.v1.0.0")
        .exits(0)
        .says(&["write `startingCSV`", "a.v1.2.0"]);

    let mut elsewhere = subscription("b", "");
    elsewhere["metadata"]["namespace"] = json!("other");
    let two = [subscription("a", ""), elsewhere];
    resolve(&listing, &two, "").refuses(&["operators, other", "--namespace"]);
    assert_eq!(
        chosen(resolve(&listing, &two, "-n operators -o json")),
        ["a.v1.2.0"]
    );
    resolve(
        &listing,
        &[subscription("a", ""), subscription("a", "channel: x")],
        "",
    )
    .refuses(&["two different"]);
    resolve(&listing, &[json!({"kind": "Pod"})], "").refuses(&["holds no Subscription"]);
    run("resolve --catalog catalog").refuses(&["--package"]);
    run("resolve --catalog catalog --catalog b=catalog --package queue").refuses(&["NAME=SOURCE"]);
    run("resolve --catalog a=catalog --catalog b=catalog --package queue")
        .refuses(&["--catalog-source"]);
    run("resolve --catalog a=catalog --catalog b=catalog --package queue --catalog-source b")
        .exits(0)
        .says(&["memcached-stable-b-olm"]);
}

#[test]
fn a_csv_of_another_namespace_does_not_hide_an_installed_bundle() {
    let scratch = Scratch::new();
    let mut csv = installed_csv("memcached 0.2.0", "");
    csv["metadata"]["namespace"] = json!("other");
    let export = write_list(&scratch, "export.json", &[csv]);
    let installed = format!("--installed {export} --installed bundles/memcached/0.1.0");
    run(&format!(
        "resolve --catalog catalog --package memcached {installed}"
    ))
    .exits(0)
    .says(&["upgrade of memcached.v0.1.0"]);
}

/// As a cluster has it, with the bundle's CSV installed.
fn exported_subscription(bundle: &str) -> Value {
    let (package, version) = bundle.split_once(' ').unwrap();
    let mut object = subscription(package, "");
    object["status"] = json!({"installedCSV": format!("{package}.v{version}")});
    object
}

#[test]
fn a_second_subscription_does_not_share_the_csv_of_the_first() {
    let listing = three_versions().in_channel("fast", "a 2.0.0", "");
    let mut second = subscription("a", "channel: fast");
    second["metadata"]["name"] = json!("second");
    let mut objects = [
        exported_subscription("a 1.0.0"),
        installed_csv("a 1.0.0", ""),
        second,
    ];
    resolve(&listing, &objects, "")
        .exits(1)
        .says(&["delete one of the Subscriptions"]);
    objects[2]["spec"]["channel"] = json!("stable");
    resolve(&listing, &objects, "")
        .exits(0)
        .says(&["a and second both ask for a"]);
}

#[test]
fn a_new_subscription_to_an_abandoned_csv_gets_a_warning() {
    let listing = three_versions().bundle("b 1.0.0", "");
    let mut objects = vec![
        exported_subscription("b 1.0.0"),
        installed_csv("b 1.0.0", ""),
        installed_csv("a 1.0.0", ""),
        subscription("a", ""),
    ];
    resolve(&listing, &objects, "")
        .exits(0)
        .says(&["resolution-uncertain", "no exported one has that CSV"]);
    objects.push(exported_subscription("a 1.0.0"));
    resolve(&listing, &objects, "")
        .exits(0)
        .never_says("warning");
}

#[test]
fn one_catalog_for_two_catalog_sources_gets_a_warning() {
    let scratch = Scratch::new();
    let objects = [
        subscription("queue", ""),
        subscription("vault", "source: certified"),
    ];
    let file = write_list(&scratch, "objects.json", &objects);
    run(&format!("resolve --subscription {file} --catalog catalog"))
        .exits(0)
        .says(&["one catalog stands for all of olm/certified, olm/main"]);
    run(&format!(
        "resolve --subscription {file} --catalog main=catalog --catalog certified=catalog"
    ))
    .exits(0)
    .never_says("warning");
}

#[test]
fn a_subscription_with_a_slip_is_never_passed_over() {
    let listing = three_versions().bundle("b 1.0.0", "");
    let with = |key: &str, value: &str| {
        let mut odd = subscription("b", "");
        odd[key] = json!(value);
        resolve(&listing, &[subscription("a", ""), odd], "")
    };
    with("kind", "subscription").refuses(&["write `Subscription`"]);
    for api_version in ["operator.coreos.com/v1alpha1", "operators.coreos.com/v1"] {
        with("apiVersion", api_version).refuses(&["write `operators.coreos.com/v1alpha1`"]);
    }
    with("installPlanApproval", "Manual")
        .exits(0)
        .says(&["outside `spec`"]);
    resolve(&listing, &[subscription("a", "source: '${SOURCE}'")], "")
        .refuses(&["`${SOURCE}`", "render a template"]);

    let scratch = Scratch::new();
    let queue = std::fs::read_to_string("subscriptions/queue.yaml").unwrap();
    let joined = scratch.write(
        "joined.yaml",
        format!("{queue}{}", queue.replace("queue", "vault")),
    );
    run(&format!(
        "resolve --catalog catalog --subscription {joined}"
    ))
    .refuses(&["joined.yaml:12", "`---`"]);
}

#[test]
fn an_export_may_have_only_csvs_and_may_be_large() {
    let mut copied = installed_csv("b 1.0.0", "");
    copied["status"]["reason"] = json!("Copied");
    let descriptor = json!({"path": "a", "description": "words ".repeat(10)});
    let owned = json!({"specDescriptors": vec![descriptor; 1000]});
    copied["spec"]["customresourcedefinitions"] = json!({"owned": [owned]});
    let ran = resolve(&three_versions(), &vec![copied; 80], "--package a -o json");
    assert_eq!(chosen(ran), ["a.v1.2.0"]);
}

#[test]
fn an_installed_csv_with_an_unreadable_version_is_refused() {
    let mut csv = installed_csv("a 1.0.0", "");
    csv["spec"]["version"] = json!("one");
    resolve(&three_versions(), &[subscription("a", ""), csv], "")
        .refuses(&["a.v1.0.0 has no semantic version"]);
}
