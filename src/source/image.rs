//! OCI images: from an index or manifest, through verified layers, to a bundle's files.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::Files;
use super::archive::{self, Role};
use super::files::{MAX_BUNDLE_BYTES, too_large};
use super::tree::Tree;
use crate::finding::{Code, Error, Finding};
use crate::object::Digest;

/// What registries allow a manifest.
pub(super) const MAX_MANIFEST_BYTES: u64 = 4 << 20;
const MAX_LAYERS: usize = 256;
const MAX_INDEX_DEPTH: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Manifest,
    Layer,
}

/// Where an image's content is kept.
pub(super) trait Store {
    /// Content that should have this digest and size. The caller verifies it.
    fn fetch(&mut self, part: Part, digest: Digest, size: u64) -> Result<Vec<u8>, Error>;
}

#[derive(Deserialize)]
struct Descriptor {
    digest: Digest,
    size: u64,
    platform: Option<Platform>,
    #[serde(default)]
    annotations: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Platform {
    os: String,
    architecture: String,
}

#[derive(Deserialize)]
struct IndexOrManifest {
    manifests: Option<Vec<Descriptor>>,
    layers: Option<Vec<Descriptor>>,
}

impl Descriptor {
    fn tag(&self) -> Option<&str> {
        self.annotations
            .get("org.opencontainers.image.ref.name")
            .map(String::as_str)
    }

    fn fetch(
        &self,
        label: &str,
        store: &mut dyn Store,
        part: Part,
        limit: u64,
    ) -> Result<Vec<u8>, Error> {
        if self.size > limit {
            return Err(too_large(label, &self.digest.to_string(), limit).into());
        }
        let bytes = store.fetch(part, self.digest, self.size)?;
        verify(label, self.digest, Digest::of(&bytes))?;
        Ok(bytes)
    }
}

pub(super) fn corrupt(label: &str, message: String) -> Error {
    Finding::new(
        Code::CorruptArchive,
        message,
        "build, push or download the image again",
    )
    .in_file(label)
    .into()
}

pub(super) fn verify(label: &str, expected: Digest, actual: Digest) -> Result<(), Error> {
    if expected == actual {
        return Ok(());
    }
    Err(corrupt(
        label,
        format!("content is cut short or corrupt: its digest is {actual}, not {expected}"),
    ))
}

pub(super) fn parse<T: DeserializeOwned>(label: &str, bytes: &[u8]) -> Result<T, Error> {
    serde_json::from_slice(bytes)
        .map_err(|error| corrupt(label, format!("the image's manifest is invalid: {error}")))
}

pub(super) fn several_images(label: &str, transport: &str, tags: Vec<&str>) -> Error {
    let message = format!(
        "this does not hold exactly one image that matches; its tags are [{}]",
        tags.join(", ")
    );
    let hint = format!(
        "name one, as in {transport}:{label}:{}",
        tags.first().unwrap_or(&"TAG")
    );
    Finding::new(Code::NotABundle, message, hint)
        .in_file(label)
        .into()
}

/// `top` is an index or a manifest. `tag` chooses among the images of a layout.
pub(super) fn read(
    label: &str,
    store: &mut dyn Store,
    top: &[u8],
    mut tag: Option<&str>,
) -> Result<Files, Error> {
    let mut current: IndexOrManifest = parse(label, top)?;
    for _ in 0..MAX_INDEX_DEPTH {
        let Some(listed) = &current.manifests else {
            break;
        };
        let chosen = choose(listed, tag.take()).ok_or_else(|| {
            several_images(
                label,
                "oci",
                listed.iter().filter_map(Descriptor::tag).collect(),
            )
        })?;
        current = parse(
            label,
            &chosen.fetch(label, store, Part::Manifest, MAX_MANIFEST_BYTES)?,
        )?;
    }
    let Some(descriptors) = current.layers.filter(|layers| layers.len() <= MAX_LAYERS) else {
        return Err(corrupt(
            label,
            format!("the image has no OCI or Docker v2 manifest of up to {MAX_LAYERS} layers"),
        ));
    };
    if descriptors
        .iter()
        .fold(0, |total: u64, layer| total.saturating_add(layer.size))
        > MAX_BUNDLE_BYTES
    {
        return Err(too_large(label, "the image", MAX_BUNDLE_BYTES).into());
    }
    let mut layers = Layers::new(label);
    for descriptor in descriptors {
        layers.add(&descriptor.fetch(label, store, Part::Layer, MAX_BUNDLE_BYTES)?)?;
    }
    layers.into_files()
}

/// A bundle is the same on every platform, so the choice only has to be the same on every machine.
fn choose<'d>(listed: &'d [Descriptor], tag: Option<&str>) -> Option<&'d Descriptor> {
    let is_attestation = |image: &Descriptor| {
        image
            .platform
            .as_ref()
            .is_some_and(|platform| platform.os == "unknown")
    };
    let images: Vec<_> = listed
        .iter()
        .filter(|i| !is_attestation(i) && (tag.is_none() || i.tag() == tag))
        .collect();
    let first = *images.first()?;
    let is_variant = |image: &&Descriptor| image.platform.is_some() && image.tag() == first.tag();
    if !images.iter().all(is_variant) && images.iter().any(|image| image.digest != first.digest) {
        return None;
    }
    let is_usual = |platform: &Platform| platform.os == "linux" && platform.architecture == "amd64";
    Some(
        images
            .into_iter()
            .find(|image| image.platform.as_ref().is_some_and(is_usual))
            .unwrap_or(first),
    )
}

pub(super) struct Layers<'l> {
    label: &'l str,
    tree: Tree,
    allowance: u64,
}

impl<'l> Layers<'l> {
    pub fn new(label: &'l str) -> Self {
        Self {
            label,
            tree: Tree::default(),
            allowance: MAX_BUNDLE_BYTES,
        }
    }

    /// Returns the digest of the uncompressed layer.
    pub fn add(&mut self, mut layer: &[u8]) -> Result<Digest, Error> {
        let unpacked = archive::unpack(self.label, &mut layer, Role::Layer, &mut self.allowance)?;
        self.tree.overlay(unpacked.entries);
        Ok(unpacked.digest)
    }

    pub fn into_files(self) -> Result<Files, Error> {
        if !self.tree.has_manifests() {
            let message = "the image is not a bundle: it has no /manifests";
            let hint = "name the bundle image, often called NAME-bundle, not the operator's or the catalog's image";
            return Err(Finding::new(Code::NotABundle, message, hint)
                .in_file(self.label)
                .into());
        }
        self.tree.bundle_files(self.label, "")
    }
}
