//! The full YAML reader: granit-parser's events under Kubernetes' rules.

use std::collections::HashMap;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use granit_parser::{ErrorKind, Event, Marker, Parser, ScalarStyle, ScanError, Span, Tag};

use super::builder::Builder;
use super::scalar::Scalar;
use super::text::{Survey, raw_character};
use super::tree::{Data, Slot, Tree};
use super::{MAX_DEPTH, MAX_EXPANSION, SyntaxError};

/// What a value counts for when an alias repeats it, beyond its text. This bounds memory too.
const VALUE_WEIGHT: u64 = 32;

#[derive(Clone, Copy)]
struct Finished {
    slot: Slot,
    weight: u64,
    height: usize,
}

enum Expecting {
    Item,
    Key,
    Value(Slot),
    MapsToMerge,
}

struct Open {
    expecting: Expecting,
    mark: usize,
    at: usize,
    anchor: usize,
    weight: u64,
    height: usize,
}

struct Reader<'s> {
    source: &'s str,
    builder: Builder,
    open: Vec<Open>,
    anchors: HashMap<usize, Finished>,
    expanded_size: u64,
    /// The line separators not yet found in a place where YAML 1.1 and 1.2 agree on them.
    separators: &'s [usize],
}

pub(super) fn read(source: &Arc<String>, survey: &Survey) -> Result<Tree, SyntaxError> {
    let mut reader = Reader {
        source,
        builder: Builder::new(source),
        open: Vec::new(),
        anchors: HashMap::new(),
        expanded_size: source.len() as u64,
        separators: &survey.separators,
    };
    let options = granit_parser::options! {
        block_scalar_eof_without_line_feed: true,
        block_scalar_indent_at_least_one: true,
    };
    for next in Parser::new_from_str_with_options(source, options) {
        let (event, span) = next.map_err(|error| scan_error(source, &error))?;
        reader.take(event, span)?;
    }
    match reader.separators.first() {
        Some(&at) => Err(raw_character(
            at,
            source[at..].chars().next().unwrap_or_default(),
        )),
        None => Ok(reader.builder.tree),
    }
}

fn offset(source: &str, marker: &Marker) -> usize {
    let by_character = || {
        source
            .char_indices()
            .nth(marker.index())
            .map_or(source.len(), |(at, _)| at)
    };
    source.floor_char_boundary(marker.byte_offset().unwrap_or_else(by_character))
}

fn is_plain(style: ScalarStyle) -> bool {
    matches!(style, ScalarStyle::Plain { .. })
}

fn scan_error(source: &str, error: &ScanError) -> SyntaxError {
    let at = offset(source, error.marker());
    let from_line_above = source[..at]
        .rmatch_indices('\n')
        .nth(1)
        .map_or(0, |(newline, _)| newline);
    let nearby =
        &source[from_line_above..source[at..].find('\n').map_or(source.len(), |end| at + end)];
    let hint = match error.kind() {
        ErrorKind::RecursionLimitExceeded => return SyntaxError::too_deep(at),
        _ if nearby.contains('\u{A0}') => {
            "replace the no-break space (U+00A0) in or just above this line with a plain one"
        }
        _ if source[at..].starts_with("```") => "remove the Markdown fence around the YAML",
        ErrorKind::TabNotAllowed
        | ErrorKind::TabInBlockIndentation
        | ErrorKind::TabInIndentation
        | ErrorKind::TabInPlainScalar
        | ErrorKind::TabAtBlockScalarStart => "indent with spaces, not tabs",
        ErrorKind::UnknownAnchor => {
            "define the anchor with `&name` earlier in the same document, or quote the value"
        }
        ErrorKind::UnclosedQuotedScalar | ErrorKind::DocumentIndicatorInQuotedScalar => {
            "close the quotation mark"
        }
        ErrorKind::UnknownQuotedScalarEscape => "double the backslash, or use single quotes",
        ErrorKind::CommentNotSeparated => "put a space before the `#`",
        ErrorKind::BomInsideDocument => {
            "remove the byte order mark; joining files often leaves one"
        }
        ErrorKind::UnexpectedCharacter { .. } => "quote a value that starts with this character",
        ErrorKind::MappingValueNotAllowed => {
            "check this line's indentation, and quote a value that contains `: `"
        }
        _ => "check the indentation, quotes and brackets of this line and of those above it",
    };
    SyntaxError::new(at, error.info(), hint)
}

impl Reader<'_> {
    fn take(&mut self, event: Event<'_>, span: Span) -> Result<(), SyntaxError> {
        let at = offset(self.source, &span.start);
        match event {
            Event::Scalar {
                value,
                style,
                anchor_id,
                tag,
                ..
            } => {
                let end = offset(self.source, &span.end).max(at);
                self.check_quoted(style, at, end)?;
                let is_merge = match &tag {
                    Some(tag) => tag.suffix() == "merge",
                    None => is_plain(style),
                };
                if let Some(Open {
                    expecting: expecting @ Expecting::Key,
                    ..
                }) = self.open.last_mut()
                    && is_merge
                    && value == "<<"
                {
                    *expecting = Expecting::MapsToMerge;
                    return Ok(());
                }
                let value = if matches!(style, ScalarStyle::Plain { implicit: true, .. }) {
                    ""
                } else {
                    &value
                };
                let slot = self.scalar(value, style, tag.as_deref(), at)?;
                let finished = Finished {
                    slot,
                    weight: VALUE_WEIGHT + value.len() as u64,
                    height: 0,
                };
                self.finish(finished, anchor_id, value)
            }
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, at),
            Event::SequenceStart { anchor_id, .. } => self.start(Expecting::Item, anchor_id, at),
            Event::MappingStart { anchor_id, .. } => self.start(Expecting::Key, anchor_id, at),
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.end(),
            _ => Ok(()),
        }
    }

    fn start(&mut self, expecting: Expecting, anchor: usize, at: usize) -> Result<(), SyntaxError> {
        if self.open.len() >= MAX_DEPTH {
            return Err(SyntaxError::too_deep(at));
        }
        let is_list = matches!(expecting, Expecting::Item);
        let mark = if is_list {
            self.builder.open_list()
        } else {
            self.builder.open_map()
        };
        self.open.push(Open {
            expecting,
            mark,
            at,
            anchor,
            weight: VALUE_WEIGHT,
            height: 1,
        });
        Ok(())
    }

    fn end(&mut self) -> Result<(), SyntaxError> {
        let Some(Open {
            expecting,
            mark,
            at,
            anchor,
            weight,
            height,
        }) = self.open.pop()
        else {
            return Ok(());
        };
        let slot = match expecting {
            Expecting::Item => self.builder.close_list(mark, at),
            _ => self.builder.close_map(mark, at),
        };
        self.finish(
            Finished {
                slot,
                weight,
                height,
            },
            anchor,
            "",
        )
    }

    fn alias(&mut self, anchor: usize, at: usize) -> Result<(), SyntaxError> {
        let Some(&target) = self.anchors.get(&anchor) else {
            return Err(SyntaxError::new(
                at,
                "this alias refers to a value that contains it",
                "remove the alias",
            ));
        };
        self.expanded_size += target.weight;
        if self.expanded_size > MAX_EXPANSION {
            let cause = format!("aliases grow the file past {} MiB", MAX_EXPANSION >> 20);
            return Err(SyntaxError {
                past_limit: true,
                ..SyntaxError::new(at, cause, "repeat less through aliases")
            });
        }
        if self.open.len() + target.height > MAX_DEPTH {
            return Err(SyntaxError::too_deep(at));
        }
        self.finish(
            Finished {
                slot: Slot::new(target.slot.data, at),
                ..target
            },
            0,
            "",
        )
    }

    fn finish(&mut self, value: Finished, anchor: usize, written: &str) -> Result<(), SyntaxError> {
        if anchor != 0 {
            self.anchors.insert(anchor, value);
        }
        let Some(parent) = self.open.last_mut() else {
            self.builder.tree.roots.push(value.slot);
            return Ok(());
        };
        parent.weight += value.weight;
        parent.height = parent.height.max(value.height + 1);
        parent.expecting = match parent.expecting {
            Expecting::Item => {
                self.builder.push_item(value.slot);
                Expecting::Item
            }
            Expecting::Key => Expecting::Value(self.builder.key(value.slot, written)?),
            Expecting::Value(key) => {
                self.builder.push_entry(key, value.slot);
                Expecting::Key
            }
            Expecting::MapsToMerge => {
                self.builder.merge(value.slot)?;
                Expecting::Key
            }
        };
        Ok(())
    }

    fn scalar(
        &mut self,
        value: &str,
        style: ScalarStyle,
        tag: Option<&Tag>,
        at: usize,
    ) -> Result<Slot, SyntaxError> {
        let text = self.builder.intern(value);
        let as_text = Slot::new(Data::Text(text), at);
        let Some(tag) = tag else {
            return if is_plain(style) {
                self.builder.plain(text, at)
            } else {
                Ok(as_text)
            };
        };
        let name = tag
            .suffix_in_namespace("tag:yaml.org,2002:")
            .unwrap_or_default();
        let mismatch = || {
            SyntaxError::new(
                at,
                format!("the value is no !!{name}"),
                "correct the value or the tag",
            )
        };
        match &*name {
            "binary" => {
                let bytes = BASE64_STANDARD
                    .decode(value.replace('\n', ""))
                    .map_err(|_| mismatch())?;
                let decoded = String::from_utf8(bytes).map_err(|_| {
                    SyntaxError::new(
                        at,
                        "the !!binary value is not text",
                        "remove the tag and keep the base64",
                    )
                })?;
                Ok(Slot::new(Data::Text(self.builder.intern(&decoded)), at))
            }
            "null" | "bool" | "int" | "float" => {
                let slot = self.builder.plain(text, at)?;
                match (&*name, slot.data) {
                    ("null", Data::Scalar(Scalar::Null))
                    | ("bool", Data::Scalar(Scalar::Bool(_)))
                    | ("int", Data::Scalar(Scalar::Int(_) | Scalar::Uint(_)))
                    | ("float", Data::Scalar(Scalar::Float(_))) => Ok(slot),
                    ("float", Data::Scalar(Scalar::Int(number))) => {
                        Ok(Slot::new(Data::Scalar(Scalar::Float(number as f64)), at))
                    }
                    _ => Err(mismatch()),
                }
            }
            _ => Ok(as_text),
        }
    }

    /// Refuses what YAML 1.2 reads in quotes but Kubernetes does not, or reads otherwise.
    fn check_quoted(
        &mut self,
        style: ScalarStyle,
        start: usize,
        end: usize,
    ) -> Result<(), SyntaxError> {
        if !matches!(
            style,
            ScalarStyle::SingleQuoted { .. } | ScalarStyle::DoubleQuoted { .. }
        ) {
            return Ok(());
        }
        let bytes = self.source.as_bytes();
        let is_blank = |at: usize| matches!(bytes.get(at), Some(b' ' | b'\t' | b'\n'));
        while let [at, rest @ ..] = self.separators
            && (start + 1..end).contains(at)
            && !(is_blank(at - 1) || is_blank(at + 3))
        {
            self.separators = rest;
        }
        let mut at = start + 1;
        while matches!(style, ScalarStyle::DoubleQuoted { .. }) && at < end {
            match bytes[at..] {
                [b'"', ..] => break,
                [b'\\', b'/', ..] => {
                    return Err(SyntaxError::new(
                        at,
                        "YAML 1.1 has no escape `\\/`",
                        "write the slash alone",
                    ));
                }
                [
                    b'\\',
                    b'u',
                    b'd' | b'D',
                    b'8' | b'9' | b'a'..=b'f' | b'A'..=b'F',
                    ..,
                ] => {
                    return Err(SyntaxError::new(
                        at,
                        "YAML 1.1 has no surrogate escapes",
                        "write \\UXXXXXXXX",
                    ));
                }
                [b'\\', ..] => at += 2,
                _ => at += 1,
            }
        }
        Ok(())
    }
}
