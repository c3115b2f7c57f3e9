//! The objects that differ, and what differs about the InstallPlan itself.
//!
//! Every upgrade renames the generated roles, hands objects to the new CSV and says what that CSV
//! replaces. [`Folding`] says whether those are left out.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::generated::Generated;
use super::pairing::{Pair, Pairing};
use super::removals::Upgrade;
use super::{Change, ChangeAction, Permissions, fields, paired_releases, updates};
use crate::object::{CsvName, ObjectId, kinds};
use crate::plan::{Plan, Step};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Folding {
    /// Leaves out what follows from an upgrade, and what the permissions say better.
    Routine,
    Nothing,
}

pub(super) struct Comparison<'p> {
    old: &'p Plan,
    new: &'p Plan,
    upgrade: &'p Upgrade<'p>,
    permissions: &'p Permissions,
    pairing: Pairing<'p>,
    old_generated: Generated,
    new_generated: Generated,
}

impl<'p> Comparison<'p> {
    pub fn new(
        old: &'p Plan,
        new: &'p Plan,
        upgrade: &'p Upgrade<'p>,
        permissions: &'p Permissions,
    ) -> Self {
        Self {
            old,
            new,
            upgrade,
            permissions,
            pairing: Pairing::new(old, new, upgrade),
            old_generated: Generated::of(old),
            new_generated: Generated::of(new),
        }
    }

    /// The InstallPlan, then what is created or updated, then what only the old plan has.
    pub fn changes(&self, folding: Folding) -> Vec<Change> {
        let mut changes = Vec::from_iter(self.update_of_plan(folding));
        let contested = objects_with_several_steps(self.new);
        for pair in &self.pairing.pairs {
            if folding == Folding::Routine && self.is_routine(pair) {
                continue;
            }
            let change = match pair.old {
                Some(old) => updates::of_object(old, pair.new, self.permissions, folding),
                None => Some(Change {
                    manifest: Some(updates::content_of(pair.new)),
                    ..Change::new(ChangeAction::Create, pair.new.object())
                }),
            };
            let Some(mut change) = change else {
                continue;
            };
            if change.note.is_none() && contested.contains(pair.new.object()) {
                change.note = Some(format!(
                    "as {} writes it; the plan also writes other content, and either may stay",
                    pair.new.resolving()
                ));
            }
            changes.push(change);
        }

        let mut dropped = self.pairing.dropped.clone();
        if folding == Folding::Routine {
            dropped.retain(|step| !self.old_generated.has_role_or_binding(step));
        }
        changes.extend(self.upgrade.removals(&dropped));
        changes
    }

    /// For plans that differ in nothing that can be shown.
    pub fn change_of_fingerprint(&self) -> Option<Change> {
        self.plan_change(
            &json!({"fingerprint": self.old.fingerprint()}),
            &json!({"fingerprint": self.new.fingerprint()}),
        )
    }

    /// Generated roles and bindings get new names in each version, so only their meaning is
    /// compared. A generated account only gets a new owner.
    fn is_routine(&self, pair: &Pair<'_>) -> bool {
        let Some(old) = pair.old else {
            return self.new_generated.has_role_or_binding(pair.new);
        };
        if self.new_generated.has_role_or_binding(pair.new) {
            return self.old_generated.has_role_or_binding(old);
        }
        old.resolving() != pair.new.resolving()
            && self.old_generated.has_account(old)
            && self.new_generated.has_account(pair.new)
    }

    /// Another namespace or catalog, a step that is for another CSV, or steps in another order.
    fn update_of_plan(&self, folding: Folding) -> Option<Change> {
        let mut old_facts = target_of(self.old);
        let mut new_facts = target_of(self.new);
        let upgrades = self.upgraded_csvs();
        let has_several_catalogs =
            self.old.has_several_catalogs() || self.new.has_several_catalogs();
        for Pair { old, new } in &self.pairing.pairs {
            let Some(old) = old else {
                if has_several_catalogs && !has_catalog_of_its_csv(new, self.new) {
                    new_facts["catalogs"][format!("{:#}", new.object())] = catalog_of(new);
                }
                continue;
            };
            let follows_its_csv = upgrades.get(new.resolving()) == Some(&old.resolving());
            let is_folded = folding == Folding::Routine && follows_its_csv;
            if old.resolving() != new.resolving() && !is_folded {
                let step = format!("{:#}", new.object());
                old_facts["resolving"][&step] = json!(old.resolving());
                new_facts["resolving"][&step] = json!(new.resolving());
            }
            let follows_its_csv =
                has_catalog_of_its_csv(old, self.old) && has_catalog_of_its_csv(new, self.new);
            if has_several_catalogs && old.source != new.source && !follows_its_csv {
                let step = format!("{:#}", new.object());
                old_facts["catalogs"][&step] = catalog_of(old);
                new_facts["catalogs"][&step] = catalog_of(new);
            }
        }
        if folding == Folding::Nothing {
            old_facts["order"] = order_of_shared_steps(self.old, self.new);
            new_facts["order"] = order_of_shared_steps(self.new, self.old);
        }
        self.plan_change(&old_facts, &new_facts)
    }

    /// The old name of each CSV that has a new one.
    fn upgraded_csvs(&self) -> HashMap<&'p CsvName, &'p CsvName> {
        let mut old_names = HashMap::new();
        for (old, new) in paired_releases(self.old, self.new) {
            if old.csv.object().name != new.csv.object().name {
                old_names.insert(new.name(), old.name());
            }
        }
        old_names
    }

    fn plan_change(&self, old_facts: &Value, new_facts: &Value) -> Option<Change> {
        let namespace = Some(self.new.namespace());
        let object = ObjectId::new(kinds::OLM, "InstallPlan", namespace, &self.new.name());
        Change::update(&object, fields::between_values(old_facts, new_facts))
    }
}

fn target_of(plan: &Plan) -> Value {
    json!({
        "namespace": plan.target.namespace,
        "catalogSource": plan.target.catalog_source,
        "catalogNamespace": plan.target.catalog_namespace,
    })
}

fn catalog_of(step: &Step) -> Value {
    format!("{}/{}", step.source.namespace, step.source.name).into()
}

/// Whether the step's catalog goes without saying. A CSV's own never does.
fn has_catalog_of_its_csv(step: &Step, plan: &Plan) -> bool {
    let release = plan.release(step.package());
    !step.object().is_csv() && release.is_some_and(|release| release.csv.source == step.source)
}

fn objects_with_several_steps(plan: &Plan) -> HashSet<&ObjectId> {
    let mut objects = HashSet::new();
    for neighbours in plan.steps().windows(2) {
        if neighbours[0].object() == neighbours[1].object() {
            objects.insert(neighbours[0].object());
        }
    }
    objects
}

/// The steps of `plan` that `other` has too, in the order of `plan`.
fn order_of_shared_steps(plan: &Plan, other: &Plan) -> Value {
    let in_other: HashSet<&ObjectId> = other.steps().iter().map(Step::object).collect();
    let mut names = Vec::new();
    for step in plan.steps() {
        if in_other.contains(step.object()) {
            names.push(format!("{:#}", step.object()));
        }
    }
    names.into()
}
