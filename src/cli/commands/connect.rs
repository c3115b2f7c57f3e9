//! Finds the cluster as kubectl does.

use kube::config::{Config, KubeConfigOptions, Kubeconfig, KubeconfigError};

use crate::cli::Failure;
use crate::cli::args::cluster::Connection;
use crate::cluster::{Cluster, Error};

pub(super) struct Session {
    pub cluster: Cluster,
    /// The kubeconfig's, or the pod's.
    pub namespace: String,
    /// Host and port, without any login that the URL may hold.
    pub server: String,
}

pub(super) fn block_on<T>(work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    runtime
        .map_err(|error| Error::Unreachable(error.to_string()))?
        .block_on(work)
}

pub(super) async fn open(connection: &Connection) -> Result<Session, Failure> {
    let options = KubeConfigOptions {
        context: connection.context.clone(),
        ..KubeConfigOptions::default()
    };
    let from_file = match connection
        .kubeconfig
        .as_ref()
        .map_or_else(Kubeconfig::read, Kubeconfig::read_from)
    {
        Ok(kubeconfig) => Config::from_custom_kubeconfig(kubeconfig, &options).await,
        Err(error) => Err(error),
    };
    // A kubeconfig that was asked for, or that is broken, must not silently turn into the pod's own cluster.
    let is_implicit = connection.kubeconfig.is_none()
        && connection.context.is_none()
        && std::env::var_os("KUBECONFIG").is_none_or(|list| list.is_empty());
    let mut config = match from_file {
        Err(error @ (KubeconfigError::ReadConfig(..) | KubeconfigError::FindPath))
            if is_implicit =>
        {
            Config::incluster().map_err(|_| unusable(&error))?
        }
        result => result.map_err(|error| unusable(&error))?,
    };
    // The library retries on its own, within --timeout.
    config.default_retry = false;
    let (url, namespace) = (&config.cluster_url, config.default_namespace.clone());
    let server = url
        .authority()
        .and_then(|authority| authority.as_str().rsplit('@').next())
        .unwrap_or_default()
        .to_owned();
    let client = kube::Client::try_from(config).map_err(|error| match error {
        kube::Error::Auth(_) => Error::no_credentials().into(),
        other => Failure::Usage(format!("the kubeconfig cannot be used: {other}"), HINT),
    })?;
    Ok(Session {
        cluster: Cluster::new(client).timeout(connection.timeout),
        namespace,
        server,
    })
}

const HINT: &str = "set KUBECONFIG or pass --kubeconfig and --context, and check them with `kubectl config get-contexts`";

fn unusable(error: &KubeconfigError) -> Failure {
    // The parser's message quotes lines of the file, which holds credentials.
    let cause = if matches!(error, KubeconfigError::Parse(_)) {
        "it is not a valid kubeconfig".to_owned()
    } else {
        error.to_string()
    };
    Failure::Usage(format!("the kubeconfig cannot be used: {cause}"), HINT)
}
