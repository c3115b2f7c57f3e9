//! Requests with retries, discovery, and waiting.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::{AsyncBufReadExt, StreamExt};
use http::Method;
use serde_json::{Value, json};
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::{DryRun, Error};
use crate::object::{Fields, ObjectId, kinds};
use crate::yaml::json;

pub(super) const MANAGER: &str = "installplan";
const ATTEMPTS: u32 = 7;
const LONGEST_REQUEST: Duration = Duration::from_secs(40);
/// Longer timeouts would overflow the clock.
const LONGEST_WAIT: Duration = Duration::from_secs(365 * 24 * 3600);

/// The URL path of all objects of one kind, in one namespace or in all.
#[derive(Clone)]
pub(super) struct Collection(pub String);

impl Collection {
    pub fn new(api_version: &str, namespace: Option<&str>, plural: &str) -> Self {
        let scope = namespace
            .map(|namespace| format!("/namespaces/{}", escape(namespace)))
            .unwrap_or_default();
        Self(format!(
            "{}{scope}/{}",
            api_root(api_version),
            escape(plural)
        ))
    }

    pub fn config_maps(namespace: Option<&str>) -> Self {
        Self::new("v1", namespace, "configmaps")
    }

    pub fn item(&self, name: &str) -> String {
        format!("{}/{}", self.0, escape(name))
    }
}

pub(super) fn api_root(api_version: &str) -> String {
    match api_version.split_once('/') {
        Some((group, version)) => format!("/apis/{}/{}", escape(group), escape(version)),
        None => format!("/api/{}", escape(api_version)),
    }
}

/// A name from a bundle stays one segment of a URL, whatever it holds.
fn escape(segment: &str) -> String {
    let only_dots = segment.bytes().all(|byte| byte == b'.');
    let is_plain =
        |byte: u8| !only_dots && (byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
    segment
        .bytes()
        .map(|byte| {
            if is_plain(byte) {
                char::from(byte).to_string()
            } else {
                format!("%{byte:02X}")
            }
        })
        .collect()
}

#[derive(Clone, Copy)]
pub(super) enum Write {
    Create,
    Replace,
    /// A JSON merge patch.
    Merge,
    /// Server-side apply.
    Apply,
}

pub(super) struct Api {
    client: kube::Client,
    pub dry_run: DryRun,
    deadline: Instant,
    request_timeout: Duration,
    documents: Mutex<HashMap<String, Arc<Value>>>,
}

impl Api {
    pub fn new(client: kube::Client, dry_run: DryRun, limit: Duration) -> Self {
        let (deadline, request_timeout) = (
            Instant::now() + limit.min(LONGEST_WAIT),
            limit.clamp(Duration::from_secs(2), LONGEST_REQUEST),
        );
        Self {
            client,
            dry_run,
            deadline,
            request_timeout,
            documents: Mutex::default(),
        }
    }

    pub fn is_dry(&self) -> bool {
        self.dry_run != DryRun::None
    }

    /// Sleeps before attempt number `attempt + 1`. Returns false if there is to be none.
    pub async fn sleep_before_retry(&self, attempt: u32, most: u32, asked: Duration) -> bool {
        // Jitter keeps concurrent runs from colliding again and again.
        let jitter = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), attempt) % 50;
        let pause = Duration::from_millis((25 << attempt.min(6)) + jitter).max(asked);
        let goes_on = attempt < most && Instant::now() + pause < self.deadline;
        if goes_on {
            sleep(pause).await;
        }
        goes_on
    }

    /// Runs a read and a guarded write again while another writer gets in between.
    pub async fn until_no_conflict<T, F: Future<Output = Result<T, Error>>>(
        &self,
        mut attempt: impl FnMut() -> F,
    ) -> Result<T, Error> {
        let mut count = 0;
        loop {
            count += 1;
            match attempt().await {
                Err(error)
                    if error.has_code(409)
                        && self.sleep_before_retry(count, 20, Duration::ZERO).await => {}
                result => return result,
            }
        }
    }

    async fn send(
        &self,
        method: Method,
        path: &str,
        content_type: &str,
        body: Option<&Value>,
    ) -> Result<Value, Error> {
        let bytes = body.map(json::to_string).unwrap_or_default().into_bytes();
        let mut attempt = 0;
        loop {
            attempt += 1;
            let request = http::Request::builder()
                .method(&method)
                .uri(path)
                .header("content-type", content_type);
            let request = request
                .header("accept", "application/json")
                .body(bytes.clone());
            let request = request.map_err(|error| Error::Rejected {
                code: 400,
                message: error.to_string(),
            })?;
            let (error, wait) =
                match timeout(self.request_timeout, self.client.request_text(request)).await {
                    Ok(Ok(text)) => return Ok(json::read_object(&text).unwrap_or_default()),
                    Ok(Err(error)) => {
                        classify(error, body.is_some_and(|body| body["kind"] == "Secret"))
                    }
                    Err(_) => {
                        let stalled = Error::Unreachable(format!(
                            "no answer in {} seconds",
                            self.request_timeout.as_secs()
                        ));
                        (stalled, (attempt < 2).then_some(Duration::ZERO))
                    }
                };
            match wait {
                Some(wait) if self.sleep_before_retry(attempt, ATTEMPTS, wait).await => {}
                _ => return Err(error),
            }
        }
    }

    pub async fn get(&self, path: &str) -> Result<Option<Value>, Error> {
        match self.send(Method::GET, path, "application/json", None).await {
            Err(error) if error.has_code(404) => Ok(None),
            result => result.map(Some),
        }
    }

    /// `selector` is a label selector that needs no escaping.
    pub async fn list(&self, collection: &Collection, selector: &str) -> Result<Vec<Value>, Error> {
        let (mut items, mut next) = (Vec::new(), String::new());
        loop {
            let path = format!(
                "{}?limit=100&labelSelector={selector}&continue={}",
                collection.0,
                escape(&next)
            );
            let mut page = self.get(&path).await?.unwrap_or_default();
            next = page["metadata"]["continue"].text().to_owned();
            if let Some(Value::Array(listed)) = page.remove("items") {
                items.extend(listed);
            }
            if next.is_empty() {
                return Ok(items);
            }
        }
    }

    pub async fn write(&self, how: Write, path: &str, body: &Value) -> Result<Value, Error> {
        let (method, content_type, force) = match how {
            Write::Create => (Method::POST, "application/json", ""),
            Write::Replace => (Method::PUT, "application/json", ""),
            Write::Merge => (Method::PATCH, "application/merge-patch+json", ""),
            Write::Apply => (Method::PATCH, "application/apply-patch+yaml", "&force=true"),
        };
        let dry_run = match self.dry_run {
            DryRun::Client => return Ok(body.clone()),
            DryRun::Server => "&dryRun=All",
            DryRun::None => "",
        };
        self.send(
            method,
            &format!("{path}?fieldManager={MANAGER}{force}{dry_run}"),
            content_type,
            Some(body),
        )
        .await
    }

    /// Deletes exactly the object that was read. One that changed since then is a conflict; one that is gone is fine.
    pub async fn delete(&self, path: &str, seen: &Value) -> Result<(), Error> {
        let preconditions = json!({"uid": seen["metadata"]["uid"], "resourceVersion": seen["metadata"]["resourceVersion"]});
        let mut options =
            json!({"preconditions": preconditions, "propagationPolicy": "Background"});
        match self.dry_run {
            DryRun::Client => return Ok(()),
            DryRun::Server => options["dryRun"] = json!(["All"]),
            DryRun::None => {}
        }
        match self
            .send(Method::DELETE, path, "application/json", Some(&options))
            .await
        {
            Err(error) if !error.has_code(404) => Err(error),
            _ => Ok(()),
        }
    }

    /// A discovery or OpenAPI document, fetched again unless the copy at hand `suffices`.
    pub async fn document(
        &self,
        path: &str,
        suffices: impl Fn(&Value) -> bool,
    ) -> Result<Arc<Value>, Error> {
        let mut documents = self.documents.lock().await;
        if let Some(known) = documents.get(path).filter(|known| suffices(known)) {
            return Ok(known.clone());
        }
        let fetched = Arc::new(self.get(path).await?.unwrap_or_default());
        documents.insert(path.to_owned(), fetched.clone());
        Ok(fetched)
    }

    /// Where an object lives, if the cluster serves its kind in this version.
    pub async fn collection(
        &self,
        api_version: &str,
        id: &ObjectId,
        default_namespace: &str,
    ) -> Result<Option<Collection>, Error> {
        let is_wanted = |resource: &&Value| {
            resource["kind"] == id.kind && !resource["name"].text().contains('/')
        };
        let served = self
            .document(&api_root(api_version), |known| {
                known["resources"]
                    .items()
                    .iter()
                    .any(|each| is_wanted(&each))
            })
            .await?;
        Ok(served["resources"]
            .items()
            .iter()
            .find(is_wanted)
            .map(|resource| {
                let namespace = id.namespace.as_deref().unwrap_or(default_namespace);
                Collection::new(
                    api_version,
                    Some(namespace).filter(|_| resource["namespaced"] == true),
                    resource["name"].text(),
                )
            }))
    }

    pub async fn olm_collection(
        &self,
        kind: &'static str,
        namespace: &str,
    ) -> Result<Collection, Error> {
        let found = self
            .collection(
                kinds::OLM_API,
                &ObjectId::new(kinds::OLM, kind, None, ""),
                namespace,
            )
            .await?;
        found.ok_or(Error::OlmMissing(kind))
    }

    /// Shows `judge` each state of an object, `None` when it is gone, until it answers. `None` if time runs out.
    pub async fn watch<T>(
        &self,
        collection: &Collection,
        name: &str,
        mut judge: impl FnMut(Option<&Value>) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        // A watch can end at any time and can miss a deletion, so each is short and follows a fresh read.
        let path = format!(
            "{}?watch=true&timeoutSeconds=10&fieldSelector=metadata.name%3D{}",
            collection.0,
            escape(name)
        );
        loop {
            if let Some(answer) = judge(self.get(&collection.item(name)).await?.as_ref()) {
                return Ok(Some(answer));
            }
            let events = async {
                let request = http::Request::get(&path).body(Vec::new()).ok()?;
                let mut lines =
                    std::pin::pin!(self.client.request_stream(request).await.ok()?.lines());
                while let Some(event) = json::read_object(&lines.next().await?.ok()?)
                    .filter(|event| event["type"] != "ERROR")
                {
                    if let Some(answer) =
                        judge(Some(&event["object"]).filter(|_| event["type"] != "DELETED"))
                    {
                        return Some(answer);
                    }
                }
                None
            };
            match timeout_at(self.deadline.min(Instant::now() + LONGEST_REQUEST), events).await {
                Ok(Some(answer)) => return Ok(Some(answer)),
                _ if self.sleep_before_retry(3, u32::MAX, Duration::ZERO).await => {}
                _ => return Ok(None),
            }
        }
    }
}

/// The error, and if another attempt may help, how long the server asks to wait for it.
fn classify(error: kube::Error, about_a_secret: bool) -> (Error, Option<Duration>) {
    let causes: Vec<_> = std::iter::successors(Some(&error as &dyn std::error::Error), |cause| {
        cause.source()
    })
    .collect();
    let no_credentials =
        || Error::Unauthorized("the kubeconfig's credential plugin or token failed".to_owned());
    let status = match &error {
        kube::Error::Api(status) => status,
        // These quote what a credential plugin printed.
        _ if causes
            .iter()
            .any(|cause| cause.is::<kube::client::AuthError>()) =>
        {
            return (no_credentials(), None);
        }
        _ => {
            let root = causes.last().map(ToString::to_string).unwrap_or_default();
            let lasts = root.contains("certificate");
            return (Error::Unreachable(root), (!lasts).then_some(Duration::ZERO));
        }
    };
    // The server answers 500 for a manifest that does not fit its schema.
    let code = if status
        .message
        .starts_with("failed to create typed patch object")
    {
        422
    } else {
        status.code
    };
    let details = status.details.as_ref();
    let message = match code {
        400 | 422 | 500.. if about_a_secret => {
            let fields: Vec<_> = details
                .iter()
                .flat_map(|details| &details.causes)
                .map(|cause| cause.field.as_str())
                .collect();
            let place = if fields.is_empty() {
                String::new()
            } else {
                format!(" at {}", fields.join(", "))
            };
            format!(
                "the Secret is refused{place}; the answer may quote its values and is withheld, but `installplan check` says why"
            )
        }
        _ => crate::object::shorten(&status.message, 1500),
    };
    let asked = Duration::from_secs(
        details.map_or(0, |details| details.retry_after_seconds.min(30).into()),
    );
    match code {
        401 => (
            Error::Unauthorized("the API server does not accept the credentials".to_owned()),
            None,
        ),
        403 => (Error::Forbidden(message), None),
        _ => (
            Error::Rejected { code, message },
            (code == 429 || code >= 500).then_some(asked),
        ),
    }
}
