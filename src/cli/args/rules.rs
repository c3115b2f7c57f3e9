//! What the rules of `check` assume about the cluster.

use clap::Args;

use super::values::parsed;
use crate::Planner;
use crate::check::{Checker, KubeVersion};

#[derive(Args)]
#[command(next_help_heading = "The target cluster")]
pub(in crate::cli) struct Rules {
    /// The Kubernetes release whose removed APIs count as errors
    #[arg(long, value_name = "VERSION", default_value_t, value_parser = parsed::<KubeVersion>)]
    pub kube_version: KubeVersion,
}

impl Rules {
    pub fn checker(&self, planner: Planner) -> Checker {
        Checker::new(planner).kube_version(self.kube_version)
    }
}
