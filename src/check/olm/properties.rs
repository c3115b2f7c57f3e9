//! The rules for how a bundle's dependencies and properties are written.

use crate::bundle::Requirement;
use crate::bundle::version::RANGE_HINT;
use crate::check::Subject;
use crate::finding::{Code, Finding};
use crate::object::view::go_member;
use crate::object::{Fields, path};

/// What YAML makes of a bare 4.10, 4.20 and 4.30. These releases are older than the property
/// `olm.maxOpenShiftVersion`, so nobody means them.
const TRUNCATED_RELEASES: [f64; 3] = [4.1, 4.2, 4.3];

/// Finds a dependency that lacks a part of its name, so that no bundle can meet it.
pub(super) fn dependency_incomplete(subject: &Subject<'_>) {
    for placed in subject.properties() {
        let requirement = Requirement::of(placed.property);
        let parts = match &requirement {
            Some(Requirement::Api(api)) => vec![
                ("group", api.group.as_str()),
                ("kind", api.kind.as_str()),
                ("version", api.version.as_str()),
            ],
            Some(Requirement::Package { name, .. }) => vec![("packageName", name.as_str())],
            _ => continue,
        };
        for (key, text) in parts {
            if text.is_empty() {
                let message = format!("this dependency has no {key}");
                let hint = "add it; a CRD's name is PLURAL.GROUP";
                let finding = Finding::new(Code::DependencyIncomplete, message, hint);
                subject.report(placed.place.locate(&path!["value"], finding));
            }
        }
    }
}

/// Finds a dependency on a package with a range that OLM cannot parse, so that nothing meets it.
pub(super) fn dependency_range_invalid(subject: &Subject<'_>) {
    for placed in subject.properties() {
        if let Some(Requirement::Package { version_range, .. }) = Requirement::of(placed.property)
            && version_range.is_none()
        {
            let written = &placed.property.value;
            let package = go_member(written, "packageName");
            let range = go_member(written, "versionRange").text();
            let message =
                format!("the dependency on {package} has `{range}`, which is no version range");
            let finding = Finding::new(Code::RangeInvalid, message, RANGE_HINT);
            subject.report(placed.place.locate(&path!["value"], finding));
        }
    }
}

/// Finds a newest OpenShift release that has lost its last zero, and so blocks cluster upgrades.
pub(super) fn openshift_version_unquoted(subject: &Subject<'_>) {
    for placed in subject.properties() {
        let kind = &placed.property.kind;
        let value = &placed.property.value;
        if kind == "olm.maxOpenShiftVersion"
            && let Some(release) = value.as_f64()
            && TRUNCATED_RELEASES.contains(&release)
        {
            let message = format!("{kind} is not quoted, and is read as the number {value}");
            let finding = Finding::new(Code::ImplicitType, message, "quote it");
            subject.report(placed.place.locate(&path!["value"], finding));
        }
    }
}
