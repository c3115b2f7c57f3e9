//! Reads a stream of JSON values, which allows escapes and characters that YAML 1.1 does not.

use std::fmt;
use std::sync::Arc;

use serde::de::{DeserializeSeed, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::builder::Builder;
use super::scalar::Scalar;
use super::tree::{Data, Slot, Tree};
use super::{MAX_DEPTH, SyntaxError};

pub(super) fn read(source: &Arc<String>) -> Result<Tree, SyntaxError> {
    let mut reader = Reader {
        builder: Builder::new(source),
        at: 0,
        depth: 0,
    };
    let mut stream = serde_json::Deserializer::from_str(source).into_iter::<IgnoredAny>();
    let mut start = 0;
    while let Some(next) = stream.next() {
        let invalid = |error: serde_json::Error| {
            SyntaxError::new(start, error.to_string(), "correct the JSON")
        };
        next.map_err(invalid)?;
        let document = source[start..stream.byte_offset()].trim_start();
        reader.at = stream.byte_offset() - document.len();
        let mut deserializer = serde_json::Deserializer::from_str(document);
        deserializer.disable_recursion_limit();
        match (&mut reader).deserialize(&mut deserializer) {
            Ok(root) => reader.builder.tree.roots.push(root),
            Err(_) if reader.depth > MAX_DEPTH => return Err(SyntaxError::too_deep(reader.at)),
            Err(error) => return Err(invalid(error)),
        }
        start = stream.byte_offset();
    }
    Ok(reader.builder.tree)
}

struct Reader {
    builder: Builder,
    /// serde_json tells no positions, so a value is placed at the last string borrowed from the source.
    at: usize,
    depth: usize,
}

impl Reader {
    fn scalar<E>(&self, scalar: Scalar) -> Result<Slot, E> {
        Ok(Slot::new(Data::Scalar(scalar), self.at))
    }

    fn descend<E: Error>(&mut self) -> Result<(), E> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            Err(E::custom("too deep"))
        } else {
            Ok(())
        }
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
        self.scalar(Scalar::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Slot, E> {
        self.scalar(Scalar::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Slot, E> {
        self.scalar(Scalar::Int(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Slot, E> {
        self.scalar(Scalar::Uint(value))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Slot, E> {
        self.scalar(Scalar::Float(value))
    }

    fn visit_str<E>(self, value: &str) -> Result<Slot, E> {
        if let Some(inside_quotes) = self.builder.offset_in_source(value) {
            self.at = inside_quotes.saturating_sub(1);
        }
        Ok(Slot::new(Data::Text(self.builder.intern(value)), self.at))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Slot, A::Error> {
        self.descend()?;
        let (mark, at) = (self.builder.open_list(), self.at);
        while let Some(item) = items.next_element_seed(&mut *self)? {
            self.builder.push_item(item);
        }
        self.depth -= 1;
        Ok(self.builder.close_list(mark, at))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Slot, A::Error> {
        self.descend()?;
        let (mark, mut first_key) = (self.builder.open_map(), None);
        while let Some(key) = entries.next_key_seed(&mut *self)? {
            first_key.get_or_insert(self.at);
            let value = entries.next_value_seed(&mut *self)?;
            self.builder.push_entry(key, value);
        }
        self.depth -= 1;
        Ok(self.builder.close_map(mark, first_key.unwrap_or(self.at)))
    }
}
