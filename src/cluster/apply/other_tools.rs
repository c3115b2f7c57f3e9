//! Names whoever holds an object that a step may not write. A tool is known by its marks.

use std::fmt;

use serde_json::Value;

use super::owners;
use crate::cluster::api::MANAGER;
use crate::object::Fields;
use crate::plan::Holder;

/// It prints as, for example, `the Helm release web (written by helm)`.
#[derive(Clone, PartialEq)]
pub(super) struct OtherTool {
    /// What the object's marks name, if it has any that we know.
    named: Option<String>,
    /// The field managers that have written the object itself, rather than its status.
    managers: Vec<String>,
}

impl OtherTool {
    /// The package that has kept an object. The first release did not record which one that is.
    pub fn keeping(package: Option<&Holder>) -> Self {
        let keeper = match package {
            Some(package) => format!("the package {package}"),
            None => "an earlier package".to_owned(),
        };
        Self {
            named: Some(format!("{keeper}, which has kept it")),
            managers: Vec::new(),
        }
    }

    pub fn holding(live: &Value) -> Self {
        let mut managers = Vec::new();
        for entry in live["metadata"]["managedFields"].items() {
            if entry["subresource"].is_null() && entry["manager"] != MANAGER {
                managers.push(entry["manager"].text().to_owned());
            }
        }
        Self {
            named: named_by_marks(live),
            managers,
        }
    }
}

fn named_by_marks(live: &Value) -> Option<String> {
    let labels = &live["metadata"]["labels"];
    let annotations = &live["metadata"]["annotations"];
    let mut references = owners::references_of(live).iter();
    let csv = match references.find(|reference| owners::is_to_a_csv(reference)) {
        Some(reference) => &reference["name"],
        None => &labels["olm.owner"],
    };
    if let Some(csv) = csv.as_str() {
        return Some(format!("the CSV {csv}"));
    }
    if let Some(release) = annotations["meta.helm.sh/release-name"].as_str() {
        return Some(format!("the Helm release {release}"));
    }
    if let Some(inventory) = annotations["config.k8s.io/owning-inventory"].as_str() {
        return Some(format!("the inventory {inventory}"));
    }
    let tool = labels["app.kubernetes.io/managed-by"].as_str()?;
    Some(format!("the tool {tool}"))
}

impl fmt::Display for OtherTool {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.named.as_deref().unwrap_or("another tool"))?;
        if !self.managers.is_empty() {
            write!(formatter, " (written by {})", self.managers.join(", "))?;
        }
        Ok(())
    }
}
