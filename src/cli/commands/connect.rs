//! Finds the cluster as kubectl does, and runs asynchronous work on it.

use kube::config::{Config, KubeConfigOptions, Kubeconfig, KubeconfigError};

use crate::cli::Failure;
use crate::cli::args::cluster::Connection;
use crate::cluster::{Cluster, Error};

const HINT: &str = "set KUBECONFIG or pass --kubeconfig and --context, \
                    and check them with `kubectl config get-contexts`";

pub(super) struct Session {
    pub cluster: Cluster,
    /// The default namespace of the kubeconfig's context, or the pod's namespace.
    pub namespace: String,
    /// The API server's host and port.
    pub server: String,
}

pub(super) fn block_on<T>(work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| Error::Unreachable(error.to_string()))?;
    runtime.block_on(work)
}

pub(super) async fn open(connection: &Connection) -> Result<Session, Failure> {
    let mut config = find_config(connection).await?;
    // The library retries on its own, within --timeout.
    config.default_retry = false;
    let namespace = config.default_namespace.clone();
    let server = host_and_port(&config.cluster_url).to_owned();
    let client = match kube::Client::try_from(config) {
        Ok(client) => client,
        Err(kube::Error::Auth(_)) => return Err(Error::no_credentials().into()),
        Err(error) => return Err(unusable_kubeconfig(&error.to_string())),
    };
    Ok(Session {
        cluster: Cluster::new(client).timeout(connection.timeout),
        namespace,
        server,
    })
}

/// The kubeconfig, or the pod's own account if there is none.
async fn find_config(connection: &Connection) -> Result<Config, Failure> {
    let error = match read_kubeconfig(connection).await {
        Ok(config) => return Ok(config),
        Err(error) => error,
    };
    // A kubeconfig that is broken, or was asked for, must not silently turn into the pod's cluster.
    let is_absent = matches!(
        error,
        KubeconfigError::ReadConfig(..) | KubeconfigError::FindPath
    );
    if is_absent
        && !asks_for_a_kubeconfig(connection)
        && let Ok(config) = Config::incluster()
    {
        return Ok(config);
    }
    Err(match error {
        // The parser's message quotes lines of the file, which holds credentials.
        KubeconfigError::Parse(_) => unusable_kubeconfig("it is not a valid kubeconfig"),
        _ => unusable_kubeconfig(&error.to_string()),
    })
}

async fn read_kubeconfig(connection: &Connection) -> Result<Config, KubeconfigError> {
    let kubeconfig = match &connection.kubeconfig {
        Some(path) => Kubeconfig::read_from(path)?,
        None => Kubeconfig::read()?,
    };
    let options = KubeConfigOptions {
        context: connection.context.clone(),
        ..KubeConfigOptions::default()
    };
    Config::from_custom_kubeconfig(kubeconfig, &options).await
}

fn asks_for_a_kubeconfig(connection: &Connection) -> bool {
    connection.kubeconfig.is_some()
        || connection.context.is_some()
        || std::env::var_os("KUBECONFIG").is_some_and(|paths| !paths.is_empty())
}

/// Leaves out any login that the URL holds.
fn host_and_port(url: &http::Uri) -> &str {
    let authority = url.authority().map_or("", |authority| authority.as_str());
    match authority.rsplit_once('@') {
        Some((_login, host_and_port)) => host_and_port,
        None => authority,
    }
}

fn unusable_kubeconfig(cause: &str) -> Failure {
    Failure::Usage(format!("the kubeconfig cannot be used: {cause}"), HINT)
}
