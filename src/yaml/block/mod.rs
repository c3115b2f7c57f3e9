//! The fast reader, for the plain block style that generators write.
//!
//! It never reports an error. Whatever it is not sure of (anchors, tags, flow style, tabs, anything broken) makes it
//! return `None`, and the full reader starts over. `differential` holds the two to the same results.

mod scalars;

use std::sync::Arc;

use memchr::{memchr, memchr3};

use super::MAX_DEPTH;
use super::builder::Builder;
use super::scalar::{self, Scalar};
use super::text::Survey;
use super::tree::{Data, Slot, Span, Text, Tree};

/// YAML limits how far a reader looks ahead for the colon of a key.
const MAX_KEY: usize = 1000;

struct Reader<'s> {
    source: &'s str,
    bytes: &'s [u8],
    has_tabs: bool,
    builder: Builder,
    at: usize,
    /// The column of the value at `at`, or `None` at the end of a document.
    column: Option<usize>,
    depth: usize,
}

pub(super) fn read(source: &Arc<String>, survey: &Survey) -> Option<Tree> {
    if survey.has_inner_bom || !survey.separators.is_empty() || !source.ends_with('\n') {
        return None;
    }
    let (bytes, builder) = (source.as_bytes(), Builder::new(source));
    let mut reader = Reader {
        source,
        bytes,
        has_tabs: survey.has_tabs,
        builder,
        at: 0,
        column: None,
        depth: 0,
    };
    reader.seek_content(0)?;
    while reader.at < bytes.len() {
        if reader.column.is_none() {
            bytes[reader.at..].starts_with(b"---\n").then_some(())?;
            reader.seek_content(reader.at + 4)?;
        }
        let column = reader.column?;
        let key = reader.key()?;
        let root = reader.map(column, key)?;
        reader.builder.tree.roots.push(root);
        reader.column.is_none().then_some(())?;
    }
    Some(reader.builder.tree)
}

impl Reader<'_> {
    fn byte(&self, at: usize) -> u8 {
        self.bytes.get(at).copied().unwrap_or(0)
    }

    fn skip_spaces(&self, mut at: usize) -> usize {
        const SPACES: u64 = u64::from_le_bytes([b' '; 8]);
        while let Some(word) = self.bytes.get(at..).and_then(<[u8]>::first_chunk) {
            match u64::from_le_bytes(*word) ^ SPACES {
                0 => at += 8,
                other => return at + other.trailing_zeros() as usize / 8,
            }
        }
        while self.byte(at) == b' ' {
            at += 1;
        }
        at
    }

    fn line_end(&self, at: usize) -> Option<usize> {
        Some(at + memchr(b'\n', self.bytes.get(at..)?)?)
    }

    fn refuse_tabs(&self, start: usize, end: usize) -> Option<()> {
        (!self.has_tabs || !self.bytes[start..end].contains(&b'\t')).then_some(())
    }

    /// From the start of a line, moves to the next thing that is neither blank nor a comment.
    fn seek_content(&mut self, mut line: usize) -> Option<()> {
        loop {
            self.at = self.skip_spaces(line);
            match self.byte(self.at) {
                b'\n' => line = self.at + 1,
                b'#' => line = self.line_end(self.at)? + 1,
                b'\t' => return None,
                first => {
                    let rest = &self.bytes[self.at..];
                    let marker =
                        self.at == line && (rest.starts_with(b"---") || rest.starts_with(b"..."));
                    self.column = (first != 0 && !marker).then_some(self.at - line);
                    return Some(());
                }
            }
        }
    }

    /// Where the next line starts, if nothing but blanks and a comment follows `end`.
    fn rest_of_line(&self, end: usize) -> Option<usize> {
        let at = self.skip_spaces(end);
        match self.byte(at) {
            b'\n' => Some(at + 1),
            b'#' if at > end => Some(self.line_end(at)? + 1),
            _ => None,
        }
    }

    fn at_dash(&self) -> bool {
        self.byte(self.at) == b'-' && matches!(self.byte(self.at + 1), b' ' | b'\n')
    }

    fn starts_plain(&self) -> bool {
        match self.byte(self.at) {
            b'-' => !matches!(
                self.byte(self.at + 1),
                b' ' | b'\n' | b',' | b'[' | b']' | b'{' | b'}'
            ),
            b'?' | b':' | b',' | b'[' | b']' | b'{' | b'}' | b'#' | b'&' | b'*' | b'!' | b'|'
            | b'>' | b'\'' | b'"' | b'%' | b'@' | b'`' => false,
            _ => true,
        }
    }

    /// Where unquoted text from `start` ends without its trailing blanks, and the colon, comment or break there.
    fn plain_end(&self, start: usize) -> Option<(usize, usize)> {
        let mut stop = start;
        loop {
            stop += memchr3(b'\n', b':', b'#', self.bytes.get(stop..)?)?;
            match self.bytes[stop] {
                b':' if !matches!(self.byte(stop + 1), b' ' | b'\n') => stop += 1,
                b'#' if self.byte(stop.wrapping_sub(1)) != b' ' => stop += 1,
                _ => break,
            }
        }
        self.refuse_tabs(start, stop)?;
        let mut end = stop;
        while end > start && self.bytes[end - 1] == b' ' {
            end -= 1;
        }
        Some((end, stop))
    }

    /// Reads a key and moves past its colon. It does not move if no key that it can read is here.
    fn key(&mut self) -> Option<Slot> {
        let start = self.at;
        let (key, colon) = if self.starts_plain() {
            let (end, stop) = self.plain_end(start)?;
            let written = &self.source[start..end];
            (self.bytes[stop] == b':' && written != "<<" && stop - start < MAX_KEY).then_some(())?;
            let text = Text::Source(Span::new(start, end));
            if scalar::resolve(written).is_none() {
                (Slot::new(Data::Text(text), start), stop)
            } else {
                let value = self.builder.plain(text, start).ok()?;
                (self.builder.key(value, written).ok()?, stop)
            }
        } else {
            let close = self.simple_quoted_end()?;
            let colon_follows = matches!(self.bytes[close + 1..], [b':', b' ' | b'\n', ..]);
            (colon_follows && close - start < MAX_KEY).then_some(())?;
            (
                Slot::new(Data::Text(Text::Source(Span::new(start + 1, close))), start),
                close + 1,
            )
        };
        self.at = colon + 1;
        Some(key)
    }

    fn descend(&mut self) -> Option<()> {
        self.depth += 1;
        (self.depth < MAX_DEPTH).then_some(())
    }

    /// The value that starts at `column`, inside a collection at column `parent`.
    fn node(&mut self, column: usize, parent: usize) -> Option<Slot> {
        if self.at_dash() {
            return self.list(column);
        }
        match self.key() {
            Some(key) => self.map(column, key),
            None => self.scalar(parent),
        }
    }

    /// The value on the lines after a key or dash that ended its own line.
    fn value_below(&mut self, next_line: usize, parent: usize, in_map: bool) -> Option<Slot> {
        let at = self.at;
        self.seek_content(next_line)?;
        match self.column {
            Some(column) if column > parent => self.node(column, parent),
            Some(column) if column == parent && in_map && self.at_dash() => self.list(column),
            _ => Some(Slot::new(Data::Scalar(Scalar::Null), at)),
        }
    }

    fn map(&mut self, column: usize, mut key: Slot) -> Option<Slot> {
        self.descend()?;
        let (mark, start) = (self.builder.open_map(), key.at as usize);
        loop {
            let value = match self.rest_of_line(self.at) {
                Some(next_line) => self.value_below(next_line, column, true)?,
                None => {
                    self.at = self.skip_spaces(self.at);
                    self.scalar(column)?
                }
            };
            self.builder.push_entry(key, value);
            if self.column < Some(column) {
                break;
            }
            (self.column == Some(column)).then_some(())?;
            key = self.key()?;
        }
        self.depth -= 1;
        Some(self.builder.close_map(mark, start))
    }

    fn list(&mut self, column: usize) -> Option<Slot> {
        self.descend()?;
        let (mark, start) = (self.builder.open_list(), self.at);
        self.column = Some(column);
        while self.column == Some(column) && self.at_dash() {
            let dash = self.at;
            let item = match self.rest_of_line(dash + 1) {
                Some(next_line) => self.value_below(next_line, column, false)?,
                None => {
                    self.at = self.skip_spaces(dash + 1);
                    self.node(column + self.at - dash, column)?
                }
            };
            self.builder.push_item(item);
        }
        (self.column <= Some(column)).then_some(())?;
        self.depth -= 1;
        Some(self.builder.close_list(mark, start))
    }
}
