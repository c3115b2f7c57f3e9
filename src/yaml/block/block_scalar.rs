//! The fast reader's literal (`|`) and folded (`>`) block scalars.
//!
//! A header such as `|2-` gives the style, the indentation and the chomping. The lines below it
//! are copied into the tree's buffer without that indentation.

use super::Reader;
use super::lines::END_OF_TEXT;
use crate::yaml::tree::Slot;

#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// `|` keeps every line break.
    Literal,
    /// `>` joins lines with a space, unless one of them is indented further than the block.
    Folded,
}

/// What becomes of the line breaks at the scalar's end. The names are those of the YAML spec.
#[derive(Clone, Copy, PartialEq)]
enum Chomping {
    /// `-` drops all of them.
    Strip,
    /// The default keeps one.
    Clip,
    /// `+` keeps all of them.
    Keep,
}

struct Header {
    style: Style,
    /// How far the text is indented beyond the parent's column, if a digit says so.
    stated_indent: Option<usize>,
    chomping: Chomping,
    /// Where the line after the header starts.
    body_start: usize,
}

/// A line of a block scalar that is not blank.
#[derive(Clone, Copy, PartialEq)]
enum Line {
    Normal,
    /// It starts with white space even after the block's indentation is removed.
    MoreIndented,
}

impl Reader<'_> {
    pub(super) fn block_scalar(&mut self, parent_column: usize) -> Option<Slot> {
        let start = self.at;
        let decoded_start = self.builder.decoded_len();
        let header = self.block_header()?;
        let next_line = self.decode_block_body(&header, parent_column)?;
        self.seek_content(next_line)?;
        Some(Slot::text(self.builder.decoded_since(decoded_start), start))
    }

    fn block_header(&self) -> Option<Header> {
        let style = match self.byte(self.at) {
            b'>' => Style::Folded,
            _ => Style::Literal,
        };
        let mut at = self.at + 1;

        let mut stated_indent = None;
        if let digit @ b'1'..=b'9' = self.byte(at) {
            stated_indent = Some(usize::from(digit - b'0'));
            at += 1;
        }

        let chomping = match self.byte(at) {
            b'-' => Chomping::Strip,
            b'+' => Chomping::Keep,
            _ => Chomping::Clip,
        };
        if chomping != Chomping::Clip {
            at += 1;
        }

        Some(Header {
            style,
            stated_indent,
            chomping,
            body_start: self.next_line_if_rest_is_blank(at)?,
        })
    }

    /// Decodes the lines below the header, and returns where the first line after them starts.
    fn decode_block_body(&mut self, header: &Header, parent_column: usize) -> Option<usize> {
        let first_text = self.text_after_break(header.body_start - 1);
        let indent = match header.stated_indent {
            Some(stated) => parent_column + stated,
            None => first_text.column,
        };
        let is_empty = indent <= parent_column || first_text.column < indent;
        if is_empty || matches!(self.byte(first_text.at), b'\t' | END_OF_TEXT) {
            return None;
        }

        let mut line_start = header.body_start;
        let mut blank_lines = 0;
        let mut previous_line = None;
        loop {
            let text_start = self.skip_spaces(line_start).min(line_start + indent);
            if self.byte(text_start) == b'\n' {
                line_start = text_start + 1;
                blank_lines += 1;
                continue;
            }
            if text_start < line_start + indent {
                break;
            }
            // Parsers disagree on a leading blank line that is longer than the text's indentation.
            if header.stated_indent.is_none() && text_start < first_text.at {
                return None;
            }
            let line = match self.byte(text_start) {
                b' ' | b'\t' => Line::MoreIndented,
                _ => Line::Normal,
            };
            match previous_line {
                None => self.push_breaks(blank_lines),
                Some(Line::Normal) if header.style == Style::Folded && line == Line::Normal => {
                    self.push_folded_break(blank_lines)
                }
                Some(_) => self.push_breaks(blank_lines + 1),
            }
            let line_end = self.line_end(text_start)?;
            self.push_source(text_start, line_end);
            line_start = line_end + 1;
            blank_lines = 0;
            previous_line = Some(line);
        }

        match header.chomping {
            Chomping::Strip => {}
            Chomping::Clip => self.push_breaks(1),
            Chomping::Keep => self.push_breaks(blank_lines + 1),
        }
        Some(line_start)
    }
}
