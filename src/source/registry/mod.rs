//! Pulls an image from a registry, with a bound on every wait and every read.
//!
//! [`pull`] parses the name (`reference`), sets up an HTTP client (`client`, `certificates`), and
//! fetches the top manifest. The `image` module then asks [`Registry`] for the rest. Each download
//! is tried a few times: `response` sorts out which failures are worth that, and `login` answers a
//! registry's `challenge` with the `credentials` in the files that `locations` lists.

mod certificates;
mod challenge;
mod client;
mod credentials;
mod locations;
mod login;
mod reference;
mod response;

use std::path::Path;
use std::time::Duration;

use super::Files;
use super::image::{self, ContentKind, MAX_MANIFEST_BYTES, Store};
use crate::finding::{Code, Error, Finding};
use crate::object::Digest;
use client::{Client, Get};
use reference::Reference;
use response::Failure;

/// How often one download is tried.
const MAX_ATTEMPTS: u32 = 4;
/// How many of those attempts may time out. Each such attempt is slow, so they get fewer.
const MAX_TIMEOUTS: u32 = 2;
/// How long each stage of a request may take.
const TIMEOUT: Duration = Duration::from_secs(10);
const FIRST_RETRY_DELAY: Duration = Duration::from_millis(250);
const MAX_RETRY_DELAY: Duration = Duration::from_secs(10);
/// The slowest download that is still waited for.
const MIN_BYTES_PER_SECOND: u64 = 64 << 10;
const ACCEPTED_MEDIA_TYPES: &str = "application/vnd.oci.image.index.v1+json, \
    application/vnd.oci.image.manifest.v1+json, \
    application/vnd.docker.distribution.manifest.list.v2+json, \
    application/vnd.docker.distribution.manifest.v2+json";

/// Whether a registry is spoken to with TLS.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scheme {
    Https,
    Http,
}

/// Pulls the image called `name`, which is what follows `docker://`.
pub(super) fn pull(name: &str, scheme: Scheme, ca_file: Option<&Path>) -> Result<Files, Error> {
    let Some(reference) = Reference::parse(name) else {
        return Err(invalid_reference(name));
    };
    let label = format!("docker://{name}");
    let mut registry = Registry {
        label: &label,
        reference: &reference,
        scheme,
        client: Client::new(&label, &reference, scheme, ca_file)?,
        authorization: None,
        login_notes: Vec::new(),
    };
    let top = registry.fetch_top_manifest()?;
    image::read(&label, &mut registry, &top, None)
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

/// The connection to one repository of a registry.
struct Registry<'r> {
    /// What findings call the image.
    label: &'r str,
    reference: &'r Reference<'r>,
    scheme: Scheme,
    client: Client<'r>,
    /// The `Authorization` header that the last login gave.
    authorization: Option<String>,
    /// What the last search for credentials found, to explain a refusal.
    login_notes: Vec<String>,
}

/// One download, over all of its attempts.
struct Download {
    url: String,
    /// The size that the content's descriptor states, or 0 if there is none.
    expected_size: u64,
    has_logged_in: bool,
}

impl Store for Registry<'_> {
    fn fetch(&mut self, kind: ContentKind, digest: Digest, size: u64) -> Result<Vec<u8>, Error> {
        let path = match kind {
            ContentKind::Manifest => format!("manifests/{digest}"),
            ContentKind::Layer => format!("blobs/{digest}"),
        };
        self.download(&path, size)
    }
}

impl Registry<'_> {
    /// Fetches the index or manifest that the reference names. A digest wins over a tag.
    fn fetch_top_manifest(&mut self) -> Result<Vec<u8>, Error> {
        let Some(digest) = self.reference.digest else {
            return self.download(&format!("manifests/{}", self.reference.tag), 0);
        };
        let manifest = self.download(&format!("manifests/{digest}"), 0)?;
        image::verify(self.label, digest, Digest::of(&manifest))?;
        Ok(manifest)
    }

    /// Downloads a path of the repository, and tries again after a failure that may pass.
    fn download(&mut self, path: &str, expected_size: u64) -> Result<Vec<u8>, Error> {
        let mut download = Download {
            url: self.url(path),
            expected_size,
            has_logged_in: false,
        };
        let mut attempts = 0;
        let mut timeouts = 0;
        let mut backoff = FIRST_RETRY_DELAY;
        loop {
            attempts += 1;
            let mut delay = backoff;
            let cause = match self.attempt(&mut download) {
                Ok(bytes) => return Ok(bytes),
                Err(Failure::Permanent(error)) => return Err(error),
                Err(Failure::Unauthorized { reason, .. }) => {
                    return Err(self.access_refused(reason.as_deref()).into());
                }
                Err(Failure::Temporary { cause, retry_after }) => {
                    delay = retry_after.unwrap_or(backoff);
                    cause
                }
                Err(Failure::TimedOut) => {
                    timeouts += 1;
                    format!("it stalled for {} seconds and timed out", TIMEOUT.as_secs())
                }
            };
            if attempts == MAX_ATTEMPTS || timeouts == MAX_TIMEOUTS {
                return Err(self.gave_up(attempts, &cause).into());
            }
            std::thread::sleep(delay.min(MAX_RETRY_DELAY));
            backoff *= 2;
        }
    }

    fn url(&self, path: &str) -> String {
        let scheme = match self.scheme {
            Scheme::Https => "https",
            Scheme::Http => "http",
        };
        let host = self.reference.api_host();
        let repository = &self.reference.repository;
        format!("{scheme}://{host}/v2/{repository}/{path}")
    }

    /// Sends the request. The first time that the registry asks for it, logs in and sends it again.
    fn attempt(&mut self, download: &mut Download) -> Result<Vec<u8>, Failure> {
        match self.send(download) {
            Err(Failure::Unauthorized { challenges, .. }) if !download.has_logged_in => {
                self.log_in(&challenges)?;
                download.has_logged_in = true;
                self.send(download)
            }
            result => result,
        }
    }

    fn send(&self, download: &Download) -> Result<Vec<u8>, Failure> {
        let transfer_time = Duration::from_secs(download.expected_size / MIN_BYTES_PER_SECOND);
        let response = self.client.get(&Get {
            url: &download.url,
            accept: ACCEPTED_MEDIA_TYPES,
            authorization: self.authorization.as_deref(),
            body_timeout: TIMEOUT + transfer_time,
        })?;
        let size_limit = download.expected_size.max(MAX_MANIFEST_BYTES);
        response::read_body(self.label, response, size_limit)
    }

    fn gave_up(&self, attempts: u32, cause: &str) -> Finding {
        let message = format!("the registry failed {attempts} times: {cause}");
        let hint = "check the registry's name and the network, and try again later; \
            a login raises rate limits";
        registry_failed(self.label, message, hint)
    }

    fn access_refused(&self, reason: Option<&str>) -> Finding {
        let reason = reason.unwrap_or("unauthorized");
        let mut message = format!("the registry refused access ({reason})");
        for note in &self.login_notes {
            message.push_str("; ");
            message.push_str(note);
        }
        let host = self.reference.registry;
        let hint = format!(
            "run `docker login {host}` or `podman login {host}`, and check the repository's name"
        );
        registry_failed(self.label, message, &hint)
    }
}

fn registry_failed(label: &str, message: String, hint: &str) -> Finding {
    Finding::new(Code::RegistryFailed, message, hint).in_file(label)
}
