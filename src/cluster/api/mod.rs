//! The calls that one operation makes to the API server.
//!
//! A caller finds a [`Collection`] (`discovery`), and reads or writes its objects with the verbs in
//! this file, or waits for one (`watch`). kube builds each request. `send` delivers it, trying
//! again as `retry` allows, and `failure` turns a bad answer into an [`Error`].
//!
//! Objects are plain JSON, because a bundle can hold any kind.

mod collection;
mod discovery;
mod failure;
mod retry;
mod send;
mod watch;

use std::time::Duration;

use kube::core::params::{
    DeleteParams, GetParams, ListParams, Patch, PatchParams, PostParams, Preconditions,
};
use serde_json::Value;
use tokio::time::Instant;

pub(super) use collection::Collection;

use super::{DryRun, Error};
use crate::object::Fields;
use crate::yaml::json;
use discovery::DiscoveryCache;
use failure::Secrecy;
use send::HttpRequest;

/// The field manager that the server records for our writes.
pub(super) const MANAGER: &str = "installplan";
const PAGE_SIZE: u32 = 100;
const SHORTEST_REQUEST_TIMEOUT: Duration = Duration::from_secs(2);
const LONGEST_REQUEST_TIMEOUT: Duration = Duration::from_secs(40);
/// Longer timeouts would overflow the clock.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 3600);

/// A client for the length of one operation, with that operation's deadline.
pub(super) struct Api {
    client: kube::Client,
    dry_run: DryRun,
    /// No retry and no wait goes on past this.
    deadline: Instant,
    request_timeout: Duration,
    discovery: DiscoveryCache,
}

impl Api {
    pub fn new(client: kube::Client, dry_run: DryRun, timeout: Duration) -> Self {
        Self {
            client,
            dry_run,
            deadline: Instant::now() + timeout.min(LONGEST_TIMEOUT),
            request_timeout: timeout.clamp(SHORTEST_REQUEST_TIMEOUT, LONGEST_REQUEST_TIMEOUT),
            discovery: DiscoveryCache::default(),
        }
    }

    /// Whether writes leave the cluster as it is.
    pub fn is_dry(&self) -> bool {
        self.dry_run != DryRun::None
    }

    /// Reads an object, or returns `None` if it does not exist.
    pub async fn get(&self, collection: &Collection, name: &str) -> Result<Option<Value>, Error> {
        match collection.requests().get(name, &GetParams::default()) {
            Ok(request) => self.read(request).await,
            // No object can have a name that is not one segment of a path, such as `a/b` or `..`.
            Err(kube::core::request::Error::Validation(_)) => Ok(None),
            Err(error) => Err(Error::bad_request(error)),
        }
    }

    /// Reads all objects that match a label selector. The empty selector matches every object.
    pub async fn list(&self, collection: &Collection, selector: &str) -> Result<Vec<Value>, Error> {
        let mut params = ListParams::default().labels(selector).limit(PAGE_SIZE);
        let mut objects = Vec::new();
        loop {
            let request = collection.requests().list(&params);
            let request = request.map_err(Error::bad_request)?;
            let mut page = self.read(request).await?.unwrap_or_default();
            if let Some(Value::Array(items)) = page.remove("items") {
                objects.extend(items);
            }
            let next_page = page["metadata"]["continue"].text();
            if next_page.is_empty() {
                return Ok(objects);
            }
            params = params.continue_token(next_page);
        }
    }

    /// Whether the collection holds any object.
    pub async fn has_objects(&self, collection: &Collection) -> Result<bool, Error> {
        let params = ListParams::default().limit(1);
        let request = collection.requests().list(&params);
        let page = self.read(request.map_err(Error::bad_request)?).await?;
        Ok(page.is_some_and(|page| !page["items"].is_blank()))
    }

    /// Creates an object. It is a conflict if one of that name exists.
    pub async fn create(&self, collection: &Collection, object: &Value) -> Result<Value, Error> {
        let params = self.post_params();
        let request = collection.requests().create(&params, Vec::new());
        self.write(request.map_err(Error::bad_request)?, object)
            .await
    }

    /// Replaces an object. It is a conflict if its resource version is no longer the current one.
    pub async fn replace(
        &self,
        collection: &Collection,
        name: &str,
        object: &Value,
    ) -> Result<Value, Error> {
        let params = self.post_params();
        let request = collection.requests().replace(name, &params, Vec::new());
        self.write(request.map_err(Error::bad_request)?, object)
            .await
    }

    /// Like [`Api::replace`], for the status subresource.
    pub async fn replace_status(
        &self,
        collection: &Collection,
        name: &str,
        object: &Value,
    ) -> Result<Value, Error> {
        let params = self.post_params();
        let requests = collection.requests();
        let request = requests.replace_subresource("status", name, &params, Vec::new());
        self.write(request.map_err(Error::bad_request)?, object)
            .await
    }

    /// Sends a JSON merge patch. A resource version in the patch is a precondition.
    pub async fn merge(
        &self,
        collection: &Collection,
        name: &str,
        patch: &Value,
    ) -> Result<Value, Error> {
        let params = self.patch_params();
        let request = collection
            .requests()
            .patch(name, &params, &Patch::Merge(()));
        self.write(request.map_err(Error::bad_request)?, patch)
            .await
    }

    /// Sends a server-side apply, which takes over the fields that other managers have set.
    pub async fn apply(
        &self,
        collection: &Collection,
        name: &str,
        object: &Value,
    ) -> Result<Value, Error> {
        let params = self.patch_params().force();
        let request = collection
            .requests()
            .patch(name, &params, &Patch::Apply(()));
        self.write(request.map_err(Error::bad_request)?, object)
            .await
    }

    /// Deletes exactly the object that was read. It is a conflict if the object has changed since,
    /// and fine if it is gone.
    pub async fn delete(&self, collection: &Collection, live: &Value) -> Result<(), Error> {
        let metadata = &live["metadata"];
        let mut params = DeleteParams::background().preconditions(Preconditions {
            uid: metadata["uid"].as_str().map(str::to_owned),
            resource_version: metadata["resourceVersion"].as_str().map(str::to_owned),
        });
        params.dry_run = self.is_dry();
        let name = metadata["name"].text();
        let request = collection.requests().delete(name, &params);
        let request = request.map_err(Error::bad_request)?;
        match self.send_write(&request, name, Secrecy::Public).await {
            Err(error) if !error.has_code(404) => Err(error),
            _ => Ok(()),
        }
    }

    fn post_params(&self) -> PostParams {
        PostParams {
            dry_run: self.is_dry(),
            field_manager: Some(MANAGER.to_owned()),
        }
    }

    fn patch_params(&self) -> PatchParams {
        PatchParams {
            dry_run: self.is_dry(),
            field_manager: Some(MANAGER.to_owned()),
            ..PatchParams::default()
        }
    }

    /// Sends a GET, and returns `None` for "not found".
    async fn read(&self, request: HttpRequest) -> Result<Option<Value>, Error> {
        match self.send(&request, Secrecy::Public).await {
            Ok(answer) => Ok(Some(answer)),
            Err(error) if error.has_code(404) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Gives the request its body and sends it. Returns the object as the server stores it, or
    /// the body itself in a client dry run.
    async fn write(&self, mut request: HttpRequest, body: &Value) -> Result<Value, Error> {
        // The server reads an apply as YAML, so the body is our JSON, which is spelled as Go's.
        *request.body_mut() = json::to_string(body).into_bytes();
        let name = body["metadata"]["name"].text();
        let stored = self.send_write(&request, name, Secrecy::of(body)).await?;
        Ok(stored.unwrap_or_else(|| body.clone()))
    }

    /// Returns `None` in a client dry run, which sends nothing.
    async fn send_write(
        &self,
        request: &HttpRequest,
        name: &str,
        secrecy: Secrecy,
    ) -> Result<Option<Value>, Error> {
        if self.dry_run == DryRun::Client {
            return Ok(None);
        }
        let answer = self.send(request, secrecy).await?;
        tracing::info!(
            method = %request.method(),
            path = request.uri().path(),
            name = answer["metadata"]["name"].as_str().unwrap_or(name),
            dry_run = self.is_dry(),
            "wrote"
        );
        Ok(Some(answer))
    }
}
