//! Several bundles, and what is installed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use installplan::graph::{Action, Retention};
use installplan::{Bundle, Code, ConflictRule, Loader, Plan, Planner, Prune, StepForm};
use proptest::prelude::*;

use crate::support::draft::{Draft, crd};
use crate::support::{Scratch, children, corpus, run};
use crate::{objects, plan_of, planner, seeded};

fn claiming(package: &str, value: &str) -> Draft {
    Draft::new(package, "1.0.0").ships(
        "ClusterRole",
        "shared",
        &format!("metadata: {{labels: {{by: {value}}}}}"),
    )
}

fn verdicts(plan: &Plan) -> Vec<(String, String, ConflictRule)> {
    let losers = |conflict: &installplan::Conflict| {
        conflict
            .losers
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join(" ")
    };
    plan.conflicts()
        .iter()
        .map(|conflict| (conflict.winner.to_string(), losers(conflict), conflict.rule))
        .collect()
}

#[test]
fn the_lowest_name_wins_and_equal_claims_share() {
    let bundles = [
        claiming("c", "one"),
        claiming("b", "two"),
        claiming("a", "one"),
    ]
    .map(|draft| draft.bundle());
    let plan = planner().plan(&bundles).unwrap();
    assert_eq!(
        verdicts(&plan),
        [(
            "operators/a".into(),
            "operators/b".into(),
            ConflictRule::LowestName
        )]
    );
    let condition = &plan.to_document(StepForm::Inline).unwrap()["status"]["conditions"][0];
    assert_eq!(
        (condition["type"].as_str(), condition["reason"].as_str()),
        (Some("Conflicted"), Some("ResourceConflict"))
    );
    assert!(
        condition["message"]
            .as_str()
            .unwrap()
            .contains("operators/a wins over operators/b")
    );
    assert_eq!(
        planner()
            .strict(true)
            .plan(&bundles)
            .unwrap_err()
            .findings()[0]
            .code,
        Code::ResourceConflict
    );
    assert!(
        planner()
            .strict(true)
            .plan([&bundles[0], &bundles[2]])
            .unwrap()
            .warnings()
            .is_empty()
    );
}

#[test]
fn an_installed_package_outside_the_plan_keeps_its_object() {
    let elsewhere = Planner::new("zone")
        .plan([&claiming("z", "old").bundle()])
        .unwrap();
    let plan = planner()
        .installed_plan(&elsewhere)
        .plan([&claiming("a", "new").bundle()])
        .unwrap();
    assert_eq!(
        verdicts(&plan),
        [(
            "zone/z".into(),
            "operators/a".into(),
            ConflictRule::Incumbent
        )]
    );
    assert!(!objects(&plan).contains(&"ClusterRole/shared".to_owned()));
    assert_eq!(plan.graph().prune_order().count(), 0);
}

#[test]
fn a_crds_owner_beats_even_the_incumbent() {
    let mut copy = crd("example.com");
    copy["spec"]["names"]["shortNames"] = serde_json::json!(["w"]);
    let (carrier, owner) = (
        Draft::new("a", "1.0.0").with(copy).bundle(),
        Draft::new("z", "1.0.0").owning(crd("example.com")).bundle(),
    );
    let plan = planner()
        .installed_bundle(&carrier)
        .plan([&carrier, &owner])
        .unwrap();
    assert_eq!(
        verdicts(&plan),
        [(
            "operators/z".into(),
            "operators/a".into(),
            ConflictRule::CrdOwner
        )]
    );
}

#[test]
fn one_generated_account_lists_every_owner() {
    let bundles = ["b", "a"].map(|package| {
        Draft::new(package, "1.0.0")
            .csv(
                "/spec/install/spec/permissions/0/serviceAccountName",
                "manager",
            )
            .bundle()
    });
    let plan = planner().strict(true).plan(&bundles).unwrap();
    let owners = &plan.steps().last().unwrap().manifest()["metadata"]["ownerReferences"];
    assert_eq!(
        [&owners[0]["name"], &owners[1]["name"]],
        ["a.v1.0.0", "b.v1.0.0"]
    );
    assert_eq!(plan.warnings()[0].code, Code::SharedAccount);
}

#[test]
fn one_package_is_planned_once() {
    assert_eq!(
        run("plan bundles/vault bundles/vault/").ok(),
        run("plan bundles/vault").ok()
    );
    run("plan bundles/memcached/0.1.0 bundles/memcached/0.2.0").refuses(&[
        "package-twice",
        "memcached.v0.1.0",
        "memcached.v0.2.0",
    ]);
    run("plan bundles/vault bundles/queue --replaces old").refuses(&["--replaces [PACKAGE=]CSV"]);
    run("plan bundles/vault bundles/queue --replaces queue=old")
        .exits(0)
        .says(&[r#""replaces":"old""#]);
}

#[test]
fn planning_again_after_an_upgrade_keeps_the_fingerprint() {
    let scratch = Scratch::new();
    let folder = scratch.path("plans");
    run(&format!("plan bundles/memcached/0.1.0 --out-dir {folder}")).exits(0);
    let line = format!(
        "plan bundles/memcached/0.2.0 --installed {folder} --out-dir {folder} --steps reference"
    );
    assert_eq!(run(&line).ok(), run(&line).ok());
    assert_eq!(children(&folder).len(), 2);
    let by_hand = run("fingerprint bundles/memcached/0.2.0 --replaces memcached.v0.1.0").ok();
    assert_eq!(
        run(&format!(
            "fingerprint bundles/memcached/0.2.0 --installed {folder}"
        ))
        .ok(),
        by_hand
    );
}

#[test]
fn what_the_new_version_lacks_is_pruned_or_retained() {
    let keep = "metadata: {annotations: {cli-utils.sigs.k8s.io/on-remove: keep}}";
    let old = claiming("a", "same")
        .with(crd("example.com"))
        .ships("ConfigMap", "plain", "")
        .ships("ConfigMap", "kept", keep)
        .ships("Namespace", "operators", "");
    let (scratch, together) = (
        Scratch::new(),
        planner()
            .plan([&old.bundle(), &claiming("b", "same").bundle()])
            .unwrap(),
    );
    let installed = Loader::new()
        .plans(scratch.write("plan.yaml", together.to_yaml()))
        .unwrap()
        .remove(0);
    let action = |prune, name: &str| {
        let plan = planner()
            .prune(prune)
            .installed_plan(&installed)
            .plan([&Draft::new("a", "2.0.0").bundle()])
            .unwrap();
        plan.graph()
            .objects()
            .find(|(id, _)| id.name == name)
            .map(|(_, action)| action.clone())
    };
    for (prune, name, retention) in [
        (Prune::Safe, "plain", None),
        (Prune::None, "plain", Some(Retention::PruningOff)),
        (
            Prune::Safe,
            "widgets.example.com",
            Some(Retention::UserData),
        ),
        (Prune::All, "widgets.example.com", None),
        (Prune::All, "kept", Some(Retention::Annotated)),
        (Prune::All, "operators", Some(Retention::TargetNamespace)),
        (Prune::All, "a.v1.0.0", Some(Retention::Replaced)),
        (
            Prune::All,
            "shared",
            Some(Retention::HandedOver("b".into())),
        ),
    ] {
        assert_eq!(
            action(prune, name),
            Some(retention.map_or(Action::Prune, Action::Retain)),
            "{name}"
        );
    }
    assert_eq!(action(Prune::All, "b.v1.0.0"), None);
}

/// The version that a folder of the corpus is named for.
fn version_of(folder: &Path) -> Option<semver::Version> {
    let name = folder.file_name()?.to_str()?;
    name.trim_start_matches('v').parse().ok()
}

/// One bundle of each package of the corpus, or else of the examples.
fn newest_bundles() -> Vec<Bundle> {
    let Some(corpus) = corpus() else {
        let examples = ["memcached/0.2.0", "minimal", "queue", "vault"];
        return examples
            .map(|path| Bundle::from_dir(format!("bundles/{path}")).unwrap())
            .into();
    };
    let mut by_package = BTreeMap::new();
    for package in children(corpus) {
        if package.is_dir() {
            let newest = children(package)
                .into_iter()
                .max_by_key(|path| version_of(path));
            let bundle = Bundle::from_dir(newest.unwrap()).unwrap();
            by_package.insert(bundle.package().clone(), bundle);
        }
    }
    by_package.into_values().collect()
}

/// Without namespaces, because an object's scope may come from another bundle's CRD.
fn kinds_and_names(plan: &Plan) -> BTreeSet<String> {
    let ids = plan.steps().iter().map(|step| step.object());
    ids.map(|id| format!("{}/{}", id.kind, id.name)).collect()
}

#[test]
fn the_newest_bundles_of_a_whole_catalog_make_one_plan() {
    let mut bundles = newest_bundles();
    // These two make sure that there is a conflict to settle.
    bundles.push(claiming("rival-a", "one").bundle());
    bundles.push(claiming("rival-b", "two").bundle());
    let plan = planner().plan(&bundles).unwrap();

    let mut shipped = BTreeSet::new();
    for bundle in &bundles {
        shipped.extend(kinds_and_names(&plan_of(bundle)));
    }
    assert_eq!(kinds_and_names(&plan), shipped);

    let settled = (
        "operators/rival-a".to_owned(),
        "operators/rival-b".to_owned(),
        ConflictRule::LowestName,
    );
    assert!(verdicts(&plan).contains(&settled));
    for conflict in plan.conflicts() {
        let steps = plan
            .steps()
            .iter()
            .filter(|step| *step.object() == conflict.object);
        assert_eq!(steps.count(), 1, "{}", conflict.object);
        assert!(!conflict.losers.is_empty(), "{}", conflict.object);
        assert!(
            !conflict.losers.contains(&conflict.winner),
            "{}",
            conflict.object
        );
    }

    let reversed = planner().plan(bundles.iter().rev()).unwrap();
    assert_eq!(reversed.fingerprint(), plan.fingerprint());
}

/// A package that ships the same role and the same CRD as the others, in one of two variants each.
#[derive(Clone, Debug)]
struct Rival {
    bundle: Bundle,
    /// Its CSV declares the CRD as owned.
    owns_crd: bool,
}

prop_compose! {
    fn rival(package: &'static str)(
        role_variant: bool,
        crd_variant: bool,
        owns_crd: bool,
    ) -> Rival {
        let draft = claiming(package, &format!("'{role_variant}'"));
        let mut widgets = crd("example.com");
        widgets["spec"]["versions"][0]["served"] = crd_variant.into();
        let draft = if owns_crd { draft.owning(widgets) } else { draft.with(widgets) };
        Rival { bundle: draft.bundle(), owns_crd }
    }
}

/// Two to four rivals, in any order.
fn crowd() -> impl Strategy<Value = Vec<Rival>> {
    let all = ["a", "a-b", "b", "c"].map(rival);
    let some = (all, 2..=4_usize).prop_map(|(rivals, count)| rivals[..count].to_vec());
    some.prop_shuffle()
}

fn bundles_of(crowd: &[Rival]) -> Vec<&Bundle> {
    crowd.iter().map(|rival| &rival.bundle).collect()
}

fn permutations<'b>(bundles: &[&'b Bundle]) -> Vec<Vec<&'b Bundle>> {
    let Some((first, rest)) = bundles.split_first() else {
        return vec![Vec::new()];
    };
    let mut all = Vec::new();
    for shorter in permutations(rest) {
        for position in 0..=shorter.len() {
            let mut order = shorter.clone();
            order.insert(position, first);
            all.push(order);
        }
    }
    all
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn every_permutation_gives_the_same_bytes(crowd in crowd()) {
        let bundles = bundles_of(&crowd);
        let expected = planner().plan(bundles.clone()).unwrap().to_yaml();
        for order in permutations(&bundles) {
            prop_assert_eq!(&planner().plan(order).unwrap().to_yaml(), &expected);
        }
    }

    #[test]
    fn a_newcomer_takes_only_a_crd_that_it_owns(crowd in crowd()) {
        let (incumbent, newcomers) = crowd.split_first().unwrap();
        let before = plan_of(&incumbent.bundle);
        let after = planner().installed_plan(&before).plan(bundles_of(&crowd)).unwrap();
        let crd_moves = !incumbent.owns_crd && newcomers.iter().any(|rival| rival.owns_crd);
        for step in before.steps() {
            let now = after.steps().iter().find(|other| other.object() == step.object()).unwrap();
            if crd_moves && step.object().kind == "CustomResourceDefinition" {
                prop_assert_ne!(now.resolving(), step.resolving());
            } else {
                prop_assert_eq!(now.resolving(), step.resolving());
                prop_assert_eq!(now.manifest(), step.manifest());
            }
        }
    }
}
