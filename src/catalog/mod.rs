//! A file-based catalog: packages, their channels, and the bundles in those.
//!
//! A [`Catalog`] is valid by construction. It knows a bundle by its properties and its image, and
//! has none of its manifests unless the catalog itself holds them.

mod content;
mod model;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

pub(crate) use model::{CatalogBundle, Channel, Content, Deprecation, Entry, Location, Package};

use crate::finding::Finding;
use crate::object::PackageName;

/// A file-based catalog that OLM would serve. Cloning is cheap.
#[derive(Clone)]
#[non_exhaustive]
pub struct Catalog(pub(crate) Arc<Contents>);

pub(crate) struct Contents {
    /// What messages call the catalog: the path or image that it was read from.
    pub label: String,
    pub packages: BTreeMap<PackageName, Package>,
    pub warnings: Vec<Finding>,
}

impl Catalog {
    /// The names of its packages, in order.
    pub fn packages(&self) -> impl Iterator<Item = &PackageName> {
        self.0.packages.keys()
    }

    /// What is odd about its files, such as a misspelled field.
    pub fn warnings(&self) -> &[Finding] {
        &self.0.warnings
    }
}

impl fmt::Debug for Catalog {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Catalog")
            .field("source", &self.0.label)
            .field("packages", &self.0.packages.len())
            .finish()
    }
}
