//! Reads bundles and images that are saved on disk.
//!
//! An OCI layout is a directory or an archive with an `index.json`. What `docker save` writes is an
//! archive with a `manifest.json`. Any other archive should hold a bundle's directory itself.

use std::fs;
use std::io::BufRead;
use std::path::Path;

use serde::Deserialize;

use super::archive::{self, ArchiveKind};
use super::image::{self, ContentKind, Layers, MAX_MANIFEST_BYTES, Store};
use super::tree::Tree;
use super::{Files, MAX_BUNDLE_BYTES, read_limited, unreadable};
use crate::finding::Error;
use crate::object::Digest;

const OCI_INDEX: &str = "index.json";
const DOCKER_MANIFEST: &str = "manifest.json";

pub(super) fn from_layout_directory(
    label: &str,
    root: &Path,
    tag: Option<&str>,
) -> Result<Files, Error> {
    let mut layout = LayoutDirectory { label, root };
    let index = layout.read(OCI_INDEX, MAX_MANIFEST_BYTES)?;
    image::read(label, &mut layout, &index, tag)
}

pub(super) fn from_archive(
    label: &str,
    input: &mut dyn BufRead,
    tag: Option<&str>,
) -> Result<Files, Error> {
    let mut remaining_bytes = MAX_BUNDLE_BYTES;
    let unpacked = archive::unpack(label, input, ArchiveKind::Standalone, &mut remaining_bytes)?;
    let mut tree = Tree::default();
    tree.overlay(unpacked.members);

    if !tree.has_manifests() {
        let mut archive = ImageArchive { label, tree: &tree };
        // Docker writes both files, and only its own is sure to name layers that are present.
        if let Some(manifest) = tree.file(DOCKER_MANIFEST) {
            return from_docker_save(&archive, manifest, tag);
        }
        if let Some(index) = tree.file(OCI_INDEX) {
            return image::read(label, &mut archive, index, tag);
        }
    }
    let root = tree.bundle_root(label)?;
    tree.bundle_files(label, root)
}

/// An OCI layout in a directory.
struct LayoutDirectory<'a> {
    label: &'a str,
    root: &'a Path,
}

impl LayoutDirectory<'_> {
    fn read(&self, name: &str, limit: u64) -> Result<Vec<u8>, Error> {
        let path = self.root.join(name);
        if !path.is_file() {
            return Err(missing_file(self.label, name));
        }
        let file_label = path.display().to_string();
        let file = fs::File::open(&path).map_err(|error| unreadable(&file_label, &error))?;
        read_limited(&file_label, file, limit)
    }
}

impl Store for LayoutDirectory<'_> {
    fn fetch(&mut self, _: ContentKind, digest: Digest, size: u64) -> Result<Vec<u8>, Error> {
        self.read(&blob_path(digest), size.max(MAX_MANIFEST_BYTES))
    }
}

/// An unpacked archive that holds an OCI layout, or what `docker save` writes.
struct ImageArchive<'a> {
    label: &'a str,
    tree: &'a Tree,
}

impl ImageArchive<'_> {
    fn file(&self, name: &str) -> Result<&[u8], Error> {
        self.tree
            .file(name)
            .ok_or_else(|| missing_file(self.label, name))
    }
}

impl Store for ImageArchive<'_> {
    fn fetch(&mut self, _: ContentKind, digest: Digest, _size: u64) -> Result<Vec<u8>, Error> {
        Ok(self.file(&blob_path(digest))?.to_vec())
    }
}

fn blob_path(digest: Digest) -> String {
    format!("blobs/sha256/{}", digest.hex())
}

fn missing_file(label: &str, name: &str) -> Error {
    image::corrupt(label, format!("the image lacks `{name}`"))
}

/// One image in the `manifest.json` of `docker save`. Its paths are relative to the archive.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct SavedImage {
    config: String,
    repo_tags: Option<Vec<String>>,
    layers: Vec<String>,
}

impl SavedImage {
    fn tags(&self) -> impl Iterator<Item = &str> {
        self.repo_tags.iter().flatten().map(String::as_str)
    }

    fn has_tag(&self, wanted: &str) -> bool {
        self.tags().any(|tag| tag == wanted)
    }

    /// The digest in the configuration's path: `HEX.json`, `sha256:HEX` or `blobs/sha256/HEX`.
    fn config_digest(&self) -> Option<Digest> {
        let path = self.config.trim_end_matches(".json");
        let hex = path.rsplit(['/', ':']).next()?;
        format!("sha256:{hex}").parse().ok()
    }
}

/// The part of an image's configuration that names its layers.
#[derive(Deserialize)]
struct Config {
    rootfs: RootFs,
}

#[derive(Deserialize)]
struct RootFs {
    /// The digests of the uncompressed layers, lowest first.
    diff_ids: Vec<Digest>,
}

fn from_docker_save(
    archive: &ImageArchive<'_>,
    manifest: &[u8],
    tag: Option<&str>,
) -> Result<Files, Error> {
    let label = archive.label;
    let images: Vec<SavedImage> = image::parse(label, manifest)?;
    let saved = choose_saved_image(label, &images, tag)?;

    let config_bytes = archive.file(&saved.config)?;
    if let Some(expected) = saved.config_digest() {
        image::verify(label, expected, Digest::of(config_bytes))?;
    }
    let config: Config = image::parse(label, config_bytes)?;
    let layer_digests = config.rootfs.diff_ids;
    if layer_digests.len() != saved.layers.len() {
        let message = "the image's configuration lists other layers than its manifest";
        return Err(image::corrupt(label, message));
    }

    let mut layers = Layers::new(label);
    for (path, expected) in saved.layers.iter().zip(layer_digests) {
        let actual = layers.add(archive.file(path)?)?;
        image::verify(label, expected, actual)?;
    }
    layers.into_files()
}

/// The only image that has this tag or, without a tag, the only image.
fn choose_saved_image<'i>(
    label: &str,
    images: &'i [SavedImage],
    tag: Option<&str>,
) -> Result<&'i SavedImage, Error> {
    let matching: Vec<&SavedImage> = images
        .iter()
        .filter(|image| tag.is_none_or(|tag| image.has_tag(tag)))
        .collect();
    if let [only] = matching[..] {
        return Ok(only);
    }
    let tags: Vec<&str> = images.iter().flat_map(SavedImage::tags).collect();
    Err(image::no_single_image(label, "docker-archive", &tags))
}
