//! What becomes of the objects that only the old plan has.
//!
//! The answer is the planner's, so that `diff`, `plan` and `apply` agree. This file only tells
//! [`pruning::decide`] that the old plan is installed, and puts its answers into words.

use super::{Change, ChangeAction, paired_releases};
use crate::graph::Action;
use crate::object::ObjectId;
use crate::plan::pruning::{self, Wanted};
use crate::plan::{Holder, InstalledState, Plan, Step};

/// The new plan, on a cluster where the old one has run.
pub(super) struct Upgrade<'p> {
    old: &'p Plan,
    new: &'p Plan,
    /// What the new plan takes to be installed, and the old plan's packages.
    installed: InstalledState,
}

impl<'p> Upgrade<'p> {
    pub fn new(old: &'p Plan, new: &'p Plan) -> Self {
        let mut installed = InstalledState::clone(&new.installed);
        let old_packages = InstalledState::of_plans([old]).packages;
        installed.packages.extend(old_packages);
        for (old_release, new_release) in paired_releases(old, new) {
            let holder = Holder::new(old.namespace(), &old_release.package);
            installed.rename(&holder, &new_release.package);
        }
        // The old objects get their identities from the same CRDs as the new ones did.
        let mut scopes = InstalledState::of_plans([new]).scopes;
        scopes.extend(&installed.scopes);
        Self {
            old,
            new,
            installed: installed.with_scopes(scopes),
        }
    }

    /// The real identity of an old step's object, to be compared with those of the new steps.
    pub fn real_id_of_old(&self, step: &Step) -> ObjectId {
        let id = step.real_id();
        let namespace = id.namespace.as_deref().unwrap_or(self.old.namespace());
        self.installed.scopes.real_id(id, namespace)
    }

    /// The steps of the installed packages that the new plan leaves alone.
    pub fn bystanders(&self) -> Vec<&Step> {
        let pruning = &self.new.pruning;
        let changing = pruning.changing_holders(self.new.namespace(), &self.new.releases);
        let mut steps = Vec::new();
        for (holder, package) in &self.installed.packages {
            if !changing.contains(holder)
                && let Some(package_steps) = &package.steps
            {
                steps.extend(&package_steps.steps);
            }
        }
        steps
    }

    /// A change for each of these steps, which are the old plan's and have no successor.
    pub fn removals(&self, dropped: &[&Step]) -> Vec<Change> {
        let wanted = Wanted {
            namespace: self.new.namespace(),
            releases: &self.new.releases,
            steps: self.new.steps(),
            conflicts: self.new.conflicts(),
        };
        let fates = pruning::decide(&self.new.pruning, &wanted, &self.installed);
        let mut changes = Vec::new();
        for step in dropped {
            let fate = fates.get(&self.real_id_of_old(step));
            let change = match fate.map(|fate| &fate.action) {
                Some(Action::Prune) => pruned(step),
                Some(Action::Retain(reason)) => Change {
                    setting: reason.setting(),
                    ..retained(step, reason.to_string())
                },
                _ => retained(step, self.why_left_alone(step)),
            };
            changes.push(change);
        }
        changes
    }

    /// Why an object that the planner neither prunes nor retains stays.
    fn why_left_alone(&self, step: &Step) -> String {
        let id = self.real_id_of_old(step);
        if self.new.step(&id).is_some() {
            let group = &step.object().group;
            return format!("it only loses its second step, which has the group `{group}`");
        }
        let conflicts = self.new.conflicts();
        if let Some(conflict) = conflicts.iter().find(|conflict| conflict.object == id) {
            return format!("{} holds it", conflict.winner);
        }
        if self.old.namespace() != self.new.namespace() {
            return format!(
                "the new plan does not touch what is installed in the namespace {}",
                self.old.namespace()
            );
        }
        format!("the new plan leaves out its package, {}", step.package())
    }
}

fn pruned(step: &Step) -> Change {
    let mut change = Change::new(ChangeAction::Prune, step.object());
    if !step.is_owned() {
        change.note = Some("OLM alone would leave it behind".to_owned());
    }
    change
}

fn retained(step: &Step, note: String) -> Change {
    Change {
        note: Some(note),
        ..Change::new(ChangeAction::Retain, step.object())
    }
}
