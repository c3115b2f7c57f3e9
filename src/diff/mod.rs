//! What changes between two plans, by value.
//!
//! [`Diff::between`] pairs the steps of the two plans by the identities that their objects have on
//! a cluster. A pair is compared field by field, in the author's spelling. For an object that only
//! the old plan has, the planner says whether it is pruned. Rights and images are compared apart
//! from the objects, as OLM and the API server will read them.
//!
//! A diff is empty exactly when the two fingerprints are equal. What every upgrade brings is left
//! out, unless nothing else would explain why the fingerprints differ.

mod changes;
mod fields;
mod generated;
mod images;
mod list_keys;
mod pairing;
pub(crate) mod path;
pub(crate) mod permissions;
mod removals;
mod updates;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use fields::FieldChange;
pub use images::ImageChange;
pub use permissions::{Permission, PermissionRule, PermissionSummary, Permissions};

use crate::finding::Setting;
use crate::object::ObjectId;
use crate::plan::{Plan, Release};
use changes::{Comparison, Folding};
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
    /// For an object that is created, its content. A Secret's values read `(hidden)`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub manifest: Option<Value>,
    /// Why it is retained, that OLM alone would leave it behind, or that what differs is hidden.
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
        if old.fingerprint() == new.fingerprint() {
            return Self {
                changes: Vec::new(),
                permissions: Permissions::default(),
                images: Vec::new(),
            };
        }
        let upgrade = Upgrade::new(old, new);
        let permissions = Permissions::between(old, new, &upgrade.bystanders());
        let comparison = Comparison::new(old, new, &upgrade, &permissions);
        let mut changes = comparison.changes(Folding::Routine);
        if changes.is_empty() && permissions.is_empty() {
            changes = comparison.changes(Folding::Nothing);
            if changes.is_empty() {
                changes.extend(comparison.change_of_fingerprint());
            }
        }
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

    /// Whether nothing differs, which is exactly when the plans have the same fingerprint.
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
            manifest: None,
            note: None,
            setting: None,
        }
    }

    /// `None` if no field differs.
    fn update(object: &ObjectId, fields: Vec<FieldChange>) -> Option<Self> {
        if fields.is_empty() {
            return None;
        }
        Some(Self {
            fields,
            ..Self::new(ChangeAction::Update, object)
        })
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
