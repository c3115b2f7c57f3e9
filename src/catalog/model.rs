//! The parts of a valid catalog.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use crate::bundle::{BundleMeta, Edges, chain};
use crate::finding::Finding;
use crate::object::CsvName;

#[derive(Debug)]
pub(crate) struct Package {
    /// It is one of `channels`.
    pub default_channel: String,
    pub channels: BTreeMap<String, Channel>,
    pub deprecation: Option<Deprecation>,
}

#[derive(Debug)]
pub(crate) struct Channel {
    /// By name, so that their order in the file plays no part.
    pub entries: BTreeMap<CsvName, Entry>,
    pub deprecation: Option<Deprecation>,
}

/// A bundle in one channel.
#[derive(Debug)]
pub(crate) struct Entry {
    pub bundle: Arc<CatalogBundle>,
    /// The channel decides the edges. The CSV's own play no part.
    pub edges: Edges,
    pub location: Location,
}

/// An `olm.bundle`.
#[derive(Debug)]
pub(crate) struct CatalogBundle {
    /// It has no edges. Its properties are in the catalog's order, without `olm.bundle.object` and
    /// `olm.csv.metadata`.
    pub meta: BundleMeta,
    pub content: Content,
    pub deprecation: Option<Deprecation>,
    pub location: Location,
}

/// Where OLM takes a bundle's manifests from.
#[derive(Debug)]
pub(crate) enum Content {
    /// The reference as the catalog has it.
    Image(String),
    /// The decoded `olm.bundle.object`s, in order. OLM uses them only if there is no image.
    Objects(Vec<Vec<u8>>),
}

/// An entry of `olm.deprecations`. It does not affect resolution.
#[derive(Debug)]
pub(crate) struct Deprecation {
    pub message: String,
    pub location: Location,
}

/// A line of a file. A catalog is too large to keep its files for the sake of snippets.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Location {
    pub file: Arc<str>,
    /// From 1.
    pub line: usize,
}

impl Location {
    pub fn locate(&self, finding: Finding) -> Finding {
        let mut finding = finding.in_file(&self.file);
        finding.line = Some(self.line);
        finding
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.file, self.line)
    }
}

impl CatalogBundle {
    /// `None` if the catalog holds its objects.
    pub fn image(&self) -> Option<&str> {
        match &self.content {
            Content::Image(image) => Some(image),
            Content::Objects(_) => None,
        }
    }
}

impl Entry {
    pub fn name(&self) -> &CsvName {
        &self.bundle.meta.csv_name
    }
}

impl Channel {
    /// The entries that OLM chooses from, best first.
    pub fn chain(&self) -> Vec<&Entry> {
        let entries = Vec::from_iter(self.entries.values());
        let edges = Vec::from_iter(entries.iter().map(|entry| (entry.name(), &entry.edges)));
        let positions = chain(&edges).into_iter();
        positions.map(|position| entries[position]).collect()
    }
}
