//! Lists a tar archive of any size, with a bound on the memory that this takes.

use std::cell::Cell;
use std::io::{self, Read, Seek, SeekFrom};

use super::too_large;
use crate::finding::Error;
use crate::source::archive::{self, ArchiveKind};
use crate::source::tree::{Entry, Member};

/// What an archive, or all layers of an image together, may decompress to.
pub(super) const MAX_UNPACKED_BYTES: u64 = 32 << 30;
/// What the list of all entries may take in memory.
pub(super) const MAX_LISTING_BYTES: u64 = 128 << 20;
/// What an entry takes in that list beside its path and its link's target.
const BYTES_PER_ENTRY: u64 = 160;
/// The tar reader keeps all that precedes an entry's content in memory, such as a long name.
const MAX_HEADER_BYTES: u64 = 1 << 20;

/// Fails instead of reading past an allowance, which the owner can change meanwhile.
pub(super) struct Rationed<'a, R> {
    pub inner: R,
    pub allowance: &'a Cell<u64>,
    /// The cause that the error states.
    pub excess: &'static str,
}

impl<'a, R> Rationed<'a, R> {
    /// The reader for an archive that is given to [`Listing::list`].
    pub fn for_listing(inner: R, allowance: &'a Cell<u64>) -> Self {
        Self {
            inner,
            allowance,
            excess: "an entry has more than 1 MiB of headers",
        }
    }

    pub fn for_unpacking(inner: R, allowance: &'a Cell<u64>) -> Self {
        Self {
            inner,
            allowance,
            excess: "it unpacks to more than 32 GiB",
        }
    }
}

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        let Some(rest) = self.allowance.get().checked_sub(count as u64) else {
            return Err(io::Error::new(io::ErrorKind::QuotaExceeded, self.excess));
        };
        self.allowance.set(rest);
        Ok(count)
    }
}

impl<R: Seek> Seek for Rationed<'_, R> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.inner.seek(position)
    }
}

/// How much the entries of one archive may take.
pub(super) struct Listing<'l> {
    pub label: &'l str,
    /// That of the archive's [`Rationed`] reader.
    pub allowance: &'l Cell<u64>,
    pub remaining_bytes: u64,
}

impl Listing<'_> {
    /// Lists all entries. `content` gets each regular file and its path, and must read it to its
    /// end unless the archive can seek.
    pub fn list<'a, R: Read, Content>(
        &mut self,
        entries: io::Result<tar::Entries<'a, R>>,
        mut content: impl FnMut(&str, &mut tar::Entry<'a, R>) -> Result<Content, Error>,
    ) -> Result<Vec<Member<Content>>, Error> {
        let label = self.label;
        let mut members = Vec::new();
        self.allowance.set(MAX_HEADER_BYTES);
        for tar_entry in entries.map_err(|error| read_failed(label, &error))? {
            let mut tar_entry = tar_entry.map_err(|error| read_failed(label, &error))?;
            let path = archive::checked_path(label, &tar_entry, ArchiveKind::Layer)?;
            let target = tar_entry.link_name_bytes().unwrap_or_default();
            self.charge(BYTES_PER_ENTRY + (path.len() + target.len()) as u64)?;

            self.allowance.set(u64::MAX);
            let entry = archive::to_entry(&mut tar_entry, |file| content(&path, file))?;
            // What is no regular file can have content too, which is read on the way to the next.
            let unread_bytes = match entry {
                Some(Entry::File(_)) => 0,
                _ => tar_entry.header().entry_size().unwrap_or_default(),
            };
            self.allowance
                .set(MAX_HEADER_BYTES.saturating_add(unread_bytes));
            members.extend(entry.map(|entry| Member { path, entry }));
        }
        Ok(members)
    }

    fn charge(&mut self, bytes: u64) -> Result<(), Error> {
        let Some(rest) = self.remaining_bytes.checked_sub(bytes) else {
            return Err(too_large(
                self.label,
                "the list of its files takes more than 128 MiB",
            ));
        };
        self.remaining_bytes = rest;
        Ok(())
    }
}

pub(super) fn read_failed(label: &str, error: &io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::QuotaExceeded => too_large(label, &error.to_string()),
        _ => archive::corrupt(label, &error.to_string()),
    }
}
