//! Assembles a [`Tree`] for all three readers, so that they share one treatment of keys.

use std::sync::Arc;

use super::SyntaxError;
use super::scalar::{self, Scalar};
use super::tree::{Data, Note, Slot, Span, Text, Tree};

/// More notes than this would bury everything else that a run reports.
const MAX_NOTES: usize = 100;

#[derive(Clone, Copy)]
struct Entry {
    key: Slot,
    value: Slot,
    merged: bool,
}

pub(super) struct Builder {
    pub tree: Tree,
    /// The members of the lists and maps that are still open, innermost last.
    items: Vec<Slot>,
    entries: Vec<Entry>,
}

impl Builder {
    pub fn new(source: &Arc<String>) -> Self {
        let slots = Vec::with_capacity((source.len() / 32).min(1 << 20));
        let tree = Tree {
            source: source.clone(),
            decoded: String::new(),
            slots,
            roots: Vec::new(),
            notes: Vec::new(),
        };
        Self {
            tree,
            items: Vec::new(),
            entries: Vec::new(),
        }
    }

    /// Refers to `text` where it lies in the source, and copies it otherwise.
    pub fn intern(&mut self, text: &str) -> Text {
        match self.offset_in_source(text) {
            Some(start) => Text::Source(Span::new(start, start + text.len())),
            None => {
                let start = self.tree.decoded.len();
                self.tree.decoded.push_str(text);
                self.decoded_since(start)
            }
        }
    }

    pub fn offset_in_source(&self, text: &str) -> Option<usize> {
        let start = text
            .as_ptr()
            .addr()
            .checked_sub(self.tree.source.as_ptr().addr())?;
        (start + text.len() <= self.tree.source.len()).then_some(start)
    }

    pub fn decoded_since(&self, start: usize) -> Text {
        Text::Decoded(Span::new(start, self.tree.decoded.len()))
    }

    /// An unquoted, untagged scalar, typed by its spelling.
    #[inline]
    pub fn plain(&self, text: Text, at: usize) -> Result<Slot, SyntaxError> {
        match scalar::resolve(self.tree.text(text)) {
            None => Ok(Slot::new(Data::Text(text), at)),
            Some(Scalar::Float(number)) if !number.is_finite() => Err(SyntaxError::new(
                at,
                "infinity and NaN have no JSON form",
                "quote the value if it is text",
            )),
            Some(scalar) => Ok(Slot::new(Data::Scalar(scalar), at)),
        }
    }

    /// Turns a value into a key, which JSON needs to be a string.
    #[inline]
    pub fn key(&mut self, slot: Slot, written: &str) -> Result<Slot, SyntaxError> {
        let at = slot.at as usize;
        let read = match slot.data {
            Data::Text(_) => return Ok(slot),
            Data::Scalar(scalar) => scalar.to_key(),
            Data::List(_) | Data::Map(_) => None,
        };
        let hint = "quote the key, or a template such as {{ name }} that was left unrendered";
        let read =
            read.ok_or_else(|| SyntaxError::new(at, "this key cannot become a string", hint))?;
        let text = self.intern(&read);
        if read != written && !written.is_empty() {
            self.note(Note::ConvertedKey {
                at,
                written: written.to_owned(),
                read,
            });
        }
        Ok(Slot::new(Data::Text(text), at))
    }

    fn note(&mut self, note: Note) {
        if self.tree.notes.len() < MAX_NOTES {
            self.tree.notes.push(note);
        }
    }

    pub fn open_list(&self) -> usize {
        self.items.len()
    }

    pub fn push_item(&mut self, item: Slot) {
        self.items.push(item);
    }

    pub fn close_list(&mut self, mark: usize, at: usize) -> Slot {
        let start = self.tree.slots.len();
        self.tree.slots.extend(self.items.drain(mark..));
        Slot::new(Data::List(Span::new(start, self.tree.slots.len())), at)
    }

    pub fn open_map(&self) -> usize {
        self.entries.len()
    }

    pub fn push_entry(&mut self, key: Slot, value: Slot) {
        self.entries.push(Entry {
            key,
            value,
            merged: false,
        });
    }

    /// Applies a `<<` key. Among several maps the first wins, so they are pushed last to first.
    pub fn merge(&mut self, from: Slot) -> Result<(), SyntaxError> {
        let maps = match from.data {
            Data::List(span) => &self.tree.slots[span.range()],
            _ => std::slice::from_ref(&from),
        };
        for map in maps.iter().rev() {
            let Data::Map(span) = map.data else {
                let hint = "give `<<` a map or a list of maps, or quote it to use it as a key";
                return Err(SyntaxError::new(
                    from.at as usize,
                    "only maps can be merged",
                    hint,
                ));
            };
            let pairs = self.tree.slots[span.range()].as_chunks().0;
            self.entries.extend(pairs.iter().map(|&[key, value]| Entry {
                key,
                value,
                merged: true,
            }));
        }
        Ok(())
    }

    /// Sorts the entries by key. Of a repeated key the last value wins.
    pub fn close_map(&mut self, mark: usize, at: usize) -> Slot {
        let tree = &self.tree;
        let entries = &mut self.entries[mark..];
        // Most neighbours differ in their first byte, which is cheaper to see than a call to compare.
        let ascends = |a: &str, b: &str| a.as_bytes().first() < b.as_bytes().first() || a < b;
        let distinct = entries.is_sorted_by(|a, b| ascends(tree.key(a.key), tree.key(b.key)));
        if !distinct {
            entries.sort_by(|a, b| tree.key(a.key).cmp(tree.key(b.key)));
        }
        let start = self.tree.slots.len();
        for index in mark..self.entries.len() {
            let entry = self.entries[index];
            let next = self.entries.get(index + 1).filter(|_| !distinct);
            match next.filter(|next| self.tree.key(next.key) == self.tree.key(entry.key)) {
                None => self.tree.slots.extend([entry.key, entry.value]),
                Some(next) if next.merged || entry.merged => {}
                Some(next) => {
                    let key = self.tree.key(entry.key).to_owned();
                    self.note(Note::RepeatedKey {
                        at: next.key.at as usize,
                        key,
                        earlier: entry.key.at as usize,
                    });
                }
            }
        }
        self.entries.truncate(mark);
        Slot::new(Data::Map(Span::new(start, self.tree.slots.len())), at)
    }
}
