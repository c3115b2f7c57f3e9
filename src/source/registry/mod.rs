//! Pulls an image from a registry, with a bound on every wait and every read.
//!
//! [`pull`] parses the name (`reference`), and asks `mirrors` where to look. For each place it sets
//! up an HTTP client (`client`, `certificates`) and fetches the top manifest. The caller then asks
//! the [`Registry`] for the rest. Each `download` is tried a few times: `response` sorts out which
//! failures are worth that, and `login` answers a registry's `challenge` with the `credentials` in
//! the files that `locations` lists.

mod certificates;
mod challenge;
mod client;
mod credentials;
mod download;
mod locations;
mod login;
mod mirrors;
mod reference;
mod response;

use std::time::Duration;

use super::Loader;
use super::image::ReadImage;
use crate::finding::{Code, Error, Finding};
use client::Client;
use download::Registry;
use mirrors::{PullSource, RegistriesConf};
use reference::Reference;

/// How long each stage of a request may take, and each wait for more of its answer.
const TIMEOUT: Duration = Duration::from_secs(10);

/// Whether a registry is spoken to with TLS.
#[derive(Clone, Copy, PartialEq)]
enum Scheme {
    Https,
    /// Any certificate will do.
    UnverifiedHttps,
    Http,
}

/// Why one place did not give the image.
enum NotPulled {
    /// Nothing answered. That is the only reason to try an insecure registry without TLS.
    Unreachable(Error),
    /// Another place may have it.
    Unavailable(Error),
    /// It is not what the caller wants, wherever it comes from.
    Unusable(Error),
}

/// Pulls the image called `name`, which is what follows `docker://`.
pub(super) fn pull<T>(name: &str, loader: &Loader, read: ReadImage<T>) -> Result<T, Error> {
    let reference = Reference::parse(name).ok_or_else(|| invalid_reference(name))?;
    let label = format!("docker://{name}");
    let sources = RegistriesConf::load()?.sources(&reference)?;
    let is_redirected = sources.len() > 1 || sources[0].name != reference.to_string();

    let mut findings = Vec::new();
    for source in &sources {
        if let Some(blocked) = &source.blocked {
            findings.push(blocked.clone());
            continue;
        }
        let error = match pull_from(source, &label, loader, read) {
            Ok(content) => return Ok(content),
            Err(NotPulled::Unusable(error)) => return Err(error),
            Err(NotPulled::Unreachable(error) | NotPulled::Unavailable(error)) => error,
        };
        for mut finding in error.findings().iter().cloned() {
            if is_redirected {
                finding.message = format!("as {}: {}", source.name, finding.message);
            }
            findings.push(finding);
        }
    }
    Err(Error::new(findings))
}

fn pull_from<T>(
    source: &PullSource,
    label: &str,
    loader: &Loader,
    read: ReadImage<T>,
) -> Result<T, NotPulled> {
    if loader.plain_http {
        return pull_with(Scheme::Http, source, label, loader, read);
    }
    if !source.is_insecure {
        return pull_with(Scheme::Https, source, label, loader, read);
    }
    match pull_with(Scheme::UnverifiedHttps, source, label, loader, read) {
        Err(NotPulled::Unreachable(_)) => pull_with(Scheme::Http, source, label, loader, read),
        result => result,
    }
}

fn pull_with<T>(
    scheme: Scheme,
    source: &PullSource,
    label: &str,
    loader: &Loader,
    read: ReadImage<T>,
) -> Result<T, NotPulled> {
    let Some(reference) = Reference::parse(&source.name) else {
        return Err(NotPulled::Unavailable(invalid_reference(&source.name)));
    };
    let client = Client::new(label, &reference, scheme, loader.ca_file.as_deref());
    let mut registry = Registry {
        label,
        reference: &reference,
        scheme,
        upstream: source.upstream.as_deref(),
        client: client.map_err(NotPulled::Unavailable)?,
        cache: loader.cache.as_ref(),
        authorization: None,
        login_notes: Vec::new(),
    };
    let error = match registry.fetch_top_manifest() {
        Err(error) => error,
        Ok(top) => match read(label, &mut registry, &top, None) {
            Ok(content) => return Ok(content),
            Err(error) if error.has_code(Code::RegistryFailed) => error,
            Err(error) if error.has_code(Code::CorruptArchive) => error,
            Err(error) => return Err(NotPulled::Unusable(error)),
        },
    };
    if registry.client.has_got_an_answer() {
        return Err(NotPulled::Unavailable(error));
    }
    Err(NotPulled::Unreachable(error))
}

fn invalid_reference(name: &str) -> Error {
    let message = "this is not an image reference";
    let hint =
        "write docker://REGISTRY/REPOSITORY:TAG or docker://REGISTRY/REPOSITORY@sha256:DIGEST";
    // What precedes an `@` may be a password.
    let shown = name.rsplit('@').next().unwrap_or_default();
    let finding = Finding::new(Code::UnreadableInput, message, hint);
    finding.in_file(format!("docker://{shown}")).into()
}

fn registry_failed(label: &str, message: String, hint: &str) -> Finding {
    Finding::new(Code::RegistryFailed, message, hint).in_file(label)
}
