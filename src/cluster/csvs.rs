//! The CSVs that are installed in a namespace.

use serde_json::Value;

use super::api::Api;
use super::{Cluster, Error, live, schema};
use crate::bundle::version::tolerant_version;
use crate::bundle::{Bundle, properties};
use crate::object::{CsvName, Fields, PackageName, kinds, quantity_paths};
use crate::plan::installed::CsvVersion;
use crate::plan::{Holder, InstalledState, Plan, Planner, Step, stages};

impl Cluster {
    /// Plans the bundles as upgrades of the CSVs that their packages have in the planner's namespace.
    pub async fn plan(&self, planner: &Planner, bundles: &[Bundle]) -> Result<Plan, Error> {
        let mut installed = planner.installed_state()?;
        let namespace = &planner.options().target.namespace;
        note_installed(&self.api(), namespace, &mut installed, bundles).await?;
        let selected = planner.select(bundles, &installed)?;
        Ok(stages::plan(planner.options(), &selected, &installed)?)
    }
}

pub(super) async fn note_installed(
    api: &Api,
    namespace: &str,
    installed: &mut InstalledState,
    bundles: &[Bundle],
) -> Result<(), Error> {
    // OLM copies the CSVs of other namespaces into those that they watch.
    let listed = api
        .list(
            &api.olm_collection(kinds::CSV, namespace).await?,
            "!olm.copiedFrom",
        )
        .await?;
    for bundle in bundles {
        let is_candidate = |csv: &&Value| {
            csv["status"]["reason"] != "Copied" && belongs_to(csv, bundle.package(), namespace)
        };
        let candidates: Vec<_> = listed.iter().filter(is_candidate).collect();
        let current = candidates.iter().max_by_key(|csv| {
            let name = csv["metadata"]["name"].text();
            let is_replaced = candidates
                .iter()
                .any(|other| other["spec"]["replaces"] == name);
            (
                name == bundle.csv_name().as_str(),
                !is_replaced,
                tolerant_version(csv["spec"]["version"].text()),
                name,
            )
        });
        if let Some(csv) = current {
            let version = CsvVersion {
                name: csv["metadata"]["name"].text().into(),
                version: tolerant_version(csv["spec"]["version"].text()),
                replaces: CsvName::unless_empty(csv["spec"]["replaces"].text()),
            };
            installed.add_live_csv(Holder::new(namespace, bundle.package()), version);
        }
    }
    Ok(())
}

fn belongs_to(csv: &Value, package: &PackageName, namespace: &str) -> bool {
    let metadata = &csv["metadata"];
    match properties::package(&properties::from_annotation(
        metadata["annotations"][properties::ANNOTATION].text(),
    )) {
        Some(stated) => stated == *package,
        None => metadata["labels"]
            .get(format!("{}/{package}.{namespace}", kinds::OLM))
            .is_some(),
    }
}

/// Whether the live CSV is what OLM would have made of the step.
pub(super) async fn has_content_of(
    api: &Api,
    live_csv: &Value,
    step: &Step,
) -> Result<bool, Error> {
    let mut desired = step.manifest().clone();
    desired["apiVersion"] = kinds::OLM_API.into();
    quantity_paths::quote_numbers(&mut desired);
    schema::conform(api, &mut desired).await?;
    let [live_csv, desired] = [live_csv, &desired].map(|csv| {
        let mut csv = live::comparable(csv);
        let version = tolerant_version(csv["spec"]["version"].text())
            .unwrap_or(semver::Version::new(0, 0, 0));
        csv.set(&["spec", "version"], version.to_string());
        csv
    });
    // OLM adds labels and annotations of its own, and a catalog may add properties.
    let is_kept = |section: &str| {
        let mut written = desired["metadata"][section]
            .entries()
            .filter(|(key, _)| *key != properties::ANNOTATION);
        written.all(|(key, value)| {
            OVERWRITTEN.contains(&key) || live::same(&live_csv["metadata"][section][key], value)
        })
    };
    Ok(live::same(&live_csv["spec"], &desired["spec"])
        && is_kept("labels")
        && is_kept("annotations"))
}

const OVERWRITTEN: [&str; 3] = [
    "olm.operatorGroup",
    "olm.operatorNamespace",
    "olm.targetNamespaces",
];
