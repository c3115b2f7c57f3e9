//! Asks the server which kinds it serves, where, and with which schemas.
//!
//! A document is fetched again whenever it lacks what is looked for, because an operation may have
//! created a CRD since it was read.

use std::collections::HashMap;
use std::sync::Arc;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{APIGroupList, APIResource, APIResourceList};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::Mutex;

use super::collection::api_version_path;
use super::{Api, Collection};
use crate::cluster::Error;
use crate::object::{ObjectId, kinds};

/// The documents that were read, by API version. A lock is held during a fetch, so that concurrent
/// steps share one download.
#[derive(Default)]
pub(super) struct DiscoveryCache {
    resources: Mutex<HashMap<String, APIResourceList>>,
    openapi: Mutex<HashMap<String, Arc<Value>>>,
}

impl Api {
    /// Where an object lives, or `None` if the cluster does not serve its kind in this version.
    pub async fn collection(
        &self,
        api_version: &str,
        id: &ObjectId,
        default_namespace: &str,
    ) -> Result<Option<Collection>, Error> {
        let namespace = id.namespace.as_deref().unwrap_or(default_namespace);
        self.collection_of(api_version, &id.kind, namespace).await
    }

    /// Where one of OLM's kinds lives. It is an error if OLM is not installed.
    pub async fn olm_collection(
        &self,
        kind: &'static str,
        namespace: &str,
    ) -> Result<Collection, Error> {
        let collection = self.collection_of(kinds::OLM_API, kind, namespace).await?;
        collection.ok_or(Error::OlmMissing(kind))
    }

    /// Whether the cluster serves this kind, and outside of any namespace.
    pub async fn is_cluster_scoped(&self, api_version: &str, kind: &str) -> Result<bool, Error> {
        let resource = self.resource(api_version, kind).await?;
        Ok(resource.is_some_and(|resource| !resource.namespaced))
    }

    /// The API versions that the cluster serves for a named group, such as `apps/v1`.
    pub async fn api_versions_of(&self, group: &str) -> Result<Vec<String>, Error> {
        let served: APIGroupList = self.fetch("/apis").await?;
        let Some(group) = served.groups.into_iter().find(|each| each.name == group) else {
            return Ok(Vec::new());
        };
        let versions = group.versions.into_iter();
        Ok(versions.map(|version| version.group_version).collect())
    }

    /// The OpenAPI document of an API version, or null if there is none. The copy at hand is used
    /// if it `suffices`.
    pub async fn openapi(
        &self,
        api_version: &str,
        suffices: impl Fn(&Value) -> bool,
    ) -> Result<Arc<Value>, Error> {
        let mut cache = self.discovery.openapi.lock().await;
        if let Some(document) = cache.get(api_version)
            && suffices(document)
        {
            return Ok(document.clone());
        }
        let path = format!("/openapi/v3{}", api_version_path(api_version));
        let document = Arc::new(self.fetch_json(&path).await?);
        cache.insert(api_version.to_owned(), document.clone());
        Ok(document)
    }

    async fn collection_of(
        &self,
        api_version: &str,
        kind: &str,
        namespace: &str,
    ) -> Result<Option<Collection>, Error> {
        let Some(resource) = self.resource(api_version, kind).await? else {
            return Ok(None);
        };
        let scope = resource.namespaced.then_some(namespace);
        Ok(Some(Collection::new(api_version, scope, &resource.name)))
    }

    async fn resource(&self, api_version: &str, kind: &str) -> Result<Option<APIResource>, Error> {
        let mut cache = self.discovery.resources.lock().await;
        if let Some(served) = cache.get(api_version)
            && let Some(resource) = find_kind(served, kind)
        {
            return Ok(Some(resource.clone()));
        }
        let served: APIResourceList = self.fetch(&api_version_path(api_version)).await?;
        let resource = find_kind(&served, kind).cloned();
        cache.insert(api_version.to_owned(), served);
        Ok(resource)
    }

    /// A discovery document, which is empty if the server has none at this path.
    async fn fetch<T: DeserializeOwned + Default>(&self, path: &str) -> Result<T, Error> {
        let document = self.fetch_json(path).await?;
        Ok(T::deserialize(document).unwrap_or_default())
    }

    async fn fetch_json(&self, path: &str) -> Result<Value, Error> {
        let request = http::Request::get(path).body(Vec::new());
        let request = request.map_err(Error::bad_request)?;
        Ok(self.read(request).await?.unwrap_or_default())
    }
}

/// Skips subresources such as `deployments/status`, which have the kind of their parent.
fn find_kind<'l>(served: &'l APIResourceList, kind: &str) -> Option<&'l APIResource> {
    let mut resources = served.resources.iter();
    resources.find(|resource| resource.kind == kind && !resource.name.contains('/'))
}
