//! Holds the search and its explanations to brute force, on small random namespaces.
//!
//! The reference here works on a model of its own, and shares no code with the resolver.

use std::collections::{BTreeSet, VecDeque};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::candidates::{CandidateId, Candidates};
use super::problem::{Fact, Problem};
use super::solver::{Assumption, Solver};
use super::work::{DEFAULT_LIMIT, Work};
use crate::{Catalog, Planner, ResolveError, Resolver, Subscription};

const PACKAGES: usize = 4;

/// Version `minor` of a package is `1.minor.0`, and replaces the one before.
#[derive(Clone, Debug)]
struct Version {
    provides: Option<usize>,
    requires: Vec<Want>,
    skips_previous: bool,
    is_deprecated: bool,
}

#[derive(Clone, Copy, Debug)]
enum Want {
    Api(usize),
    AtLeast(usize, usize),
    AtMost(usize, usize),
}

#[derive(Clone, Debug)]
struct Package {
    versions: Vec<Version>,
    is_subscribed: bool,
    installed: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Pick {
    package: usize,
    minor: usize,
    is_installed: bool,
}

fn packages() -> impl Strategy<Value = Vec<Package>> {
    let want = prop_oneof![
        (0..3_usize).prop_map(Want::Api),
        (0..PACKAGES, 0..3_usize).prop_map(|(package, minor)| Want::AtLeast(package, minor)),
        (0..PACKAGES, 0..3_usize).prop_map(|(package, minor)| Want::AtMost(package, minor)),
    ];
    let version = (
        prop::option::of(0..3_usize),
        prop::collection::vec(want, 0..3),
        prop::bool::weighted(0.15),
        prop::bool::weighted(0.05),
    )
        .prop_map(
            |(provides, requires, skips_previous, is_deprecated)| Version {
                provides,
                requires,
                skips_previous,
                is_deprecated,
            },
        );
    let package = (
        prop::collection::vec(version, 1..4),
        prop::bool::weighted(0.4),
        prop::option::weighted(0.2, 0..3_usize),
    )
        .prop_map(|(mut versions, is_subscribed, installed)| {
            // OLM refuses a channel in which an entry is stranded below a skipped one.
            for version in versions.iter_mut().skip(2) {
                version.skips_previous = false;
            }
            Package {
                installed: installed.filter(|&minor| minor < versions.len()),
                versions,
                is_subscribed,
            }
        });
    prop::collection::vec(package, PACKAGES)
}

fn csv_name(package: usize, minor: usize) -> String {
    format!("p{package}.v1.{minor}.0")
}

fn properties(package: usize, minor: usize, version: &Version) -> Vec<Value> {
    let api = |number: usize| json!({"group": "example.com", "version": "v1", "kind": format!("K{number}")});
    let range = |package: usize, range: String| json!({"packageName": format!("p{package}"), "versionRange": range});
    let identity = json!({"packageName": format!("p{package}"), "version": format!("1.{minor}.0")});
    let mut listed = vec![("olm.package", identity)];
    listed.extend(version.provides.map(|number| ("olm.gvk", api(number))));
    for want in &version.requires {
        listed.push(match *want {
            Want::Api(number) => ("olm.gvk.required", api(number)),
            Want::AtLeast(other, minor) => (
                "olm.package.required",
                range(other, format!(">=1.{minor}.0")),
            ),
            Want::AtMost(other, minor) => (
                "olm.constraint",
                json!({"package": range(other, format!("<=1.{minor}.0"))}),
            ),
        });
    }
    if version.is_deprecated {
        listed.push(("olm.deprecated", json!({})));
    }
    listed
        .into_iter()
        .map(|(kind, value)| json!({"type": kind, "value": value}))
        .collect()
}

fn resolver(packages: &[Package]) -> Resolver {
    let mut documents = Vec::new();
    let mut planner = Planner::new("operators");
    for (number, package) in packages.iter().enumerate() {
        let name = format!("p{number}");
        let mut entries = Vec::new();
        for (minor, version) in package.versions.iter().enumerate() {
            let csv = csv_name(number, minor);
            let mut entry = json!({"name": csv});
            if minor > 0 {
                entry["replaces"] = json!(csv_name(number, minor - 1));
                if version.skips_previous {
                    entry["skips"] = json!([csv_name(number, minor - 1)]);
                }
            }
            entries.push(entry);
            let properties = properties(number, minor, version);
            documents.push(json!({"schema": "olm.bundle", "package": name, "name": csv, "image": "example.com/b:1", "properties": properties}));
            if package.installed == Some(minor) {
                let annotations = json!({"operatorframework.io/properties": json!({"properties": properties}).to_string()});
                let object = json!({"kind": "ClusterServiceVersion", "metadata": {"name": csv, "annotations": annotations}, "spec": {"version": format!("1.{minor}.0")}});
                planner = planner.installed_csv(&object).unwrap();
            }
        }
        documents.push(json!({"schema": "olm.package", "name": name, "defaultChannel": "stable"}));
        documents.push(
            json!({"schema": "olm.channel", "package": name, "name": "stable", "entries": entries}),
        );
    }
    let text: String = documents.iter().map(Value::to_string).collect();
    let catalog = Catalog::from_files([("catalog.json", text)]).unwrap();
    let mut resolver = Resolver::new(planner).catalog("catalog", "olm", &catalog);
    for (number, package) in packages.iter().enumerate() {
        if package.is_subscribed {
            resolver = resolver.subscription(Subscription::new(format!("p{number}")));
        }
    }
    resolver
}

struct Reference<'r>(&'r [Package]);

impl Reference<'_> {
    fn version(&self, pick: Pick) -> &Version {
        &self.0[pick.package].versions[pick.minor]
    }

    fn installed(&self, package: usize) -> Option<Pick> {
        let minor = self.0[package].installed?;
        Some(Pick {
            package,
            minor,
            is_installed: true,
        })
    }

    /// Newest first.
    fn chain(&self, package: usize) -> Vec<Pick> {
        let versions = &self.0[package].versions;
        let is_skipped = |minor: usize| {
            versions
                .get(minor + 1)
                .is_some_and(|next| next.skips_previous)
        };
        let minors = (0..versions.len())
            .rev()
            .filter(|&minor| !is_skipped(minor));
        minors
            .map(|minor| Pick {
                package,
                minor,
                is_installed: false,
            })
            .collect()
    }

    fn meeting(&self, want: Want) -> Vec<Pick> {
        let mut picks: Vec<Pick> = (0..PACKAGES)
            .filter_map(|package| self.installed(package))
            .collect();
        picks.extend((0..PACKAGES).flat_map(|package| self.chain(package)));
        picks.retain(|&pick| match want {
            Want::Api(number) => self.version(pick).provides == Some(number),
            Want::AtLeast(package, minor) => pick.package == package && pick.minor >= minor,
            Want::AtMost(package, minor) => pick.package == package && pick.minor <= minor,
        });
        picks
    }

    fn wishes(&self) -> Vec<Vec<Pick>> {
        let mut staying = Vec::new();
        let mut subscribed = Vec::new();
        for (number, package) in self.0.iter().enumerate() {
            let mut choices = self.chain(number);
            match (self.installed(number), package.is_subscribed) {
                (Some(installed), true) => {
                    choices.retain(|pick| pick.minor == installed.minor + 1);
                    choices.push(installed);
                    subscribed.push(choices);
                }
                (Some(installed), false) => staying.push(vec![installed]),
                (None, true) => subscribed.push(choices),
                (None, false) => {}
            }
        }
        [staying, subscribed].concat()
    }

    fn all_solutions(&self) -> Vec<BTreeSet<Pick>> {
        let mut sets = vec![BTreeSet::new()];
        for package in 0..PACKAGES {
            let without = sets.clone();
            for pick in self
                .chain(package)
                .into_iter()
                .chain(self.installed(package))
            {
                sets.extend(without.iter().map(|set| set | &BTreeSet::from([pick])));
            }
        }
        sets.retain(|set| {
            let has_one = |choices: &[Pick]| choices.iter().any(|pick| set.contains(pick));
            let apis: Vec<usize> = set
                .iter()
                .filter_map(|&pick| self.version(pick).provides)
                .collect();
            let is_fine = |&pick: &Pick| {
                let version = self.version(pick);
                !version.is_deprecated
                    && version
                        .requires
                        .iter()
                        .all(|&want| has_one(&self.meeting(want)))
            };
            self.wishes().iter().all(|wish| has_one(wish))
                && set.iter().all(is_fine)
                && BTreeSet::from_iter(&apis).len() == apis.len()
        });
        sets
    }

    /// The CSVs to install, or `None` if there is no solution.
    fn answer(&self) -> Option<Vec<String>> {
        let mut solutions = self.all_solutions();
        solutions.first()?;
        let mut chosen = BTreeSet::new();
        let mut queue = VecDeque::from(self.wishes());
        while let Some(choices) = queue.pop_front() {
            if choices.iter().any(|pick| chosen.contains(pick)) {
                continue;
            }
            let is_possible = |pick: &Pick| solutions.iter().any(|set| set.contains(pick));
            let best = choices.into_iter().find(is_possible).unwrap();
            solutions.retain(|set| set.contains(&best));
            chosen.insert(best);
            queue.extend(
                self.version(best)
                    .requires
                    .iter()
                    .map(|&want| self.meeting(want)),
            );
        }
        let new = chosen.iter().filter(|pick| !pick.is_installed);
        Some(new.map(|pick| csv_name(pick.package, pick.minor)).collect())
    }
}

/// Tries every subset of the candidates, and judges each fact by its meaning.
fn can_all_hold(problem: &Problem<'_, '_>, facts: &[&Fact<'_>]) -> bool {
    let mut mentioned = BTreeSet::new();
    for fact in facts {
        match fact {
            Fact::Stays(id) => mentioned.extend([*id]),
            Fact::Subscribed(_, ids) => mentioned.extend(ids),
            Fact::Requires(_, need) => mentioned.extend(&problem.needs[*need].met_by),
            // These only forbid, so what nothing else mentions is best left out.
            Fact::OneVersion(..) | Fact::OneProvider(..) | Fact::Deprecated(_) => {}
        }
    }
    let mentioned = Vec::from_iter(mentioned);
    (0..1_u32 << mentioned.len()).any(|bits| {
        let is_chosen = |id: &&CandidateId| {
            mentioned
                .binary_search(id)
                .is_ok_and(|at| bits >> at & 1 == 1)
        };
        let count = |ids: &[CandidateId]| ids.iter().filter(is_chosen).count();
        facts.iter().all(|fact| match fact {
            Fact::Stays(id) => is_chosen(&id),
            Fact::Subscribed(_, ids) => count(ids) > 0,
            Fact::OneVersion(_, ids) => count(ids) <= 1,
            Fact::OneProvider(_, groups) => groups.iter().filter(|ids| count(ids) > 0).count() <= 1,
            Fact::Deprecated(ids) => count(ids) == 0,
            Fact::Requires(ids, need) => count(ids) == 0 || count(&problem.needs[*need].met_by) > 0,
        })
    })
}

/// Whether a fact about the catalog holds in the model that the catalog was written from.
fn is_true(reference: &Reference<'_>, problem: &Problem<'_, '_>, fact: &Fact<'_>) -> bool {
    let pick = |id: &CandidateId| {
        let candidate = &problem.candidates[*id];
        Pick {
            package: candidate.meta.package.as_str()[1..].parse().unwrap(),
            minor: candidate.meta.version.as_ref().unwrap().minor as usize,
            is_installed: candidate.listing.is_none(),
        }
    };
    let picks = |ids: &[CandidateId]| ids.iter().map(pick).collect::<Vec<_>>();
    match fact {
        Fact::Stays(id) => reference.wishes().contains(&vec![pick(id)]),
        Fact::Subscribed(_, ids) => reference.wishes().contains(&picks(ids)),
        Fact::OneVersion(_, ids) => ids
            .iter()
            .all(|id| pick(id).package == pick(&ids[0]).package),
        Fact::OneProvider(api, groups) => picks(&groups.concat())
            .iter()
            .all(|&each| reference.version(each).provides == api.kind[1..].parse().ok()),
        Fact::Deprecated(ids) => picks(ids)
            .iter()
            .all(|&each| reference.version(each).is_deprecated),
        Fact::Requires(ids, need) => picks(ids).iter().all(|&each| {
            let mut wants = reference.version(each).requires.iter();
            wants.any(|&want| reference.meeting(want) == picks(&problem.needs[*need].met_by))
        }),
    }
}

proptest! {
    #![proptest_config(Config { cases: 600, rng_seed: RngSeed::Fixed(11), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_resolver_equals_a_brute_force_search(packages in packages()) {
        let answer = match resolver(&packages).resolve() {
            Ok(resolution) => Some(resolution.bundles().iter().map(|each| each.csv.to_string()).collect()),
            Err(ResolveError::NoSolution(_)) => None,
            Err(error) => panic!("{error}"),
        };
        prop_assert_eq!(answer, Reference(&packages).answer());
    }

    #[test]
    fn every_explanation_is_true_and_minimal(packages in packages()) {
        let reference = Reference(&packages);
        if reference.answer().is_some() {
            return Ok(());
        }
        let work = Work::new(DEFAULT_LIMIT);
        let namespace = resolver(&packages).namespace().unwrap();
        let candidates = Candidates::of(&namespace);
        let problem = Problem::state(&candidates, &namespace.subscriptions, &work).unwrap();
        let mut solver = Solver::new(&problem);
        let mut facts = Vec::new();
        for assumption in solver.minimal_conflict(&[], &solver.all_facts(), &work).unwrap() {
            let Assumption::Fact(position) = assumption else { panic!("nothing was chosen") };
            facts.push(&problem.facts[position]);
        }
        prop_assert!(facts.iter().all(|fact| is_true(&reference, &problem, fact)));
        prop_assert!(!can_all_hold(&problem, &facts));
        for position in 0..facts.len() {
            let mut fewer = facts.clone();
            fewer.remove(position);
            prop_assert!(can_all_hold(&problem, &fewer));
        }
    }
}
