//! The part of a file that has been read but not yet parsed, as UTF-8 with `\n` for line breaks.

use std::io::{self, Read};

use encoding_rs::{Decoder, Encoding, UTF_8};

const BLOCK_BYTES: u64 = 64 << 10;

pub(super) struct Window<R> {
    input: R,
    bytes: Vec<u8>,
    /// How many of `bytes` have been consumed.
    start: usize,
    /// Set for UTF-16.
    decoder: Option<Decoder>,
    last_was_carriage_return: bool,
    is_at_end: bool,
    /// The line in which the window starts, from 1.
    pub line: usize,
    pub bytes_read: u64,
    /// What the byte order mark says, if there is one.
    pub marked_encoding: Option<&'static Encoding>,
    pub has_lone_carriage_return: bool,
    /// Why the input ended early.
    pub error: Option<io::Error>,
}

impl<R: Read> Window<R> {
    pub fn new(input: R) -> Self {
        let mut window = Self {
            input,
            bytes: Vec::new(),
            start: 0,
            decoder: None,
            last_was_carriage_return: false,
            is_at_end: false,
            line: 1,
            bytes_read: 0,
            marked_encoding: None,
            has_lone_carriage_return: false,
            error: None,
        };
        window.grow();
        window
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes[self.start..]
    }

    pub fn consume(&mut self, length: usize) {
        self.line += memchr::memchr_iter(b'\n', &self.bytes()[..length]).count();
        self.start += length;
    }

    /// Reads on. Returns false if there was nothing more to read.
    pub fn grow(&mut self) -> bool {
        if self.is_at_end {
            return false;
        }
        let mut block = Vec::with_capacity(BLOCK_BYTES as usize);
        let mut limited = self.input.by_ref().take(BLOCK_BYTES);
        self.error = limited.read_to_end(&mut block).err();
        self.is_at_end = self.error.is_some() || (block.len() as u64) < BLOCK_BYTES;

        let is_first = self.bytes_read == 0;
        self.bytes_read += block.len() as u64;
        if is_first && let Some((encoding, length)) = Encoding::for_bom(&block) {
            block.drain(..length);
            self.marked_encoding = Some(encoding);
            if encoding != UTF_8 {
                self.decoder = Some(encoding.new_decoder_without_bom_handling());
            }
        }
        if let Some(decoder) = &mut self.decoder {
            let capacity = decoder.max_utf8_buffer_length(block.len());
            let mut text = String::with_capacity(capacity.unwrap_or_default());
            let (_, _, is_malformed) = decoder.decode_to_string(&block, &mut text, self.is_at_end);
            if is_malformed {
                self.error = Some(io::Error::other("it is not valid UTF-16"));
                self.is_at_end = true;
            }
            block = text.into_bytes();
        }
        self.bytes.drain(..self.start);
        self.start = 0;
        self.append(&block);
        true
    }

    fn append(&mut self, block: &[u8]) {
        if !self.last_was_carriage_return && memchr::memchr(b'\r', block).is_none() {
            self.bytes.extend_from_slice(block);
            return;
        }
        for &byte in block {
            match (self.last_was_carriage_return, byte) {
                (true, b'\n') => {}
                (_, b'\r') => self.bytes.push(b'\n'),
                _ => self.bytes.push(byte),
            }
            self.has_lone_carriage_return |= self.last_was_carriage_return && byte != b'\n';
            self.last_was_carriage_return = byte == b'\r';
        }
    }
}
