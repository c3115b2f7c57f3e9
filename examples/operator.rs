//! A controller that watches the bundle ConfigMaps in its namespace, and has OLM install each.
//!
//! A ConfigMap stands in for your operator's custom resource: it owns its InstallPlan, is
//! reconciled again whenever OLM updates that plan, and records when the install is complete.
//!
//! Run it with `cargo run --example operator`. Then create a ConfigMap in the same namespace from
//! the output of `installplan configmap BUNDLE`.

use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use installplan::cluster::{self, Cluster, ErrorKind, InstallPlan, Phase, SubmitOptions};
use installplan::{Bundle, Planner};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{Patch, PatchParams};
use kube::runtime::controller::{Action, Controller};
use kube::runtime::watcher;
use kube::{Api, Client, Resource, ResourceExt};
use serde_json::json;

/// Every bundle's ConfigMap has this annotation.
const PACKAGE: &str = "operators.operatorframework.io.bundle.package.v1";
/// The annotation in which this controller records the CSV that it has installed.
const INSTALLED: &str = "example.com/installed";
const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
const CONTROLLER: &str = "example-operator";

struct Context {
    cluster: Cluster,
    planner: Planner,
    config_maps: Api<ConfigMap>,
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Install(#[from] cluster::Error),
    #[error("cannot record the install: {0}")]
    Record(#[from] kube::Error),
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), kube::Error> {
    let client = Client::try_default().await?;
    let namespace = client.default_namespace();
    let config_maps = Api::<ConfigMap>::default_namespaced(client.clone());
    let install_plans = Api::<InstallPlan>::default_namespaced(client.clone());
    let context = Context {
        cluster: Cluster::new(client.clone()),
        planner: Planner::new(namespace).catalog("example", namespace),
        config_maps: config_maps.clone(),
    };

    let bundles = watcher::Config::default().labels("olm.managed=true");
    let ours = watcher::Config::default().labels(&format!("{MANAGED_BY}={CONTROLLER}"));
    Controller::new(config_maps, bundles)
        .owns(install_plans, ours)
        .run(reconcile, on_error, Arc::new(context))
        .for_each(|_| async {})
        .await;
    Ok(())
}

async fn reconcile(config_map: Arc<ConfigMap>, context: Arc<Context>) -> Result<Action, Error> {
    if !asks_for_an_install(&config_map) {
        return Ok(Action::await_change());
    }
    let bundle = Bundle::from_config_map(&*config_map).map_err(cluster::Error::from)?;
    let csv = bundle.meta().csv_name.to_string();
    // OLM deletes old InstallPlans. Without this record, each would then be submitted again.
    if config_map.annotations().get(INSTALLED) == Some(&csv) {
        return Ok(Action::await_change());
    }

    if install(&config_map, bundle, &context).await? == Phase::Complete {
        let name = config_map.name_any();
        let patch = Patch::Merge(json!({"metadata": {"annotations": {INSTALLED: csv}}}));
        let params = PatchParams::default();
        context.config_maps.patch(&name, &params, &patch).await?;
    }
    Ok(Action::await_change())
}

/// Submits the bundle's plan, and reports how far OLM has got. A plan is named after what it does,
/// so submitting it again writes nothing.
async fn install(
    owner: &ConfigMap,
    bundle: Bundle,
    context: &Context,
) -> Result<Phase, cluster::Error> {
    let cluster = &context.cluster;
    // The cluster knows which CSV is installed, and so which one the bundle replaces.
    let plan = cluster.plan(&context.planner, &[bundle]).await?;
    let options = SubmitOptions::new()
        .label(MANAGED_BY, CONTROLLER)
        .owners(owner.owner_ref(&()));
    cluster.submit_with(&plan, &options).await?;

    // If the plan has just been deleted, that event starts the next reconcile.
    let status = cluster.status(plan.namespace(), &plan.name()).await?;
    let status = status.unwrap_or_default();
    println!("{}: {} is {}", owner.name_any(), plan.name(), status.phase);
    if let Some(explanation) = status.explanation() {
        println!("{}: {explanation}", owner.name_any());
    }
    Ok(status.phase)
}

fn asks_for_an_install(config_map: &ConfigMap) -> bool {
    // `submit_with` stores a large bundle in a ConfigMap of its own, which the original owns.
    let mut owners = config_map.owner_references().iter();
    let is_our_copy = owners.any(|owner| owner.kind == "ConfigMap");
    config_map.annotations().contains_key(PACKAGE) && !is_our_copy
}

fn on_error(config_map: Arc<ConfigMap>, error: &Error, _: Arc<Context>) -> Action {
    eprintln!("{}: {error}", config_map.name_any());
    let soon = Action::requeue(Duration::from_secs(10));
    match error {
        Error::Record(_) => soon,
        Error::Install(error) if error.is_retryable() => soon,
        Error::Install(error) => match error.kind() {
            // These last until the ConfigMap changes or the plan is deleted, and both are watched.
            ErrorKind::InvalidInput | ErrorKind::PlanFailed => Action::await_change(),
            // Someone has to mend the cluster, for example by granting a right.
            _ => Action::requeue(Duration::from_secs(600)),
        },
    }
}
