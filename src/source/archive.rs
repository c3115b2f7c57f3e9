//! Unpacks a tar archive, compressed or not, into a list of entries in memory.
//!
//! Nothing is written to disk. The decompressed bytes are counted and hashed as they pass, which
//! stops a decompression bomb and gives the digest by which `docker save` names a layer.

use std::io::{self, BufRead, Read};
use std::ops::Range;
use std::rc::Rc;

use sha2::{Digest as _, Sha256};
use tar::EntryType;

use super::files::{MAX_BUNDLE_BYTES, MAX_FILE_BYTES, too_large};
use super::tree::{Entry, Member, normalise};
use super::{Folder, compression};
use crate::finding::{Code, Error, Finding};
use crate::object::{Digest, shorten};

/// The size of a tar header, which is all that [`is_archive`] needs to see.
pub(super) const HEADER_SIZE: u64 = 512;
/// Where a tar header says `ustar`.
const MAGIC_FIELD: Range<usize> = 257..262;
const MAX_PATH_LENGTH: usize = 4096;

pub(super) fn is_archive(head: &[u8]) -> bool {
    compression::is_compressed(head) || head.get(MAGIC_FIELD) == Some(b"ustar")
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ArchiveKind {
    /// A file that the user named. Only its end marker shows that it is whole.
    Standalone,
    /// An image's layer. Its digest shows that it is whole, and it may have absolute paths.
    Layer,
}

pub(super) struct Unpacked {
    pub members: Vec<Member>,
    /// The digest of the uncompressed tar.
    pub digest: Digest,
}

/// Hashes the bytes that pass, and fails once there have been too many.
struct MeteredReader<'a> {
    inner: Box<dyn Read + 'a>,
    remaining_bytes: &'a mut u64,
    hash: Sha256,
    reached_end: bool,
}

impl Read for MeteredReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        if count == 0 && !buffer.is_empty() {
            self.reached_end = true;
        }
        if count as u64 > *self.remaining_bytes {
            return Err(io::ErrorKind::QuotaExceeded.into());
        }
        *self.remaining_bytes -= count as u64;
        self.hash.update(&buffer[..count]);
        Ok(count)
    }
}

/// Unpacks a whole archive.
///
/// `remaining_bytes` is how much may still be decompressed. The layers of an image share it.
pub(super) fn unpack(
    label: &str,
    input: &mut dyn BufRead,
    kind: ArchiveKind,
    remaining_bytes: &mut u64,
) -> Result<Unpacked, Error> {
    let mut archive = tar::Archive::new(MeteredReader {
        inner: compression::decompress(input).map_err(|error| read_failed(label, error))?,
        remaining_bytes,
        hash: Sha256::new(),
        reached_end: false,
    });
    let mut members = Vec::new();
    let tar_entries = archive.entries();
    for tar_entry in tar_entries.map_err(|error| read_failed(label, error))? {
        let mut tar_entry = tar_entry.map_err(|error| read_failed(label, error))?;
        let path = checked_path(label, &tar_entry, kind)?;
        let entry = to_entry(&mut tar_entry, |file| {
            read_file(label, &path, file).map(Rc::new)
        })?;
        let Some(entry) = entry else {
            continue;
        };
        members.push(Member { path, entry });
    }

    // The tar reader stops at the end marker, so it reaches the input's end only if there is none.
    let mut rest = archive.into_inner();
    if rest.reached_end && kind == ArchiveKind::Standalone {
        return Err(corrupt(label, "it has no end marker"));
    }
    // Reading on to the end checks a compressed stream's checksum, and completes the digest.
    io::copy(&mut rest, &mut io::sink()).map_err(|error| read_failed(label, error))?;
    Ok(Unpacked {
        members,
        digest: rest.hash.into(),
    })
}

/// What the entry is, or `None` if it stands for no file. `content` is asked for a regular one.
pub(super) fn to_entry<'a, R: Read, Content>(
    tar_entry: &mut tar::Entry<'a, R>,
    content: impl FnOnce(&mut tar::Entry<'a, R>) -> Result<Content, Error>,
) -> Result<Option<Entry<Content>>, Error> {
    Ok(Some(match tar_entry.header().entry_type() {
        EntryType::Regular | EntryType::Continuous => Entry::File(content(tar_entry)?),
        EntryType::Directory => Entry::Directory,
        EntryType::Symlink => Entry::Symlink(link_target(tar_entry)),
        EntryType::Link => Entry::HardLink(link_target(tar_entry)),
        EntryType::XGlobalHeader => return Ok(None),
        _ => Entry::Special,
    }))
}

/// The entry's normalised path, if it is of a sane length and stays inside the archive.
pub(super) fn checked_path(
    label: &str,
    tar_entry: &tar::Entry<'_, impl Read>,
    kind: ArchiveKind,
) -> Result<String, Error> {
    let path = tar_entry.path_bytes();
    let target = tar_entry.link_name_bytes().unwrap_or_default();
    if path.len() > MAX_PATH_LENGTH || target.len() > MAX_PATH_LENGTH {
        let cause = format!("a path is longer than {MAX_PATH_LENGTH} bytes");
        return Err(corrupt(label, &cause));
    }
    let path = String::from_utf8_lossy(&path);
    let is_absolute = path.starts_with('/') && path != "/";
    if is_absolute && kind == ArchiveKind::Standalone {
        return Err(path_leaves_archive(label, &path));
    }
    normalise(&path).ok_or_else(|| path_leaves_archive(label, &path))
}

fn link_target(tar_entry: &tar::Entry<'_, impl Read>) -> String {
    let target = tar_entry.link_name_bytes().unwrap_or_default();
    String::from_utf8_lossy(&target).into_owned()
}

fn read_file(
    label: &str,
    path: &str,
    tar_entry: &mut tar::Entry<'_, impl Read>,
) -> Result<Vec<u8>, Error> {
    let size = tar_entry.size();
    let limit = size_limit(path);
    if size > limit {
        return Err(too_large(label, &format!("`{path}`"), limit).into());
    }
    // The spare byte lets `read_to_end` find the end without growing the vector.
    let mut bytes = Vec::with_capacity(size as usize + 1);
    tar_entry
        .read_to_end(&mut bytes)
        .map_err(|error| read_failed(label, error))?;
    if bytes.len() as u64 != size {
        return Err(corrupt(label, &format!("it ends inside `{path}`")));
    }
    Ok(bytes)
}

/// A file outside `manifests/` and `metadata/` may be a layer that holds a whole bundle.
fn size_limit(path: &str) -> u64 {
    let parent_name = path.rsplit('/').nth(1);
    match parent_name.and_then(Folder::named) {
        Some(_) => MAX_FILE_BYTES,
        None => MAX_BUNDLE_BYTES,
    }
}

fn read_failed(label: &str, error: io::Error) -> Error {
    if error.kind() == io::ErrorKind::QuotaExceeded {
        return too_large(label, "the archive's content", MAX_BUNDLE_BYTES).into();
    }
    corrupt(label, &error.to_string())
}

pub(super) fn corrupt(label: &str, cause: &str) -> Error {
    let cause = shorten(cause, 80);
    let message = format!("the archive is cut short or corrupt: {cause}");
    let finding = Finding::new(Code::CorruptArchive, message, "build or download it again");
    finding.in_file(label).into()
}

fn path_leaves_archive(label: &str, path: &str) -> Error {
    let message = format!("the path `{path}` leaves the archive");
    let hint = "build the archive from inside the bundle's directory: tar -C DIR -cf bundle.tar .";
    let finding = Finding::new(Code::UnsafePath, message, hint);
    finding.in_file(label).into()
}
