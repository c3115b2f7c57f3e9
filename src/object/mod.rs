//! Kubernetes objects: identity, scope, quantities and equality by value.

mod digest;
mod fields;
mod id;
pub(crate) mod kinds;
mod manifest;
mod names;
pub(crate) mod quantity;
pub(crate) mod quantity_paths;
pub(crate) mod secret;

pub(crate) use digest::{Digest, Encoder};
pub(crate) use fields::{FieldPath, Fields, Segment, path};
pub use id::ObjectId;
pub(crate) use id::split_api_version;
pub(crate) use manifest::Manifest;
pub use names::{CsvName, PackageName};
pub(crate) use names::{NameRule, shorten};
