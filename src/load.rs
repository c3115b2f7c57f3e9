//! Tells what a source holds, bundles or saved plans, and reads it.
//!
//! `source` opens a path, and gives either a bundle's files or one YAML or JSON file. Such a file
//! can hold bundles' ConfigMaps, InstallPlans with their ConfigMaps, or snapshots.

use std::path::Path;

use serde_json::Value;

use crate::bundle::config_map::{self, ReadAs};
use crate::bundle::{Budget, Bundle, documents, loader};
use crate::finding::{Code, Error, File, Finding, Place, Setting, all};
use crate::object::Fields;
use crate::plan::{Plan, saved, snapshot};
use crate::source::{self, Content, Loader};

/// What may stand for a version of an operator.
pub(crate) enum Input {
    Bundles(Vec<Bundle>),
    Plans(Vec<Plan>),
}

/// Which of a file's InstallPlans count.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum PlanFilter {
    All,
    /// `kubectl get installplans` also lists plans that never ran, and those installed nothing.
    ThoseThatRan,
}

impl Loader {
    /// The bundles at `source`. Only a file of ConfigMaps can hold more than one.
    pub fn bundles(&self, source: impl AsRef<Path>) -> Result<Vec<Bundle>, Error> {
        let bundles = self.unchecked_bundles(source.as_ref())?;
        all(bundles.into_iter().map(Bundle::into_valid))
    }

    /// The plans in a file: saved plans, snapshots, or InstallPlans exported with their ConfigMaps.
    ///
    /// A plan whose steps do not match its fingerprint is an error.
    pub fn plans(&self, source: impl AsRef<Path>) -> Result<Vec<Plan>, Error> {
        let source = source.as_ref();
        match self.input(source, PlanFilter::All)? {
            Input::Plans(plans) => Ok(plans),
            Input::Bundles(_) => {
                let message = "this is a bundle, not a saved plan";
                let finding = Finding::new(Code::SavedPlanInvalid, message, "name a plan's file");
                Err(finding.in_file(source.display()).into())
            }
        }
    }

    /// Bundles that may have errors, for `check`.
    pub(crate) fn unchecked_bundles(&self, source: &Path) -> Result<Vec<Bundle>, Error> {
        match self.open(source)? {
            Content::Files(files) => Ok(vec![Bundle::parse(loader::load(files))?]),
            Content::Document { label, bytes } => ObjectFile::parse(label, bytes)?.bundles(source),
        }
    }

    /// Plans if the source has any, and otherwise bundles.
    pub(crate) fn input(&self, source: &Path, filter: PlanFilter) -> Result<Input, Error> {
        let bundles = match self.open(source)? {
            Content::Files(files) => vec![Bundle::parse(loader::load(files))?],
            Content::Document { label, bytes } => {
                let file = ObjectFile::parse(label, bytes)?;
                // An empty List is what `kubectl get` prints for a namespace without plans.
                if file.has_plans() || file.objects.is_empty() {
                    return Ok(Input::Plans(file.plans(filter)?));
                }
                file.bundles(source)?
            }
        };
        let valid = all(bundles.into_iter().map(Bundle::into_valid))?;
        Ok(Input::Bundles(valid))
    }
}

/// The objects of a YAML or JSON file, with each List replaced by its items.
struct ObjectFile {
    label: String,
    objects: Vec<(Value, Place)>,
}

impl ObjectFile {
    fn parse(label: String, bytes: Vec<u8>) -> Result<Self, Error> {
        let file = File::new(label.clone(), bytes);
        let tree = file.parse().map_err(|finding| Error::from(*finding))?;
        if documents::first(&tree).is_none() {
            let hint = "write it again; the command that made it may have failed";
            let finding = Finding::new(Code::NotABundle, "the input is empty", hint);
            return Err(finding.in_file(label).into());
        }
        let mut budget = Budget::for_stored(file.text().len());
        budget
            .charge_file(&file, &tree)
            .map_err(|finding| *finding)?;
        let mut objects = Vec::new();
        for document in documents::unpack(&file, &tree) {
            objects.push((document.node.to_value(), document.place));
        }
        Ok(Self { label, objects })
    }

    fn has_plans(&self) -> bool {
        let mut kinds = self.objects.iter().map(|(object, _)| object["kind"].text());
        kinds.any(|kind| kind == "InstallPlan" || kind == snapshot::KIND)
    }

    fn bundles(&self, source: &Path) -> Result<Vec<Bundle>, Error> {
        let mut bundles = Vec::new();
        for (object, place) in &self.objects {
            if config_map::holds_a_bundle(object) {
                let data = config_map::read(object, place, ReadAs::Bundle);
                bundles.push(data.and_then(Bundle::parse));
            }
        }
        if bundles.is_empty() {
            return Err(self.not_a_bundle(source).in_file(&self.label).into());
        }
        all(bundles)
    }

    fn not_a_bundle(&self, source: &Path) -> Finding {
        if self.has_plans() {
            let message = "this is a saved plan, not a bundle";
            let hint = "compare it, submit it, or name it as installed";
            return Finding::new(Code::NotABundle, message, hint).with_setting(Setting::Installed);
        }
        let message = "this file is not a bundle, a bundle's ConfigMap or a whole saved plan";
        source::wrong_path(source, message)
    }

    fn plans(self, filter: PlanFilter) -> Result<Vec<Plan>, Error> {
        let (config_maps, others): (Vec<_>, Vec<_>) = self
            .objects
            .into_iter()
            .partition(|(object, _)| object["kind"] == "ConfigMap");
        let mut plans = Vec::new();
        for (object, place) in others {
            if object["kind"] == snapshot::KIND {
                plans.push(snapshot::read(object, &place));
            } else if object["kind"] == "InstallPlan" && filter.admits(&object) {
                plans.push(saved::read_verified(&object, &place, &config_maps));
            }
        }
        all(plans)
    }
}

impl PlanFilter {
    fn admits(self, install_plan: &Value) -> bool {
        // A plan that was never on a cluster has no UID, and is taken at its word.
        let is_exported = !install_plan["metadata"]["uid"].is_null();
        let phase = install_plan["status"]["phase"].text();
        self == Self::All || !is_exported || phase == "Complete" || phase == "Installing"
    }
}
