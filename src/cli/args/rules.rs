//! What the rules of `check` assume about the cluster.

use clap::Args;

use super::Bundles;
use super::values::parsed;
use crate::Planner;
use crate::check::{Checker, ClusterApi, KubeVersion};
use crate::cli::inputs::default_target;

#[derive(Args)]
#[command(next_help_heading = "The target cluster")]
pub(in crate::cli) struct Rules {
    /// The Kubernetes release whose removed APIs count as errors
    #[arg(long, value_name = "VERSION", default_value_t, value_parser = parsed::<KubeVersion>)]
    pub kube_version: KubeVersion,
    /// An API that the cluster has, such as monitoring.coreos.com; separate several by commas
    #[arg(long, value_name = "GROUP[/VERSION[/KIND]]", value_delimiter = ',')]
    #[arg(value_parser = parsed::<ClusterApi>)]
    pub api: Vec<ClusterApi>,
}

impl Rules {
    pub fn checker(&self, planner: Planner, bundles: &Bundles) -> Checker {
        let mut checker = Checker::new(planner).kube_version(self.kube_version);
        for api in &self.api {
            checker = checker.api(api.clone());
        }
        // A Subscription's file names its namespace too.
        if bundles.planning.namespace.is_none() && bundles.subscribing.subscription.is_empty() {
            checker = checker.stand_in_namespace(default_target().namespace);
        }
        checker
    }
}
