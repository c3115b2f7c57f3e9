//! Reads a stream of JSON values, which allows escapes and characters that YAML 1.1 does not.
//!
//! serde_json parses the text and calls a visitor, which hands each value to the builder.

use std::fmt;
use std::sync::Arc;

use serde::de::{DeserializeSeed, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Deserializer;

use super::builder::Builder;
use super::scalar::Scalar;
use super::tree::{Slot, Tree};
use super::{MAX_DEPTH, SyntaxError};

pub(super) fn read(source: &Arc<String>) -> Result<Tree, SyntaxError> {
    let mut reader = Reader {
        builder: Builder::new(source),
        at: 0,
        depth: 0,
    };
    // serde_json's stream takes no visitor with state, so it only finds where each document ends.
    let mut stream = Deserializer::from_str(source).into_iter::<IgnoredAny>();
    let mut start = 0;
    while let Some(skipped) = stream.next() {
        skipped.map_err(|error| invalid_json(start, &error))?;
        let end = stream.byte_offset();
        let document = source[start..end].trim_start();
        reader.at = end - document.len();
        match reader.read_document(document) {
            Ok(root) => reader.builder.push_document(root),
            Err(_) if reader.depth > MAX_DEPTH => return Err(SyntaxError::too_deep(reader.at)),
            Err(error) => return Err(invalid_json(start, &error)),
        }
        start = end;
    }
    reader.builder.finish()
}

/// Reads the first value of a text, for a caller that has split a stream already. An error has
/// the exact position.
pub(crate) fn read_one(source: &Arc<String>) -> Result<Tree, SyntaxError> {
    let mut reader = Reader {
        builder: Builder::new(source),
        at: 0,
        depth: 0,
    };
    let error = match reader.read_document(source) {
        Ok(root) => {
            reader.builder.push_document(root);
            return reader.builder.finish();
        }
        Err(_) if reader.depth > MAX_DEPTH => return Err(SyntaxError::too_deep(reader.at)),
        Err(error) => error,
    };
    let earlier_lines = source
        .split_inclusive('\n')
        .take(error.line().saturating_sub(1));
    let line_start: usize = earlier_lines.map(str::len).sum();
    let message = error.to_string();
    let position = format!(" at line {} column {}", error.line(), error.column());
    let cause = message.strip_suffix(&position).unwrap_or(&message);
    if error.is_eof() {
        let hint = "close what is open, or write the file again if it was cut short";
        let cause = "this JSON value never ends";
        return Err(SyntaxError::new(0, cause, hint));
    }
    let at = (line_start + error.column()).saturating_sub(1);
    let cause = format!("this is not valid JSON: {cause}");
    let hint = "check the quotes, commas and brackets up to here; JSON has no comments";
    Err(SyntaxError::new(at, cause, hint))
}

fn invalid_json(at: usize, error: &serde_json::Error) -> SyntaxError {
    SyntaxError::new(at, error.to_string(), "correct the JSON")
}

struct Reader {
    builder: Builder,
    /// The offset of the last string that was a slice of the source. serde_json reports no
    /// positions, so this stands in for the position of every value.
    at: usize,
    depth: usize,
}

impl Reader {
    fn read_document(&mut self, document: &str) -> serde_json::Result<Slot> {
        let mut deserializer = Deserializer::from_str(document);
        // `descend` applies our own limit, which is higher than serde_json's.
        deserializer.disable_recursion_limit();
        self.deserialize(&mut deserializer)
    }

    fn descend<E: Error>(&mut self) -> Result<(), E> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(E::custom("too deep"));
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for &mut Reader {
    type Value = Slot;

    fn deserialize<D: serde::Deserializer<'de>>(self, deserializer: D) -> Result<Slot, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Reader {
    type Value = Slot;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Slot, E> {
        Ok(Slot::scalar(Scalar::Null, self.at))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Slot, E> {
        Ok(Slot::scalar(Scalar::Bool(value), self.at))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Slot, E> {
        Ok(Slot::scalar(Scalar::Int(value), self.at))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Slot, E> {
        Ok(Slot::scalar(Scalar::Uint(value), self.at))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Slot, E> {
        Ok(Slot::scalar(Scalar::Float(value), self.at))
    }

    fn visit_str<E>(self, value: &str) -> Result<Slot, E> {
        if let Some(after_quote) = self.builder.offset_in_source(value) {
            self.at = after_quote.saturating_sub(1);
        }
        let text = self.builder.intern(value);
        Ok(Slot::text(text, self.at))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Slot, A::Error> {
        self.descend()?;
        let start = self.at;
        let mark = self.builder.open_list();
        while let Some(item) = items.next_element_seed(&mut *self)? {
            self.builder.push_item(item);
        }
        self.depth -= 1;
        Ok(self.builder.close_list(mark, start))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Slot, A::Error> {
        self.descend()?;
        let mark = self.builder.open_map();
        let mut first_key_at = None;
        while let Some(key) = entries.next_key_seed(&mut *self)? {
            if first_key_at.is_none() {
                first_key_at = Some(self.at);
            }
            let value = entries.next_value_seed(&mut *self)?;
            self.builder.push_entry(key, value);
        }
        self.depth -= 1;
        let start = first_key_at.unwrap_or(self.at);
        Ok(self.builder.close_map(mark, start))
    }
}
