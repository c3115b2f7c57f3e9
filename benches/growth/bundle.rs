//! Writes small bundles for a case to enlarge.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

/// A bundle that has one Deployment and no permissions.
pub struct Bundle {
    package: String,
    pub csv: Value,
    /// Each is written to a file of its own.
    pub objects: Vec<Value>,
}

impl Bundle {
    pub fn new(package: &str, version: &str) -> Self {
        let deployment = json!({
            "selector": {"matchLabels": {"app": package}},
            "template": {
                "metadata": {"labels": {"app": package}},
                "spec": {"containers": [{"name": "main", "image": "example.com/main:1"}]},
            },
        });
        let csv = json!({
            "apiVersion": "operators.coreos.com/v1alpha1",
            "kind": "ClusterServiceVersion",
            "metadata": {
                "name": format!("{package}.v{version}"),
                "annotations": {"olm.skipRange": format!("<{version}")},
            },
            "spec": {
                "displayName": package,
                "version": version,
                "installModes": [{"type": "AllNamespaces", "supported": true}],
                "install": {
                    "strategy": "deployment",
                    "spec": {"deployments": [{"name": package, "spec": deployment}]},
                },
            },
        });
        Self {
            package: package.to_owned(),
            csv,
            objects: Vec::new(),
        }
    }

    /// Returns `root`, as an argument for the binary.
    pub fn write(&self, root: &Path) -> OsString {
        let manifests = root.join("manifests");
        fs::create_dir_all(&manifests).unwrap();
        fs::write(manifests.join("csv.json"), self.csv.to_string()).unwrap();
        for (index, object) in self.objects.iter().enumerate() {
            let file = manifests.join(format!("object{index}.json"));
            fs::write(file, object.to_string()).unwrap();
        }

        let annotations = json!({"annotations": {
            "operators.operatorframework.io.bundle.mediatype.v1": "registry+v1",
            "operators.operatorframework.io.bundle.manifests.v1": "manifests/",
            "operators.operatorframework.io.bundle.metadata.v1": "metadata/",
            "operators.operatorframework.io.bundle.package.v1": self.package,
            "operators.operatorframework.io.bundle.channels.v1": "stable",
        }});
        let metadata = root.join("metadata");
        fs::create_dir_all(&metadata).unwrap();
        fs::write(metadata.join("annotations.yaml"), annotations.to_string()).unwrap();
        root.into()
    }
}
