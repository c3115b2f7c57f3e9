//! The place in an object at which two versions of it differ.
//!
//! The comparison builds a [`DiffPath`] as it descends. Its text is what users see. Code that
//! needs to know where a change is reads the segments, because a key can hold any character.

use std::fmt;

use crate::object::path;

/// A path such as `spec.versions[name=v1].served`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct DiffPath {
    pub segments: Vec<PathSegment>,
}

/// One step of a [`DiffPath`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum PathSegment {
    /// A member of a map: `.served`, or `["example.com/tier"]` if the key is not a plain word.
    Key(String),
    /// An item of a list, by its position: `[2]`.
    Index(usize),
    /// An item of a list, by the fields that identify it: `[name=v1]`.
    Item(ItemKey),
    /// The order of a keyed list's items: ` (order)`. It is always the last segment.
    Order,
}

/// What tells an item from the others in its list, such as `port=53,protocol=UDP`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ItemKey {
    pub primary: KeyField,
    /// A second field, for lists in which the first is not unique.
    pub secondary: Option<KeyField>,
}

/// A field that identifies a list item, with its value as text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct KeyField {
    pub name: &'static str,
    pub value: String,
}

impl DiffPath {
    /// This path, followed by `segment`.
    pub(super) fn child(&self, segment: PathSegment) -> Self {
        let mut child = self.clone();
        child.segments.push(segment);
        child
    }
}

impl PathSegment {
    /// Whether this is the map key `name`.
    pub fn is_key(&self, name: &str) -> bool {
        matches!(self, Self::Key(key) if key == name)
    }

    /// Writes this segment after `text`, which is the path so far.
    pub fn append_to(&self, text: &mut String) {
        match self {
            Self::Key(key) => {
                // Keys are quoted in the same way as in findings.
                let written = path![key.as_str()].to_string();
                let is_quoted = written != *key;
                if !text.is_empty() && !is_quoted {
                    text.push('.');
                }
                text.push_str(&written);
            }
            Self::Index(index) => text.push_str(&format!("[{index}]")),
            Self::Item(key) => text.push_str(&format!("[{key}]")),
            Self::Order => text.push_str(" (order)"),
        }
    }
}

impl fmt::Display for DiffPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        for segment in &self.segments {
            segment.append_to(&mut text);
        }
        formatter.write_str(&text)
    }
}

impl fmt::Display for ItemKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.primary)?;
        if let Some(secondary) = &self.secondary {
            write!(formatter, ",{secondary}")?;
        }
        Ok(())
    }
}

impl fmt::Display for KeyField {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}={}", self.name, self.value)
    }
}
