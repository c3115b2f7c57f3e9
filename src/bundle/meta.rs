//! What a rule or a resolver needs to know about a bundle, without its manifests.

use semver::Version;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::annotations::{Annotations, CHANNELS, DEFAULT_CHANNEL};
use super::properties::{self, Property};
use super::version::{VersionRange, tolerant_version};
use crate::object::view::go_member;
use crate::object::{Csv, CsvName, Fields, GroupVersionKind, PackageName};

/// A bundle's place in its package, and the APIs that it provides and requires.
///
/// ```
/// use installplan::{Bundle, Version};
///
/// let old = Bundle::from_dir("bundles/memcached/0.1.0")?;
/// let new = Bundle::from_dir("bundles/memcached/0.2.0")?;
/// assert_eq!(new.meta().version, Some(Version::new(0, 2, 0)));
/// assert_eq!(new.meta().provides[0].kind, "Memcached");
/// assert!(new.meta().upgrades_from(old.meta()));
/// # Ok::<(), installplan::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct BundleMeta {
    /// The package that it is a version of.
    pub package: PackageName,
    /// The name of its CSV.
    pub csv_name: CsvName,
    /// The CSV's `spec.version`, if it has one.
    pub version: Option<Version>,
    /// The channels that its annotations list. As in OLM, blanks around a name are part of it.
    pub channels: Vec<String>,
    /// The package's default channel, if its annotations name one.
    pub default_channel: Option<String>,
    /// The versions that its CSV says it upgrades from. A catalog can have other edges.
    pub edges: Edges,
    /// Each version of each CRD that it ships, its API services, and the APIs that it declares.
    pub provides: Vec<GroupVersionKind>,
    /// What must be installed with it.
    pub requires: Vec<Requirement>,
    /// Its properties as a catalog lists them. `provides` and `requires` are read from these.
    pub properties: Vec<Property>,
}

/// The versions that a bundle upgrades from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Edges {
    /// The CSV that comes before it.
    pub replaces: Option<CsvName>,
    /// Other CSVs that can be upgraded to it directly.
    pub skips: Vec<CsvName>,
    /// The versions that can be upgraded to it directly. `None` also if the range does not parse.
    pub skip_range: Option<VersionRange>,
}

/// Something that another bundle must supply.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
#[non_exhaustive]
pub enum Requirement {
    /// A bundle that provides this API.
    Api(GroupVersionKind),
    /// A bundle of a package.
    #[non_exhaustive]
    Package {
        /// The package.
        name: PackageName,
        /// The versions that will do. `None` if the range does not parse, which no version meets.
        version_range: Option<VersionRange>,
    },
    /// A bundle that has this `olm.label`.
    Label(String),
    /// A bundle that passes this `olm.constraint`, which is given as it is written.
    Constraint(Value),
}

impl BundleMeta {
    /// Whether one of its edges leads from `older`, a version of the same package.
    pub fn upgrades_from(&self, older: &Self) -> bool {
        self.package == older.package
            && self
                .edges
                .lead_from(&older.csv_name, older.version.as_ref())
    }

    /// Whether it has the property that keeps OLM from ever choosing it.
    pub(crate) fn is_withdrawn(&self) -> bool {
        let mut properties = self.properties.iter();
        properties.any(|property| property.kind == "olm.deprecated")
    }

    /// A CSV and its properties say everything but the channels.
    pub(crate) fn new(
        package: PackageName,
        csv_name: CsvName,
        csv: &Csv,
        properties: Vec<Property>,
    ) -> Self {
        let properties = properties::sort_and_dedup(properties);
        let version = tolerant_version(&csv.version);
        Self {
            edges: Edges::of(csv),
            ..Self::of_properties(package, csv_name, version, properties)
        }
    }

    /// For a catalog's bundle or an installed CSV. The order of the properties is kept, because OLM
    /// meets requirements in that order.
    pub(crate) fn of_properties(
        package: PackageName,
        csv_name: CsvName,
        version: Option<Version>,
        properties: Vec<Property>,
    ) -> Self {
        let mut provides = Vec::new();
        let mut requires = Vec::new();
        for property in &properties {
            if property.kind == properties::PROVIDED_API {
                provides.push(GroupVersionKind::of(&property.value));
            }
            if let Some(requirement) = Requirement::of(property) {
                requires.push(requirement);
            }
        }
        Self {
            package,
            csv_name,
            version,
            channels: Vec::new(),
            default_channel: None,
            edges: Edges::default(),
            provides,
            requires,
            properties,
        }
    }

    pub(super) fn with_channels(mut self, annotations: &Annotations) -> Self {
        let channels = annotations.get(CHANNELS);
        if !channels.is_empty() {
            self.channels = channels.split(',').map(str::to_owned).collect();
        }
        let default_channel = annotations.get(DEFAULT_CHANNEL);
        if !default_channel.is_empty() {
            self.default_channel = Some(default_channel.to_owned());
        }
        self
    }
}

impl Edges {
    pub(crate) fn of(csv: &Csv) -> Self {
        Self {
            replaces: CsvName::unless_empty(&csv.replaces),
            skips: csv.skips.iter().cloned().map(CsvName::from).collect(),
            skip_range: VersionRange::parse(&csv.skip_range),
        }
    }

    /// Whether the CSV of this name and version is replaced, skipped, or in the skip range.
    pub(crate) fn lead_from(&self, csv_name: &CsvName, version: Option<&Version>) -> bool {
        if self.replaces.as_ref() == Some(csv_name) || self.skips.contains(csv_name) {
            return true;
        }
        match (&self.skip_range, version) {
            (Some(range), Some(version)) => range.contains(version),
            _ => false,
        }
    }
}

impl Requirement {
    /// `None` for a property that requires nothing.
    pub(crate) fn of(property: &Property) -> Option<Self> {
        let value = &property.value;
        match property.kind.as_str() {
            properties::REQUIRED_API => Some(Self::Api(GroupVersionKind::of(value))),
            properties::REQUIRED_PACKAGE => Some(Self::Package {
                name: go_member(value, "packageName").text().into(),
                version_range: VersionRange::parse(go_member(value, "versionRange").text()),
            }),
            "olm.label.required" => Some(Self::Label(go_member(value, "label").text().to_owned())),
            "olm.constraint" => Some(Self::Constraint(value.clone())),
            _ => None,
        }
    }
}
