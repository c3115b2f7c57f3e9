//! Pulls an image from a registry, with a bound on every wait and every read.

use std::io::Read;
use std::path::Path;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use docker_credential::DockerCredential;
use ureq::http::Response;
use ureq::tls::{Certificate, PemItem, RootCerts, TlsConfig};
use ureq::{Agent, Body};

use super::files::too_large;
use super::image::{self, MAX_MANIFEST_BYTES, Part, Store};
use super::{Files, credentials, unreadable};
use crate::finding::{Code, Error, Finding};
use crate::object::{Digest, Fields};

const ATTEMPTS: u32 = 4;
/// A registry that stalls gets one more try than the first; one that answers 429 or 5xx gets all.
const STALLS: u32 = 2;
const PATIENCE: Duration = Duration::from_secs(10);
/// The slowest download that is still waited for, in bytes a second.
const SLOWEST: u64 = 64 << 10;
const ACCEPT: &str = "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json, \
    application/vnd.docker.distribution.manifest.list.v2+json, application/vnd.docker.distribution.manifest.v2+json";
const DOCKER_HUB: &str = "docker.io";

#[derive(Debug, PartialEq)]
struct Reference<'r> {
    registry: &'r str,
    repository: String,
    tag: &'r str,
    digest: Option<Digest>,
}

impl<'r> Reference<'r> {
    fn parse(text: &'r str) -> Option<Self> {
        let (name, digest) = match text.split_once('@') {
            Some((name, digest)) => (name, Some(digest.parse().ok()?)),
            None => (text, None),
        };
        let (name, tag) = name
            .rsplit_once(':')
            .filter(|(_, tag)| !tag.contains('/'))
            .unwrap_or((name, "latest"));
        let is_host = |first: &str| first.contains(['.', ':']) || first == "localhost";
        let (registry, path) = name
            .split_once('/')
            .filter(|(first, _)| is_host(first))
            .unwrap_or((DOCKER_HUB, name));
        let official = if registry == DOCKER_HUB && !path.contains('/') {
            "library/"
        } else {
            ""
        };
        let made_of = |text: &str, extra: &str| {
            text.starts_with(|c: char| c != '.')
                && text
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || extra.contains(c))
        };
        let valid = made_of(registry, ".-:[]")
            && made_of(tag, "._-")
            && path.split('/').all(|part| made_of(part, "._-"));
        valid.then(|| Self {
            registry,
            repository: format!("{official}{path}"),
            tag,
            digest,
        })
    }
}

struct Registry<'r> {
    label: &'r str,
    agent: Agent,
    host: &'r str,
    repository: &'r str,
    plain_http: bool,
    authorization: Option<String>,
    login_notes: Vec<String>,
}

enum Failure {
    /// Worth another try, after this long if the registry says so.
    Passing(String, Option<Duration>),
    Stalled,
    Challenge(String),
    Final(Error),
}

pub(super) fn pull(text: &str, plain_http: bool, ca_file: Option<&Path>) -> Result<Files, Error> {
    let label = &format!("docker://{text}");
    let reference = Reference::parse(text).ok_or_else(|| {
        let hint =
            "write docker://REGISTRY/REPOSITORY:TAG or docker://REGISTRY/REPOSITORY@sha256:DIGEST";
        // What precedes an `@` may be a password.
        let shown = text.rsplit('@').next().unwrap_or_default();
        Finding::new(
            Code::UnreadableInput,
            "this is not an image reference",
            hint,
        )
        .in_file(format!("docker://{shown}"))
    })?;
    #[allow(deprecated, reason = "ring is the provider that kube uses")]
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into());
    let config = Agent::config_builder()
        .http_status_as_error(false)
        .https_only(!plain_http)
        .user_agent(concat!("installplan/", env!("CARGO_PKG_VERSION")))
        .tls_config(tls.root_certs(trusted_roots(ca_file)?).build())
        .timeout_resolve(Some(PATIENCE))
        .timeout_connect(Some(PATIENCE))
        .timeout_recv_response(Some(PATIENCE));
    // As in Go's tools, a proxy is never used for this machine itself.
    let is_local = ["localhost", "127.", "[::1]"]
        .iter()
        .any(|local| reference.registry.starts_with(local));
    let agent = if is_local { config.proxy(None) } else { config }
        .build()
        .into();
    let (host, repository) = (reference.registry, reference.repository.as_str());
    let mut registry = Registry {
        label,
        agent,
        host,
        repository,
        plain_http,
        authorization: None,
        login_notes: vec![],
    };
    let name = reference
        .digest
        .map_or(reference.tag.to_owned(), String::from);
    let top = registry.get(&format!("manifests/{name}"), 0, MAX_MANIFEST_BYTES)?;
    if let Some(expected) = reference.digest {
        image::verify(label, expected, Digest::of(&top))?;
    }
    image::read(label, &mut registry, &top, None)
}

fn trusted_roots(ca_file: Option<&Path>) -> Result<RootCerts, Error> {
    let native = rustls_native_certs::load_native_certs().certs;
    let mut roots: Vec<_> = native
        .iter()
        .map(|der| Certificate::from_der(der).to_owned())
        .collect();
    if let Some(path) = ca_file {
        let label = path.display().to_string();
        let pem = std::fs::read(path).map_err(|error| unreadable(&label, &error))?;
        roots.extend(ureq::tls::parse_pem(&pem).filter_map(|item| match item {
            Ok(PemItem::Certificate(certificate)) => Some(certificate),
            _ => None,
        }));
        if roots.len() == native.len() {
            let hint = "give --ca-file a file with a `BEGIN CERTIFICATE` block";
            return Err(
                Finding::new(Code::UnreadableInput, "it holds no certificate", hint)
                    .in_file(label)
                    .into(),
            );
        }
    }
    Ok(if roots.is_empty() {
        RootCerts::WebPki
    } else {
        roots.into()
    })
}

impl Store for Registry<'_> {
    fn fetch(&mut self, part: Part, digest: Digest, size: u64) -> Result<Vec<u8>, Error> {
        let collection = if part == Part::Manifest {
            "manifests"
        } else {
            "blobs"
        };
        self.get(
            &format!("{collection}/{digest}"),
            size,
            size.max(MAX_MANIFEST_BYTES),
        )
    }
}

impl Registry<'_> {
    fn error(&self, message: String, hint: &str) -> Error {
        Finding::new(Code::RegistryFailed, message, hint)
            .in_file(self.label)
            .into()
    }

    fn get(&mut self, path: &str, expected_size: u64, limit: u64) -> Result<Vec<u8>, Error> {
        let scheme = if self.plain_http { "http" } else { "https" };
        let host = if self.host == DOCKER_HUB {
            "registry-1.docker.io"
        } else {
            self.host
        };
        let url = format!("{scheme}://{host}/v2/{}/{path}", self.repository);
        let (mut attempts, mut stalls, mut answered) = (0, 0, false);
        loop {
            let mut result = self.request(&url, expected_size, limit);
            if let Err(Failure::Challenge(challenge)) = &result
                && !answered
            {
                match self.log_in(challenge) {
                    Ok(()) => {
                        answered = true;
                        continue;
                    }
                    Err(failure) => result = Err(failure),
                }
            }
            let (cause, wait) = match result {
                Ok(bytes) => return Ok(bytes),
                Err(Failure::Final(error)) => return Err(error),
                Err(Failure::Challenge(_)) => return Err(self.refused()),
                Err(Failure::Passing(cause, wait)) => (cause, wait),
                Err(Failure::Stalled) => {
                    stalls += 1;
                    (
                        format!(
                            "it stalled for {} seconds and timed out",
                            PATIENCE.as_secs()
                        ),
                        None,
                    )
                }
            };
            attempts += 1;
            if attempts == ATTEMPTS || stalls == STALLS {
                let hint = "check the registry's name and the network, and try again later; a login raises rate limits";
                return Err(self.error(
                    format!("the registry failed {attempts} times: {cause}"),
                    hint,
                ));
            }
            std::thread::sleep(
                wait.unwrap_or(Duration::from_millis(125 << attempts))
                    .min(PATIENCE),
            );
        }
    }

    fn refused(&self) -> Error {
        let hint = format!(
            "run `docker login {0}` or `podman login {0}`, and check the repository's name",
            self.host
        );
        let notes: String = self
            .login_notes
            .iter()
            .map(|note| format!("; {note}"))
            .collect();
        self.error(
            format!("the registry refused access (unauthorized){notes}"),
            &hint,
        )
    }

    fn request(&self, url: &str, expected_size: u64, limit: u64) -> Result<Vec<u8>, Failure> {
        let time = PATIENCE + Duration::from_secs(expected_size / SLOWEST);
        let mut request = self
            .agent
            .get(url)
            .config()
            .timeout_recv_body(Some(time))
            .build()
            .header("accept", ACCEPT);
        if let Some(authorization) = &self.authorization {
            request = request.header("authorization", authorization);
        }
        self.body(request.call(), limit)
    }

    fn body(
        &self,
        response: Result<Response<Body>, ureq::Error>,
        limit: u64,
    ) -> Result<Vec<u8>, Failure> {
        let response = response.map_err(|error| self.transport_failure(error))?;
        let header = |name: &str| {
            response
                .headers()
                .get(name)
                .and_then(|value| value.to_str().ok())
        };
        let status = response.status();
        match status.as_u16() {
            200 => {}
            401 | 403 => {
                return Err(Failure::Challenge(
                    header("www-authenticate").unwrap_or_default().to_owned(),
                ));
            }
            408 | 429 | 500.. => {
                let wait = header("retry-after")
                    .and_then(|seconds| seconds.parse().ok())
                    .map(Duration::from_secs);
                return Err(Failure::Passing(format!("it answered {status}"), wait));
            }
            _ => {
                let hint = "check the repository and the tag or digest, and that --plain-http is given only for HTTP";
                return Err(Failure::Final(
                    self.error(format!("the registry answered {status}"), hint),
                ));
            }
        }
        let stated = header("docker-content-digest").and_then(|digest| digest.parse().ok());
        let mut bytes = Vec::new();
        let read = response
            .into_body()
            .into_reader()
            .take(limit + 1)
            .read_to_end(&mut bytes);
        read.map_err(|error| self.transport_failure(error.into()))?;
        if bytes.len() as u64 > limit {
            return Err(Failure::Final(
                too_large(self.label, "the registry's answer", limit).into(),
            ));
        }
        stated
            .map_or(Ok(()), |stated| {
                image::verify(self.label, stated, Digest::of(&bytes))
            })
            .map_err(Failure::Final)?;
        Ok(bytes)
    }

    fn transport_failure(&self, error: ureq::Error) -> Failure {
        match error {
            ureq::Error::Timeout(_) => Failure::Stalled,
            ureq::Error::Io(error) if error.kind() != std::io::ErrorKind::InvalidData => {
                Failure::Passing(
                    format!("the connection failed or was cut short: {error}"),
                    None,
                )
            }
            other => {
                let hint = "pass --ca-file for a private certificate authority, or --plain-http if it has no TLS";
                Failure::Final(self.error(format!("cannot talk to the registry: {other}"), hint))
            }
        }
    }

    /// Answers a `WWW-Authenticate` challenge.
    fn log_in(&mut self, challenge: &str) -> Result<(), Failure> {
        let key = if self.host == DOCKER_HUB {
            "https://index.docker.io/v1/"
        } else {
            self.host
        };
        self.login_notes.clear();
        let credential = credentials::find(key, &mut self.login_notes);
        let note = if credential.is_some() {
            "the stored login was used"
        } else {
            "no login is stored for it"
        };
        self.login_notes.insert(0, note.to_owned());
        let basic = match &credential {
            Some(DockerCredential::UsernamePassword(user, password)) => Some(format!(
                "Basic {}",
                BASE64_STANDARD.encode(format!("{user}:{password}"))
            )),
            _ => None,
        };
        let parameter = |name: &str| {
            challenge
                .split_once(&format!("{name}=\""))?
                .1
                .split('"')
                .next()
        };
        let Some(realm) =
            parameter("realm").filter(|_| challenge.to_lowercase().starts_with("bearer"))
        else {
            self.authorization = basic;
            return Ok(());
        };
        let scope = format!("repository:{}:pull", self.repository);
        let query = [
            ("service", parameter("service").unwrap_or_default()),
            ("scope", &scope),
        ];
        let response = if let Some(DockerCredential::IdentityToken(token)) = &credential {
            let grant = [
                ("grant_type", "refresh_token"),
                ("client_id", "installplan"),
                ("refresh_token", token),
            ];
            let request = self
                .agent
                .post(realm)
                .config()
                .timeout_global(Some(PATIENCE))
                .build();
            request.send_form(query.into_iter().chain(grant))
        } else {
            let request = self
                .agent
                .get(realm)
                .config()
                .timeout_global(Some(PATIENCE))
                .build()
                .query_pairs(query);
            basic
                .iter()
                .fold(request, |request, basic| {
                    request.header("authorization", basic)
                })
                .call()
        };
        let answer: serde_json::Value =
            serde_json::from_slice(&self.body(response, 1 << 20)?).unwrap_or_default();
        let token = answer["token"]
            .as_str()
            .unwrap_or(answer["access_token"].text());
        self.authorization = Some(format!("Bearer {token}"));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_are_read_as_docker_reads_them() {
        let parts = |text| {
            Reference::parse(text).map(|found| (found.registry, found.repository, found.tag))
        };
        assert_eq!(
            parts("localhost:5000/a/b"),
            Some(("localhost:5000", "a/b".into(), "latest"))
        );
        assert_eq!(
            parts("example.com/a:v1.0"),
            Some(("example.com", "a".into(), "v1.0"))
        );
        assert_eq!(
            parts("widget:1"),
            Some((DOCKER_HUB, "library/widget".into(), "1"))
        );
        for invalid in [
            "",
            "example.com/",
            "example.com/a/../b",
            "example.com/a@sha256:12",
            "example.com/a?b",
        ] {
            assert_eq!(parts(invalid), None, "{invalid}");
        }
    }
}
