//! Downloads manifests and layers from one repository, unless the cache has them.

use std::io::{self, Read};
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use ureq::Body;
use ureq::http::Response;

use super::client::{Client, Get};
use super::response::{self, Failure};
use super::{Reference, Scheme, TIMEOUT, registry_failed};
use crate::finding::{Error, Finding};
use crate::object::Digest;
use crate::source::cache::{Cache, NewEntry};
use crate::source::image::{self, ContentKind, MAX_MANIFEST_BYTES, ReadLayer, Store};

/// How often one download is tried.
const MAX_ATTEMPTS: u32 = 4;
/// How many of those attempts may time out. Each such attempt is slow, so they get fewer.
const MAX_TIMEOUTS: u32 = 2;
const FIRST_RETRY_DELAY: Duration = Duration::from_millis(250);
const MAX_RETRY_DELAY: Duration = Duration::from_secs(10);
/// The slowest download that is still waited for.
const MIN_BYTES_PER_SECOND: u64 = 64 << 10;
const ACCEPTED_MEDIA_TYPES: &str = "application/vnd.oci.image.index.v1+json, \
    application/vnd.oci.image.manifest.v1+json, \
    application/vnd.docker.distribution.manifest.list.v2+json, \
    application/vnd.docker.distribution.manifest.v2+json";

/// The connection to one repository of a registry.
pub(super) struct Registry<'r> {
    /// What findings call the image.
    pub label: &'r str,
    pub reference: &'r Reference<'r>,
    pub scheme: Scheme,
    /// The registry that this one is told to pull from, if it is a proxy for several.
    pub upstream: Option<&'r str>,
    pub client: Client<'r>,
    pub cache: Option<&'r Cache>,
    /// The `Authorization` header that the last login gave.
    pub authorization: Option<String>,
    /// What the last search for credentials found, to explain a refusal.
    pub login_notes: Vec<String>,
}

/// One download, over all of its attempts.
struct Download<'d> {
    /// Within the repository.
    path: &'d str,
    /// The size that the content's descriptor states, or 0 if there is none.
    expected_size: u64,
    has_logged_in: bool,
}

impl Store for Registry<'_> {
    fn fetch(&mut self, kind: ContentKind, digest: Digest, size: u64) -> Result<Vec<u8>, Error> {
        if let Some(cache) = self.cache
            && let Some(bytes) = cache.read(digest, size.max(MAX_MANIFEST_BYTES))
        {
            return Ok(bytes);
        }
        let path = match kind {
            ContentKind::Manifest => format!("manifests/{digest}"),
            ContentKind::Config | ContentKind::Layer => format!("blobs/{digest}"),
        };
        self.download_whole(&path, size)
    }

    fn stream(&mut self, digest: Digest, size: u64, read: &mut ReadLayer) -> Result<(), Error> {
        let cache = self.cache;
        if let Some(mut cached) = cache.and_then(|cache| cache.open_unverified(digest))
            && read(&mut cached).is_ok()
        {
            return Ok(());
        }
        let label = self.label;
        self.download(&format!("blobs/{digest}"), size, |response| {
            let mut body = StreamedBody {
                body: response.into_body().into_reader().take(size),
                copy: cache.map(|cache| cache.new_entry(digest, size)),
                failure: None,
            };
            match (read(&mut body), body.failure) {
                (Ok(()), _) => {}
                (Err(_), Some(cause)) => {
                    return Err(response::transport_failure(label, cause.into()));
                }
                (Err(error), None) => return Err(Failure::Permanent(error)),
            }
            if let Some(copy) = body.copy {
                copy.finish();
            }
            Ok(())
        })
    }
}

/// A layer on its way from the network, which is copied to the cache as it passes.
struct StreamedBody<'c, R> {
    body: R,
    copy: Option<NewEntry<'c>>,
    /// Kept here, because whoever unpacks the layer takes any error for a broken archive.
    failure: Option<io::Error>,
}

impl<R: Read> Read for StreamedBody<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.body.read(buffer) {
            Ok(count) => {
                if let Some(copy) = &mut self.copy {
                    copy.append(&buffer[..count]);
                }
                Ok(count)
            }
            Err(error) => {
                let kind = error.kind();
                self.failure = Some(error);
                Err(kind.into())
            }
        }
    }
}

impl Registry<'_> {
    /// Fetches the index or manifest that the reference names. A digest wins over a tag.
    pub fn fetch_top_manifest(&mut self) -> Result<Vec<u8>, Error> {
        let Some(digest) = self.reference.digest else {
            // A tag can move, so the cache cannot answer for it.
            return self.download_whole(&format!("manifests/{}", self.reference.tag), 0);
        };
        let manifest = self.fetch(ContentKind::Manifest, digest, 0)?;
        image::verify(self.label, digest, Digest::of(&manifest))?;
        Ok(manifest)
    }

    fn download_whole(&mut self, path: &str, expected_size: u64) -> Result<Vec<u8>, Error> {
        let label = self.label;
        let size_limit = expected_size.max(MAX_MANIFEST_BYTES);
        let bytes = self.download(path, expected_size, |response| {
            response::read_body(label, response, size_limit)
        })?;
        if let Some(cache) = self.cache {
            cache.write(&bytes);
        }
        Ok(bytes)
    }

    /// Gives a successful response to `read`, and tries again after a failure that may pass.
    fn download<T>(
        &mut self,
        path: &str,
        expected_size: u64,
        mut read: impl FnMut(Response<Body>) -> Result<T, Failure>,
    ) -> Result<T, Error> {
        let mut download = Download {
            path,
            expected_size,
            has_logged_in: false,
        };
        let mut attempts = 0;
        let mut timeouts = 0;
        let mut backoff = FIRST_RETRY_DELAY;
        loop {
            attempts += 1;
            let mut delay = backoff;
            let cause = match self.attempt(&mut download).and_then(&mut read) {
                Ok(content) => return Ok(content),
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
            Scheme::Https | Scheme::UnverifiedHttps => "https",
            Scheme::Http => "http",
        };
        let host = self.reference.api_host();
        let repository = &self.reference.repository;
        let url = format!("{scheme}://{host}/v2/{repository}/{path}");
        match self.upstream {
            None | Some("") => url,
            Some(name) => format!("{url}?ns={}", utf8_percent_encode(name, NON_ALPHANUMERIC)),
        }
    }

    /// Sends the request. The first time that the registry asks for it, logs in and sends it again.
    fn attempt(&mut self, download: &mut Download<'_>) -> Result<Response<Body>, Failure> {
        match self.send(download) {
            Err(Failure::Unauthorized { challenges, .. }) if !download.has_logged_in => {
                self.log_in(&challenges)?;
                download.has_logged_in = true;
                self.send(download)
            }
            result => result,
        }
    }

    fn send(&self, download: &Download<'_>) -> Result<Response<Body>, Failure> {
        let transfer_time = Duration::from_secs(download.expected_size / MIN_BYTES_PER_SECOND);
        let response = self.client.get(&Get {
            url: &self.url(download.path),
            accept: ACCEPTED_MEDIA_TYPES,
            authorization: self.authorization.as_deref(),
            body_timeout: TIMEOUT + transfer_time,
        })?;
        response::successful(self.label, response)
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
