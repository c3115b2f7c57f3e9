//! Finds a catalog image in an archive, which stays on disk.
//!
//! An archive may list its layers before the manifest that says what they are, so it is indexed
//! first. One that is compressed, or comes through a pipe, is copied to a temporary file for that.

use std::cell::Cell;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek};

use super::layer::{DigestOf, Layer};
use super::members::{Listing, MAX_LISTING_BYTES, MAX_UNPACKED_BYTES, Rationed, read_failed};
use super::spool::{Span, Spool};
use super::{ImageFolder, extract};
use crate::finding::{Code, Error, Finding};
use crate::source::image::Manifest;
use crate::source::saved_image::{DOCKER_MANIFEST, OCI_INDEX, Saved, SavedFiles};
use crate::source::tree::Tree;
use crate::source::{archive, compression, read_head};

/// An uncompressed archive, and where each of its files is in it.
struct IndexedArchive {
    spool: Spool,
    tree: Tree<Span>,
}

pub(in crate::source) fn from_archive_file(
    label: &str,
    file: File,
    tag: Option<&str>,
) -> Result<ImageFolder, Error> {
    IndexedArchive::of_file(label, file)?.catalog(label, tag)
}

pub(in crate::source) fn from_archive_stream(
    label: &str,
    input: &mut dyn BufRead,
) -> Result<ImageFolder, Error> {
    IndexedArchive::of_stream(label, input)?.catalog(label, None)
}

/// Fails if the archive holds a catalog image, for a caller that found it too large for a bundle.
pub(in crate::source) fn refuse_catalog_archive(
    label: &str,
    mut file: File,
    tag: Option<&str>,
) -> Result<(), Error> {
    // It is not worth filling the disk for a better message.
    if !matches!(is_compressed(label, &mut file), Ok(false)) {
        return Ok(());
    }
    let Ok(archive) = IndexedArchive::of_file(label, file) else {
        return Ok(());
    };
    let mut saved = Saved::new(label, &archive);
    let config = match archive.tree.file(DOCKER_MANIFEST) {
        Some(_) => saved.choose_docker_image(tag),
        None => saved.read_layout(tag, |label, store, top, tag| {
            Manifest::find(label, store, top, tag)?.config(label, store)
        }),
    };
    config.unwrap_or_default().refuse_catalog(label)
}

/// Looks at the file's first bytes, and leaves it at its start.
fn is_compressed(label: &str, file: &mut File) -> Result<bool, Error> {
    let mut head = Vec::new();
    file.rewind()
        .and_then(|()| file.take(archive::HEADER_SIZE).read_to_end(&mut head))
        .and_then(|_| file.rewind())
        .map_err(|error| read_failed(label, &error))?;
    Ok(compression::is_compressed(&head))
}

impl IndexedArchive {
    fn of_file(label: &str, mut file: File) -> Result<Self, Error> {
        if is_compressed(label, &mut file)? {
            return Self::of_stream(label, &mut BufReader::new(file));
        }
        Self::index(label, Spool::of(file))
    }

    fn of_stream(label: &str, input: &mut dyn BufRead) -> Result<Self, Error> {
        let allowance = Cell::new(MAX_UNPACKED_BYTES);
        let content = compression::decompress(input).map_err(|error| read_failed(label, &error))?;
        let mut spool = Spool::temporary(label)?;
        let whole = spool.write(label, 0, Rationed::for_unpacking(content, &allowance))?;
        if !archive::is_archive(&read_head(label, spool.reader(whole))?) {
            let message = "this is compressed, but it is no image's archive";
            let hint = "decompress it; a catalog can be piped in and named `-`";
            let finding = Finding::new(Code::NotACatalog, message, hint);
            return Err(finding.in_file(label).into());
        }
        Self::index(label, spool)
    }

    fn index(label: &str, mut spool: Spool) -> Result<Self, Error> {
        let failed = |error| read_failed(label, &error);
        let file = spool.file();
        let length = file.metadata().map_err(failed)?.len();
        file.rewind().map_err(failed)?;

        let allowance = Cell::new(0);
        let mut tar = tar::Archive::new(Rationed::for_listing(file, &allowance));
        let mut listing = Listing {
            label,
            allowance: &allowance,
            remaining_bytes: MAX_LISTING_BYTES,
        };
        let members = listing.list(tar.entries_with_seek(), |path, entry| {
            let start = entry.raw_file_position();
            let end = start.saturating_add(entry.size());
            if end > length {
                return Err(archive::corrupt(label, &format!("it ends inside `{path}`")));
            }
            Ok(Span { start, end })
        })?;
        let mut tree = Tree::default();
        tree.overlay(members);
        Ok(Self { spool, tree })
    }

    fn catalog(&self, label: &str, tag: Option<&str>) -> Result<ImageFolder, Error> {
        let mut saved = Saved::new(label, self);
        // Docker writes both files, and only its own is sure to name layers that are present.
        if self.tree.file(DOCKER_MANIFEST).is_none() {
            if self.tree.file(OCI_INDEX).is_none() {
                return Err(no_image(label));
            }
            return saved.read_layout(tag, super::read);
        }
        let config = saved.choose_docker_image(tag)?;
        let mut layers = Vec::new();
        for digest in config.diff_ids() {
            layers.push(Layer {
                digest: *digest,
                digest_of: DigestOf::Uncompressed,
                size: 0,
            });
        }
        extract(label, &mut saved, &config, &layers)
    }
}

impl SavedFiles for IndexedArchive {
    fn open(&self, name: &str) -> Result<Option<Box<dyn Read + '_>>, Error> {
        match self.tree.file(name) {
            Some(span) => Ok(Some(Box::new(self.spool.reader(*span)))),
            None => Ok(None),
        }
    }
}

fn no_image(label: &str) -> Error {
    let message = format!("the archive holds no image: it has no {OCI_INDEX} or {DOCKER_MANIFEST}");
    let hint = "if it holds a catalog's files, unpack it and name the folder";
    let finding = Finding::new(Code::NotACatalog, message, hint);
    finding.in_file(label).into()
}
