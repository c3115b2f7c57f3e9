//! Says which step of the old plan each step of the new one continues.

use std::collections::{HashMap, HashSet, VecDeque};
use std::ptr;

use super::paired_releases;
use super::removals::Upgrade;
use crate::object::ObjectId;
use crate::plan::{Plan, Step};

pub(super) struct Pair<'p> {
    /// `None` if the object is new.
    pub old: Option<&'p Step>,
    pub new: &'p Step,
}

pub(super) struct Pairing<'p> {
    /// In the new plan's order.
    pub pairs: Vec<Pair<'p>>,
    /// The old steps that no new one continues, in the old plan's order.
    pub dropped: Vec<&'p Step>,
}

impl<'p> Pairing<'p> {
    /// Steps that state the same identity are paired first, because an object that is shipped under
    /// two groups has two steps. The others are paired by their identity on a cluster.
    pub fn new(old: &'p Plan, new: &'p Plan, upgrade: &Upgrade<'_>) -> Self {
        let stated_by_new: HashSet<&ObjectId> = new.steps().iter().map(Step::object).collect();
        let mut by_stated_id = HashMap::<&ObjectId, Vec<&Step>>::new();
        let mut by_real_id = HashMap::new();
        let mut unpaired: HashMap<ObjectId, VecDeque<&Step>> = HashMap::new();
        for step in old.steps() {
            let real_id = upgrade.real_id_of_old(step);
            by_real_id.insert(real_id.clone(), step);
            if stated_by_new.contains(step.object()) {
                by_stated_id.entry(step.object()).or_default().push(step);
            } else {
                unpaired.entry(real_id).or_default().push_back(step);
            }
        }
        // A CSV is the one object that continues under another name.
        let mut old_csvs = HashMap::new();
        for (old_release, new_release) in paired_releases(old, new) {
            let old_id = upgrade.real_id_of_old(&old_release.csv);
            old_csvs.insert(new_release.csv.object(), old_id);
        }

        let mut pairs = Vec::new();
        let mut continued = HashSet::new();
        for step in new.steps() {
            let candidates = by_stated_id.get(step.object());
            let mut old_step = candidates.and_then(|steps| closest(steps, step));
            if old_step.is_none() {
                let old_id = old_csvs.get(step.object()).unwrap_or(step.real_id());
                old_step = unpaired.get_mut(old_id).and_then(VecDeque::pop_front);
            }
            if old_step.is_none() {
                // A second step for an object updates it.
                old_step = by_real_id.get(step.real_id()).copied();
            }
            continued.extend(old_step.map(ptr::from_ref));
            pairs.push(Pair {
                old: old_step,
                new: step,
            });
        }

        let mut dropped = Vec::new();
        for step in old.steps() {
            if continued.contains(&ptr::from_ref(step)) {
                continue;
            }
            if stated_by_new.contains(step.object())
                && let Some(remaining) = new.step(step.object())
            {
                // The object stays, but loses one of its contents, which may be the live one.
                pairs.push(Pair {
                    old: Some(step),
                    new: remaining,
                });
            } else {
                dropped.push(step);
            }
        }
        dropped.dedup_by_key(|step| step.object());
        Self { pairs, dropped }
    }
}

/// Of the old steps for an object, the one with the same content, or else of the same package, or
/// else the last.
fn closest<'p>(old_steps: &[&'p Step], new: &Step) -> Option<&'p Step> {
    let steps = old_steps.iter().copied();
    steps.max_by_key(|old| (old.content == new.content, old.package() == new.package()))
}
