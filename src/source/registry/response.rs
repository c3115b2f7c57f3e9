//! Turns a registry's response into its body, or into a [`Failure`] that says what to do next.

use std::io::{self, Read};
use std::time::Duration;

use serde_json::Value;
use ureq::Body;
use ureq::http::{Response, StatusCode};

use super::registry_failed;
use crate::finding::{Error, Setting};
use crate::object::{Digest, Fields, shorten};
use crate::source::files::too_large;
use crate::source::image;

const MAX_ERROR_BYTES: u64 = 64 << 10;
const LONGEST_REASON: usize = 300;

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
        /// The `WWW-Authenticate` headers, which say how to log in.
        challenges: Vec<String>,
        /// The registry's own words.
        reason: Option<String>,
    },
    /// Another attempt would fail in the same way.
    Permanent(Error),
}

pub(super) fn successful(label: &str, response: Response<Body>) -> Result<Response<Body>, Failure> {
    if response.status() != 200 {
        return Err(refusal(label, response));
    }
    Ok(response)
}

/// Reads the body of a successful response, and verifies it if the registry states its digest.
pub(super) fn read_body(
    label: &str,
    response: Response<Body>,
    size_limit: u64,
) -> Result<Vec<u8>, Failure> {
    let response = successful(label, response)?;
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

fn refusal(label: &str, mut response: Response<Body>) -> Failure {
    let status = response.status();
    let reason = read_reason(&mut response);
    let answer = with_reason(status, reason.as_deref());
    match status.as_u16() {
        401 | 403 => {
            let headers = response.headers().get_all("www-authenticate").iter();
            let challenges = headers.map(|value| String::from_utf8_lossy(value.as_bytes()).into());
            Failure::Unauthorized {
                challenges: challenges.collect(),
                reason,
            }
        }
        408 | 429 | 500.. => Failure::Temporary {
            cause: format!("it answered {answer}"),
            retry_after: retry_after(&response),
        },
        _ => {
            let message = format!("the registry answered {answer}");
            let hint = "check the repository and the tag or digest, \
                and use plain HTTP only for a registry without TLS";
            let finding = registry_failed(label, message, hint).with_setting(Setting::PlainHttp);
            Failure::Permanent(finding.into())
        }
    }
}

/// The status of a refusal, and the server's own words.
pub(super) fn describe(response: &mut Response<Body>) -> String {
    let reason = read_reason(response);
    with_reason(response.status(), reason.as_deref())
}

fn with_reason(status: StatusCode, reason: Option<&str>) -> String {
    match reason {
        Some(reason) => format!("{status} ({reason})"),
        None => status.to_string(),
    }
}

/// What the body of a refusal says, shortened and on one line.
fn read_reason(response: &mut Response<Body>) -> Option<String> {
    let is_plain_text = response.body().mime_type() == Some("text/plain");
    let body = response.body_mut().with_config().limit(MAX_ERROR_BYTES);
    let bytes = body.read_to_vec().ok()?;
    let reason = match serde_json::from_slice(&bytes) {
        Ok(answer) => messages_in(&answer).join("; "),
        Err(_) if is_plain_text => String::from_utf8_lossy(&bytes).into_owned(),
        Err(_) => return None,
    };
    let words: Vec<_> = reason.split_whitespace().collect();
    if words.is_empty() {
        return None;
    }
    Some(shorten(&words.join(" "), LONGEST_REASON))
}

/// Registries list `errors`. Token services use OAuth 2's fields, or `details` at Docker Hub.
fn messages_in(answer: &Value) -> Vec<&str> {
    let mut messages = Vec::new();
    for error in answer["errors"].items() {
        messages.extend(first_text(error, &["message", "code"]));
    }
    messages.extend(first_text(
        answer,
        &["error_description", "details", "message", "error"],
    ));
    messages
}

fn first_text<'v>(value: &'v Value, fields: &[&str]) -> Option<&'v str> {
    let mut texts = fields.iter().map(|field| value[field].text());
    texts.find(|text| !text.is_empty())
}

pub(super) fn transport_failure(label: &str, error: ureq::Error) -> Failure {
    match error {
        ureq::Error::Timeout(_) => Failure::TimedOut,
        ureq::Error::ConnectProxyFailed(cause) => {
            let message = format!("the proxy gave no connection: {cause}");
            let hint = "check the proxy's login, or list the registry in NO_PROXY";
            Failure::Permanent(registry_failed(label, message, hint).into())
        }
        // rustls reports a failed handshake as invalid data, which no further attempt would mend.
        ureq::Error::Io(error) if error.kind() != io::ErrorKind::InvalidData => {
            Failure::Temporary {
                cause: format!("the connection failed or was cut short: {error}"),
                retry_after: None,
            }
        }
        other => {
            let message = format!("cannot talk to the registry: {}", without_url(&other));
            let hint =
                "trust its private certificate authority, or use plain HTTP if it has no TLS";
            let finding = registry_failed(label, message, hint)
                .with_setting(Setting::CaFile)
                .with_setting(Setting::PlainHttp);
            Failure::Permanent(finding.into())
        }
    }
}

/// The URL of a token service or of a redirect can hold a password or a signature.
fn without_url(error: &ureq::Error) -> String {
    match error {
        ureq::Error::RequireHttpsOnly(_) => "it points to a URL without TLS".to_owned(),
        ureq::Error::BadUri(_) => "it points to an invalid URL".to_owned(),
        other => other.to_string(),
    }
}

fn retry_after(response: &Response<Body>) -> Option<Duration> {
    let seconds = header(response, "retry-after")?.parse().ok()?;
    Some(Duration::from_secs(seconds))
}

pub(super) fn header<'r>(response: &'r Response<Body>, name: &str) -> Option<&'r str> {
    response.headers().get(name)?.to_str().ok()
}
