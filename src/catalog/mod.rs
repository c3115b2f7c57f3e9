//! A file-based catalog: packages, their channels, and the bundles in those.
//!
//! A [`Catalog`] is valid by construction. It knows a bundle by its properties and its image, and
//! has none of its manifests unless the catalog itself holds them.
//!
//! A [`CatalogReader`] makes one in three stages:
//!
//! 1. `stream` cuts each file into documents, and parses one at a time.
//! 2. `declare` checks each document by itself, and keeps what the model needs of it.
//! 3. `validate` checks the documents of each package against each other, and builds the model.

mod content;
mod declare;
mod document;
mod findings;
mod image_name;
mod model;
mod olm_reader;
mod reader;
mod stream;
mod types;
mod validate;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

pub(crate) use content::to_bundle;
pub(crate) use model::{CatalogBundle, Channel, Content, Deprecation, Entry, Location, Package};
pub(crate) use reader::CatalogReader;

use crate::finding::{Error, Finding};
use crate::object::PackageName;
use crate::source::IndexIgnore;

/// A file-based catalog that OLM would serve. Cloning is cheap.
///
/// ```
/// let catalog = installplan::Catalog::from_dir("catalog")?;
/// assert!(catalog.packages().any(|package| package.as_str() == "memcached"));
/// assert!(catalog.warnings().is_empty());
/// # Ok::<(), installplan::Error>(())
/// ```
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
    /// Takes files by their paths in the catalog's folder. An `.indexignore` among them applies.
    ///
    /// ```
    /// let text = std::fs::read("catalog/minimal/catalog.yaml")?;
    /// let catalog = installplan::Catalog::from_files([("minimal/catalog.yaml", text)])?;
    /// assert_eq!(catalog.packages().count(), 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn from_files<N: AsRef<str>, B: Into<Vec<u8>>>(
        files: impl IntoIterator<Item = (N, B)>,
    ) -> Result<Self, Error> {
        let mut reader = CatalogReader::new("catalog");
        let mut index_ignore = IndexIgnore::default();
        let mut other_files = Vec::new();
        for (path, bytes) in files {
            let path = path.as_ref().trim_start_matches("./");
            if IndexIgnore::is_named_by(path) {
                reader.add_findings(index_ignore.add(path, path, &bytes.into()));
            } else {
                other_files.push((path.to_owned(), bytes));
            }
        }
        for (path, bytes) in other_files {
            if !index_ignore.ignores(&path) {
                reader.add_file(&path, bytes.into());
            }
        }
        reader.finish()
    }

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
