//! The fast reader's scalars. Each leaves the reader at the next line's content.

use memchr::memchr3;

use super::Reader;
use crate::yaml::tree::{Data, Slot, Span, Text};

impl Reader<'_> {
    /// `parent` is the column of the enclosing collection; a scalar's later lines lie to its right.
    pub(super) fn scalar(&mut self, parent: usize) -> Option<Slot> {
        let start = self.at;
        let (slot, end) = match self.bytes[start..] {
            [b'|' | b'>', ..] => return self.block(parent),
            [b'"' | b'\'', ..] => {
                let (text, close) = self.quoted(parent)?;
                (Slot::new(Data::Text(text), start), close + 1)
            }
            [b'[', b']', ..] => (
                self.builder.close_list(self.builder.open_list(), start),
                start + 2,
            ),
            [b'{', b'}', ..] => (
                self.builder.close_map(self.builder.open_map(), start),
                start + 2,
            ),
            _ if self.starts_plain() => return self.plain(parent),
            _ => return None,
        };
        self.seek_content(self.rest_of_line(end)?)?;
        Some(slot)
    }

    fn push(&mut self, start: usize, end: usize) {
        self.builder.tree.decoded.push_str(&self.source[start..end]);
    }

    fn push_breaks(&mut self, count: usize) {
        self.builder
            .tree
            .decoded
            .extend(std::iter::repeat_n('\n', count));
    }

    /// A line break folds into a space, unless blank lines follow it.
    fn push_fold(&mut self, blank_lines: usize) {
        if blank_lines == 0 {
            self.builder.tree.decoded.push(' ')
        } else {
            self.push_breaks(blank_lines)
        }
    }

    /// After the break at `newline`: how many lines are blank, and where and in which column the next text starts.
    fn next_text(&self, newline: usize) -> (usize, usize, usize) {
        let (mut line, mut blank_lines) = (newline + 1, 0);
        loop {
            let at = self.skip_spaces(line);
            if self.byte(at) != b'\n' {
                return (blank_lines, at, at - line);
            }
            (line, blank_lines) = (at + 1, blank_lines + 1);
        }
    }

    fn plain(&mut self, parent: usize) -> Option<Slot> {
        let (start, mark) = (self.at, self.builder.tree.decoded.len());
        let (mut end, mut stop) = self.plain_end(start)?;
        let mut text = Text::Source(Span::new(start, end));
        while self.bytes[stop] == b'\n' {
            let (blank_lines, at, column) = self.next_text(stop);
            if column <= parent || matches!(self.byte(at), b'#' | 0) {
                break;
            }
            if let Text::Source(_) = text {
                self.push(start, end);
            }
            self.push_fold(blank_lines);
            (end, stop) = self.plain_end(at)?;
            self.push(at, end);
            text = self.builder.decoded_since(mark);
        }
        self.seek_content(self.rest_of_line(end)?)?;
        self.builder.plain(text, start).ok()
    }

    /// The closing quote, if the quoted text here is one line without escapes.
    pub(super) fn simple_quoted_end(&self) -> Option<usize> {
        let quote = Some(self.byte(self.at)).filter(|first| matches!(first, b'"' | b'\''))?;
        let close = self.at + 1 + memchr3(quote, b'\\', b'\n', &self.bytes[self.at + 1..])?;
        (self.bytes[close] == quote && self.byte(close + 1) != quote).then_some(close)
    }

    fn quoted(&mut self, parent: usize) -> Option<(Text, usize)> {
        if let Some(close) = self.simple_quoted_end() {
            return Some((Text::Source(Span::new(self.at + 1, close)), close));
        }
        let (quote, mark) = (self.byte(self.at), self.builder.tree.decoded.len());
        let escape = if quote == b'"' { b'\\' } else { quote };
        let mut at = self.at + 1;
        loop {
            let stop = at + memchr3(quote, escape, b'\n', self.bytes.get(at..)?)?;
            let is_break = self.bytes[stop] == b'\n';
            let end = if is_break {
                at + self.source[at..stop].trim_end_matches(' ').len()
            } else {
                stop
            };
            self.push(at, end);
            at = match self.bytes[stop..] {
                [b'\n', ..] | [b'\\', b'\n', ..] => {
                    let (blank_lines, next, column) =
                        self.next_text(if is_break { stop } else { stop + 1 });
                    (column > parent && (is_break || blank_lines == 0)).then_some(())?;
                    if is_break {
                        self.push_fold(blank_lines);
                    }
                    next
                }
                [b'\\', ..] => self.escape(stop)?,
                [b'\'', b'\'', ..] => {
                    self.push(stop, stop + 1);
                    stop + 2
                }
                _ => {
                    self.refuse_tabs(self.at, stop)?;
                    return Some((self.builder.decoded_since(mark), stop));
                }
            };
        }
    }

    fn escape(&mut self, backslash: usize) -> Option<usize> {
        let code_point = |length: usize| {
            let digits = self
                .source
                .get(backslash + 2..backslash + 2 + length)
                .filter(|hex| !hex.starts_with('+'))?;
            Some((
                char::from_u32(u32::from_str_radix(digits, 16).ok()?)?,
                length,
            ))
        };
        let (character, digits) = match self.byte(backslash + 1) {
            b'n' => ('\n', 0),
            b't' => ('\t', 0),
            b'r' => ('\r', 0),
            b'_' => ('\u{A0}', 0),
            same @ (b'"' | b'\\' | b' ') => (char::from(same), 0),
            b'x' => code_point(2)?,
            b'u' => code_point(4)?,
            b'U' => code_point(8)?,
            _ => return None,
        };
        self.builder.tree.decoded.push(character);
        Some(backslash + 2 + digits)
    }

    /// A literal (`|`) or folded (`>`) scalar.
    fn block(&mut self, parent: usize) -> Option<Slot> {
        let (start, mark) = (self.at, self.builder.tree.decoded.len());
        let folds = self.bytes[start] == b'>';
        let stated = Some(self.byte(start + 1)).filter(|digit| matches!(digit, b'1'..=b'9'));
        let chomp_at = start + 1 + usize::from(stated.is_some());
        let chomp = Some(self.byte(chomp_at)).filter(|sign| matches!(sign, b'-' | b'+'));
        let mut line = self.rest_of_line(chomp_at + usize::from(chomp.is_some()))?;

        let (_, first, column) = self.next_text(line - 1);
        let indent = stated.map_or(column, |digit| parent + usize::from(digit - b'0'));
        (indent > parent && column >= indent && !matches!(self.byte(first), b'\t' | 0))
            .then_some(())?;

        let (mut blank_lines, mut previous_was_indented) = (0, None);
        loop {
            let content = self.skip_spaces(line).min(line + indent);
            if self.byte(content) == b'\n' {
                (line, blank_lines) = (content + 1, blank_lines + 1);
                continue;
            }
            if content < line + indent {
                break;
            }
            // A blank line that is longer than the first text's indentation is read in different ways.
            (stated.is_some() || content >= first).then_some(())?;
            let indented = matches!(self.byte(content), b' ' | b'\t');
            match previous_was_indented {
                None => self.push_breaks(blank_lines),
                Some(false) if folds && !indented => self.push_fold(blank_lines),
                Some(_) => self.push_breaks(blank_lines + 1),
            }
            let end = self.line_end(content)?;
            self.push(content, end);
            (line, blank_lines, previous_was_indented) = (end + 1, 0, Some(indented));
        }
        match chomp {
            Some(b'-') => {}
            Some(_) => self.push_breaks(blank_lines + 1),
            None => self.push_breaks(1),
        }
        self.seek_content(line)?;
        Some(Slot::new(
            Data::Text(self.builder.decoded_since(mark)),
            start,
        ))
    }
}
