//! A controller that watches bundle ConfigMaps in its namespace, and submits one InstallPlan for each.
//!
//! Run it with `cargo run --example operator`, then create a ConfigMap from `installplan configmap BUNDLE`.

use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use installplan::cluster::{Cluster, Error};
use installplan::{Bundle, Planner};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::runtime::controller::{Action, Controller};
use kube::runtime::watcher;
use kube::{Api, Client, ResourceExt};

const PACKAGE: &str = "operators.operatorframework.io.bundle.package.v1";

struct Context {
    cluster: Cluster,
    planner: Planner,
}

/// Keeps no state: a plan is named after what it does, so submitting it again writes nothing.
async fn reconcile(config_map: Arc<ConfigMap>, context: Arc<Context>) -> Result<Action, Error> {
    if config_map.annotations().contains_key(PACKAGE) {
        let bundle = Bundle::from_config_map(&*config_map)?;
        let plan = context.cluster.plan(&context.planner, &[bundle]).await?;
        let submission = context.cluster.submit(&plan).await?;
        println!(
            "{}: {} {}",
            config_map.name_any(),
            plan.name(),
            submission.state
        );
    }
    Ok(Action::await_change())
}

fn on_error(config_map: Arc<ConfigMap>, error: &Error, _: Arc<Context>) -> Action {
    eprintln!("{}: {error}", config_map.name_any());
    match error {
        // A bad bundle stays bad until its ConfigMap changes.
        Error::Plan(_) => Action::await_change(),
        _ => Action::requeue(Duration::from_secs(30)),
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), kube::Error> {
    let client = Client::try_default().await?;
    let namespace = client.default_namespace();
    let planner = Planner::new(namespace).catalog("example", namespace);
    let context = Arc::new(Context {
        cluster: Cluster::new(client.clone()),
        planner,
    });
    let watched = watcher::Config::default().labels("olm.managed=true");
    let controller = Controller::new(Api::<ConfigMap>::default_namespaced(client), watched);
    controller
        .run(reconcile, on_error, context)
        .for_each(|_| async {})
        .await;
    Ok(())
}
