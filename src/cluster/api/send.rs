//! Delivers one request, and rides out overload and dropped connections.

use http::header::{ACCEPT, HeaderValue};
use kube::client::Body;
use serde_json::Value;
use tokio::time::timeout;

use super::failure::{Failure, Secrecy};
use super::{Api, reply, retry};
use crate::yaml::json;

pub(super) type HttpRequest = http::Request<Vec<u8>>;

impl Api {
    /// Sends the request until it gets an answer that another attempt would not change.
    pub(super) async fn send(
        &self,
        request: &HttpRequest,
        secrecy: Secrecy,
    ) -> Result<Value, Failure> {
        let mut attempt = 1;
        loop {
            let answer = timeout(self.request_timeout, self.send_once(request, secrecy)).await;
            let failure = match answer {
                Ok(Ok(object)) => return Ok(object),
                Ok(Err(failure)) => failure,
                Err(_) => Failure::no_answer(self.request_timeout),
            };
            let pause = retry::backoff(attempt).max(failure.retry_after);
            if attempt >= failure.max_attempts || !self.sleep_within_deadline(pause).await {
                return Err(failure);
            }
            // The error's text stays out of the event, because the server may quote the body.
            tracing::warn!(
                method = %request.method(),
                path = request.uri().path(),
                attempt,
                cause = ?failure.error.kind(),
                ?pause,
                "retrying"
            );
            attempt += 1;
        }
    }

    /// Uses `Client::send`, because kube's other methods log a refusal whole, and the refusal of a
    /// Secret can quote its values.
    async fn send_once(&self, request: &HttpRequest, secrecy: Secrecy) -> Result<Value, Failure> {
        let mut outgoing = request.clone().map(Body::from);
        let json_only = HeaderValue::from_static("application/json");
        outgoing.headers_mut().insert(ACCEPT, json_only);

        let (head, body) = self.client.send(outgoing).await?.into_parts();
        tracing::debug!(
            method = %request.method(),
            path = request.uri().path(),
            status = head.status.as_u16(),
            "request"
        );
        let bytes = body.collect_bytes().await?;
        if !head.status.is_success() {
            let text = String::from_utf8_lossy(&bytes);
            return Err(Failure::refusal(request, &head, &text, secrecy));
        }
        let object = str::from_utf8(&bytes).ok().and_then(json::read_object);
        object.ok_or_else(|| Failure::permanent(reply::unexpected(request, "a JSON object")))
    }
}
