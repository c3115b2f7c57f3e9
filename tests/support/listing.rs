//! Small catalogs, Subscriptions and installed CSVs, built in a line or two.

use serde_json::{Value, json};

use super::{Scratch, yaml};

/// Each bundle is written `package 1.0.0`. It replaces the one before it in its channel.
#[derive(Clone, Default)]
pub struct Listing {
    pub documents: Vec<Value>,
}

fn csv_name(bundle: &str) -> String {
    bundle.replace(' ', ".v")
}

/// `extra` is a YAML list of further properties, without its brackets.
fn properties(bundle: &str, extra: &str) -> Value {
    let (package, version) = bundle.split_once(' ').unwrap();
    let mut listed = yaml(&format!("[{extra}]"));
    let identity = json!({"packageName": package, "version": version});
    let listed_items = listed.as_array_mut().unwrap();
    listed_items.push(json!({"type": "olm.package", "value": identity}));
    listed
}

pub fn needs(package: &str, range: &str) -> String {
    format!(
        "{{type: olm.package.required, value: {{packageName: {package}, versionRange: '{range}'}}}}"
    )
}

pub fn provides(kind: &str) -> String {
    format!("{{type: olm.gvk, value: {{group: example.com, version: v1, kind: {kind}}}}}")
}

pub fn needs_api(kind: &str) -> String {
    provides(kind).replace("olm.gvk", "olm.gvk.required")
}

impl Listing {
    pub fn bundle(self, bundle: &str, extra: &str) -> Self {
        self.in_channel("stable", bundle, extra)
    }

    /// A package's first channel is its default one.
    pub fn in_channel(mut self, channel: &str, bundle: &str, extra: &str) -> Self {
        let (package, _) = bundle.split_once(' ').unwrap();
        let name = csv_name(bundle);
        self.find_or_add(
            json!({"schema": "olm.package", "name": package, "defaultChannel": channel}),
        );
        self.find_or_add(
            json!({"schema": "olm.bundle", "package": package, "name": name,
            "image": format!("example.com/{package}:1"), "properties": properties(bundle, extra)}),
        );
        let channel = self.find_or_add(
            json!({"schema": "olm.channel", "package": package, "name": channel, "entries": []}),
        );
        let entries = channel["entries"].as_array_mut().unwrap();
        let mut entry = json!({"name": name});
        if let Some(previous) = entries.last() {
            entry["replaces"] = previous["name"].clone();
        }
        entries.push(entry);
        self
    }

    fn find_or_add(&mut self, document: Value) -> &mut Value {
        let is_same = |other: &Value| {
            ["schema", "package", "name"]
                .iter()
                .all(|key| other[key] == document[key])
        };
        let position = self.documents.iter().position(is_same).unwrap_or_else(|| {
            self.documents.push(document.clone());
            self.documents.len() - 1
        });
        &mut self.documents[position]
    }

    pub fn write(&self, scratch: &Scratch, name: &str) -> String {
        let lines: Vec<String> = self.documents.iter().map(Value::to_string).collect();
        scratch.write(&format!("{name}/catalog.json"), lines.join("\n"));
        scratch.path(name)
    }
}

/// Named after its package, in the catalog `olm/main`. `spec` has further fields, in YAML.
pub fn subscription(package: &str, spec: &str) -> Value {
    let mut object = json!({"apiVersion": "operators.coreos.com/v1alpha1", "kind": "Subscription",
        "metadata": {"name": package, "namespace": "operators"},
        "spec": {"name": package, "source": "main", "sourceNamespace": "olm"}});
    for (key, value) in yaml(&format!("{{{spec}}}")).as_object().unwrap() {
        object["spec"][key] = value.clone();
    }
    object
}

pub fn installed_csv(bundle: &str, extra: &str) -> Value {
    let (_, version) = bundle.split_once(' ').unwrap();
    let annotation = json!({"properties": properties(bundle, extra)}).to_string();
    json!({"apiVersion": "operators.coreos.com/v1alpha1", "kind": "ClusterServiceVersion",
        "metadata": {"name": csv_name(bundle), "namespace": "operators",
            "annotations": {"operatorframework.io/properties": annotation}},
        "spec": {"version": version}, "status": {"phase": "Succeeded"}})
}

/// As `kubectl get -o json` prints them.
pub fn write_list(scratch: &Scratch, name: &str, items: &[Value]) -> String {
    let list = json!({"apiVersion": "v1", "kind": "List", "items": items});
    scratch.write(name, list.to_string())
}
