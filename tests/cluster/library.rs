//! The library as an operator calls it, against the real server.

use installplan::cluster::Cluster;
use installplan::{Bundle, Planner};
use kube::config::{Config, KubeConfigOptions, Kubeconfig};

use crate::server::{Space, space};
use crate::support::draft::Draft;

async fn client(space: &Space<'_>) -> kube::Client {
    let kubeconfig = Kubeconfig::read_from(space.scratch.path("kubeconfig")).unwrap();
    let config = Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await;
    let mut config = config.unwrap();
    config.default_retry = false;
    kube::Client::try_from(config).unwrap()
}

fn bundle(space: &Space<'_>, draft: &Draft) -> Bundle {
    Bundle::from_dir(draft.write(&space.scratch, "bundle")).unwrap()
}

/// `tokio::spawn` takes only a future that is `Send`, and so is each future that this one awaits.
#[tokio::test]
async fn every_operation_can_run_in_a_spawned_task() {
    let space = space!("spawned");
    let client = client(&space).await;
    let bundles = [bundle(&space, &space.draft("1.0.0"))];
    let task = tokio::spawn(async move {
        let cluster = Cluster::new(client.clone());
        let planner = Planner::new("spawned");
        let plan = cluster.plan(&planner, &bundles).await?;
        let name = plan.name();
        cluster.submit(&plan).await?;
        installplan::cluster::submit(&client, &plan).await?;
        cluster.live_plan("spawned", &name).await?;
        cluster
            .approve("spawned", &name, plan.fingerprint())
            .await?;
        cluster.apply(&planner, &bundles, |_| {}).await?;
        cluster.apply_plan(&planner, &plan, |_| {}).await?;
        cluster.wait("spawned", "absent", |_, _| {}).await
    });
    let last = task.await.unwrap().unwrap_err();
    assert_eq!(last.to_string(), "the plan absent was deleted");
}
