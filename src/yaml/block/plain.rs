//! The fast reader's plain scalars, which are those without quotes.

use memchr::memchr3;

use super::Reader;
use super::lines::END_OF_TEXT;
use crate::yaml::tree::{Slot, Text};

/// Where unquoted text ends within its line.
pub(super) struct PlainRun {
    /// The end of the text, without trailing spaces.
    pub end: usize,
    /// The position of the colon, comment or line break that ends it.
    pub terminator: usize,
}

impl Reader<'_> {
    /// Whether what starts here is text, rather than one of YAML's indicators.
    pub(super) fn is_at_plain_text(&self) -> bool {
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

    /// Finds the end of the unquoted text that starts at `start`, without moving.
    pub(super) fn plain_run(&self, start: usize) -> Option<PlainRun> {
        let mut terminator = start;
        loop {
            terminator += memchr3(b'\n', b':', b'#', self.bytes.get(terminator..)?)?;
            if self.ends_plain_text(terminator) {
                break;
            }
            terminator += 1;
        }
        if self.has_tab_between(start, terminator) {
            return None;
        }
        let mut end = terminator;
        while end > start && self.bytes[end - 1] == b' ' {
            end -= 1;
        }
        Some(PlainRun { end, terminator })
    }

    /// A colon ends the text only before white space, a `#` only after it, and a break always.
    #[inline]
    fn ends_plain_text(&self, at: usize) -> bool {
        match self.bytes[at] {
            b':' => matches!(self.byte(at + 1), b' ' | b'\n'),
            b'#' => self.byte(at.wrapping_sub(1)) == b' ',
            _ => true,
        }
    }

    /// Reads a plain scalar, which continues on each later line to the right of `parent_column`.
    pub(super) fn plain_scalar(&mut self, parent_column: usize) -> Option<Slot> {
        let start = self.at;
        let decoded_start = self.builder.decoded_len();
        let mut run = self.plain_run(start)?;
        let mut text = Text::in_source(start, run.end);
        while self.bytes[run.terminator] == b'\n' {
            let next = self.text_after_break(run.terminator);
            if next.column <= parent_column || matches!(self.byte(next.at), b'#' | END_OF_TEXT) {
                break;
            }
            // The first line is copied only now that a second one has turned up.
            if let Text::Source(_) = text {
                self.push_source(start, run.end);
            }
            self.push_folded_break(next.blank_lines);
            run = self.plain_run(next.at)?;
            self.push_source(next.at, run.end);
            text = self.builder.decoded_since(decoded_start);
        }
        self.finish_line(run.end)?;
        self.builder.plain_scalar(text, start).ok()
    }
}
