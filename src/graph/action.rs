//! What a plan means to do with each object of its graph.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::finding::Setting;
use crate::object::{ObjectId, PackageName};

/// What is to happen to an object.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Action {
    /// It has a step.
    Apply,
    /// The installed version has it, and the new one does not.
    Prune,
    /// The new version lacks it, but it stays.
    Retain(Retention),
    /// It belongs to a package that the plan does not touch.
    Leave,
}

/// Why an object stays although the new version lacks it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Retention {
    /// It is a CRD, a Namespace or a volume claim.
    UserData,
    /// An annotation says to keep it.
    Annotated,
    /// Another package also has it.
    HandedOver(PackageName),
    /// It is the CSV that the new one replaces.
    Replaced,
    /// It is the namespace that is installed into.
    TargetNamespace,
    /// Pruning is switched off.
    PruningOff,
    /// This object stays, and needs it.
    NeededBy(ObjectId),
}

impl Retention {
    /// The option that the text of this reason suggests changing, if it suggests one.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(crate) fn setting(&self) -> Option<Setting> {
        match self {
            Self::UserData => Some(Setting::PruneAll),
            Self::Annotated
            | Self::HandedOver(_)
            | Self::Replaced
            | Self::TargetNamespace
            | Self::PruningOff
            | Self::NeededBy(_) => None,
        }
    }
}

impl fmt::Display for Retention {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UserData => formatter.write_str(
                "it may hold users' data, so it is deleted only if pruning is set to all",
            ),
            Self::Annotated => formatter.write_str("it is annotated to be kept"),
            Self::HandedOver(package) => {
                write!(formatter, "it is handed over to the package {package}")
            }
            Self::Replaced => formatter.write_str("it runs the operator until OLM retires it"),
            Self::TargetNamespace => formatter.write_str("it is the target namespace"),
            Self::PruningOff => formatter.write_str("pruning is off"),
            Self::NeededBy(object) => write!(formatter, "{object} is kept, and needs it"),
        }
    }
}
