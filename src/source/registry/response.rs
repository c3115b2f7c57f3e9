//! Turns a registry's response into its body, or into a [`Failure`] that says what to do next.

use std::io::{self, Read};
use std::time::Duration;

use ureq::Body;
use ureq::http::Response;

use super::registry_failed;
use crate::finding::{Error, Setting};
use crate::object::Digest;
use crate::source::files::too_large;
use crate::source::image;

pub(super) enum Failure {
    /// Another attempt may work.
    Temporary {
        cause: String,
        /// How long the registry asks us to wait.
        retry_after: Option<Duration>,
    },
    TimedOut,
    /// The registry wants a login.
    Unauthorized {
        /// The `WWW-Authenticate` header, which says how to log in.
        challenge: String,
    },
    /// Another attempt would fail in the same way.
    Permanent(Error),
}

/// Reads the body of a successful response, and verifies it if the registry states its digest.
pub(super) fn read_body(
    label: &str,
    response: Result<Response<Body>, ureq::Error>,
    size_limit: u64,
) -> Result<Vec<u8>, Failure> {
    let response = response.map_err(|error| transport_failure(label, error))?;
    check_status(label, &response)?;
    let stated_digest: Option<Digest> =
        header(&response, "docker-content-digest").and_then(|digest| digest.parse().ok());

    let mut bytes = Vec::new();
    let body = response.into_body().into_reader();
    body.take(size_limit + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| transport_failure(label, error.into()))?;
    if bytes.len() as u64 > size_limit {
        let finding = too_large(label, "the registry's answer", size_limit);
        return Err(Failure::Permanent(finding.into()));
    }
    if let Some(expected) = stated_digest {
        image::verify(label, expected, Digest::of(&bytes)).map_err(Failure::Permanent)?;
    }
    Ok(bytes)
}

fn check_status(label: &str, response: &Response<Body>) -> Result<(), Failure> {
    let status = response.status();
    match status.as_u16() {
        200 => Ok(()),
        401 | 403 => {
            let challenge = header(response, "www-authenticate").unwrap_or_default();
            Err(Failure::Unauthorized {
                challenge: challenge.to_owned(),
            })
        }
        408 | 429 | 500.. => Err(Failure::Temporary {
            cause: format!("it answered {status}"),
            retry_after: retry_after(response),
        }),
        _ => {
            let message = format!("the registry answered {status}");
            let hint = "check the repository and the tag or digest, \
                and use plain HTTP only for a registry without TLS";
            let finding = registry_failed(label, message, hint).with_setting(Setting::PlainHttp);
            Err(Failure::Permanent(finding.into()))
        }
    }
}

fn transport_failure(label: &str, error: ureq::Error) -> Failure {
    match error {
        ureq::Error::Timeout(_) => Failure::TimedOut,
        // rustls reports a failed handshake as invalid data, which no further attempt would mend.
        ureq::Error::Io(error) if error.kind() != io::ErrorKind::InvalidData => {
            Failure::Temporary {
                cause: format!("the connection failed or was cut short: {error}"),
                retry_after: None,
            }
        }
        other => {
            let message = format!("cannot talk to the registry: {other}");
            let hint =
                "trust its private certificate authority, or use plain HTTP if it has no TLS";
            let finding = registry_failed(label, message, hint)
                .with_setting(Setting::CaFile)
                .with_setting(Setting::PlainHttp);
            Failure::Permanent(finding.into())
        }
    }
}

fn retry_after(response: &Response<Body>) -> Option<Duration> {
    let seconds = header(response, "retry-after")?.parse().ok()?;
    Some(Duration::from_secs(seconds))
}

fn header<'r>(response: &'r Response<Body>, name: &str) -> Option<&'r str> {
    response.headers().get(name)?.to_str().ok()
}
