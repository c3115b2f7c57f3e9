//! Sets up the HTTP client for a registry: its timeouts, its proxy and the certificates it trusts.

use std::path::Path;

use ureq::Agent;
use ureq::tls::{Certificate, PemItem, RootCerts, TlsConfig};

use super::{Reference, Scheme, TIMEOUT};
use crate::finding::{Code, Error, Finding, Setting};
use crate::source::unreadable;

const USER_AGENT: &str = concat!("installplan/", env!("CARGO_PKG_VERSION"));

pub(super) fn build(
    reference: &Reference<'_>,
    scheme: Scheme,
    ca_file: Option<&Path>,
) -> Result<Agent, Error> {
    let mut config = Agent::config_builder()
        .http_status_as_error(false)
        .https_only(scheme == Scheme::Https)
        .user_agent(USER_AGENT)
        .tls_config(tls_config(ca_file)?)
        .timeout_resolve(Some(TIMEOUT))
        .timeout_connect(Some(TIMEOUT))
        .timeout_recv_response(Some(TIMEOUT));
    // As in Go's tools, a proxy is never used for this machine itself.
    if reference.is_on_this_machine() {
        config = config.proxy(None);
    }
    Ok(config.build().into())
}

fn tls_config(ca_file: Option<&Path>) -> Result<TlsConfig, Error> {
    #[allow(deprecated, reason = "ring is the provider that kube uses")]
    let provider = rustls::crypto::ring::default_provider();
    let builder = TlsConfig::builder().unversioned_rustls_crypto_provider(provider.into());
    Ok(builder.root_certs(trusted_roots(ca_file)?).build())
}

/// The system's certificate authorities and those of `ca_file`, or built-in ones if there are none.
fn trusted_roots(ca_file: Option<&Path>) -> Result<RootCerts, Error> {
    let mut roots = Vec::new();
    for der in rustls_native_certs::load_native_certs().certs {
        roots.push(Certificate::from_der(&der).to_owned());
    }
    if let Some(path) = ca_file {
        roots.extend(read_certificates(path)?);
    }
    if roots.is_empty() {
        return Ok(RootCerts::WebPki);
    }
    Ok(roots.into())
}

fn read_certificates(path: &Path) -> Result<Vec<Certificate<'static>>, Error> {
    let label = path.display().to_string();
    let pem = std::fs::read(path).map_err(|error| unreadable(&label, &error))?;
    let mut certificates = Vec::new();
    for item in ureq::tls::parse_pem(&pem) {
        if let Ok(PemItem::Certificate(certificate)) = item {
            certificates.push(certificate);
        }
    }
    if certificates.is_empty() {
        let hint = "give the certificate authority as a file with a `BEGIN CERTIFICATE` block";
        let finding = Finding::new(Code::UnreadableInput, "it holds no certificate", hint);
        return Err(finding.in_file(label).with_setting(Setting::CaFile).into());
    }
    Ok(certificates)
}
