//! A plan as OLM's InstallPlan.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::release::Release;
use super::{Approval, Plan, Step};
use crate::bundle::{Bundle, Encoding, config_map, properties};
use crate::finding::{Code, Error, Finding};
use crate::object::{Fields, PackageName, kinds};
use crate::yaml::{self, json};

pub(crate) const FINGERPRINT: &str = "installplan.fingerprint";
/// Who else has the objects that several packages claim. A step names only one CSV.
pub(super) const SHARED: &str = "installplan.shared";
pub(super) const CONFLICTED: &str = "Conflicted";
/// etcd takes 1.5 MiB. The rest is for what the API server and OLM add.
const MAX_PLAN_BYTES: usize = 1_500_000;

/// How steps carry their manifests. It is no part of the fingerprint.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum StepForm {
    /// Each step holds its manifest.
    #[default]
    Inline,
    /// Steps refer to the bundle's ConfigMap wherever OLM can rebuild them from it.
    Reference,
}

pub(crate) struct Documents {
    pub config_maps: Vec<Value>,
    pub install_plan: Value,
}

impl Plan {
    /// The InstallPlan with inline steps, as YAML that reads the same under YAML 1.1 and 1.2.
    pub fn to_yaml(&self) -> String {
        yaml::to_yaml(&self.inline())
    }

    /// The InstallPlan, or for [`StepForm::Reference`] a `List` of the bundles' ConfigMaps and the InstallPlan.
    ///
    /// By reference it fails if a ConfigMap or the plan is too large for a cluster.
    pub fn to_document(&self, form: StepForm) -> Result<Value, Error> {
        if form == StepForm::Inline {
            return Ok(self.inline());
        }
        let Documents {
            mut config_maps,
            install_plan,
        } = self.by_reference()?;
        config_maps.push(install_plan);
        Ok(json!({"apiVersion": "v1", "kind": "List", "items": config_maps}))
    }

    pub(crate) fn inline(&self) -> Value {
        self.install_plan(|step| step.body.to_json())
    }

    pub(crate) fn by_reference(&self) -> Result<Documents, Error> {
        let (mut config_maps, mut references) = (Vec::new(), BTreeMap::new());
        for release in &self.releases {
            // OLM caches what it rebuilds by the name of the CSV.
            let name_is_unique = self
                .releases
                .iter()
                .filter(|other| other.name() == release.name())
                .count()
                == 1;
            let is_used = self
                .steps
                .iter()
                .any(|step| step.rebuildable && *step.package() == release.package);
            let Some(bundle) = release
                .bundle
                .as_ref()
                .filter(|_| name_is_unique && is_used)
            else {
                continue;
            };
            if let Some(size) = config_map::oversize(&bundle.0.data, Encoding::Gzip) {
                return Err(config_map::too_large(&bundle.0.data, size).into());
            }
            config_maps.push(bundle.to_config_map(&self.target.catalog_namespace, Encoding::Gzip));
            references.insert(&release.package, self.reference(release, bundle));
        }
        let reference_of =
            |step: &Step| references.get(step.package()).filter(|_| step.rebuildable);
        let install_plan = self.install_plan(|step| {
            reference_of(step)
                .cloned()
                .unwrap_or_else(|| step.body.to_json())
        });
        let Some(size) = oversize(&install_plan) else {
            return Ok(Documents {
                config_maps,
                install_plan,
            });
        };

        let inline = self
            .steps
            .iter()
            .filter(|step| reference_of(step).is_none());
        let mut sizes: Vec<_> = inline
            .map(|step| (step.body.to_json().len(), step.object()))
            .collect();
        sizes.sort_by(|a, b| b.cmp(a));
        let largest: Vec<_> = sizes
            .iter()
            .take(3)
            .map(|(size, id)| format!("{id} ({size} bytes)"))
            .collect();
        let mut message = format!(
            "the plan has {size} bytes even by reference, and a cluster stores {MAX_PLAN_BYTES}"
        );
        if !largest.is_empty() {
            message += &format!(
                "; the largest steps that must stay inline are {}",
                largest.join(", ")
            );
        }
        let hint = "put each large object in a UTF-8 file of its own and drop no annotation from it, or plan fewer bundles";
        Err(Finding::new(Code::PlanTooLarge, message, hint).into())
    }

    fn reference(&self, release: &Release, bundle: &Bundle) -> String {
        json::to_string(&json!({
            "kind": "ConfigMap",
            "name": config_map::name(&bundle.0.data),
            "namespace": self.target.catalog_namespace,
            "catalogSourceName": self.target.catalog_source,
            "catalogSourceNamespace": self.target.catalog_namespace,
            "replaces": release.csv.outline()["spec"]["replaces"].text(),
            "properties": release.csv.body.annotation(properties::ANNOTATION),
        }))
    }

    fn install_plan(&self, manifest: impl Fn(&Step) -> String) -> Value {
        let step = |step: &Step| {
            let id = step.object();
            let mut entry = json!({"resolving": step.resolving(), "status": "Unknown", "resource": {
                "sourceName": self.target.catalog_source,
                "sourceNamespace": self.target.catalog_namespace,
                "group": id.group,
                "version": step.version(),
                "kind": id.step_kind(),
                "name": id.name,
            }});
            entry["resource"]["manifest"] = manifest(step).into();
            entry
        };
        let approved = self.approval == Approval::Automatic;
        let mut plan = json!({
            "apiVersion": kinds::OLM_API,
            "kind": "InstallPlan",
            "metadata": {"name": self.name(), "namespace": self.namespace(), "annotations": {FINGERPRINT: self.fingerprint}},
            "spec": {
                "approval": self.approval.name(),
                "approved": approved,
                "clusterServiceVersionNames": self.csv_names().collect::<Vec<_>>(),
            },
            "status": {
                // OLM runs a plan in the phase Installing whether it is approved or not.
                "phase": if approved { "Installing" } else { "RequiresApproval" },
                "catalogSources": [self.target.catalog_source],
            },
        });
        plan["status"]["plan"] = self.steps.iter().map(step).collect();
        if let Some(message) = &self.conflict_summary {
            let condition = json!({"type": CONFLICTED, "status": "True", "reason": "ResourceConflict", "message": message});
            plan["status"]["conditions"] = json!([condition]);
        }
        let shared: Value = self
            .steps
            .iter()
            .filter_map(|step| Some((format!("{:#}", step.object()), sharing(step)?)))
            .collect();
        if !shared.is_blank() {
            plan["metadata"]["annotations"][SHARED] = json::to_string(&shared).into();
        }
        plan
    }
}

pub(super) fn sharing(step: &Step) -> Option<Value> {
    (step.holders.len() > 1 || !step.losers.is_empty())
        .then(|| json!({"holders": step.holders, "losers": step.losers}))
}

pub(super) fn restore_sharing(step: &mut Step, sharing: &Value) {
    let packages = |key: &str| {
        sharing[key]
            .texts()
            .map(PackageName::from)
            .collect::<Vec<_>>()
    };
    if !packages("holders").is_empty() {
        (step.holders, step.losers) = (packages("holders"), packages("losers"));
    }
}

/// The size of an InstallPlan, if a cluster would not store it.
pub(crate) fn oversize(install_plan: &Value) -> Option<usize> {
    Some(json::length(install_plan)).filter(|&size| size > MAX_PLAN_BYTES)
}
