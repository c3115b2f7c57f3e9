//! Waits for one object to reach a state.

use std::pin::pin;
use std::time::Duration;

use futures::{AsyncBufReadExt, StreamExt};
use kube::core::params::WatchParams;
use serde_json::Value;
use tokio::time::{Instant, timeout_at};

use super::send::HttpRequest;
use super::{Api, Collection, LONGEST_REQUEST_TIMEOUT};
use crate::cluster::Error;
use crate::object::Fields;
use crate::yaml::json;

/// A watch can end at any time and can miss a deletion, so each is short and follows a fresh read.
const WATCH_SECONDS: u32 = 10;
const PAUSE_BETWEEN_WATCHES: Duration = Duration::from_millis(200);
/// With no resource version, a watch starts with the object as it is now.
const FROM_NOW: &str = "";

impl Api {
    /// Shows `judge` each state of an object, or `None` when it is gone, until `judge` gives an
    /// answer. Returns `None` if time runs out first.
    pub async fn watch<T>(
        &self,
        collection: &Collection,
        name: &str,
        mut judge: impl FnMut(Option<&Value>) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        let params = WatchParams::default()
            .fields(&name_selector(name))
            .timeout(WATCH_SECONDS)
            .disable_bookmarks();
        let request = collection.requests().watch(&params, FROM_NOW);
        let request = request.map_err(Error::bad_request)?;
        loop {
            let live = self.get(collection, name).await?;
            if let Some(answer) = judge(live.as_ref()) {
                return Ok(Some(answer));
            }

            tracing::debug!(path = request.uri().path(), name, "waiting");
            let give_up = self.deadline.min(Instant::now() + LONGEST_REQUEST_TIMEOUT);
            let events = self.judge_events(request.clone(), &mut judge);
            if let Ok(Some(answer)) = timeout_at(give_up, events).await {
                return Ok(Some(answer));
            }
            if !self.sleep_within_deadline(PAUSE_BETWEEN_WATCHES).await {
                tracing::warn!(path = request.uri().path(), name, "gave up waiting");
                return Ok(None);
            }
        }
    }

    /// Follows one watch. Returns `None` if it ends or fails before `judge` gives an answer.
    async fn judge_events<T>(
        &self,
        request: HttpRequest,
        judge: &mut impl FnMut(Option<&Value>) -> Option<T>,
    ) -> Option<T> {
        let stream = self.client.request_stream(request).await.ok()?;
        let mut lines = pin!(stream.lines());
        while let Some(Ok(line)) = lines.next().await {
            let event = json::read_object(&line)?;
            let answer = match event["type"].text() {
                "ADDED" | "MODIFIED" => judge(Some(&event["object"])),
                "DELETED" => judge(None),
                _ => return None,
            };
            if answer.is_some() {
                return answer;
            }
        }
        None
    }
}

/// The name of a role may hold the characters that separate the terms of a field selector.
fn name_selector(name: &str) -> String {
    let escaped = name
        .replace('\\', r"\\")
        .replace(',', r"\,")
        .replace('=', r"\=");
    format!("metadata.name={escaped}")
}
