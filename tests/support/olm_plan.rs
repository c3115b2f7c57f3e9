//! Small catalogs, and the InstallPlans that OLM would make from them.

use installplan::{Planner, StepForm};
use serde_json::{Value, json};

use super::Scratch;
use super::draft::Draft;

const OLM: &str = "operators.coreos.com/v1alpha1";

/// A bundle as a catalog lists it, in the channel `stable`.
#[derive(Clone)]
pub struct Listed {
    pub draft: Draft,
    pub catalog: &'static str,
    pub replaces: &'static str,
    /// The package that it requires.
    pub needs: Option<&'static str>,
    /// Whether OLM creates its Subscription.
    pub is_dependency: bool,
}

/// An InstallPlan in OLM's form, with the ConfigMaps that its unpacker has filled.
#[derive(Clone)]
pub struct OlmPlan {
    pub plan: Value,
    pub config_maps: Vec<Value>,
}

impl Listed {
    pub fn new(draft: Draft) -> Self {
        Self {
            draft,
            catalog: "community",
            replaces: "",
            needs: None,
            is_dependency: false,
        }
    }

    pub fn in_catalog(mut self, catalog: &'static str) -> Self {
        self.catalog = catalog;
        self
    }

    pub fn replacing(mut self, csv: &'static str) -> Self {
        self.replaces = csv;
        self
    }

    pub fn needing(mut self, package: &'static str) -> Self {
        self.needs = Some(package);
        self
    }

    pub fn dependency(mut self) -> Self {
        self.is_dependency = true;
        self
    }

    fn csv(&self) -> &str {
        self.draft.csv["metadata"]["name"].as_str().unwrap()
    }

    fn properties(&self) -> Vec<Value> {
        let version = &self.draft.csv["spec"]["version"];
        let package = json!({"packageName": self.draft.package, "version": version});
        let mut properties = vec![json!({"type": "olm.package", "value": package})];
        if let Some(needed) = self.needs {
            let value = json!({"packageName": needed, "versionRange": ">=0.0.0"});
            properties.push(json!({"type": "olm.package.required", "value": value}));
        }
        properties
    }

    fn catalog_text(&self) -> String {
        let package = &self.draft.package;
        let mut entry = json!({"name": self.csv()});
        if !self.replaces.is_empty() {
            entry["replaces"] = self.replaces.into();
        }
        let documents = [
            json!({"schema": "olm.package", "name": package, "defaultChannel": "stable"}),
            json!({"schema": "olm.channel", "package": package, "name": "stable", "entries": [entry]}),
            json!({"schema": "olm.bundle", "package": package, "name": self.csv(),
                "image": format!("bundles.invalid/{package}:1"), "properties": self.properties()}),
        ];
        documents.map(|document| format!("{document}\n")).concat()
    }

    fn subscription_spec(&self) -> Value {
        json!({"name": self.draft.package, "channel": "stable", "source": self.catalog, "sourceNamespace": "olm"})
    }

    fn step(&self, object: &Value, manifest: &Value) -> Value {
        let api_version = object["apiVersion"].as_str().unwrap();
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let kind = match object["kind"].as_str().unwrap() {
            "Secret" => "BundleSecret",
            kind => kind,
        };
        json!({"resolving": self.csv(), "status": "Unknown", "resource": {
            "sourceName": self.catalog, "sourceNamespace": "olm", "group": group, "version": version,
            "kind": kind, "name": object["metadata"]["name"], "manifest": manifest.to_string()}})
    }

    fn subscription_step(&self, namespace: &str) -> Value {
        let name = format!("{}-stable-{}-olm", self.draft.package, self.catalog);
        let metadata = json!({"name": name, "namespace": namespace, "creationTimestamp": null});
        let mut spec = self.subscription_spec();
        spec["startingCSV"] = self.csv().into();
        spec["installPlanApproval"] = "Automatic".into();
        let manifest = json!({"metadata": metadata, "spec": spec, "status": {"lastUpdated": null}});
        let object = json!({"apiVersion": OLM, "kind": "Subscription", "metadata": metadata});
        self.step(&object, &manifest)
    }

    /// The CSV, the first object of each file in `manifests/`, and what is generated.
    fn objects(&self, namespace: &str) -> Vec<Value> {
        let mut objects = Vec::new();
        for (_, text) in self.manifests() {
            objects.push(super::yaml(text.split("\n---").next().unwrap()));
        }
        objects.sort_by_key(|object| object["kind"] != "ClusterServiceVersion");
        let mut bare = self.draft.clone();
        bare.objects.clear();
        bare.files.clear();
        let plan = Planner::new(namespace).plan([&bare.bundle()]).unwrap();
        let document = plan.to_document(StepForm::Inline).unwrap();
        for step in &document["status"]["plan"].as_array().unwrap()[1..] {
            let manifest = step["resource"]["manifest"].as_str().unwrap();
            objects.push(serde_json::from_str(manifest).unwrap());
        }
        objects
    }

    fn manifests(&self) -> Vec<(String, String)> {
        let mut manifests = Vec::new();
        for (path, text) in self.draft.all_files() {
            if let Some(name) = path.strip_prefix("manifests/") {
                manifests.push((name.to_owned(), text));
            }
        }
        manifests
    }
}

impl OlmPlan {
    /// The Subscriptions come first, and then each bundle's steps in turn, all by reference.
    pub fn new(namespace: &str, bundles: &[&Listed]) -> Self {
        let mut steps = Vec::new();
        for bundle in bundles.iter().filter(|bundle| bundle.is_dependency) {
            steps.push(bundle.subscription_step(namespace));
        }
        let mut config_maps = Vec::new();
        for bundle in bundles {
            let name = format!("{namespace}-{}", bundle.csv());
            let mut config_map = json!({"apiVersion": "v1", "kind": "ConfigMap",
                "metadata": {"name": name, "namespace": "olm", "labels": {"olm.managed": "true"}}});
            for (key, text) in bundle.manifests() {
                config_map["data"][key] = text.into();
            }
            config_maps.push(config_map);

            // OLM lists what is required twice.
            let mut properties = bundle.properties();
            properties.extend(bundle.properties().into_iter().skip(1));
            let reference = json!({"kind": "ConfigMap", "name": name, "namespace": "olm",
                "catalogSourceName": bundle.catalog, "catalogSourceNamespace": "olm",
                "replaces": bundle.replaces, "properties": json!({"properties": properties}).to_string()});
            for object in bundle.objects(namespace) {
                steps.push(bundle.step(&object, &reference));
            }
        }
        let csvs: Vec<&str> = bundles.iter().map(|bundle| bundle.csv()).collect();
        let plan = json!({"apiVersion": OLM, "kind": "InstallPlan",
            "metadata": {"name": "install-abcde", "namespace": namespace},
            "spec": {"approval": "Manual", "approved": false, "clusterServiceVersionNames": csvs},
            "status": {"phase": "RequiresApproval", "catalogSources": [], "plan": steps}});
        Self { plan, config_maps }
    }

    pub fn steps(&mut self) -> &mut Vec<Value> {
        self.plan["status"]["plan"].as_array_mut().unwrap()
    }

    pub fn read(&self) -> Result<installplan::Plan, installplan::Error> {
        installplan::Plan::from_install_plan(&self.plan, &self.config_maps)
    }

    /// Writes it as `kubectl get` would print it, and returns the path.
    pub fn write(&self, scratch: &Scratch, name: &str) -> String {
        let mut items = self.config_maps.clone();
        items.push(self.plan.clone());
        let list = json!({"apiVersion": "v1", "kind": "List", "items": items});
        scratch.write(name, list.to_string())
    }
}

/// Writes the catalogs, the bundles and a Subscription for each bundle that is no dependency.
/// Returns the options that name them.
pub fn catalog_options(scratch: &Scratch, namespace: &str, bundles: &[&Listed]) -> String {
    let _ = std::fs::remove_dir_all(scratch.path("catalogs"));
    let mut catalogs = std::collections::BTreeSet::new();
    let mut subscriptions = String::new();
    for bundle in bundles {
        let package = &bundle.draft.package;
        let catalog = bundle.catalog;
        catalogs.insert(catalog);
        scratch.write(
            &format!("catalogs/{catalog}/{package}.json"),
            bundle.catalog_text(),
        );
        bundle
            .draft
            .write(scratch, &format!("bundles/{package}/only"));
        if !bundle.is_dependency {
            let subscription = json!({"apiVersion": OLM, "kind": "Subscription",
                "metadata": {"name": package, "namespace": namespace}, "spec": bundle.subscription_spec()});
            subscriptions += &format!("---\n{subscription}\n");
        }
    }
    let mut options = format!(
        "--subscription {} --bundles {}",
        scratch.write("subscriptions.yaml", subscriptions),
        scratch.path("bundles")
    );
    for catalog in catalogs {
        let path = scratch.path(&format!("catalogs/{catalog}"));
        options += &format!(" --catalog {catalog}={path}");
    }
    options
}

/// Two operators with one account, one equal ConfigMap, and a ClusterRole that differs.
pub fn overlapping_pair() -> [Listed; 2] {
    let draft = |package: &str, verb: &str| {
        let rules = format!("rules: [{{apiGroups: [''], resources: [nodes], verbs: [{verb}]}}]");
        let binding = "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: reader}, \
            subjects: [{kind: Group, name: ops}]";
        Draft::new(package, "1.0.0")
            .csv(
                "/spec/install/spec/permissions/0/serviceAccountName",
                "manager",
            )
            .ships("ConfigMap", "common", "data: {a: b}")
            .ships("ClusterRole", "reader", &rules)
            .ships("ClusterRoleBinding", "reader", binding)
            .ships(
                "Secret",
                "token",
                &format!("stringData: {{key: hunter-{package}}}"),
            )
    };
    [
        Listed::new(draft("shop", "get"))
            .needing("db")
            .replacing("shop.v0.9.0"),
        Listed::new(draft("db", "list")).dependency(),
    ]
}
