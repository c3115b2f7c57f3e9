//! Reads tar archives into memory.

use std::io::{self, BufRead, Read};
use std::rc::Rc;

use sha2::{Digest as _, Sha256};
use tar::EntryType;

use super::Folder;
use super::files::{MAX_BUNDLE_BYTES, MAX_FILE_BYTES, too_large};
use super::tree::{Entry, normalise};
use crate::finding::{Code, Error, Finding};
use crate::object::Digest;

const MAX_PATH: usize = 4096;
const GZIP: &[u8] = &[0x1F, 0x8B];
const ZSTD: &[u8] = &[0x28, 0xB5, 0x2F, 0xFD];

pub(super) fn is_archive(head: &[u8]) -> bool {
    head.starts_with(GZIP) || head.starts_with(ZSTD) || head.get(257..262) == Some(b"ustar")
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// A file that the user named. Only its end marker shows that it is whole.
    Standalone,
    /// Its digest shows that it is whole, and its absolute paths start at the image's root.
    Layer,
}

pub(super) struct Unpacked {
    pub entries: Vec<(String, Entry)>,
    /// Of the uncompressed tar.
    pub digest: Digest,
}

/// Counts and hashes what passes, and stops at the limit.
struct Metered<'a> {
    inner: Box<dyn Read + 'a>,
    allowance: &'a mut u64,
    hash: Sha256,
    ended: bool,
}

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.ended |= count == 0 && !buffer.is_empty();
        *self.allowance = self
            .allowance
            .checked_sub(count as u64)
            .ok_or(io::ErrorKind::QuotaExceeded)?;
        self.hash.update(&buffer[..count]);
        Ok(count)
    }
}

/// `allowance` is how many bytes may still be decompressed. The layers of an image share one.
pub(super) fn unpack(
    label: &str,
    input: &mut dyn BufRead,
    role: Role,
    allowance: &mut u64,
) -> Result<Unpacked, Error> {
    let broken = |error: io::Error| -> Error {
        if error.kind() == io::ErrorKind::QuotaExceeded {
            return too_large(label, "the archive's content", MAX_BUNDLE_BYTES).into();
        }
        let message = format!(
            "the archive is cut short or corrupt: {}",
            crate::object::shorten(&error.to_string(), 80)
        );
        Finding::new(Code::CorruptArchive, message, "build or download it again")
            .in_file(label)
            .into()
    };
    let inner = decompress(input).map_err(broken)?;
    let mut archive = tar::Archive::new(Metered {
        inner,
        allowance,
        hash: Sha256::new(),
        ended: false,
    });
    let mut entries = Vec::new();
    for member in archive.entries().map_err(broken)? {
        let mut member = member.map_err(broken)?;
        if member
            .path_bytes()
            .len()
            .max(member.link_name_bytes().map_or(0, |target| target.len()))
            > MAX_PATH
        {
            return Err(broken(io::Error::other(format!(
                "a path is longer than {MAX_PATH} bytes"
            ))));
        }
        let written = String::from_utf8_lossy(&member.path_bytes()).into_owned();
        let rooted = role == Role::Standalone && written.len() > 1 && written.starts_with('/');
        let Some(path) = normalise(&written).filter(|_| !rooted) else {
            let message = format!("the path `{written}` leaves the archive");
            let hint =
                "build the archive from inside the bundle's directory: tar -C DIR -cf bundle.tar .";
            return Err(Finding::new(Code::UnsafePath, message, hint)
                .in_file(label)
                .into());
        };
        let target =
            String::from_utf8_lossy(&member.link_name_bytes().unwrap_or_default()).into_owned();
        let entry = match member.header().entry_type() {
            EntryType::Regular | EntryType::Continuous => {
                let in_bundle = path.rsplit('/').nth(1).and_then(Folder::named).is_some();
                let limit = if in_bundle {
                    MAX_FILE_BYTES
                } else {
                    MAX_BUNDLE_BYTES
                };
                if member.size() > limit {
                    return Err(too_large(label, &format!("`{path}`"), limit).into());
                }
                let mut bytes = Vec::with_capacity(member.size() as usize + 1);
                if member.read_to_end(&mut bytes).map_err(broken)? as u64 != member.size() {
                    return Err(broken(io::Error::other(format!("it ends inside `{path}`"))));
                }
                Entry::File(Rc::new(bytes))
            }
            EntryType::Directory => Entry::Directory,
            EntryType::Symlink => Entry::Symlink(target),
            EntryType::Link => Entry::HardLink(target),
            EntryType::XGlobalHeader => continue,
            _ => Entry::Special,
        };
        entries.push((path, entry));
    }
    let mut rest = archive.into_inner();
    if rest.ended && role == Role::Standalone {
        return Err(broken(io::Error::other("it has no end marker")));
    }
    // A compressed stream's checksum comes last.
    io::copy(&mut rest, &mut io::sink()).map_err(broken)?;
    Ok(Unpacked {
        entries,
        digest: rest.hash.into(),
    })
}

fn decompress<'a>(input: &'a mut dyn BufRead) -> io::Result<Box<dyn Read + 'a>> {
    let head = input.fill_buf()?;
    Ok(if head.starts_with(GZIP) {
        Box::new(flate2::bufread::MultiGzDecoder::new(input))
    } else if head.starts_with(ZSTD) {
        Box::new(ZstdFrames {
            input,
            frame: ruzstd::decoding::FrameDecoder::new(),
        })
    } else {
        Box::new(input)
    })
}

/// ruzstd's reader stops after one frame, but Podman writes many, with skippable ones among them.
struct ZstdFrames<'a> {
    input: &'a mut dyn BufRead,
    frame: ruzstd::decoding::FrameDecoder,
}

impl Read for ZstdFrames<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        use ruzstd::decoding::BlockDecodingStrategy::UptoBlocks;
        use ruzstd::decoding::errors::{
            FrameDecoderError::ReadFrameHeaderError, ReadFrameHeaderError::SkipFrame,
        };
        while self.frame.can_collect() == 0 {
            if !self.frame.is_finished() {
                self.frame
                    .decode_blocks(&mut self.input, UptoBlocks(1))
                    .map_err(io::Error::other)?;
                continue;
            }
            let stated = self.frame.get_checksum_from_data();
            if stated.is_some() && stated != self.frame.get_calculated_checksum() {
                return Err(io::Error::other("its zstd checksum is wrong"));
            }
            if self.input.fill_buf()?.is_empty() {
                return Ok(0);
            }
            match self.frame.reset(&mut self.input) {
                Err(ReadFrameHeaderError(SkipFrame { length, .. })) => {
                    io::copy(&mut (&mut self.input).take(length.into()), &mut io::sink())?;
                }
                started => started.map_err(io::Error::other)?,
            }
        }
        self.frame.read(buffer)
    }
}
