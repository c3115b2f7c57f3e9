//! Turns a failed request into an [`Error`] that holds no secret, and says whether to try again.

use std::error::Error as StdError;
use std::sync::Arc;
use std::time::Duration;

use http::header::RETRY_AFTER;
use http::response::Parts;
use kube::client::AuthError;
use kube::core::Status;
use serde_json::Value;

use crate::cluster::Error;
use crate::object::shorten;

/// How often a request is sent while the server is overloaded or the connection drops.
const ATTEMPTS: u32 = 7;
/// A request that gets no answer at all takes long, so it is repeated only once.
const ATTEMPTS_WITHOUT_ANSWER: u32 = 2;
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(30);
const LONGEST_MESSAGE: usize = 1500;

/// Whether the server's answer to a request may be shown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Secrecy {
    Public,
    /// The request carries a Secret, whose values a refusal may quote.
    Secret,
}

impl Secrecy {
    pub fn of(body: &Value) -> Self {
        if body["kind"] == "Secret" {
            Self::Secret
        } else {
            Self::Public
        }
    }
}

/// One failed attempt at a request.
pub(super) struct Failure {
    pub error: Error,
    /// How often a request that fails in this way is sent in all.
    pub max_attempts: u32,
    /// How long the server asks us to wait before the next attempt.
    pub retry_after: Duration,
}

impl Failure {
    fn new(error: Error, max_attempts: u32) -> Self {
        Self {
            error,
            max_attempts,
            retry_after: Duration::ZERO,
        }
    }

    fn permanent(error: Error) -> Self {
        Self::new(error, 1)
    }

    pub fn no_answer(waited: Duration) -> Self {
        let cause = format!("no answer in {} seconds", waited.as_secs());
        Self::new(Error::Unreachable(cause), ATTEMPTS_WITHOUT_ANSWER)
    }

    /// An answer with a 4xx or 5xx status.
    pub fn refusal(head: &Parts, body: &str, secrecy: Secrecy) -> Self {
        let status = parse_status(head, body);
        let retry_after = retry_after(head, &status);
        let error = error_for(status, secrecy);
        if !matches!(
            error,
            Error::Rejected {
                code: 429 | 500..,
                ..
            }
        ) {
            return Self::permanent(error);
        }
        Self {
            error,
            max_attempts: ATTEMPTS,
            retry_after,
        }
    }
}

/// The request did not reach the server, or its answer was cut off.
impl From<kube::Error> for Failure {
    fn from(error: kube::Error) -> Self {
        let mut cause: &(dyn StdError + 'static) = &error;
        while let Some(deeper) = cause.source() {
            // An `AuthError` quotes what a credential plugin printed.
            if deeper.is::<AuthError>() {
                return Self::permanent(Error::no_credentials());
            }
            cause = deeper;
        }
        let root_cause = cause.to_string();
        // The TLS library is the caller's choice, so its errors can only be told by their text.
        if root_cause.contains("certificate") {
            return Self::permanent(Error::Unreachable(root_cause));
        }
        Self::new(Error::Unreachable(root_cause), ATTEMPTS)
    }
}

/// A proxy in front of the server may answer with any text instead of a `Status`.
fn parse_status(head: &Parts, body: &str) -> Status {
    let mut status = match serde_json::from_str::<Status>(body) {
        Ok(status) if status.is_failure() => status,
        _ => Status::failure(body.trim(), "Unknown"),
    };
    status.code = head.status.as_u16();
    status
}

fn retry_after(head: &Parts, status: &Status) -> Duration {
    let header = head.headers.get(RETRY_AFTER);
    let in_header = header.and_then(|seconds| seconds.to_str().ok()?.parse().ok());
    let in_body = status
        .details
        .as_ref()
        .map(|details| details.retry_after_seconds);
    let seconds = in_header.or(in_body).unwrap_or(0);
    Duration::from_secs(seconds.into()).min(LONGEST_RETRY_AFTER)
}

fn error_for(status: Status, secrecy: Secrecy) -> Error {
    // The server answers 500 for a manifest that does not fit its schema, and no retry helps.
    let misfits_schema = status
        .message
        .starts_with("failed to create typed patch object");
    let code = if misfits_schema { 422 } else { status.code };
    let message = shorten(&status.message, LONGEST_MESSAGE);
    match (code, secrecy) {
        (401, _) => {
            Error::Unauthorized("the API server does not accept the credentials".to_owned())
        }
        (403, _) => Error::Forbidden(message),
        (400 | 422 | 500.., Secrecy::Secret) => Error::rejected(code, withheld_message(&status)),
        (_, Secrecy::Secret) => Error::rejected(code, message),
        (_, Secrecy::Public) => Error::Rejected {
            code,
            message,
            source: Some(Arc::new(status)),
        },
    }
}

/// Names the fields of a Secret that the server refuses, and leaves out its words.
fn withheld_message(status: &Status) -> String {
    let mut message = "the Secret is refused".to_owned();
    if let Some(details) = &status.details
        && !details.causes.is_empty()
    {
        let fields: Vec<_> = details.causes.iter().map(|cause| &*cause.field).collect();
        message += &format!(" at {}", fields.join(", "));
    }
    message + "; the answer may quote its values and is withheld, but `installplan check` says why"
}
