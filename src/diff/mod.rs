//! What changes between two plans, by value.

mod fields;
mod images;
mod list_keys;
pub(crate) mod path;
mod permissions;

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

pub use fields::FieldChange;
pub use images::ImageChange;
pub use permissions::{Permission, Permissions};

use crate::bundle::properties;
use crate::object::{Fields, ObjectId};
use crate::plan::Release;
use crate::plan::installed::{InstalledObject, Ownership};
use crate::plan::{Plan, Prune, Step, pruning};
use crate::yaml::json;

/// What happens to an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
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

/// One object that differs.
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
}

/// The difference between two plans.
///
/// ```
/// use installplan::diff::Diff;
/// use installplan::{Bundle, Planner};
///
/// let old = Planner::new("operators").plan([&Bundle::from_dir("bundles/memcached/0.1.0")?])?;
/// let new = Planner::new("operators").installed_plan(&old).plan([&Bundle::from_dir("bundles/memcached/0.2.0")?])?;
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
    pub fn between(old: &Plan, new: &Plan) -> Self {
        let permissions = Permissions::between(old, new);
        let releases = paired_releases(old, new);
        let listed =
            |step: &&Step| !(step.is_generated() && step.object().kind != "ServiceAccount");
        let mut remaining: BTreeMap<_, _> = old
            .steps()
            .iter()
            .filter(listed)
            .map(|step| (step.object(), step))
            .collect();
        let mut changes = Vec::from_iter(target_change(old, new));
        for step in new.steps().iter().filter(listed) {
            let predecessor = releases
                .iter()
                .find(|(_, new)| new.csv.object() == step.object());
            let before =
                remaining.remove(predecessor.map_or(step.object(), |(old, _)| old.csv.object()));
            changes.extend(match before {
                None => Some(Change::new(ChangeAction::Create, step.object())),
                Some(before) => update(before, step, permissions.is_empty()),
            });
        }
        let continues = |step: &Step| {
            releases
                .iter()
                .any(|(old, _)| step.holders.contains(&old.package))
        };
        let gone = old
            .steps()
            .iter()
            .filter(|step| remaining.contains_key(step.object()));
        changes.extend(gone.map(|step| removal(step, old, continues(step), new)));
        let images = releases
            .iter()
            .flat_map(|(old, new)| images::between(old.csv.outline(), new.csv.outline()));
        Self {
            changes,
            permissions,
            images: images.collect(),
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
        }
    }
}

/// Old and new release of each package. Two plans of one bundle each are compared even under different names.
pub(crate) fn paired_releases<'p>(old: &'p Plan, new: &'p Plan) -> Vec<(&'p Release, &'p Release)> {
    match (&old.releases[..], &new.releases[..]) {
        ([old], [new]) => vec![(old, new)],
        _ => new
            .releases
            .iter()
            .filter_map(|release| Some((old.release(&release.package)?, release)))
            .collect(),
    }
}

fn target_change(old: &Plan, new: &Plan) -> Option<Change> {
    let [before, after] = [&old.target, &new.target].map(|target| {
        json!({"namespace": target.namespace, "catalogSource": target.catalog_source, "catalogNamespace": target.catalog_namespace})
    });
    let object = ObjectId::new(
        crate::object::kinds::OLM,
        "InstallPlan",
        Some(new.namespace()),
        &new.name(),
    );
    let fields = fields::between((&before, &before), (&after, &after));
    (!fields.is_empty()).then(|| Change {
        fields,
        ..Change::new(ChangeAction::Update, &object)
    })
}

fn update(old: &Step, new: &Step, same_permissions: bool) -> Option<Change> {
    let only_owner_differs =
        old.is_generated() && new.is_generated() && old.resolving() != new.resolving();
    // A snapshot's Secret carries its digest beside its values, so those are compared too.
    if only_owner_differs || (old.content == new.content && !old.redacted && !new.redacted) {
        return None;
    }
    let mut old_written = old.shown();
    let mut old_normal = old.shown_by_value();
    let mut new_written = new.shown();
    let mut new_normal = new.shown_by_value();
    if new.object().is_csv() {
        let is_upgrade = new.outline()["spec"]["replaces"] == old.object().name.as_str();
        for csv in [
            &mut old_written,
            &mut old_normal,
            &mut new_written,
            &mut new_normal,
        ] {
            simplify_csv(csv.to_mut(), is_upgrade, same_permissions);
        }
    }
    let mut fields = fields::between((&old_written, &old_normal), (&new_written, &new_normal));
    if new.object().kind == "Secret" {
        fields.iter_mut().for_each(FieldChange::hide_secret);
    }
    (!fields.is_empty()).then(|| Change {
        fields,
        ..Change::new(ChangeAction::Update, new.object())
    })
}

/// Leaves out what the diff says elsewhere, and opens up the properties annotation.
fn simplify_csv(csv: &mut Value, is_upgrade: bool, same_permissions: bool) {
    if let Some(spec) = csv.get_mut("spec").filter(|_| is_upgrade) {
        spec.remove("replaces");
    }
    // Rules that were only regrouped still rename the generated roles, so within one version they must show.
    if let Some(install) = csv
        .pointer_mut("/spec/install/spec")
        .filter(|_| is_upgrade || !same_permissions)
    {
        install.remove("permissions");
        install.remove("clusterPermissions");
    }
    let annotation = csv["metadata"]["annotations"][properties::ANNOTATION].text();
    let describe = |crate::Property { kind, value }| match kind.as_str() {
        properties::PACKAGE => format!("{kind} {}", value["packageName"].text()),
        properties::PROVIDED_API | properties::REQUIRED_API => {
            format!(
                "{kind} {}/{} {}",
                value["group"].text(),
                value["version"].text(),
                value["kind"].text()
            )
        }
        _ => format!("{kind} {}", json::to_string(&value)),
    };
    let listed: Vec<_> = properties::from_annotation(annotation)
        .into_iter()
        .map(describe)
        .collect();
    if !listed.is_empty() {
        csv.set(&["metadata", "annotations", properties::ANNOTATION], listed);
    }
}

fn removal(step: &Step, old: &Plan, package_continues: bool, new: &Plan) -> Change {
    let id = step.object();
    let ceded = new
        .conflicts()
        .iter()
        .find(|conflict| conflict.object == *id);
    let stays = match ceded {
        Some(conflict) => Some(format!("{} holds it", conflict.winner)),
        None if !package_continues => Some(format!(
            "the new plan leaves out its package, {}",
            step.package()
        )),
        None => old.release(step.package()).and_then(|release| {
            let object = InstalledObject::of(step, release, Ownership::Holds);
            match pruning::prune_or_retain(id, &object, Prune::Safe, new.namespace()) {
                crate::graph::Action::Retain(reason) => Some(reason.to_string()),
                _ => None,
            }
        }),
    };
    match stays {
        Some(_) => Change {
            note: stays,
            ..Change::new(ChangeAction::Retain, id)
        },
        None => {
            let note = (!step.is_owned()).then(|| "OLM alone would leave it behind".to_owned());
            Change {
                note,
                ..Change::new(ChangeAction::Prune, id)
            }
        }
    }
}
