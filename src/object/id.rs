//! What makes two manifests one object.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Fields, kinds};

/// The identity of an object on a cluster. Its API version is no part of it.
///
/// It prints as `Kind/name`, and with `{:#}` in the full form that `config.kubernetes.io/depends-on` uses.
///
/// ```
/// let id = installplan::ObjectId::new("apps", "Deployment", Some("operators"), "web");
/// assert_eq!(id.to_string(), "Deployment/web");
/// assert_eq!(format!("{id:#}"), "apps/namespaces/operators/Deployment/web");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ObjectId {
    /// Such as `ConfigMap`.
    pub kind: String,
    /// `None` for a cluster-scoped object.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    /// The name, or `generateName` where there is none.
    pub name: String,
    /// The API group; empty for the core group.
    pub group: String,
}

impl ObjectId {
    /// An identity from its parts.
    pub fn new(group: &str, kind: &str, namespace: Option<&str>, name: &str) -> Self {
        let namespace = namespace
            .filter(|namespace| !namespace.is_empty())
            .map(str::to_owned);
        Self {
            group: group.to_owned(),
            kind: kind.to_owned(),
            namespace,
            name: name.to_owned(),
        }
    }

    pub(crate) fn of(object: &Value) -> Self {
        let metadata = &object["metadata"];
        let name = Some(metadata["name"].text()).filter(|name| !name.is_empty());
        let (group, _) = split_api_version(object["apiVersion"].text());
        let name = name.unwrap_or(metadata["generateName"].text());
        Self::new(
            group,
            object["kind"].text(),
            metadata["namespace"].as_str(),
            name,
        )
    }

    /// Reads `group/Kind/name` or `group/namespaces/namespace/Kind/name`.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let id = match text.split('/').collect::<Vec<_>>()[..] {
            [group, kind, name] => Self::new(group, kind, None, name),
            [group, "namespaces", namespace, kind, name] if !namespace.is_empty() => {
                Self::new(group, kind, Some(namespace), name)
            }
            _ => return None,
        };
        (!id.kind.is_empty() && !id.name.is_empty() && !text.contains(char::is_whitespace))
            .then_some(id)
    }

    // OLM tells these two by kind alone.
    pub(crate) fn is_csv(&self) -> bool {
        self.kind == kinds::CSV
    }

    pub(crate) fn is_crd(&self) -> bool {
        self.kind == kinds::CRD
    }

    pub(crate) fn is(&self, group: &str, kind: &str) -> bool {
        self.group == group && self.kind == kind
    }

    /// The kind as a step names it. A step of kind `Secret` means a pull secret to OLM.
    pub(crate) fn step_kind(&self) -> &str {
        if self.kind == "Secret" {
            "BundleSecret"
        } else {
            &self.kind
        }
    }

    /// 0 for CSVs, 1 for CRDs and 2 for the rest.
    pub(crate) fn tier(&self) -> u8 {
        match self.kind.as_str() {
            kinds::CSV => 0,
            kinds::CRD => 1,
            _ => 2,
        }
    }

    /// Sorts objects into the order that steps have when no dependency holds one back.
    pub(crate) fn plain_order(&self) -> impl Ord + '_ {
        (
            self.tier(),
            self.step_kind(),
            &self.namespace,
            &self.name,
            &self.group,
            &self.kind,
        )
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if formatter.alternate() {
            write!(formatter, "{}/", self.group)?;
            if let Some(namespace) = &self.namespace {
                write!(formatter, "namespaces/{namespace}/")?;
            }
        }
        write!(formatter, "{}/{}", self.kind, self.name)
    }
}

/// The group and the version.
pub(crate) fn split_api_version(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}
