//! Parsed documents. Strings stay in the source text, so a large CRD costs no allocation per value.

use std::sync::Arc;

use serde_json::Value;

use super::json;
use super::scalar::Scalar;

#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// Offsets fit, because every input is limited far below 4 GiB.
    pub fn new(start: usize, end: usize) -> Self {
        Self {
            start: start as u32,
            end: end as u32,
        }
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A string: a slice of the source, or of the buffer of strings that needed decoding.
#[derive(Clone, Copy, Debug)]
pub(super) enum Text {
    Source(Span),
    Decoded(Span),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Data {
    Scalar(Scalar),
    Text(Text),
    List(Span),
    Map(Span),
}

/// A value and where it starts. A map is a run of slots, key and value in turn, sorted by key.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    pub data: Data,
    pub at: u32,
}

impl Slot {
    pub fn new(data: Data, at: usize) -> Self {
        Self {
            data,
            at: at as u32,
        }
    }
}

/// Something legal that the author probably did not mean.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Note {
    RepeatedKey {
        at: usize,
        key: String,
        earlier: usize,
    },
    ConvertedKey {
        at: usize,
        written: String,
        read: String,
    },
}

#[derive(Debug)]
pub(crate) struct Tree {
    pub(super) source: Arc<String>,
    pub(super) decoded: String,
    pub(super) slots: Vec<Slot>,
    pub(super) roots: Vec<Slot>,
    pub notes: Vec<Note>,
}

impl Tree {
    pub fn documents(&self) -> impl Iterator<Item = Node<'_>> {
        self.roots.iter().map(|&slot| Node { tree: self, slot })
    }

    #[inline]
    pub(super) fn text(&self, text: Text) -> &str {
        match text {
            Text::Source(span) => &self.source[span.range()],
            Text::Decoded(span) => &self.decoded[span.range()],
        }
    }

    #[inline]
    pub(super) fn key(&self, slot: Slot) -> &str {
        match slot.data {
            Data::Text(text) => self.text(text),
            _ => "",
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Node<'t> {
    tree: &'t Tree,
    slot: Slot,
}

impl<'t> Node<'t> {
    pub fn offset(self) -> usize {
        self.slot.at as usize
    }

    pub fn is_null(self) -> bool {
        matches!(self.slot.data, Data::Scalar(Scalar::Null))
    }

    pub fn is_map(self) -> bool {
        matches!(self.slot.data, Data::Map(_))
    }

    pub fn is_list(self) -> bool {
        matches!(self.slot.data, Data::List(_))
    }

    pub fn as_str(self) -> Option<&'t str> {
        match self.slot.data {
            Data::Text(text) => Some(self.tree.text(text)),
            _ => None,
        }
    }

    pub fn items(self) -> impl Iterator<Item = Node<'t>> {
        let slots = if let Data::List(span) = self.slot.data {
            &self.tree.slots[span.range()]
        } else {
            &[]
        };
        slots.iter().map(move |&slot| Node { slot, ..self })
    }

    fn pairs(self) -> &'t [[Slot; 2]] {
        if let Data::Map(span) = self.slot.data {
            self.tree.slots[span.range()].as_chunks().0
        } else {
            &[]
        }
    }

    pub fn entries(self) -> impl Iterator<Item = (&'t str, Node<'t>)> {
        self.pairs()
            .iter()
            .map(move |&[key, slot]| (self.tree.key(key), Node { slot, ..self }))
    }

    /// The offset of the key, and its value.
    pub fn entry(self, key: &str) -> Option<(usize, Node<'t>)> {
        let pairs = self.pairs();
        let [found, slot] = pairs[pairs
            .binary_search_by(|pair| self.tree.key(pair[0]).cmp(key))
            .ok()?];
        Some((found.at as usize, Node { slot, ..self }))
    }

    pub fn get(self, key: &str) -> Option<Node<'t>> {
        self.entry(key).map(|(_, value)| value)
    }

    pub fn to_value(self) -> Value {
        self.to_value_without(&[])
    }

    /// The value, leaving out every map entry with one of these keys.
    pub fn to_value_without(self, keys: &[&str]) -> Value {
        match self.slot.data {
            Data::Scalar(scalar) => scalar.to_value(),
            Data::Text(text) => self.tree.text(text).into(),
            Data::List(_) => self
                .items()
                .map(|item| item.to_value_without(keys))
                .collect(),
            Data::Map(_) => {
                let kept = self.entries().filter(|(key, _)| !keys.contains(key));
                Value::Object(
                    kept.map(|(key, value)| (key.to_owned(), value.to_value_without(keys)))
                        .collect(),
                )
            }
        }
    }

    /// Appends the same canonical JSON that [`json::write`] gives for the value.
    pub fn write_json(self, out: &mut Vec<u8>) {
        match self.slot.data {
            Data::Scalar(scalar) => json::write(&scalar.to_value(), out),
            Data::Text(text) => json::write_string(self.tree.text(text), out),
            Data::List(_) => json::write_list(self.items(), out, Node::write_json),
            Data::Map(_) => {
                json::write_map(self.entries(), out, |_, value, out| value.write_json(out))
            }
        }
    }
}
