//! Names one installation of a package, which is what can hold an object.

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::object::PackageName;

/// A package in a namespace. It prints, and sorts, as `namespace/package`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Holder {
    /// Where the package is installed.
    pub namespace: String,
    /// The package.
    pub package: PackageName,
}

impl Holder {
    pub(crate) fn new(namespace: &str, package: &PackageName) -> Self {
        Self {
            namespace: namespace.to_owned(),
            package: package.clone(),
        }
    }

    /// The bytes of `namespace/package`. Comparing the two parts in turn would give another order.
    fn bytes(&self) -> impl Iterator<Item = u8> {
        let package = self.package.as_str().bytes();
        self.namespace.bytes().chain(*b"/").chain(package)
    }
}

impl Ord for Holder {
    fn cmp(&self, other: &Self) -> Ordering {
        self.bytes().cmp(other.bytes())
    }
}

impl PartialOrd for Holder {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.namespace, self.package)
    }
}
