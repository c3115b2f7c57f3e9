//! Reads a bundle's files out of an OCI image, wherever the image is stored.
//!
//! [`read`] follows indexes down to one image's manifest, fetches its layers from a [`Store`], and
//! stacks them in [`Layers`]. Everything that is fetched is checked against its digest.

use std::collections::BTreeMap;
use std::io::Read;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::Files;
use super::archive::{self, ArchiveKind};
use super::config::Config;
use super::files::{MAX_BUNDLE_BYTES, too_large};
use super::tree::Tree;
use crate::finding::{Code, Error, Finding};
use crate::object::Digest;

/// The largest manifest that registries accept.
pub(super) const MAX_MANIFEST_BYTES: u64 = 4 << 20;
/// Hardly any bundle's image is larger, and every catalog's that can be run is.
const USUAL_BUNDLE_BYTES: u64 = 8 << 20;
const MAX_LAYERS: usize = 256;
const MAX_INDEX_DEPTH: usize = 4;
/// The annotation that holds an image's tag in an OCI layout.
const TAG_ANNOTATION: &str = "org.opencontainers.image.ref.name";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ContentKind {
    /// An image's manifest, or an index of manifests.
    Manifest,
    Config,
    Layer,
}

impl ContentKind {
    fn size_limit(self) -> u64 {
        match self {
            Self::Manifest | Self::Config => MAX_MANIFEST_BYTES,
            Self::Layer => MAX_BUNDLE_BYTES,
        }
    }
}

/// Where an image's content is kept: a registry, or an OCI layout.
pub(super) trait Store {
    /// Fetches the content that should have this digest and size. The caller verifies it.
    fn fetch(&mut self, kind: ContentKind, digest: Digest, size: u64) -> Result<Vec<u8>, Error>;

    /// Lets `read` go through a layer of any size. After a failure it may be called again, with the
    /// layer from its start.
    fn stream(&mut self, digest: Digest, size: u64, read: &mut ReadLayer) -> Result<(), Error>;
}

/// Reads a layer to its end, and verifies it.
pub(super) type ReadLayer<'r> = dyn FnMut(&mut dyn Read) -> Result<(), Error> + 'r;

/// A function like [`read`], which takes from an image what its caller is after.
pub(super) type ReadImage<T> = fn(&str, &mut dyn Store, &[u8], Option<&str>) -> Result<T, Error>;

/// The manifest of one image.
pub(super) struct Manifest {
    config: Option<Descriptor>,
    /// Lowest first.
    pub layers: Vec<Descriptor>,
}

/// An index has `manifests`, and an image's manifest has `layers`.
#[derive(Deserialize)]
struct IndexOrManifest {
    manifests: Option<Vec<Descriptor>>,
    config: Option<Descriptor>,
    layers: Option<Vec<Descriptor>>,
}

/// A reference to a manifest, a configuration or a layer.
#[derive(Deserialize)]
pub(super) struct Descriptor {
    pub digest: Digest,
    pub size: u64,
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
    let manifest = Manifest::find(label, store, top, tag)?;
    // A bundle needs nothing from its configuration, so that is fetched only in case of doubt.
    if manifest.total_size() > USUAL_BUNDLE_BYTES {
        manifest.refuse_catalog(label, store)?;
    }
    if manifest.total_size() > MAX_BUNDLE_BYTES {
        return Err(too_large(label, "the image", MAX_BUNDLE_BYTES).into());
    }
    let files = manifest.bundle_files(label, store);
    if let Err(error) = &files
        && (error.has_code(Code::NotABundle) || error.has_code(Code::LimitExceeded))
    {
        manifest.refuse_catalog(label, store)?;
    }
    files
}

impl Manifest {
    /// The image under `top`, an index or a manifest. `tag` chooses among a layout's images.
    pub fn find(
        label: &str,
        store: &mut dyn Store,
        top: &[u8],
        tag: Option<&str>,
    ) -> Result<Self, Error> {
        let found = follow_indexes(label, store, top, tag)?;
        let Some(layers) = found.layers.filter(|layers| layers.len() <= MAX_LAYERS) else {
            let message =
                format!("the image has no OCI or Docker v2 manifest of up to {MAX_LAYERS} layers");
            return Err(corrupt(label, message));
        };
        Ok(Self {
            config: found.config,
            layers,
        })
    }

    pub fn config(&self, label: &str, store: &mut dyn Store) -> Result<Config, Error> {
        let Some(descriptor) = &self.config else {
            return Ok(Config::default());
        };
        let bytes = descriptor.fetch_verified(label, store, ContentKind::Config)?;
        parse(label, &bytes)
    }

    fn total_size(&self) -> u64 {
        let mut total: u64 = 0;
        for layer in &self.layers {
            total = total.saturating_add(layer.size);
        }
        total
    }

    fn refuse_catalog(&self, label: &str, store: &mut dyn Store) -> Result<(), Error> {
        match self.config(label, store) {
            Ok(config) => config.refuse_catalog(label),
            Err(_) => Ok(()),
        }
    }

    fn bundle_files(&self, label: &str, store: &mut dyn Store) -> Result<Files, Error> {
        let mut layers = Layers::new(label);
        for descriptor in &self.layers {
            let layer = descriptor.fetch_verified(label, store, ContentKind::Layer)?;
            layers.add(&layer)?;
        }
        layers.into_files()
    }
}

/// Follows indexes, which may be nested, until it reaches something that is no index.
fn follow_indexes(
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
