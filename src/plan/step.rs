//! One object of a plan.

use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use super::rbac;
use crate::finding::{Code, Finding, Place};
use crate::object::{
    CsvName, Digest, FieldPath, Fields, Manifest, ObjectId, PackageName, kinds, split_api_version,
};

/// Where a [`Step`] came from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// A file of the bundle.
    #[non_exhaustive]
    Shipped {
        /// The file's key in the bundle's ConfigMap.
        key: String,
        /// The document in that file, from 1.
        document: usize,
    },
    /// The CSV's permissions.
    #[non_exhaustive]
    Generated {
        /// Such as `spec.install.spec.permissions[0]`.
        field: String,
    },
    /// An inline step of a plan that was read back.
    Saved,
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Shipped { key, document: 1 } => formatter.write_str(key),
            Self::Shipped { key, document } => write!(formatter, "{key}, document {document}"),
            Self::Generated { field } => write!(formatter, "generated from {field}"),
            Self::Saved => formatter.write_str("saved plan"),
        }
    }
}

/// One object to create or update.
///
/// ```
/// let bundle = installplan::Bundle::from_dir("bundles/minimal")?;
/// let plan = installplan::Planner::new("operators").plan([&bundle])?;
/// let csv = &plan.steps()[0];
/// assert_eq!(csv.manifest()["metadata"]["namespace"], "operators");
/// assert_eq!(csv.origin().to_string(), "minimal.clusterserviceversion.yaml");
/// # Ok::<(), installplan::Error>(())
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub struct Step {
    id: ObjectId,
    resolving: CsvName,
    origin: Origin,
    pub(crate) body: Arc<Manifest>,
    /// Of the manifest by value.
    pub(crate) content: Digest,
    pub(crate) place: Place,
    /// The packages that want this content. The first is that of `resolving`.
    pub(crate) holders: Vec<PackageName>,
    /// The packages of the plan that wanted other content, and lost.
    pub(crate) losers: Vec<PackageName>,
    /// Whether OLM would build this same step from the bundle's ConfigMap.
    pub(crate) rebuildable: bool,
    /// A snapshot's Secret, whose values are digests.
    pub(crate) redacted: bool,
}

impl Step {
    pub(super) fn new(
        body: Manifest,
        package: &PackageName,
        resolving: &CsvName,
        origin: Origin,
        place: Place,
    ) -> Self {
        let (id, content, body) = (body.id(), body.digest(), Arc::new(body));
        let (holders, losers, resolving) = (vec![package.clone()], Vec::new(), resolving.clone());
        Self {
            id,
            resolving,
            origin,
            body,
            content,
            place,
            holders,
            losers,
            rebuildable: false,
            redacted: false,
        }
    }

    /// The object's identity.
    pub fn object(&self) -> &ObjectId {
        &self.id
    }

    /// The CSV that the object is installed for.
    pub fn resolving(&self) -> &CsvName {
        &self.resolving
    }

    /// The object, with the author's spelling of quantities.
    pub fn manifest(&self) -> &Value {
        self.body.value()
    }

    /// The file or the CSV field behind it.
    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// A shared step as one of its holders would have it alone.
    pub(super) fn claimed_by(&self, release: &super::Release) -> Self {
        let (holders, resolving) = (vec![release.package.clone()], release.name().clone());
        Self {
            holders,
            losers: Vec::new(),
            resolving,
            ..self.clone()
        }
    }

    /// The object as OLM and the API server will see it.
    pub(crate) fn view(&self) -> &crate::object::View {
        self.body.view()
    }

    pub(crate) fn outline(&self) -> &Value {
        self.body.outline()
    }

    pub(crate) fn version(&self) -> &str {
        split_api_version(self.body.api_version()).1
    }

    pub(crate) fn package(&self) -> &PackageName {
        &self.holders[0]
    }

    /// Judged by content, so that it also holds for a plan that was read back.
    pub(crate) fn is_generated(&self) -> bool {
        rbac::looks_generated(&self.id, self.outline(), &self.resolving)
    }

    /// Whether OLM ties the object to its CSV, and so removes it with that CSV.
    pub(crate) fn is_owned(&self) -> bool {
        let mut owners = self.outline()["metadata"]["ownerReferences"].items().iter();
        kinds::olm_kind(&self.id.kind).is_some_and(|known| known.owned)
            || (!self.id.is_csv() && owners.any(|owner| owner["name"] == self.resolving.as_str()))
            || self.is_generated()
    }

    pub(crate) fn finding(
        &self,
        code: Code,
        at: &FieldPath,
        message: String,
        hint: impl Into<String>,
    ) -> Finding {
        self.place
            .locate(at, Finding::new(code, message, hint).about(&self.id))
    }
}

/// Leaves out the manifest, which may be a Secret.
impl fmt::Debug for Step {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Step")
            .field("object", &self.id)
            .field("origin", &self.origin)
            .finish_non_exhaustive()
    }
}
