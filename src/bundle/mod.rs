//! Named files become key-sorted ConfigMap data, and that becomes a bundle.

pub(crate) mod annotations;
pub(crate) mod config_map;
pub(crate) mod csv;
mod data;
pub(crate) mod documents;
pub(crate) mod properties;

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

pub use config_map::Encoding;
pub(crate) use data::ConfigMapData;
pub(crate) use documents::Object;

use crate::finding::{self, Code, Error, Finding, Place};
use crate::object::{CsvName, PackageName, path};
use crate::source::{Files, Folder, Loader, NamedFile};

/// One version of an operator: a ClusterServiceVersion (CSV), the objects shipped with it, and its metadata.
///
/// Cloning is cheap.
///
/// ```
/// let bundle = installplan::Bundle::from_dir("bundles/memcached/0.1.0")?;
/// assert_eq!(bundle.csv_name().as_str(), "memcached.v0.1.0");
/// assert!(bundle.warnings().is_empty());
/// # Ok::<(), installplan::Error>(())
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub struct Bundle(pub(crate) Arc<Contents>);

pub(crate) struct Contents {
    pub data: ConfigMapData,
    pub package: PackageName,
    pub csv_name: CsvName,
    pub csv: Object,
    /// All but the CSV, by ConfigMap key and then by position in the file.
    pub objects: Vec<Object>,
    pub properties: Vec<properties::Property>,
    /// Whether OLM's own reader gets through the ConfigMap, and finds the CSV in it.
    pub olm_can_rebuild: bool,
    /// Whether a file could not be read, so that an object may seem absent without being so.
    pub incomplete: bool,
    pub findings: Vec<Finding>,
}

impl Bundle {
    /// Reads a directory that holds `manifests/` and `metadata/`. [`Loader`] reads the other forms.
    pub fn from_dir(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::read(ConfigMapData::from_files(
            Loader::new().directory(path.as_ref())?,
        ))?
        .into_valid()
    }

    /// Takes files by their paths in the bundle, such as `manifests/csv.yaml`. Other folders are ignored.
    ///
    /// ```
    /// let read = |path| (path, std::fs::read(format!("bundles/minimal/{path}")).unwrap());
    /// let files = ["manifests/minimal.clusterserviceversion.yaml", "metadata/annotations.yaml"].map(read);
    /// assert_eq!(installplan::Bundle::from_files(files)?.package().as_str(), "minimal");
    /// # Ok::<(), installplan::Error>(())
    /// ```
    pub fn from_files<N: AsRef<str>, B: Into<Vec<u8>>>(
        files: impl IntoIterator<Item = (N, B)>,
    ) -> Result<Self, Error> {
        let mut collected = Files::new("bundle");
        for (path, bytes) in files {
            let label = path.as_ref().trim_start_matches("./").to_owned();
            let Some((Some(folder), name)) = label
                .split_once('/')
                .map(|(top, name)| (Folder::named(top), name))
            else {
                continue;
            };
            match name {
                _ if Files::ignores(name) => {}
                _ if name.contains('/') => collected.skip_folder(&label),
                _ => collected.add(NamedFile {
                    folder,
                    name: name.to_owned(),
                    label,
                    bytes: bytes.into(),
                })?,
            }
        }
        Self::read(ConfigMapData::from_files(collected))?.into_valid()
    }

    /// Takes a bundle's ConfigMap, plain or compressed, as k8s-openapi's type or as a JSON value.
    ///
    /// ```
    /// use installplan::{Bundle, Encoding};
    ///
    /// let config_map = Bundle::from_dir("bundles/minimal")?.to_config_map("olm", Encoding::Gzip);
    /// assert_eq!(Bundle::from_config_map(&config_map)?.package().as_str(), "minimal");
    /// # Ok::<(), installplan::Error>(())
    /// ```
    pub fn from_config_map(config_map: &impl serde::Serialize) -> Result<Self, Error> {
        let value = serde_json::to_value(config_map).unwrap_or_default();
        Self::read(config_map::read(
            &value,
            &Place::named("ConfigMap"),
            config_map::View::Bundle,
        )?)?
        .into_valid()
    }

    /// The ConfigMap that OLM's unpacker would write, named after a hash of its content.
    pub fn to_config_map(&self, namespace: &str, encoding: Encoding) -> Value {
        config_map::write(&self.0.data, namespace, encoding)
    }

    /// The package that the bundle's annotations name.
    pub fn package(&self) -> &PackageName {
        &self.0.package
    }

    /// The name of its CSV.
    pub fn csv_name(&self) -> &CsvName {
        &self.0.csv_name
    }

    /// What is odd about its files, such as a second document that OLM would not read.
    pub fn warnings(&self) -> &[Finding] {
        &self.0.findings
    }

    /// Fails only without exactly one CSV. Other errors stay in the findings, so that `check` can go on.
    pub(crate) fn read(mut data: ConfigMapData) -> Result<Self, Error> {
        let mut findings = std::mem::take(&mut data.findings);
        let parsed = documents::read(&data, &mut findings);
        let loses_a_file =
            |finding: &Finding| finding.is_error() && finding.code != Code::AnnotationsInvalid;
        let incomplete = findings.iter().any(loses_a_file);
        let (csvs, objects): (Vec<_>, Vec<_>) = parsed
            .objects
            .into_iter()
            .partition(|object| object.id().is_csv());
        let csv = match <[Object; 1]>::try_from(csvs) {
            Ok([csv]) => csv,
            Err(csvs) => {
                findings.extend(not_one_csv(&data.label, &csvs, incomplete));
                return Err(Error::new(findings));
            }
        };
        csv::validate(&csv, &mut findings);
        let package = PackageName::from(data.annotations.get(annotations::PACKAGE));
        let properties =
            properties::collect(&package, &csv, &objects, &parsed.metadata, &mut findings);
        finding::sort_and_dedup(&mut findings);
        let (csv_name, olm_can_rebuild) =
            (csv.id().name.into(), csv.seen_by_olm && !parsed.olm_fails);
        let contents = Contents {
            data,
            package,
            csv_name,
            csv,
            objects,
            properties,
            olm_can_rebuild,
            incomplete,
            findings,
        };
        Ok(Self(Arc::new(contents)))
    }

    /// Refuses a bundle that was read with errors.
    pub(crate) fn into_valid(self) -> Result<Self, Error> {
        Error::if_any(&self.0.findings).map(|()| self)
    }

    pub(crate) fn label(&self) -> &str {
        &self.0.data.label
    }
}

impl std::fmt::Debug for Bundle {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Bundle")
            .field("source", &self.label())
            .field("csv", self.csv_name())
            .finish()
    }
}

fn not_one_csv(label: &str, csvs: &[Object], incomplete: bool) -> Option<Finding> {
    let Some(last) = csvs.last() else {
        // The CSV is probably in the file that could not be read, which has its own error.
        let hint = "add a manifest of kind ClusterServiceVersion to manifests/";
        return (!incomplete)
            .then(|| Finding::new(Code::CsvMissing, "the bundle has no CSV", hint).in_file(label));
    };
    let listed: Vec<_> = csvs
        .iter()
        .map(|csv| format!("{} in {}", csv.id().name, csv.place.file.label))
        .collect();
    let message = format!("the bundle has {} CSVs: {}", csvs.len(), listed.join(", "));
    Some(last.finding(
        Code::CsvMultiple,
        &path!["kind"],
        message,
        "keep one CSV; each version is a bundle of its own",
    ))
}
