//! Says what to change so that a conflict goes away.
//!
//! A change to a Subscription is suggested only after resolving with it has succeeded.

use std::collections::BTreeSet;

use super::names::list;
use crate::object::closest;
use crate::resolve::candidates::CandidateId;
use crate::resolve::namespace::{Subscribed, list_sources};
use crate::resolve::predicate::Predicate;
use crate::resolve::problem::{Fact, Need, Problem};
use crate::resolve::solver::Solver;
use crate::resolve::subscription::ChannelChoice;
use crate::resolve::work::Work;

/// How many changes to Subscriptions are tried.
const MAX_TRIALS: usize = 30;

/// The facts of a conflict, by their kind.
#[derive(Default)]
struct Conflict<'c> {
    /// Positions in `Problem::subscriptions`.
    subscriptions: Vec<usize>,
    without_candidates: Option<usize>,
    without_subscription: Vec<CandidateId>,
    unmet: Option<(CandidateId, &'c Need)>,
    has_requirement: bool,
    /// The packages that provide one API.
    providers: Vec<String>,
}

pub(super) fn for_conflict(problem: &Problem<'_, '_>, facts: &[&Fact<'_>], work: &Work) -> String {
    let conflict = Conflict::of(problem, facts);
    if let Some(position) = conflict.without_candidates {
        return for_wrong_name(problem, &problem.subscriptions[position]);
    }
    if let Some(hint) = for_one_package_twice(problem, &conflict) {
        return hint;
    }
    let general = general_advice(problem, &conflict);
    match change_that_works(problem, &conflict.subscriptions, work) {
        Some(change) => format!("{change}, which has a solution; or {general}"),
        None => general,
    }
}

impl<'c> Conflict<'c> {
    fn of(problem: &'c Problem<'_, '_>, facts: &[&Fact<'_>]) -> Self {
        let mut conflict = Self::default();
        for fact in facts {
            match fact {
                Fact::Stays(id) => conflict.without_subscription.push(*id),
                Fact::Subscribed(position, satisfying) if satisfying.is_empty() => {
                    conflict.without_candidates = Some(*position);
                }
                Fact::Subscribed(position, _) => conflict.subscriptions.push(*position),
                Fact::Requires(ids, need) => {
                    conflict.has_requirement = true;
                    let need = &problem.needs[*need];
                    if need.met_by.is_empty() {
                        conflict.unmet.get_or_insert((ids[0], need));
                    }
                }
                Fact::OneProvider(_, groups) if conflict.providers.is_empty() => {
                    for group in groups {
                        conflict.providers.push(operator_name(problem, group[0]));
                    }
                }
                _ => {}
            }
        }
        conflict
    }
}

fn operator_name(problem: &Problem<'_, '_>, id: CandidateId) -> String {
    let meta = problem.candidates[id].meta;
    if meta.package.as_str().is_empty() {
        return meta.csv_name.to_string();
    }
    meta.package.to_string()
}

/// For a Subscription whose package, channel or `startingCSV` is not there.
fn for_wrong_name(problem: &Problem<'_, '_>, subscribed: &Subscribed) -> String {
    let subscription = &subscribed.subscription;
    let sources = &problem.candidates.namespace.sources;
    let Some(package) = sources[subscribed.source].package(&subscription.package) else {
        let mut others = sources.iter().collect::<Vec<_>>();
        others.retain(|source| source.package(&subscription.package).is_some());
        if !others.is_empty() {
            return format!("take it from {}, which has it", list_sources(others));
        }
        let known = sources[subscribed.source].catalog.packages();
        return match similar(
            subscription.package.as_str(),
            known.map(|name| name.as_str()),
        ) {
            Some(names) => format!("check the package's name; the catalog has {names}"),
            None => "check the package's name, or name a catalog that has it".to_owned(),
        };
    };
    let in_view = problem.candidates.in_view_of(subscribed);
    let (Some(csv), Some((_, head))) = (&subscription.starting_csv, in_view.first()) else {
        let default = &package.default_channel;
        let mut channels = vec![format!("{default} (the default)")];
        channels.extend(
            package
                .channels
                .keys()
                .rev()
                .filter(|name| *name != default)
                .cloned(),
        );
        return format!("choose the channel {}", list(&channels, "or"));
    };
    let mut channels = Vec::new();
    for (name, channel) in &package.channels {
        if channel.entries.contains_key(csv) {
            channels.push(name);
        }
    }
    if !channels.is_empty() {
        return format!(
            "choose the channel {}, which has that CSV",
            list(&channels, "or")
        );
    }
    let names: Vec<&str> = in_view
        .iter()
        .map(|(_, listing)| listing.entry.name().as_str())
        .collect();
    format!(
        "name one of its entries, such as {}; or remove the `startingCSV`, to install {}",
        closest(csv.as_str(), names.iter().copied()).unwrap_or(names[names.len() - 1]),
        head.entry.name()
    )
}

/// The closest name, or else those that have the wanted one in them.
fn similar<'k>(wanted: &str, known: impl Iterator<Item = &'k str>) -> Option<String> {
    let mut known: Vec<&str> = known.collect();
    if let Some(name) = closest(wanted, known.iter().copied()) {
        return Some(name.to_owned());
    }
    known.retain(|name| name.contains(wanted) || wanted.contains(name));
    if known.is_empty() {
        return None;
    }
    Some(list(&known, "and"))
}

/// Two wishes for one package, which is the conflict that users meet most.
fn for_one_package_twice(problem: &Problem<'_, '_>, conflict: &Conflict<'_>) -> Option<String> {
    if conflict.has_requirement || !conflict.providers.is_empty() {
        return None;
    }
    let subscription = |position: usize| &problem.subscriptions[position].subscription.name;
    let csv = |id: CandidateId| &problem.candidates[id].meta.csv_name;
    match (
        &conflict.subscriptions[..],
        &conflict.without_subscription[..],
    ) {
        (&[first, second], []) => Some(format!(
            "delete one of the Subscriptions {} and {}",
            subscription(first),
            subscription(second)
        )),
        (&[position], &[id]) => Some(format!(
            "delete the CSV {}, so that the Subscription {} installs the operator anew; \
             its CRDs and custom resources stay",
            csv(id),
            subscription(position)
        )),
        ([], &[first, second]) => Some(format!(
            "wait for the upgrade between them to end, or delete the CSV {} or {}",
            csv(first),
            csv(second)
        )),
        _ => None,
    }
}

fn general_advice(problem: &Problem<'_, '_>, conflict: &Conflict<'_>) -> String {
    if let Some((requirer, need)) = conflict.unmet {
        return for_unmet(problem, requirer, need);
    }
    if !conflict.providers.is_empty() {
        let providers = list(&conflict.providers, "and");
        return format!("keep only one of {providers} in this namespace");
    }
    if let Some(&id) = conflict.without_subscription.first() {
        let csv = &problem.candidates[id].meta.csv_name;
        return format!("delete the CSV {csv}, so that OLM is free to choose a version that fits");
    }
    let mut installed = Vec::new();
    let mut new = Vec::new();
    for &position in &conflict.subscriptions {
        let subscribed = &problem.subscriptions[position];
        match subscribed.installed {
            Some(_) => installed.push(&subscribed.subscription.name),
            None => new.push(&subscribed.subscription.name),
        }
    }
    match (&installed[..], &new[..]) {
        ([], [only]) => format!("ask the authors of {only} for a version that can be installed"),
        ([], _) => format!(
            "drop one of the Subscriptions {}; for a dependency, OLM makes one of its own",
            list(&new, "and")
        ),
        (_, []) => format!("uninstall {}, and subscribe again", list(&installed, "or")),
        _ => format!(
            "bring {} to a version that fits, by upgrading or by uninstalling it, \
             before you subscribe to {}",
            list(&installed, "and"),
            list(&new, "and")
        ),
    }
}

fn for_unmet(problem: &Problem<'_, '_>, requirer: CandidateId, need: &Need) -> String {
    if let Some(&id) = need.skipped.first() {
        return format!(
            "install {} first, with a manual Subscription that has it as its `startingCSV`",
            problem.candidates[id].meta.csv_name
        );
    }
    let verb = match &need.predicate {
        Predicate::Package { .. } => "has",
        _ => "offers",
    };
    format!(
        "add a catalog that {verb} {}; if the cluster has one, or has that operator in this \
         namespace, give it here too. Otherwise OLM cannot install {}, even if the API exists",
        need.predicate,
        operator_name(problem, requirer)
    )
}

/// Another channel, or no `startingCSV`, for one of the Subscriptions.
fn change_that_works(
    problem: &Problem<'_, '_>,
    positions: &[usize],
    work: &Work,
) -> Option<String> {
    for &position in positions {
        let original = &problem.subscriptions[position];
        for (changed, description) in changes_to(problem, original).into_iter().take(MAX_TRIALS) {
            let mut subscriptions = problem.subscriptions.to_vec();
            subscriptions[position] = changed;
            let Ok(trial) = Problem::state(problem.candidates, &subscriptions, work) else {
                continue;
            };
            let mut solver = Solver::new(&trial);
            if solver.is_possible(&solver.all_facts(), work).ok()? {
                return Some(description);
            }
        }
    }
    None
}

/// The smaller changes first.
fn changes_to(problem: &Problem<'_, '_>, original: &Subscribed) -> Vec<(Subscribed, String)> {
    let name = &original.subscription.name;
    let mut changes = Vec::new();
    let mut changed = original.clone();
    let mut also = "";
    if original.installed.is_none() && changed.subscription.starting_csv.take().is_some() {
        let description = format!("remove the `startingCSV` of the Subscription {name}");
        changes.push((changed.clone(), description));
        also = " and no `startingCSV`";
    }
    let ChannelChoice::Named(current) = &original.subscription.channel else {
        return changes;
    };
    let candidates = problem.candidates;
    changed.subscription.channel = ChannelChoice::Any;
    let mut in_view = candidates.in_view_of(&changed);
    // The channel with the newest head comes first.
    in_view.sort_by_key(|&(id, _)| std::cmp::Reverse(&candidates[id].meta.version));
    let mut seen = BTreeSet::from([current.as_str()]);
    for (_, listing) in in_view {
        let channel = listing.channel;
        if seen.insert(channel) {
            changed.subscription.channel = ChannelChoice::Named(channel.to_owned());
            let description = format!("give the Subscription {name} the channel {channel}{also}");
            changes.push((changed.clone(), description));
        }
    }
    changes
}
