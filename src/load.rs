//! Tells what a source holds, bundles or plans, and reads it.

use std::path::Path;

use serde_json::Value;

use crate::bundle::config_map::{self, View};
use crate::bundle::{Bundle, ConfigMapData, documents};
use crate::finding::{Code, Error, File, Finding, Place};
use crate::object::Fields;
use crate::plan::{Plan, saved, snapshot};
use crate::source::{self, Content, Loader};

/// What may stand for a version of an operator.
pub(crate) enum Input {
    Bundles(Vec<Bundle>),
    Plans(Vec<Plan>),
}

/// The objects of a YAML or JSON file.
struct Document<'s> {
    source: &'s Path,
    label: String,
    objects: Vec<(Value, Place)>,
}

impl Loader {
    /// The bundles at `source`. Only a file of ConfigMaps can hold more than one.
    pub fn bundles(&self, source: impl AsRef<Path>) -> Result<Vec<Bundle>, Error> {
        all(self
            .unchecked_bundles(source.as_ref())?
            .into_iter()
            .map(Bundle::into_valid))
    }

    /// The plans in a file: what `plan` or `verify --update` wrote, or InstallPlans exported with their ConfigMaps.
    ///
    /// A plan whose steps do not match its fingerprint is an error.
    pub fn plans(&self, source: impl AsRef<Path>) -> Result<Vec<Plan>, Error> {
        match self.input(source.as_ref(), |_| true)? {
            Input::Plans(plans) => Ok(plans),
            Input::Bundles(_) => {
                let finding = Finding::new(
                    Code::SavedPlanInvalid,
                    "this is a bundle, not a saved plan",
                    "name a plan's file",
                );
                Err(finding.in_file(source.as_ref().display()).into())
            }
        }
    }

    /// Bundles that may have errors, for `check`.
    pub(crate) fn unchecked_bundles(&self, source: &Path) -> Result<Vec<Bundle>, Error> {
        match self.open(source)? {
            Content::Files(files) => Ok(vec![Bundle::read(ConfigMapData::from_files(files))?]),
            Content::Document { label, bytes } => Document::parse(source, label, bytes)?.bundles(),
        }
    }

    /// Plans if the source has any, of which `counts` picks, and otherwise bundles.
    pub(crate) fn input(&self, source: &Path, counts: fn(&Value) -> bool) -> Result<Input, Error> {
        let bundles = match self.open(source)? {
            Content::Files(files) => vec![Bundle::read(ConfigMapData::from_files(files))?],
            Content::Document { label, bytes } => match Document::parse(source, label, bytes)? {
                document if document.has_plans() || document.objects.is_empty() => {
                    return document.plans(counts).map(Input::Plans);
                }
                document => document.bundles()?,
            },
        };
        all(bundles.into_iter().map(Bundle::into_valid)).map(Input::Bundles)
    }
}

/// Every value, or every error.
pub(crate) fn all<T>(results: impl IntoIterator<Item = Result<T, Error>>) -> Result<Vec<T>, Error> {
    let (mut values, mut findings) = (Vec::new(), Vec::new());
    for result in results {
        match result {
            Ok(value) => values.push(value),
            Err(error) => findings.extend_from_slice(error.findings()),
        }
    }
    Error::if_any(&findings).map(|()| values)
}

impl<'s> Document<'s> {
    fn parse(source: &'s Path, label: String, bytes: Vec<u8>) -> Result<Self, Error> {
        let file = File::new(label.clone(), bytes);
        let tree = file.parse().map_err(|finding| Error::from(*finding))?;
        if documents::first(&tree).is_none() {
            let hint = "write it again; the command that made it may have failed";
            return Err(Finding::new(Code::NotABundle, "the input is empty", hint)
                .in_file(label)
                .into());
        }
        let objects = documents::unpacked(&file, &tree)
            .into_iter()
            .map(|(node, place)| (node.to_value(), place));
        Ok(Self {
            source,
            label,
            objects: objects.collect(),
        })
    }

    fn has_plans(&self) -> bool {
        self.objects
            .iter()
            .any(|(object, _)| matches!(object["kind"].text(), "InstallPlan" | snapshot::KIND))
    }

    fn bundles(&self) -> Result<Vec<Bundle>, Error> {
        let config_maps = self
            .objects
            .iter()
            .filter(|(object, _)| config_map::holds_a_bundle(object));
        let bundles = all(config_maps
            .map(|(object, place)| Bundle::read(config_map::read(object, place, View::Bundle)?)))?;
        let (message, hint) = match self.has_plans() {
            _ if !bundles.is_empty() => return Ok(bundles),
            true => (
                "this is a saved plan, not a bundle",
                "give a plan to `diff`, `submit` or --installed".to_owned(),
            ),
            false => (
                "this file is not a bundle, a bundle's ConfigMap or a whole saved plan",
                source::hint_for(self.source),
            ),
        };
        Err(Finding::new(Code::NotABundle, message, hint)
            .in_file(&self.label)
            .into())
    }

    fn plans(self, counts: fn(&Value) -> bool) -> Result<Vec<Plan>, Error> {
        let (config_maps, others): (Vec<_>, Vec<_>) = self
            .objects
            .into_iter()
            .partition(|(object, _)| object["kind"] == "ConfigMap");
        all(others
            .into_iter()
            .filter_map(|(object, place)| match object["kind"].text() {
                "InstallPlan" if counts(&object) => {
                    Some(saved::read_verified(&object, &place, &config_maps))
                }
                snapshot::KIND => Some(snapshot::read(object, &place)),
                _ => None,
            }))
    }
}
