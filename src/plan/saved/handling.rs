//! What a saved step asks of OLM beyond its manifest.
//!
//! No bundle gives rise to any of this, so the fingerprint does not cover it. It is read with a
//! step, written back with it, and compared by [`first_difference`] once fingerprints are equal.

use serde_json::Value;

use crate::object::{CsvName, Fields};
use crate::plan::{Plan, Step};

/// The default is how OLM handles every step that is planned from a bundle.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Handling {
    /// The step has the kind `Secret`: OLM copies the Secret of that name from its own namespace.
    pub copies_pull_secret: bool,
    /// The plan may complete although the step has failed.
    pub is_optional: bool,
    /// The CSVs that further steps write the same object for. Whichever OLM runs last owns it.
    pub repeated_for: Vec<CsvName>,
}

impl Handling {
    /// A snapshot does not say whether a Secret is a pull secret.
    fn of(step: &Step) -> Self {
        if step.redacted {
            Self::implied_by_fingerprint(step)
        } else {
            step.handling.clone()
        }
    }

    /// What a fingerprint alone stands for.
    ///
    /// A pull secret is hashed like an empty Secret. They can be told apart only because OLM copies
    /// a pull secret for no CSV, and a bundle's Secret always has one.
    fn implied_by_fingerprint(step: &Step) -> Self {
        let is_for_no_csv = step.resolving().as_str().is_empty();
        Self {
            copies_pull_secret: is_for_no_csv && is_empty_secret(step.outline()),
            ..Self::default()
        }
    }
}

fn is_empty_secret(manifest: &Value) -> bool {
    manifest["kind"] == "Secret"
        && has_only(manifest, &["apiVersion", "kind", "metadata"])
        && has_only(&manifest["metadata"], &["name", "namespace"])
}

fn has_only(map: &Value, keys: &[&str]) -> bool {
    map.entries().all(|(key, _)| keys.contains(&key))
}

/// Notes that `repeat` writes the step's object again.
pub(in crate::plan) fn add_repeat(step: &mut Step, repeat: &Step) {
    // An object that one step requires is required.
    if !repeat.handling.is_optional {
        step.handling.is_optional = false;
    }
    let changes_the_owner = repeat.resolving() != step.resolving() && is_marked_with_its_csv(step);
    if changes_the_owner || has_generated_name(step) {
        let repeats = &mut step.handling.repeated_for;
        repeats.push(repeat.resolving().clone());
        repeats.extend_from_slice(&repeat.handling.repeated_for);
    }
}

/// Whether OLM writes a step's `resolving` into the object, as an owner, a label or an annotation.
fn is_marked_with_its_csv(step: &Step) -> bool {
    let id = step.object();
    let is_unmarked = matches!(
        id.kind.as_str(),
        "Role" | "RoleBinding" | "ServiceAccount" | "Subscription"
    );
    !is_unmarked && !id.is_csv() && !step.handling.copies_pull_secret
}

/// Each step for such a manifest creates one more object.
pub(in crate::plan) fn has_generated_name(step: &Step) -> bool {
    step.body.metadata("name").text().is_empty()
}

/// The first step that OLM would handle in another way than was reviewed, as a sentence.
///
/// Both plans must have the same fingerprint. `reviewed` is `None` if only that is known.
pub(crate) fn first_difference(actual: &Plan, reviewed: Option<&Plan>) -> Option<String> {
    for (position, step) in actual.steps().iter().enumerate() {
        let counterpart = reviewed.and_then(|plan| plan.steps().get(position));
        let handling = Handling::of(step);
        let mut expected = match counterpart {
            Some(counterpart) => Handling::of(counterpart),
            None => Handling::implied_by_fingerprint(step),
        };
        if let Some(counterpart) = counterpart
            && expected.repeated_for.is_empty()
            && is_repeated_for_holders(step, actual, counterpart)
        {
            expected.repeated_for = step.handling.repeated_for.clone();
        }
        if let Some(difference) = describe(&handling, &expected) {
            return Some(format!("the step {} {difference}", step.object()));
        }
    }
    None
}

/// Where we plan one step that several packages share, OLM plans one for each package.
fn is_repeated_for_holders(step: &Step, actual: &Plan, reviewed: &Step) -> bool {
    let mut csvs = step.handling.repeated_for.iter();
    !has_generated_name(step)
        && csvs.all(|csv| {
            let release = actual.releases.iter().find(|each| each.name() == csv);
            release.is_some_and(|release| reviewed.holders.contains(&release.package))
        })
}

fn describe(actual: &Handling, expected: &Handling) -> Option<String> {
    if actual == expected {
        return None;
    }
    let fact = if actual.copies_pull_secret && !expected.copies_pull_secret {
        "has the kind Secret, so OLM would copy a pull secret from its own namespace".to_owned()
    } else if expected.copies_pull_secret && !actual.copies_pull_secret {
        "has the kind BundleSecret, so OLM would write an empty Secret and copy none".to_owned()
    } else if actual.is_optional && !expected.is_optional {
        "is optional, so the plan could complete without it".to_owned()
    } else if expected.is_optional && !actual.is_optional {
        "is not optional".to_owned()
    } else if actual.repeated_for.is_empty() {
        "is not repeated for another CSV".to_owned()
    } else {
        let csvs: Vec<&str> = actual.repeated_for.iter().map(CsvName::as_str).collect();
        format!("is repeated for `{}`", csvs.join("`, `"))
    };
    Some(format!("{fact}, unlike the expected step"))
}
