//! What changes between two plans, by value.
//!
//! [`Diff::between`] pairs the steps of the two plans by the identities that their objects have on
//! a cluster. A pair is compared field by field, in the author's spelling. For an object that only
//! the old plan has, the planner says whether it is pruned. Rights and images are compared apart
//! from the objects, as OLM and the API server will read them.

mod fields;
mod images;
mod list_keys;
pub(crate) mod path;
mod permissions;
mod removals;
mod rights;
mod updates;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde::{Deserialize, Serialize};

pub use fields::FieldChange;
pub use images::ImageChange;
pub use permissions::{Permission, Permissions};

use crate::finding::Setting;
use crate::object::ObjectId;
use crate::plan::{Plan, Release, Step};
use removals::Upgrade;

/// What happens to an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ChangeAction {
    /// Only the new plan has it.
    Create,
    /// Both have it, with different values.
    Update,
    /// Only the old plan has it, and `apply` deletes it.
    Prune,
    /// Only the old plan has it, and it stays.
    Retain,
}

/// One object that differs. Like a [`FieldChange`], it can be serialized but not read back.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// What happens to it.
    pub action: ChangeAction,
    /// Which object. For a CSV this is the new one.
    #[serde(flatten)]
    pub object: ObjectId,
    /// For an update, what differs. A Secret's values read `(hidden)`.
    pub fields: Vec<FieldChange>,
    /// Why it is retained, or that OLM alone would leave it behind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The option that the note is about.
    #[serde(skip)]
    pub(crate) setting: Option<Setting>,
}

/// The difference between two plans.
///
/// ```
/// use installplan::diff::Diff;
/// use installplan::{Bundle, Planner};
///
/// let planner = Planner::new("operators");
/// let old = planner.plan([&Bundle::from_dir("bundles/memcached/0.1.0")?])?;
/// let new = planner.installed_plan(&old).plan([&Bundle::from_dir("bundles/memcached/0.2.0")?])?;
/// let diff = Diff::between(&old, &new);
/// assert!(diff.permissions.granted.iter().any(|permission| permission.sensitive.is_some()));
/// assert!(Diff::between(&new, &new).is_empty());
/// # Ok::<(), installplan::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Diff {
    /// The objects that differ. Generated roles and bindings appear under `permissions` instead.
    pub changes: Vec<Change>,
    /// What accounts may newly do, and may no longer do.
    pub permissions: Permissions,
    /// The images that the CSVs run or relate to.
    pub images: Vec<ImageChange>,
}

impl Diff {
    /// Compares two plans. A package's new CSV counts as an update of its old one.
    ///
    /// What is pruned follows the options of the new plan, and what it takes to be installed.
    pub fn between(old: &Plan, new: &Plan) -> Self {
        let permissions = Permissions::between(old, new);
        let mut changes = Vec::new();
        changes.extend(updates::of_target(old, new));
        changes.extend(object_changes(old, new, &permissions));
        let mut images = Vec::new();
        for (old_release, new_release) in paired_releases(old, new) {
            images.extend(images::between(
                old_release.csv.view(),
                new_release.csv.view(),
            ));
        }
        Self {
            changes,
            permissions,
            images,
        }
    }

    /// Whether nothing differs.
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty() && self.permissions.is_empty()
    }
}

impl Change {
    fn new(action: ChangeAction, object: &ObjectId) -> Self {
        Self {
            action,
            object: object.clone(),
            fields: Vec::new(),
            note: None,
            setting: None,
        }
    }
}

/// The old and the new release of each package. Two plans of one bundle each are compared even if
/// the package was renamed.
pub(crate) fn paired_releases<'p>(old: &'p Plan, new: &'p Plan) -> Vec<(&'p Release, &'p Release)> {
    if let [old_release] = &old.releases[..]
        && let [new_release] = &new.releases[..]
    {
        return vec![(old_release, new_release)];
    }
    let mut pairs = Vec::new();
    for new_release in &new.releases {
        if let Some(old_release) = old.release(&new_release.package) {
            pairs.push((old_release, new_release));
        }
    }
    pairs
}

/// What is created or updated, in the new plan's order, and then what only the old plan has.
fn object_changes(old: &Plan, new: &Plan, permissions: &Permissions) -> Vec<Change> {
    let upgrade = Upgrade::new(old, new);
    // An object that is shipped under two groups has two steps, which are paired in their order.
    let mut unpaired: BTreeMap<ObjectId, VecDeque<&Step>> = BTreeMap::new();
    for step in old.steps() {
        let steps_of_object = unpaired.entry(upgrade.real_id_of_old(step)).or_default();
        steps_of_object.push_back(step);
    }
    // A CSV is the one object that continues under another name.
    let mut old_csvs: BTreeMap<&ObjectId, ObjectId> = BTreeMap::new();
    for (old_release, new_release) in paired_releases(old, new) {
        let old_id = upgrade.real_id_of_old(&old_release.csv);
        old_csvs.insert(new_release.csv.object(), old_id);
    }

    let mut changes = Vec::new();
    for step in new.steps() {
        let old_id = old_csvs.get(step.object()).unwrap_or(step.real_id());
        let old_step = unpaired.get_mut(old_id).and_then(VecDeque::pop_front);
        if is_shown_as_permissions(step) && old_step.is_none_or(is_shown_as_permissions) {
            continue;
        }
        match old_step {
            Some(old_step) => changes.extend(updates::of_object(old_step, step, permissions)),
            None => changes.push(Change::new(ChangeAction::Create, step.object())),
        }
    }

    let left: BTreeSet<&ObjectId> = unpaired
        .values()
        .flatten()
        .map(|step| step.object())
        .collect();
    let mut dropped = Vec::new();
    for step in old.steps() {
        if left.contains(step.object()) && !is_shown_as_permissions(step) {
            dropped.push(step);
        }
    }
    changes.extend(upgrade.removals(&dropped));
    changes
}

/// Generated roles and bindings get new names in each version, so only their meaning is compared.
fn is_shown_as_permissions(step: &Step) -> bool {
    step.is_generated() && step.object().kind != "ServiceAccount"
}
