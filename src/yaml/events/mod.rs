//! The full YAML reader, which builds a tree from granit-parser's events under Kubernetes' rules.
//!
//! The reader keeps a stack of the lists and maps that are open. Each value that is complete goes
//! to the innermost of them, or becomes a document. On the way it resolves aliases and `<<` keys,
//! within the limits on depth and expansion.
//!
//! The parser reads YAML 1.2, and Kubernetes reads 1.1. `quoted` refuses the quoted text on which
//! they differ, `tags` gives a scalar its type, and `hints` explains the parser's errors.

mod hints;
mod quoted;
mod tags;

use std::collections::HashMap;
use std::sync::Arc;

use granit_parser::{Event, Marker, Parser, ScalarStyle, Span, Tag};

use super::builder::{Builder, Mark};
use super::tree::{Slot, Tree};
use super::{MAX_DEPTH, MAX_EXPANSION, Survey, SyntaxError};
use quoted::QuotedText;

/// How many bytes a value counts for when an alias repeats it, beyond its text.
const VALUE_OVERHEAD: u64 = 32;
/// The parser's anchor id for a value that has no anchor.
const NO_ANCHOR: usize = 0;
/// Each anchor is remembered to the end, and takes far more memory than its few bytes.
const MAX_ANCHORS: usize = 500_000;

/// A complete value, with what the limits need to know if an alias repeats it.
#[derive(Clone, Copy)]
struct FinishedValue {
    slot: Slot,
    /// Its size in bytes, with the aliases inside it expanded.
    size: u64,
    /// How many levels of lists and maps it has. A scalar has none.
    height: usize,
}

/// What the next value will be to the collection that receives it.
enum Expecting {
    Item,
    Key,
    ValueOfKey(Slot),
    MapsToMerge,
}

/// A list or map whose end has not been reached.
struct OpenCollection {
    expecting: Expecting,
    mark: Mark,
    at: usize,
    anchor_id: usize,
    size: u64,
    height: usize,
}

struct Reader<'s> {
    source: &'s str,
    builder: Builder,
    /// The innermost collection is last.
    open: Vec<OpenCollection>,
    anchors: HashMap<usize, FinishedValue>,
    /// The size of the source, plus everything that aliases have repeated so far.
    expanded_size: u64,
    quoted_text: QuotedText<'s>,
}

pub(super) fn read(source: &Arc<String>, survey: &Survey) -> Result<Tree, SyntaxError> {
    let mut reader = Reader {
        source,
        builder: Builder::new(source),
        open: Vec::new(),
        anchors: HashMap::new(),
        expanded_size: source.len() as u64,
        quoted_text: QuotedText::new(source, survey),
    };
    let options = granit_parser::options! {
        block_scalar_eof_without_line_feed: true,
        block_scalar_indent_at_least_one: true,
    };
    for parsed in Parser::new_from_str_with_options(source, options) {
        let (event, span) = parsed.map_err(|error| hints::explain(source, &error))?;
        reader.handle_event(event, span)?;
    }
    reader.quoted_text.refuse_remaining_separators()?;
    reader.builder.finish()
}

/// The byte offset of one of the parser's positions.
fn byte_offset(source: &str, marker: &Marker) -> usize {
    if let Some(offset) = marker.byte_offset() {
        return source.floor_char_boundary(offset);
    }
    match source.char_indices().nth(marker.index()) {
        Some((offset, _)) => offset,
        None => source.len(),
    }
}

fn is_plain(style: ScalarStyle) -> bool {
    matches!(style, ScalarStyle::Plain { .. })
}

/// Whether this scalar, as a key, merges other maps into its own.
fn is_merge_key(value: &str, style: ScalarStyle, tag: Option<&Tag>) -> bool {
    if value != "<<" {
        return false;
    }
    match tag {
        Some(tag) => tag.suffix() == "merge",
        None => is_plain(style),
    }
}

impl Reader<'_> {
    fn handle_event(&mut self, event: Event<'_>, span: Span) -> Result<(), SyntaxError> {
        let at = byte_offset(self.source, &span.start);
        if self.anchors.len() > MAX_ANCHORS {
            return Err(SyntaxError::too_many_anchors(at, MAX_ANCHORS));
        }
        match event {
            Event::Scalar {
                value,
                style,
                anchor_id,
                tag,
                ..
            } => {
                let end = byte_offset(self.source, &span.end).max(at);
                self.quoted_text.check(style, at, end)?;
                self.scalar(&value, style, tag.as_deref(), anchor_id, at)
            }
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, at),
            Event::SequenceStart { anchor_id, .. } => {
                self.open_collection(Expecting::Item, anchor_id, at)
            }
            Event::MappingStart { anchor_id, .. } => {
                self.open_collection(Expecting::Key, anchor_id, at)
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.close_collection(),
            _ => Ok(()),
        }
    }

    fn scalar(
        &mut self,
        value: &str,
        style: ScalarStyle,
        tag: Option<&Tag>,
        anchor_id: usize,
        at: usize,
    ) -> Result<(), SyntaxError> {
        if is_merge_key(value, style, tag)
            && let Some(parent) = self.open.last_mut()
            && matches!(parent.expecting, Expecting::Key)
        {
            parent.expecting = Expecting::MapsToMerge;
            return Ok(());
        }
        // An implicit scalar is one that the author left out, as after `key:`.
        let is_omitted = matches!(style, ScalarStyle::Plain { implicit: true, .. });
        let written = if is_omitted { "" } else { value };
        let finished = FinishedValue {
            slot: tags::typed_scalar(&mut self.builder, written, style, tag, at)?,
            size: VALUE_OVERHEAD + written.len() as u64,
            height: 0,
        };
        self.remember_anchor(anchor_id, finished);
        self.add_to_parent(finished, written)
    }

    fn alias(&mut self, anchor_id: usize, at: usize) -> Result<(), SyntaxError> {
        // The parser refuses unknown anchors, so a missing one belongs to an open collection.
        let Some(&target) = self.anchors.get(&anchor_id) else {
            let cause = "this alias refers to a value that contains it";
            return Err(SyntaxError::new(at, cause, "remove the alias"));
        };
        self.expanded_size += target.size;
        self.builder.tree.repeated_bytes += target.size;
        if self.expanded_size > MAX_EXPANSION {
            return Err(SyntaxError::too_much_expansion(at));
        }
        if self.open.len() + target.height > MAX_DEPTH {
            return Err(SyntaxError::too_deep(at));
        }
        let repeated = FinishedValue {
            slot: Slot::new(target.slot.data, at),
            ..target
        };
        self.add_to_parent(repeated, "")
    }

    fn open_collection(
        &mut self,
        expecting: Expecting,
        anchor_id: usize,
        at: usize,
    ) -> Result<(), SyntaxError> {
        if self.open.len() >= MAX_DEPTH {
            return Err(SyntaxError::too_deep(at));
        }
        let mark = match expecting {
            Expecting::Item => self.builder.open_list(),
            _ => self.builder.open_map(),
        };
        self.open.push(OpenCollection {
            expecting,
            mark,
            at,
            anchor_id,
            size: VALUE_OVERHEAD,
            height: 1,
        });
        Ok(())
    }

    fn close_collection(&mut self) -> Result<(), SyntaxError> {
        let Some(collection) = self.open.pop() else {
            return Ok(());
        };
        let slot = match collection.expecting {
            Expecting::Item => self.builder.close_list(collection.mark, collection.at),
            _ => self.builder.close_map(collection.mark, collection.at),
        };
        let finished = FinishedValue {
            slot,
            size: collection.size,
            height: collection.height,
        };
        self.remember_anchor(collection.anchor_id, finished);
        self.add_to_parent(finished, "")
    }

    fn remember_anchor(&mut self, anchor_id: usize, value: FinishedValue) {
        if anchor_id != NO_ANCHOR {
            self.anchors.insert(anchor_id, value);
        }
    }

    /// Gives a value to the innermost open collection, or makes it a document if there is none.
    ///
    /// `written` is a scalar's spelling, and is empty for any other value.
    fn add_to_parent(&mut self, value: FinishedValue, written: &str) -> Result<(), SyntaxError> {
        let Some(parent) = self.open.last_mut() else {
            self.builder.push_document(value.slot);
            return Ok(());
        };
        parent.size += value.size;
        parent.height = parent.height.max(value.height + 1);
        match parent.expecting {
            Expecting::Item => self.builder.push_item(value.slot),
            Expecting::Key => {
                let key = self.builder.key(value.slot, written)?;
                parent.expecting = Expecting::ValueOfKey(key);
            }
            Expecting::ValueOfKey(key) => {
                self.builder.push_entry(key, value.slot);
                parent.expecting = Expecting::Key;
            }
            Expecting::MapsToMerge => {
                self.builder.merge(value.slot)?;
                parent.expecting = Expecting::Key;
            }
        }
        Ok(())
    }
}
