//! Words the errors that keep a plan's steps from having an order.

use super::Step;
use crate::finding::{Code, Finding, Setting};
use crate::graph::links::{self, DEPENDS_ON, Link};
use crate::graph::{Action, Cycle, Graph, Reason, mutation};
use crate::object::{FieldPath, ObjectId, path};

/// How many objects of a cycle are named.
const CYCLE_OBJECTS_SHOWN: usize = 20;

pub(super) fn malformed_annotations(step: &Step) -> Vec<Finding> {
    let mut all_malformed = Vec::new();
    links::stated(step.object(), step.outline(), &mut all_malformed);
    let mut errors = Vec::new();
    for malformed in all_malformed {
        let at = path!["metadata", "annotations", malformed.annotation];
        let message = format!(
            "the annotation `{}` of {} is malformed: {}",
            malformed.annotation,
            step.object(),
            malformed.cause
        );
        errors.push(step.finding(Code::DependencyMalformed, &at, message, malformed.hint));
    }
    errors
}

/// If one of the known objects has the wanted kind and name, the hint suggests it.
pub(super) fn missing_dependency<'k>(
    step: &Step,
    link: &Link,
    mut known: impl Iterator<Item = &'k ObjectId>,
) -> Finding {
    let wanted = &link.to;
    let at = annotation_of(link.reason);
    let message = format!(
        "{} depends on `{wanted:#}`, which is neither in the plan nor installed",
        step.object()
    );
    let similar =
        known.find(|id| id.name == wanted.name && id.kind.eq_ignore_ascii_case(&wanted.kind));
    if let Some(similar) = similar {
        let hint = format!("write `{similar:#}`, which is where the plan puts it");
        return step.finding(Code::DependencyMissing, &at, message, hint);
    }
    let hint = "ship that object, add its bundle to the plan, or name its plan as installed";
    step.finding(Code::DependencyMissing, &at, message, hint)
        .with_setting(Setting::Installed)
}

pub(super) fn dependencies_on_later_tiers(step: &Step, graph: &Graph) -> Vec<Finding> {
    let id = step.object();
    let mut errors = Vec::new();
    for (needed, reason) in graph.dependencies(id) {
        if needed.tier() > id.tier() && graph.action(needed) == Some(&Action::Apply) {
            let at = annotation_of(reason);
            let message =
                format!("{id} depends on {needed}, but CSVs come first, then CRDs, then all else");
            errors.push(step.finding(
                Code::DependencyOrder,
                &at,
                message,
                "remove this dependency",
            ));
        }
    }
    errors
}

pub(super) fn cycle(Cycle(objects): &Cycle, steps: &[Step]) -> Finding {
    let mut names = Vec::new();
    for object in objects.iter().take(CYCLE_OBJECTS_SHOWN) {
        names.push(object.to_string());
    }
    if objects.len() > CYCLE_OBJECTS_SHOWN {
        names.push(format!("({} more)", objects.len() - CYCLE_OBJECTS_SHOWN));
    }
    // The path ends where it started.
    names.extend(objects.first().map(ObjectId::to_string));
    let message = format!("the dependencies form a cycle: {}", names.join(" -> "));
    let hint = "remove one of these dependencies; an owned object already depends on its CSV, \
                and a binding on its role";
    match steps
        .iter()
        .find(|step| Some(step.object()) == objects.first())
    {
        Some(step) => {
            let at = annotation_of(Reason::DependsOn);
            step.finding(Code::DependencyCycle, &at, message, hint)
        }
        None => Finding::new(Code::DependencyCycle, message, hint),
    }
}

/// The annotation that states a dependency of this kind.
fn annotation_of(reason: Reason) -> FieldPath {
    let key = match reason {
        Reason::Mutation => mutation::ANNOTATION,
        _ => DEPENDS_ON,
    };
    path!["metadata", "annotations", key]
}
