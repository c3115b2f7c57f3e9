//! The rules for how a CSV follows the installed one.

use crate::check::Subject;
use crate::check::olm::install_modes;
use crate::finding::{Code, Setting};
use crate::plan::BundleSteps;

/// Finds an install mode that is no longer supported. The new CSV fails under an OperatorGroup
/// that uses it.
pub(super) fn install_mode_dropped(subject: &Subject<'_>, old: &BundleSteps) {
    let kept = install_modes(subject.new);
    let spec = subject.csv_spec(Code::InstallModeDropped);
    for mode in install_modes(old) {
        if !kept.contains(&mode) {
            spec.get("installModes").fail(
                format!(
                    "no longer supports {mode}, so the upgrade fails where that mode is in use"
                ),
                format!("keep {mode} supported, or have users change their OperatorGroup first"),
            );
        }
    }
}

/// Finds a changed CSV under the installed one's name. OLM never updates a CSV that exists.
pub(super) fn name_reused(subject: &Subject<'_>, old: &BundleSteps) {
    let new = &subject.new.release;
    if new.name() == old.release.name() && new.csv.content != old.release.csv.content {
        let metadata = subject.csv(Code::CsvNameReused).get("metadata");
        metadata.get("name").fail_with_setting(
            "is that of the installed CSV, which has other content and which OLM will not update",
            "give the new CSV a new name and version; for a build stamp, drop its annotation",
            Setting::DropAnnotation,
        );
    }
}

/// Finds a CSV that neither replaces nor skips the installed one, so that OLM does not offer it.
pub(super) fn no_edge_from_installed(subject: &Subject<'_>, old: &BundleSteps) {
    // A step's `replaces` is what was installed. Only the bundle has what the author wrote.
    let Some(bundle) = subject.bundle() else {
        return;
    };
    let old_name = old.release.name();
    let old_version = old.release.meta.version.as_ref();
    if subject.new.release.name() == old_name || bundle.meta.edges.lead_from(old_name, old_version)
    {
        return;
    }
    let spec = subject.csv_spec(Code::UpgradeEdgeMissing);
    spec.get("replaces").fail(
        format!("does not lead from {old_name}"),
        format!(
            "add `replaces: {old_name}`, or cover it with `skips` or `olm.skipRange`, \
             unless the catalog has the edge"
        ),
    );
}

/// Finds a finished plan whose CSV does not replace the installed one, so that OLM keeps both.
pub(in crate::check) fn installed_csv_not_replaced(subject: &Subject<'_>, old: &BundleSteps) {
    let new = &subject.new.release;
    let old_name = old.release.name();
    if new.name() == old_name || new.replaces.as_ref() == Some(old_name) {
        return;
    }
    let spec = subject.csv_spec(Code::UpgradeEdgeMissing);
    spec.get("replaces").fail_with_setting(
        format!("is not {old_name}, which would stay installed beside it"),
        "plan the bundle again, as a replacement of that CSV",
        Setting::Replaces,
    );
}
