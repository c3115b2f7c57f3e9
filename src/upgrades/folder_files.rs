//! The files in which the public operator repositories state edges: a package's `ci.yaml`, and a
//! bundle's `release-config.yaml`.

use std::sync::Arc;

use serde_json::Value;

use crate::bundle::version::RANGE_HINT;
use crate::bundle::{Edges, VersionRange, documents};
use crate::catalog::Location;
use crate::finding::{Code, Error, File, Finding, Place};
use crate::object::{CsvName, FieldPath, Fields, closest, path};
use crate::yaml::json;

const UPDATE_GRAPH: &str = "updateGraph";
const TEMPLATES: &str = "catalog_templates";
const TEMPLATE_FIELDS: [&str; 5] = [
    "template_name",
    "channels",
    "replaces",
    "skips",
    "skipRange",
];

/// How the bundles of a package follow each other, unless they have a `release-config.yaml`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum UpdateGraph {
    /// As their CSVs say.
    #[default]
    Replaces,
    /// Each replaces the next lower version of its channel.
    Semver,
    /// The same, but the newest patch of a minor version skips the older ones.
    SemverSkipPatch,
}

/// How a bundle goes into one catalog template.
#[derive(Clone, Debug)]
pub(crate) struct Release {
    pub template: String,
    /// Empty if it leaves them to the bundle's annotations.
    pub channels: Vec<String>,
    pub edges: Edges,
    pub location: Location,
}

impl UpdateGraph {
    pub fn of_ci_file(file: &Arc<File>) -> Result<Self, Error> {
        // Other tools have files of that name too, in formats of their own.
        if !file.text().contains(UPDATE_GRAPH) {
            return Ok(Self::default());
        }
        let (root, place) = first_document(file)?;
        let stated = &root[UPDATE_GRAPH];
        if stated.is_null() {
            return Ok(Self::default());
        }
        match stated.text().trim_end_matches("-mode") {
            "replaces" => Ok(Self::Replaces),
            "semver" => Ok(Self::Semver),
            "semver-skippatch" => Ok(Self::SemverSkipPatch),
            _ => {
                let message = format!("`{UPDATE_GRAPH}` is {}", json::to_string(stated));
                let hint = "write `replaces-mode`, `semver-mode` or `semver-skippatch`";
                Err(invalid(&place, &path![UPDATE_GRAPH], message, hint).into())
            }
        }
    }
}

impl Release {
    pub fn all_in(file: &Arc<File>) -> Result<Vec<Self>, Error> {
        let (root, place) = first_document(file)?;
        let templates = root[TEMPLATES].items();
        if templates.is_empty() {
            let message = format!("there is no list of `{TEMPLATES}`");
            let hint = "list each template with its `template_name`, `channels` and `replaces`";
            return Err(invalid(&place, &path![TEMPLATES], message, hint).into());
        }
        let mut releases = Vec::new();
        let mut errors = Vec::new();
        for (index, template) in templates.iter().enumerate() {
            let mut reader = TemplateReader {
                template,
                place: place.below(&path![TEMPLATES, index]),
                errors: &mut errors,
            };
            releases.push(reader.read());
        }
        Error::if_any(&errors)?;
        Ok(releases)
    }
}

/// Reads one item of `catalog_templates`.
struct TemplateReader<'r> {
    template: &'r Value,
    place: Place,
    errors: &'r mut Vec<Finding>,
}

impl TemplateReader<'_> {
    fn read(&mut self) -> Release {
        self.refuse_unknown_fields();
        let edges = Edges {
            replaces: CsvName::unless_empty(&self.text("replaces")),
            skips: self.texts("skips").into_iter().map(CsvName::from).collect(),
            skip_range: self.skip_range(),
        };
        Release {
            template: self.text("template_name"),
            channels: self.texts("channels"),
            edges,
            location: Location {
                file: self.place.file.label.as_str().into(),
                line: self.place.line().unwrap_or(1),
            },
        }
    }

    fn refuse_unknown_fields(&mut self) {
        let fields = TEMPLATE_FIELDS.join(", ");
        if !self.template.is_object() {
            let message = "this template is no map".to_owned();
            self.fail(&path![], message, format!("give it the fields {fields}"));
        }
        for (key, _) in self.template.entries() {
            if !TEMPLATE_FIELDS.contains(&key) {
                let hint = match closest(key, TEMPLATE_FIELDS) {
                    Some(known) => format!("write `{known}`"),
                    None => format!("the fields are {fields}"),
                };
                self.fail(&path![key], format!("`{key}` is no field of it"), hint);
            }
        }
    }

    /// Empty if the field is absent.
    fn text(&mut self, key: &str) -> String {
        let value = &self.template[key];
        if !value.is_null() && !value.is_string() {
            let hint = "write one string, in quotes";
            self.fail(&path![key], format!("`{key}` is not a string"), hint);
        }
        value.text().to_owned()
    }

    fn texts(&mut self, key: &str) -> Vec<String> {
        let value = &self.template[key];
        let is_list_of_texts = value.is_array() && value.items().iter().all(Value::is_string);
        if !value.is_null() && !is_list_of_texts {
            let hint = "write it as [\"a\", \"b\"]";
            self.fail(&path![key], format!("`{key}` is no list of strings"), hint);
        }
        value.texts().map(str::to_owned).collect()
    }

    fn skip_range(&mut self) -> Option<VersionRange> {
        let written = self.text("skipRange");
        let range = VersionRange::parse(&written);
        if range.is_none() && !written.is_empty() {
            let message = format!("`skipRange` is `{written}`, which is no version range");
            self.fail(&path!["skipRange"], message, RANGE_HINT);
        }
        range
    }

    fn fail(&mut self, at: &FieldPath, message: String, hint: impl Into<String>) {
        self.errors.push(invalid(&self.place, at, message, hint));
    }
}

fn first_document(file: &Arc<File>) -> Result<(Value, Place), Error> {
    let tree = file.parse().map_err(|finding| *finding)?;
    let mut budget = crate::bundle::Budget::for_bundle();
    budget
        .charge_file(file, &tree)
        .map_err(|finding| *finding)?;
    Ok(match documents::first(&tree) {
        Some((document, root)) => (root.to_value(), Place::new(file, document)),
        None => (Value::Null, Place::new(file, 0)),
    })
}

fn invalid(place: &Place, at: &FieldPath, message: String, hint: impl Into<String>) -> Finding {
    place.locate(at, Finding::new(Code::EdgesInvalid, message, hint))
}
