//! Turns one context of a kubeconfig into the settings of a client.
//!
//! kube's own conversion also reads the proxy variables. It applies `NO_PROXY` to `proxy-url`, and
//! fails on lists that kubectl accepts, such as one that ends in a comma.

use http::Uri;
use kube::config::{AuthInfo, Cluster, Config, Context, ExecAuthCluster, Kubeconfig};

use super::{set_proxy, unusable_kubeconfig};
use crate::cli::Failure;

/// A token whose claims are `{"exp":0}`.
const EXPIRED_ID_TOKEN: &str = "e30.eyJleHAiOjB9.";

/// The settings of the context called `name`, or of the current one.
pub(super) fn config(kubeconfig: &Kubeconfig, name: Option<&str>) -> Result<Config, Failure> {
    let context = find_context(kubeconfig, name)?;
    let cluster = find_cluster(kubeconfig, &context.cluster)?;
    // This reads the certificate authority, from its file or from the kubeconfig.
    let loaded = ExecAuthCluster::try_from(cluster);
    let loaded = loaded.map_err(|error| unusable_kubeconfig(&error.to_string()))?;

    let mut config = Config::new(server_url(cluster)?);
    if let Some(namespace) = &context.namespace
        && !namespace.is_empty()
    {
        config.default_namespace = namespace.clone();
    }
    if let Some(authority) = &loaded.certificate_authority_data {
        config.root_cert = Some(certificates(authority)?);
    }
    config.accept_invalid_certs = cluster.insecure_skip_tls_verify.unwrap_or(false);
    config.disable_compression = cluster.disable_compression.unwrap_or(false);
    config.tls_server_name = cluster.tls_server_name.clone();
    config.auth_info = find_user(kubeconfig, context);
    if let Some(plugin) = &mut config.auth_info.exec
        && plugin.provide_cluster_info
    {
        plugin.cluster = Some(loaded);
    }
    complete_oidc(&mut config.auth_info);
    set_proxy(&mut config, cluster.proxy_url.as_deref())?;
    Ok(config)
}

fn find_context<'k>(
    kubeconfig: &'k Kubeconfig,
    name: Option<&str>,
) -> Result<&'k Context, Failure> {
    let Some(name) = name.or(kubeconfig.current_context.as_deref()) else {
        return Err(unusable_kubeconfig("it has no current context"));
    };
    let named = kubeconfig.contexts.iter().find(|each| each.name == name);
    let context = named.and_then(|named| named.context.as_ref());
    context.ok_or_else(|| unusable_kubeconfig(&format!("it has no context `{name}`")))
}

fn find_cluster<'k>(kubeconfig: &'k Kubeconfig, name: &str) -> Result<&'k Cluster, Failure> {
    let named = kubeconfig.clusters.iter().find(|each| each.name == name);
    let cluster = named.and_then(|named| named.cluster.as_ref());
    cluster.ok_or_else(|| unusable_kubeconfig(&format!("it has no cluster `{name}`")))
}

/// As for kubectl, a context without a known user is anonymous.
fn find_user(kubeconfig: &Kubeconfig, context: &Context) -> AuthInfo {
    let mut users = kubeconfig.auth_infos.iter();
    let named = users.find(|each| Some(&each.name) == context.user.as_ref());
    named
        .and_then(|named| named.auth_info.clone())
        .unwrap_or_default()
}

fn server_url(cluster: &Cluster) -> Result<Uri, Failure> {
    let server = cluster.server.as_deref().unwrap_or_default();
    // After a `/`, `?` or `#` in a password, the start of that password would pass for the port.
    if let Ok(url) = server.parse::<Uri>()
        && let Some(authority) = url.authority()
        && url.scheme().is_some()
        && authority.as_str().matches('@').count() == server.matches('@').count()
    {
        return Ok(url);
    }
    Err(unusable_kubeconfig(
        "its `server` is not a URL such as https://HOST:PORT",
    ))
}

fn certificates(authority: &[u8]) -> Result<Vec<Vec<u8>>, Failure> {
    let Ok(blocks) = pem::parse_many(authority) else {
        return Err(unusable_kubeconfig(
            "its certificate authority is not in PEM format",
        ));
    };
    let mut certificates = Vec::new();
    for block in blocks {
        if block.tag() == "CERTIFICATE" {
            certificates.push(block.into_contents());
        }
    }
    Ok(certificates)
}

/// kube refreshes a token only with two fields that kubectl does without: a public client has no
/// secret, and a refresh token alone is a login.
fn complete_oidc(user: &mut AuthInfo) {
    let Some(provider) = &mut user.auth_provider else {
        return;
    };
    if provider.name != "oidc" {
        return;
    }
    provider
        .config
        .entry("client-secret".to_owned())
        .or_default();
    let id_token = provider.config.entry("id-token".to_owned()).or_default();
    if id_token.is_empty() {
        *id_token = EXPIRED_ID_TOKEN.to_owned();
    }
}
