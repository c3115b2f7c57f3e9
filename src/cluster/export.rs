//! Fetches an InstallPlan and the ConfigMaps that it refers to, exactly as the cluster has them.

use serde_json::Value;

use super::api::Collection;
use super::live_plan::InstallPlans;
use super::{Cluster, Error};
use crate::finding::Place;
use crate::load;
use crate::plan::{Plan, saved};

/// A plan on a cluster, and the objects that it was read from.
pub(crate) struct Export {
    pub plan: Plan,
    /// The ConfigMaps, and then the InstallPlan.
    pub objects: Vec<Value>,
}

impl Cluster {
    /// Each object is fetched once, so the plan and the objects agree even if they are changing.
    pub(crate) async fn export(&self, namespace: &str, name: &str) -> Result<Export, Error> {
        let api = self.api();
        let install_plans = InstallPlans::discover(&api, namespace).await?;
        let install_plan = install_plans.get_with_steps(name).await?.json;
        let mut config_maps = Vec::new();
        for (namespace, name) in saved::referenced_config_maps(&install_plan) {
            let collection = Collection::config_maps(Some(&namespace));
            if let Some(config_map) = api.get(&collection, &name).await? {
                config_maps.push((config_map, Place::named("configmaps")));
            }
        }
        let place = Place::named(&format!("installplans[{name}]"));
        let mut plan = saved::read(&install_plan, &place, &config_maps)?;
        plan.has_run = load::has_run(&install_plan);

        let mut objects: Vec<Value> = config_maps.into_iter().map(|(object, _)| object).collect();
        objects.push(install_plan);
        Ok(Export { plan, objects })
    }
}
