//! The parts of a valid catalog.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

use crate::bundle::{BundleMeta, Edges};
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

impl Entry {
    pub fn name(&self) -> &CsvName {
        &self.bundle.meta.csv_name
    }
}

impl Channel {
    /// The entries that OLM chooses from, best first: the head and all that it replaces in turn,
    /// without those that some entry skips.
    pub fn chain(&self) -> Vec<&Entry> {
        let mut replaced = HashSet::new();
        let mut skipped = HashSet::new();
        for entry in self.entries.values() {
            replaced.extend(&entry.edges.replaces);
            skipped.extend(&entry.edges.skips);
        }
        let mut entries = self.entries.values();
        let mut next = entries
            .find(|entry| !replaced.contains(entry.name()) && !skipped.contains(entry.name()));

        // Each entry is taken out when it is reached, so that a cycle ends the chain.
        let mut unvisited: HashMap<&CsvName, &Entry> = self.entries.iter().collect();
        let mut chain = Vec::new();
        while let Some(entry) = next {
            unvisited.remove(entry.name());
            if !skipped.contains(entry.name()) {
                chain.push(entry);
            }
            let older = entry.edges.replaces.as_ref();
            next = older.and_then(|name| unvisited.get(name).copied());
        }
        chain
    }
}
