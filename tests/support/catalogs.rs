//! Catalogs that list the example bundles.

use base64::prelude::{BASE64_STANDARD, Engine};
use installplan::Bundle;
use serde_json::json;

/// The documents of a package with this one bundle, which has the given image. Without an image,
/// the entry holds the bundle's manifests.
pub fn package_of(bundle: &str, image: Option<&str>) -> String {
    let read = Bundle::from_dir(bundle).unwrap();
    let package = read.package();
    let name = read.csv_name();
    let mut properties = serde_json::to_value(&read.meta().properties).unwrap();
    if image.is_none() {
        for (path, bytes) in super::files_of(bundle) {
            if path.starts_with("manifests/") {
                let data = BASE64_STANDARD.encode(bytes);
                let object = json!({"type": "olm.bundle.object", "value": {"data": data}});
                properties.as_array_mut().unwrap().push(object);
            }
        }
    }
    let documents = [
        json!({"schema": "olm.package", "name": package, "defaultChannel": "stable"}),
        json!({"schema": "olm.channel", "package": package, "name": "stable", "entries": [{"name": name}]}),
        json!({"schema": "olm.bundle", "package": package, "name": name, "image": image.unwrap_or(""), "properties": properties}),
    ];
    documents.map(|document| format!("{document}\n")).concat()
}

/// A package of which only the name matters.
pub fn package_named(name: &str) -> String {
    package_of("bundles/minimal", Some("registry.invalid/bundle:1")).replace("minimal", name)
}
