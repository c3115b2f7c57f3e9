//! One file on disk that holds the content of many, each at its own offset.
//!
//! A temporary spool has no name. So no path from an image reaches the file system, no other user
//! can open it, and nothing stays behind when the process is killed.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, PoisonError};

use super::members::read_failed;
use crate::finding::{Code, Error, Finding};

const COPY_BUFFER_BYTES: usize = 64 << 10;

/// Where one file's content is in a spool.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub start: u64,
    pub end: u64,
}

/// The lock keeps each seek together with its read.
pub(super) struct Spool(Mutex<File>);

impl Spool {
    pub fn temporary(label: &str) -> Result<Self, Error> {
        let file = tempfile::tempfile().map_err(|error| cannot_write(label, &error))?;
        Ok(Self::of(file))
    }

    pub fn of(file: File) -> Self {
        Self(Mutex::new(file))
    }

    /// Copies the content of an archive, or a part of it, to this offset.
    pub fn write(
        &mut self,
        label: &str,
        start: u64,
        mut content: impl Read,
    ) -> Result<Span, Error> {
        let file = self.file();
        file.seek(SeekFrom::Start(start))
            .map_err(|error| cannot_write(label, &error))?;
        // `io::copy` would not tell a broken archive from a full disk.
        let mut buffer = vec![0; COPY_BUFFER_BYTES];
        let mut end = start;
        loop {
            let count = content.read(&mut buffer);
            let count = count.map_err(|error| read_failed(label, &error))?;
            if count == 0 {
                return Ok(Span { start, end });
            }
            file.write_all(&buffer[..count])
                .map_err(|error| cannot_write(label, &error))?;
            end += count as u64;
        }
    }

    pub fn file(&mut self) -> &mut File {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn reader(&self, span: Span) -> impl Read + '_ {
        let rest = ReaderAt {
            spool: self,
            offset: span.start,
        };
        rest.take(span.end - span.start)
    }
}

struct ReaderAt<'s> {
    spool: &'s Spool,
    offset: u64,
}

impl Read for ReaderAt<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.spool.0.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.offset))?;
        let count = file.read(buffer)?;
        self.offset += count as u64;
        Ok(count)
    }
}

fn cannot_write(label: &str, error: &io::Error) -> Error {
    let folder = std::env::temp_dir();
    let message = format!("cannot unpack it in {}: {error}", folder.display());
    let hint = "free some space there, or name another folder in TMPDIR";
    let finding = Finding::new(Code::UnreadableInput, message, hint);
    finding.in_file(label).into()
}
