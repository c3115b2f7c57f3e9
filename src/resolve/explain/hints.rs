//! Says what to change so that a conflict goes away.

use std::collections::BTreeSet;

use super::names::list;
use super::{trials, wrong_name};
use crate::object::PackageName;
use crate::resolve::candidates::CandidateId;
use crate::resolve::namespace::Subscribed;
use crate::resolve::predicate::Predicate;
use crate::resolve::problem::{Fact, NeedId, Problem};
use crate::resolve::work::Work;

/// The facts of a conflict, by their kind.
struct Conflict<'c> {
    problem: &'c Problem<'c, 'c>,
    /// Positions in `Problem::subscriptions`.
    subscriptions: Vec<usize>,
    without_subscription: Vec<CandidateId>,
    /// The first requirement that nothing meets, with the best candidate that has it.
    unmet: Option<(CandidateId, NeedId)>,
    has_requirement: bool,
    /// The packages of which two versions are wanted.
    contested: Vec<&'c PackageName>,
    /// The operators that provide one API.
    providers: Vec<String>,
}

pub(super) fn for_conflict(
    problem: &Problem<'_, '_>,
    facts: &[&Fact<'_>],
    work: &Work,
) -> Vec<String> {
    if let [Fact::Subscribed(position, satisfying)] = facts
        && satisfying.is_empty()
    {
        return vec![wrong_name::hint(problem, &problem.subscriptions[*position])];
    }
    let conflict = Conflict::of(problem, facts);
    if let Some(hint) = conflict.for_one_package_twice() {
        return vec![hint];
    }
    let mut hints = conflict.general_advice();
    if let Some(change) = trials::change_that_works(problem, &conflict.subscriptions, work) {
        hints[0].insert_str(0, "or ");
        hints.insert(0, format!("{change}, with which there is a solution"));
    }
    hints
}

impl<'c> Conflict<'c> {
    fn of(problem: &'c Problem<'_, '_>, facts: &[&Fact<'c>]) -> Self {
        let mut conflict = Self {
            problem,
            subscriptions: Vec::new(),
            without_subscription: Vec::new(),
            unmet: None,
            has_requirement: false,
            contested: Vec::new(),
            providers: Vec::new(),
        };
        for fact in facts {
            match fact {
                Fact::Stays(id) => conflict.without_subscription.push(*id),
                Fact::Subscribed(position, _) => conflict.subscriptions.push(*position),
                Fact::Requires(ids, need) => {
                    conflict.has_requirement = true;
                    if problem.needs[*need].met_by.is_empty() {
                        conflict.unmet.get_or_insert((ids[0], *need));
                    }
                }
                Fact::OneVersion(package, _) => conflict.contested.push(package),
                Fact::OneProvider(_, groups) if conflict.providers.is_empty() => {
                    for group in groups {
                        conflict.providers.push(conflict.operator_name(group[0]));
                    }
                }
                Fact::OneProvider(..) | Fact::Deprecated(_) => {}
            }
        }
        conflict
    }

    fn subscribed(&self) -> impl Iterator<Item = &'c Subscribed> {
        let positions = self.subscriptions.iter();
        positions.map(|&position| &self.problem.subscriptions[position])
    }

    fn csv_name(&self, id: CandidateId) -> &str {
        self.problem.candidates[id].meta.csv_name.as_str()
    }

    fn operator_name(&self, id: CandidateId) -> String {
        match self.problem.candidates[id].meta.package.as_str() {
            "" => self.csv_name(id).to_owned(),
            package => package.to_owned(),
        }
    }

    /// Two wishes for one package, which is the conflict that users meet most.
    fn for_one_package_twice(&self) -> Option<String> {
        if self.has_requirement || self.contested.is_empty() || !self.providers.is_empty() {
            return None;
        }
        let subscribed: Vec<&Subscribed> = self.subscribed().collect();
        match (&subscribed[..], &self.without_subscription[..]) {
            ([first, second], []) => Some(format!(
                "delete one of the Subscriptions {} and {}",
                first.subscription.name, second.subscription.name
            )),
            ([only], &[id]) => Some(self.for_abandoned_csv(only, id)),
            ([], &[first, second]) => Some(format!(
                "wait for the upgrade between them to end, or delete the CSV {} or {}",
                self.csv_name(first),
                self.csv_name(second)
            )),
            _ => None,
        }
    }

    /// A Subscription never adopts a CSV. Left to itself, it would jump to its channel's head.
    fn for_abandoned_csv(&self, subscribed: &Subscribed, id: CandidateId) -> String {
        let csv = self.csv_name(id);
        let name = &subscribed.subscription.name;
        let effect = "the operator stops until OLM has installed it again, and its CRDs and \
                      custom resources stay";
        if subscribed.installed.is_some() {
            return format!("wait for the upgrade to end; if it has failed, delete the CSV {csv}");
        }
        let in_view = self.problem.candidates.in_view_of(subscribed);
        if !in_view
            .iter()
            .any(|(_, listing)| listing.entry.name().as_str() == csv)
        {
            return format!("delete the CSV {csv}; {effect}");
        }
        format!(
            "give the Subscription {name} the `startingCSV` {csv}, so that no upgrade is skipped, \
             and then delete that CSV; {effect}"
        )
    }

    /// There is at least one.
    fn general_advice(&self) -> Vec<String> {
        if let Some((requirer, need)) = self.unmet {
            return self.for_unmet(requirer, need);
        }
        if !self.providers.is_empty() {
            let providers = list(&self.providers, "and");
            return vec![format!("keep only one of {providers} in this namespace")];
        }
        if let Some(&id) = self.without_subscription.first() {
            let csv = self.csv_name(id);
            return vec![format!(
                "delete the CSV {csv}, so that OLM can choose a version that fits"
            )];
        }
        let mut subscribed = self.subscribed();
        let dependency =
            subscribed.find(|each| self.contested.contains(&&each.subscription.package));
        vec![match dependency {
            Some(dependency) if self.subscriptions.len() > 1 => format!(
                "{}, so that OLM subscribes to a version that fits{}",
                self.removal_of(dependency),
                match dependency.installed {
                    Some(_) => "; if it has upgrades to come, approve those first",
                    None => "",
                }
            ),
            _ => self.last_resort(),
        }]
    }

    fn removal_of(&self, subscribed: &Subscribed) -> String {
        let name = &subscribed.subscription.name;
        let Some(position) = subscribed.installed else {
            return format!("delete the Subscription {name}");
        };
        let csv = self.csv_name(self.problem.candidates.installed(position));
        format!("delete the Subscription {name} and its CSV {csv}")
    }

    /// What frees the rest of the namespace.
    fn last_resort(&self) -> String {
        let mut removals: Vec<String> = self
            .subscribed()
            .map(|each| self.removal_of(each))
            .collect();
        for &id in &self.without_subscription {
            removals.push(format!("delete the CSV {}", self.csv_name(id)));
        }
        format!(
            "{}, so that the rest of the namespace can go on",
            list(&removals, "or")
        )
    }

    fn for_unmet(&self, requirer: CandidateId, need: NeedId) -> Vec<String> {
        let problem = self.problem;
        if let Some(&id) = problem.needs[need].skipped.first() {
            let csv = self.csv_name(id);
            return vec![format!(
                "install {csv} first, with a manual Subscription that has it as its `startingCSV`"
            )];
        }
        // The others would each be the next explanation.
        let mut missing = BTreeSet::new();
        for &other in &problem.involved[&requirer] {
            if problem.needs[other].met_by.is_empty() {
                missing.insert(problem.needs[other].predicate.to_string());
            }
        }
        let mut hints = vec![
            format!(
                "add a catalog that has {}; if the cluster has one, it must be given here too",
                list(&Vec::from_iter(missing), "and")
            ),
            format!("or {}", self.last_resort()),
        ];
        if let Predicate::Api(_) = problem.needs[need].predicate {
            let note = "a CRD from Helm or from another namespace does not count: OLM looks only \
                        at catalogs and at this namespace's own CSVs";
            hints.push(note.to_owned());
        }
        hints
    }
}
