//! Streams a layer, verifies it, and spools the files that are asked for.

use std::cell::Cell;
use std::collections::HashMap;
use std::io::{self, BufReader, Read};

use sha2::{Digest as _, Sha256};

use super::members::{Listing, MAX_LISTING_BYTES, MAX_UNPACKED_BYTES, Rationed, read_failed};
use super::spool::{Span, Spool};
use super::too_large;
use crate::finding::Error;
use crate::object::Digest;
use crate::source::image::{self, Store};
use crate::source::tree::Member;
use crate::source::{archive, compression};

/// What all versions of the folder's files, in all layers, may take on disk.
const MAX_SPOOL_BYTES: u64 = 4 << 30;
const READ_BUFFER_BYTES: usize = 64 << 10;

pub(super) struct Layer {
    pub digest: Digest,
    pub digest_of: DigestOf,
    /// As it is stored, or 0 if that is not stated.
    pub size: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum DigestOf {
    Stored,
    /// `docker save` names a layer by this, however it stores it.
    Uncompressed,
}

/// A regular file, by its place in the image. A path would not do, because an archive can repeat it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct FileId {
    pub layer: usize,
    number: usize,
}

/// Says by a file's path and place whether its content is needed.
type Wanted<'w> = &'w dyn Fn(&str, FileId) -> bool;

pub(super) struct Unpacker<'u> {
    label: &'u str,
    store: &'u mut dyn Store,
    layers: &'u [Layer],
    spool: Spool,
    spans: HashMap<FileId, Span>,
    /// What each layer has used up, which is nothing until it is read.
    usage: Vec<Usage>,
    spool_end: u64,
}

#[derive(Clone, Copy, Default)]
struct Usage {
    unpacked_bytes: u64,
    listing_bytes: u64,
}

/// One reading of a layer. Nothing of it counts unless the layer turns out to be intact.
struct Attempt<'a> {
    label: &'a str,
    index: usize,
    wanted: Wanted<'a>,
    spool: &'a mut Spool,
    spool_end: u64,
    spans: Vec<(FileId, Span)>,
    file_count: usize,
}

impl<'u> Unpacker<'u> {
    pub fn new(
        label: &'u str,
        store: &'u mut dyn Store,
        layers: &'u [Layer],
    ) -> Result<Self, Error> {
        Ok(Self {
            label,
            store,
            layers,
            spool: Spool::temporary(label)?,
            spans: HashMap::new(),
            usage: vec![Usage::default(); layers.len()],
            spool_end: 0,
        })
    }

    /// Lists the layer's entries, and spools the wanted files.
    pub fn unpack(
        &mut self,
        index: usize,
        wanted: Wanted<'_>,
    ) -> Result<Vec<Member<FileId>>, Error> {
        let layer = &self.layers[index];
        self.usage[index] = Usage::default();
        let allowed = self.remaining();
        let mut members = Vec::new();
        self.store.stream(layer.digest, layer.size, &mut |stored| {
            let mut attempt = Attempt {
                label: self.label,
                index,
                wanted,
                spool: &mut self.spool,
                spool_end: self.spool_end,
                spans: Vec::new(),
                file_count: 0,
            };
            (members, self.usage[index]) = attempt.read(stored, layer, allowed)?;
            self.spool_end = attempt.spool_end;
            self.spans.extend(attempt.spans);
            Ok(())
        })?;
        Ok(members)
    }

    fn remaining(&self) -> Usage {
        let mut remaining = Usage {
            unpacked_bytes: MAX_UNPACKED_BYTES,
            listing_bytes: MAX_LISTING_BYTES,
        };
        for used in &self.usage {
            remaining.unpacked_bytes -= used.unpacked_bytes;
            remaining.listing_bytes -= used.listing_bytes;
        }
        remaining
    }

    pub fn span_of(&self, id: FileId) -> Option<Span> {
        self.spans.get(&id).copied()
    }

    pub fn into_spool(self) -> Spool {
        self.spool
    }
}

impl Attempt<'_> {
    fn read(
        &mut self,
        stored: &mut dyn Read,
        layer: &Layer,
        allowed: Usage,
    ) -> Result<(Vec<Member<FileId>>, Usage), Error> {
        let label = self.label;
        let failed = |error| read_failed(label, &error);
        let unpacked_allowance = Cell::new(allowed.unpacked_bytes);
        let header_allowance = Cell::new(0);
        let mut hash = Sha256::new();
        let (stored_hash, uncompressed_hash) = match layer.digest_of {
            DigestOf::Stored => (Some(&mut hash), None),
            DigestOf::Uncompressed => (None, Some(&mut hash)),
        };

        let mut stored = BufReader::with_capacity(READ_BUFFER_BYTES, Hashed(stored, stored_hash));
        let uncompressed = compression::decompress(&mut stored).map_err(failed)?;
        let uncompressed = Rationed::for_unpacking(uncompressed, &unpacked_allowance);
        let mut uncompressed = Hashed(uncompressed, uncompressed_hash);
        let mut tar =
            tar::Archive::new(Rationed::for_listing(&mut uncompressed, &header_allowance));
        let mut listing = Listing {
            label,
            allowance: &header_allowance,
            remaining_bytes: allowed.listing_bytes,
        };
        let members = listing.list(tar.entries(), |path, file| self.take_file(path, file))?;

        // Reading on to the end checks a compressed stream's checksum, and completes the digest.
        io::copy(&mut uncompressed, &mut io::sink()).map_err(failed)?;
        drop(uncompressed);
        image::verify(label, layer.digest, hash.into())?;
        let used = Usage {
            unpacked_bytes: allowed.unpacked_bytes - unpacked_allowance.get(),
            listing_bytes: allowed.listing_bytes - listing.remaining_bytes,
        };
        Ok((members, used))
    }

    /// Spools the file or passes over it.
    fn take_file(
        &mut self,
        path: &str,
        file: &mut tar::Entry<'_, impl Read>,
    ) -> Result<FileId, Error> {
        let id = FileId {
            layer: self.index,
            number: self.file_count,
        };
        self.file_count += 1;
        let size = file.size();
        let copied = if (self.wanted)(path, id) {
            if size > MAX_SPOOL_BYTES - self.spool_end {
                return Err(too_large(
                    self.label,
                    "its catalog's folder has more than 4 GiB",
                ));
            }
            let span = self.spool.write(self.label, self.spool_end, file)?;
            self.spool_end = span.end;
            self.spans.push((id, span));
            span.end - span.start
        } else {
            io::copy(file, &mut io::sink()).map_err(|error| read_failed(self.label, &error))?
        };
        if copied != size {
            return Err(archive::corrupt(
                self.label,
                &format!("it ends inside `{path}`"),
            ));
        }
        Ok(id)
    }
}

/// A reader, and the hash that takes all of its bytes if there is one.
struct Hashed<'h, R>(R, Option<&'h mut Sha256>);

impl<R: Read> Read for Hashed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(reader, hash) = self;
        let count = reader.read(buffer)?;
        if let Some(hash) = hash {
            hash.update(&buffer[..count]);
        }
        Ok(count)
    }
}
