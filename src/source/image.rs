//! Reads a bundle's files out of an OCI image, wherever the image is stored.
//!
//! [`read`] follows indexes down to one image's manifest, fetches its layers from a [`Store`], and
//! stacks them in [`Layers`]. Everything that is fetched is checked against its digest.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::Files;
use super::archive::{self, ArchiveKind};
use super::files::{MAX_BUNDLE_BYTES, too_large};
use super::tree::Tree;
use crate::finding::{Code, Error, Finding};
use crate::object::Digest;

/// The largest manifest that registries accept.
pub(super) const MAX_MANIFEST_BYTES: u64 = 4 << 20;
const MAX_LAYERS: usize = 256;
const MAX_INDEX_DEPTH: usize = 4;
/// The annotation that holds an image's tag in an OCI layout.
const TAG_ANNOTATION: &str = "org.opencontainers.image.ref.name";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ContentKind {
    /// An image's manifest, or an index of manifests.
    Manifest,
    Layer,
}

impl ContentKind {
    fn size_limit(self) -> u64 {
        match self {
            Self::Manifest => MAX_MANIFEST_BYTES,
            Self::Layer => MAX_BUNDLE_BYTES,
        }
    }
}

/// Where an image's content is kept: a registry, or an OCI layout.
pub(super) trait Store {
    /// Fetches the content that should have this digest and size. The caller verifies it.
    fn fetch(&mut self, kind: ContentKind, digest: Digest, size: u64) -> Result<Vec<u8>, Error>;
}

/// An index has `manifests`, and an image's manifest has `layers`.
#[derive(Deserialize)]
struct IndexOrManifest {
    manifests: Option<Vec<Descriptor>>,
    layers: Option<Vec<Descriptor>>,
}

/// A reference to a manifest or a layer.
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

impl Descriptor {
    fn tag(&self) -> Option<&str> {
        self.annotations.get(TAG_ANNOTATION).map(String::as_str)
    }

    /// BuildKit lists its attestations beside the images, under the platform `unknown/unknown`.
    fn is_attestation(&self) -> bool {
        self.platform
            .as_ref()
            .is_some_and(|platform| platform.os == "unknown")
    }

    fn is_linux_amd64(&self) -> bool {
        self.platform
            .as_ref()
            .is_some_and(|platform| platform.os == "linux" && platform.architecture == "amd64")
    }

    fn fetch_verified(
        &self,
        label: &str,
        store: &mut dyn Store,
        kind: ContentKind,
    ) -> Result<Vec<u8>, Error> {
        if self.size > kind.size_limit() {
            return Err(too_large(label, &self.digest.to_string(), kind.size_limit()).into());
        }
        let bytes = store.fetch(kind, self.digest, self.size)?;
        verify(label, self.digest, Digest::of(&bytes))?;
        Ok(bytes)
    }
}

/// Reads the image under `top`, an index or a manifest. `tag` chooses among a layout's images.
pub(super) fn read(
    label: &str,
    store: &mut dyn Store,
    top: &[u8],
    tag: Option<&str>,
) -> Result<Files, Error> {
    let manifest = find_manifest(label, store, top, tag)?;
    let descriptors = match manifest.layers {
        Some(descriptors) if descriptors.len() <= MAX_LAYERS => descriptors,
        _ => {
            let message =
                format!("the image has no OCI or Docker v2 manifest of up to {MAX_LAYERS} layers");
            return Err(corrupt(label, message));
        }
    };
    if total_size(&descriptors) > MAX_BUNDLE_BYTES {
        return Err(too_large(label, "the image", MAX_BUNDLE_BYTES).into());
    }
    let mut layers = Layers::new(label);
    for descriptor in descriptors {
        let layer = descriptor.fetch_verified(label, store, ContentKind::Layer)?;
        layers.add(&layer)?;
    }
    layers.into_files()
}

/// Follows indexes, which may be nested, until it reaches something that is no index.
fn find_manifest(
    label: &str,
    store: &mut dyn Store,
    top: &[u8],
    mut tag: Option<&str>,
) -> Result<IndexOrManifest, Error> {
    let mut current: IndexOrManifest = parse(label, top)?;
    for _ in 0..MAX_INDEX_DEPTH {
        let Some(listed) = &current.manifests else {
            break;
        };
        let Some(chosen) = choose_image(listed, tag) else {
            let tags: Vec<&str> = listed.iter().filter_map(Descriptor::tag).collect();
            return Err(no_single_image(label, "oci", &tags));
        };
        let bytes = chosen.fetch_verified(label, store, ContentKind::Manifest)?;
        current = parse(label, &bytes)?;
        // Only the outermost index has tags.
        tag = None;
    }
    Ok(current)
}

/// Chooses an image from an index, or gives `None` if none or several different ones match.
fn choose_image<'d>(listed: &'d [Descriptor], tag: Option<&str>) -> Option<&'d Descriptor> {
    let candidates: Vec<&Descriptor> = listed
        .iter()
        .filter(|image| !image.is_attestation())
        .filter(|image| tag.is_none() || image.tag() == tag)
        .collect();
    let first = *candidates.first()?;
    let differ_only_in_platform = candidates
        .iter()
        .all(|image| image.platform.is_some() && image.tag() == first.tag());
    let are_identical = candidates.iter().all(|image| image.digest == first.digest);
    if !differ_only_in_platform && !are_identical {
        return None;
    }
    // A bundle is the same on every platform, so it only matters that all machines choose alike.
    let preferred = candidates.into_iter().find(|image| image.is_linux_amd64());
    Some(preferred.unwrap_or(first))
}

fn total_size(descriptors: &[Descriptor]) -> u64 {
    let mut total: u64 = 0;
    for descriptor in descriptors {
        total = total.saturating_add(descriptor.size);
    }
    total
}

/// The file system of an image, built up from its lowest layer.
pub(super) struct Layers<'l> {
    label: &'l str,
    tree: Tree,
    /// How much more all layers together may decompress to.
    remaining_bytes: u64,
}

impl<'l> Layers<'l> {
    pub fn new(label: &'l str) -> Self {
        Self {
            label,
            tree: Tree::default(),
            remaining_bytes: MAX_BUNDLE_BYTES,
        }
    }

    /// Puts a layer on top, and returns the digest of its uncompressed form.
    pub fn add(&mut self, mut layer: &[u8]) -> Result<Digest, Error> {
        let unpacked = archive::unpack(
            self.label,
            &mut layer,
            ArchiveKind::Layer,
            &mut self.remaining_bytes,
        )?;
        self.tree.overlay(unpacked.members);
        Ok(unpacked.digest)
    }

    pub fn into_files(self) -> Result<Files, Error> {
        if !self.tree.has_manifests() {
            let message = "the image is not a bundle: it has no /manifests";
            let hint = "name the bundle image, often called NAME-bundle, \
                not the operator's or the catalog's image";
            let finding = Finding::new(Code::NotABundle, message, hint);
            return Err(finding.in_file(self.label).into());
        }
        self.tree.bundle_files(self.label, "")
    }
}

pub(super) fn verify(label: &str, expected: Digest, actual: Digest) -> Result<(), Error> {
    if expected == actual {
        return Ok(());
    }
    let message =
        format!("content is cut short or corrupt: its digest is {actual}, not {expected}");
    Err(corrupt(label, message))
}

/// Parses one of the JSON documents that describe an image.
pub(super) fn parse<T: DeserializeOwned>(label: &str, bytes: &[u8]) -> Result<T, Error> {
    serde_json::from_slice(bytes)
        .map_err(|error| corrupt(label, format!("the image's manifest is invalid: {error}")))
}

pub(super) fn corrupt(label: &str, message: impl Into<String>) -> Error {
    let hint = "build, push or download the image again";
    let finding = Finding::new(Code::CorruptArchive, message, hint);
    finding.in_file(label).into()
}

/// The error for a layout or archive in which no image matches, or several do.
pub(super) fn no_single_image(label: &str, transport: &str, tags: &[&str]) -> Error {
    let all_tags = tags.join(", ");
    let message =
        format!("this does not hold exactly one image that matches; its tags are [{all_tags}]");
    let example_tag = tags.first().unwrap_or(&"TAG");
    let hint = format!("name one, as in {transport}:{label}:{example_tag}");
    let finding = Finding::new(Code::NotABundle, message, hint);
    finding.in_file(label).into()
}
