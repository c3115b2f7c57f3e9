//! What goes wrong between an installed version and the next.

mod crds;
mod immutable;

use super::ranges::Range;
use super::{Subject, Version};
use crate::finding::Code;
use crate::object::{Fields, Manifest};
use crate::plan::Step;

pub(super) const RULES: &[fn(&Subject<'_>, &Version<'_>)] = &[
    immutable::selectors,
    immutable::objects,
    crds::versions,
    crds::dropped,
    install_modes,
    csv_name,
    upgrade_edge,
];

/// Each new step whose object the old version has with other content, and that old step.
fn updated<'s, 'o>(
    subject: &Subject<'s>,
    old: &Version<'o>,
) -> impl Iterator<Item = (&'s Step, &'o Step)> {
    let before: std::collections::HashMap<_, _> = old
        .steps
        .iter()
        .map(|&step| (step.object(), step))
        .collect();
    let pairs = subject
        .new
        .steps
        .iter()
        .filter_map(move |&step| Some((step, *before.get(step.object())?)));
    pairs.filter(|(new, old)| new.content != old.content)
}

fn install_modes(subject: &Subject<'_>, old: &Version<'_>) {
    let kept = subject.new.install_modes();
    for mode in old
        .install_modes()
        .into_iter()
        .filter(|mode| !kept.contains(mode))
    {
        let problem =
            format!("no longer supports {mode}, so the upgrade fails where that mode is in use");
        let hint = format!("keep {mode} supported, or have users change their OperatorGroup first");
        subject
            .csv_spec(Code::InstallModeDropped)
            .get("installModes")
            .fail(problem, hint);
    }
}

fn csv_name(subject: &Subject<'_>, old: &Version<'_>) {
    let new = subject.new.release;
    if new.name() == old.release.name() && new.csv.content != old.release.csv.content {
        let hint =
            "give the new CSV a new name and version; for a build stamp, pass --drop-annotation";
        let name = subject
            .at(&new.csv, Code::CsvNameReused)
            .get("metadata")
            .get("name");
        name.fail(
            "is that of the installed CSV, which has other content and which OLM will not update",
            hint,
        );
    }
}

/// The versions that a CSV says it upgrades from.
pub(crate) struct Edges {
    pub replaces: String,
    skips: Vec<String>,
    range: Option<Range>,
}

impl Edges {
    pub fn of(csv: &Manifest) -> Self {
        let (spec, range) = (
            &csv.outline()["spec"],
            csv.annotation("olm.skipRange").and_then(Range::parse),
        );
        Self {
            replaces: spec["replaces"].text().to_owned(),
            skips: spec["skips"].texts().map(str::to_owned).collect(),
            range,
        }
    }

    pub fn lead_from(&self, name: &str, version: Option<&semver::Version>) -> bool {
        let in_range = self
            .range
            .as_ref()
            .zip(version)
            .is_some_and(|(range, version)| range.contains(version));
        self.replaces == name || self.skips.iter().any(|skipped| skipped == name) || in_range
    }
}

fn upgrade_edge(subject: &Subject<'_>, old: &Version<'_>) {
    let (new, name) = (subject.new.release, old.release.name().as_str());
    // A step's `replaces` is what was installed. Only the bundle has what the author wrote.
    let Some(written) = new
        .bundle
        .as_ref()
        .map(|bundle| &bundle.0.csv_object.manifest)
    else {
        return;
    };
    if new.name().as_str() != name
        && !Edges::of(written).lead_from(name, old.release.meta.version.clone().as_ref())
    {
        let hint = format!(
            "add `replaces: {name}`, or cover it with `skips` or `olm.skipRange`, unless the catalog has the edge"
        );
        subject
            .csv_spec(Code::UpgradeEdgeMissing)
            .get("replaces")
            .fail(format!("does not lead from {name}"), hint);
    }
}
