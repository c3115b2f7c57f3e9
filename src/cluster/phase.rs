//! The states that OLM gives an InstallPlan and its steps.
//!
//! Both are free text in OLM's schema, so each type keeps a word that it does not know.

use std::fmt;

use serde::{Deserialize, Serialize};

/// How far OLM has got with an InstallPlan.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
#[non_exhaustive]
pub enum Phase {
    /// The plan has no status yet.
    #[default]
    None,
    /// OLM is working out the steps.
    Planning,
    /// The plan waits until `spec.approved` is set.
    RequiresApproval,
    /// OLM runs the steps.
    Installing,
    /// Every step has run. The operator itself may not be ready yet.
    Complete,
    /// OLM has given up, and never runs this plan again.
    Failed,
    /// A phase that this release does not know.
    Other(String),
}

impl Phase {
    /// OLM's word for it, which is empty for [`Phase::None`].
    pub fn as_str(&self) -> &str {
        match self {
            Self::None => "",
            Self::Planning => "Planning",
            Self::RequiresApproval => "RequiresApproval",
            Self::Installing => "Installing",
            Self::Complete => "Complete",
            Self::Failed => "Failed",
            Self::Other(phase) => phase,
        }
    }

    /// Whether OLM is done with the plan, because it is complete or has failed.
    pub fn is_terminal(&self) -> bool {
        matches!(self, Self::Complete | Self::Failed)
    }
}

impl From<String> for Phase {
    fn from(phase: String) -> Self {
        match phase.as_str() {
            "" => Self::None,
            "Planning" => Self::Planning,
            "RequiresApproval" => Self::RequiresApproval,
            "Installing" => Self::Installing,
            "Complete" => Self::Complete,
            "Failed" => Self::Failed,
            _ => Self::Other(phase),
        }
    }
}

impl From<Phase> for String {
    fn from(phase: Phase) -> Self {
        phase.as_str().to_owned()
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// How far OLM has got with one step.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
#[non_exhaustive]
pub enum StepStatus {
    /// OLM has not run the step.
    #[default]
    Unknown,
    /// The object does not exist, and is still to be created.
    NotPresent,
    /// The object existed already.
    Present,
    /// OLM has created the object.
    Created,
    /// The step is optional, and OLM has left it out because it could not create the object.
    NotCreated,
    /// The CRD exists, but the server does not serve it yet.
    WaitingForApi,
    /// OLM does not install objects of this kind.
    UnsupportedResource,
    /// A status that this release does not know.
    Other(String),
}

impl StepStatus {
    /// OLM's word for it.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Unknown => "Unknown",
            Self::NotPresent => "NotPresent",
            Self::Present => "Present",
            Self::Created => "Created",
            Self::NotCreated => "NotCreated",
            Self::WaitingForApi => "WaitingForApi",
            Self::UnsupportedResource => "UnsupportedResource",
            Self::Other(status) => status,
        }
    }

    /// Whether OLM has got past the step.
    pub fn is_finished(&self) -> bool {
        matches!(self, Self::Present | Self::Created | Self::NotCreated)
    }
}

impl From<String> for StepStatus {
    fn from(status: String) -> Self {
        match status.as_str() {
            "Unknown" => Self::Unknown,
            "NotPresent" => Self::NotPresent,
            "Present" => Self::Present,
            "Created" => Self::Created,
            "NotCreated" => Self::NotCreated,
            "WaitingForApi" => Self::WaitingForApi,
            "UnsupportedResource" => Self::UnsupportedResource,
            _ => Self::Other(status),
        }
    }
}

impl From<StepStatus> for String {
    fn from(status: StepStatus) -> Self {
        status.as_str().to_owned()
    }
}

impl fmt::Display for StepStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
