//! Bundles and images on disk: plain archives, OCI layouts and what `docker save` writes.

use std::fs;
use std::io::{self, BufRead};
use std::path::Path;

use serde::Deserialize;

use super::archive::{self, Role};
use super::image::{self, Layers, MAX_MANIFEST_BYTES, Part, Store};
use super::tree::Tree;
use super::{Files, MAX_BUNDLE_BYTES, read_limited, unreadable};
use crate::finding::Error;
use crate::object::Digest;

/// An OCI layout, as a function from a path in it and a size limit to bytes.
struct Layout<F>(F);

impl<F: Fn(&str, u64) -> Result<Vec<u8>, Error>> Store for Layout<F> {
    fn fetch(&mut self, _: Part, digest: Digest, size: u64) -> Result<Vec<u8>, Error> {
        self.0(
            &format!("blobs/sha256/{}", digest.hex()),
            size.max(MAX_MANIFEST_BYTES),
        )
    }
}

pub(super) fn from_layout_directory(
    label: &str,
    root: &Path,
    tag: Option<&str>,
) -> Result<Files, Error> {
    let read = |name: &str, limit: u64| {
        let path = root.join(name);
        if !path.is_file() {
            return Err(missing(label, name));
        }
        let label = path.display().to_string();
        read_limited(
            &label,
            fs::File::open(&path).map_err(|error: io::Error| unreadable(&label, &error))?,
            limit,
        )
    };
    image::read(
        label,
        &mut Layout(read),
        &read("index.json", MAX_MANIFEST_BYTES)?,
        tag,
    )
}

pub(super) fn from_archive(
    label: &str,
    input: &mut dyn BufRead,
    tag: Option<&str>,
) -> Result<Files, Error> {
    let (mut tree, mut allowance) = (Tree::default(), MAX_BUNDLE_BYTES);
    tree.overlay(archive::unpack(label, input, Role::Standalone, &mut allowance)?.entries);
    if !tree.has_manifests() {
        // Docker writes both, and only its own list is sure to name layers that are present.
        if let Some(listing) = tree.file("manifest.json") {
            return from_docker_save(label, &tree, listing, tag);
        }
        if let Some(index) = tree.file("index.json") {
            let read = |name: &str, _| {
                tree.file(name)
                    .map(<[u8]>::to_vec)
                    .ok_or_else(|| missing(label, name))
            };
            return image::read(label, &mut Layout(read), index, tag);
        }
    }
    tree.bundle_files(label, tree.bundle_root(label)?)
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct SavedImage {
    config: String,
    repo_tags: Option<Vec<String>>,
    layers: Vec<String>,
}

#[derive(Deserialize)]
struct Config {
    rootfs: RootFs,
}

#[derive(Deserialize)]
struct RootFs {
    diff_ids: Vec<Digest>,
}

fn from_docker_save(
    label: &str,
    tree: &Tree,
    listing: &[u8],
    tag: Option<&str>,
) -> Result<Files, Error> {
    let images: Vec<SavedImage> = image::parse(label, listing)?;
    let has_tag = |image: &&SavedImage| {
        tag.is_none_or(|tag| image.repo_tags.iter().flatten().any(|name| name == tag))
    };
    let [saved] = images.iter().filter(has_tag).collect::<Vec<_>>()[..] else {
        let tags = images
            .iter()
            .flat_map(|image| image.repo_tags.iter().flatten().map(String::as_str));
        return Err(image::several_images(
            label,
            "docker-archive",
            tags.collect(),
        ));
    };
    let file = |name: &str| tree.file(name).ok_or_else(|| missing(label, name));
    let config = file(&saved.config)?;
    let named_after = saved
        .config
        .trim_end_matches(".json")
        .rsplit(['/', ':'])
        .next()
        .unwrap_or_default();
    if let Ok(expected) = format!("sha256:{named_after}").parse() {
        image::verify(label, expected, Digest::of(config))?;
    }
    let digests = image::parse::<Config>(label, config)?.rootfs.diff_ids;
    if digests.len() != saved.layers.len() {
        return Err(image::corrupt(
            label,
            "the image's configuration lists other layers than its manifest".to_owned(),
        ));
    }
    let mut layers = Layers::new(label);
    for (name, expected) in saved.layers.iter().zip(digests) {
        image::verify(label, expected, layers.add(file(name)?)?)?;
    }
    layers.into_files()
}

fn missing(label: &str, name: &str) -> Error {
    image::corrupt(label, format!("the image lacks `{name}`"))
}
