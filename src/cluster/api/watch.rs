//! Waits for one object to reach a state.

use std::pin::pin;
use std::time::Duration;

use futures::AsyncBufReadExt;
use kube::core::params::WatchParams;
use serde_json::Value;
use tokio::time::{Instant, timeout_at};

use super::send::HttpRequest;
use super::{Api, Collection, LONGEST_REQUEST_TIMEOUT, reply};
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
            let events = self.judge_events(&request, name, &mut judge);
            if let Ok(outcome) = timeout_at(give_up, events).await
                && let Some(answer) = outcome?
            {
                return Ok(Some(answer));
            }
            if !self.sleep_within_deadline(PAUSE_BETWEEN_WATCHES).await {
                tracing::warn!(path = request.uri().path(), name, "gave up waiting");
                return Ok(None);
            }
        }
    }

    /// Follows one watch. Returns `None` if it is refused or ends before `judge` gives an answer.
    async fn judge_events<T>(
        &self,
        request: &HttpRequest,
        name: &str,
        judge: &mut impl FnMut(Option<&Value>) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        let Ok(stream) = self.client.request_stream(request.clone()).await else {
            return Ok(None);
        };
        let mut stream = pin!(stream);
        loop {
            let mut line = Vec::new();
            let read = stream.read_until(b'\n', &mut line).await;
            // A line without its end is what a dropped connection leaves.
            if read.is_err() || !line.ends_with(b"\n") {
                return Ok(None);
            }
            let answer = match Event::parse(&line, name) {
                Some(Event::Exists(object)) => judge(Some(&object)),
                Some(Event::Deleted) => judge(None),
                Some(Event::Nothing) => None,
                Some(Event::Failed) => return Ok(None),
                None => return Err(reply::unexpected(request, "a watch of that object")),
            };
            if answer.is_some() {
                return Ok(answer);
            }
        }
    }
}

/// What one line of a watch says about the object.
enum Event {
    Exists(Value),
    Deleted,
    /// The line only keeps the watch alive.
    Nothing,
    /// The server has ended the watch, for example because its resource version is too old.
    Failed,
}

impl Event {
    fn parse(line: &[u8], name: &str) -> Option<Self> {
        let line = str::from_utf8(line).ok()?.trim();
        if line.is_empty() {
            return Some(Self::Nothing);
        }
        let mut event = json::read_object(line)?;
        let object = event.remove("object")?;
        match event["type"].text() {
            "ADDED" | "MODIFIED" if reply::is_object(&object, name) => Some(Self::Exists(object)),
            "DELETED" if reply::is_object(&object, name) => Some(Self::Deleted),
            "BOOKMARK" => Some(Self::Nothing),
            "ERROR" => Some(Self::Failed),
            _ => None,
        }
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
