//! Reading untyped objects, and naming places in them.

use std::fmt;

use serde_json::Value;

/// Lenient views: a missing or mistyped value reads as empty. Types are judged elsewhere.
pub(crate) trait Fields {
    fn text(&self) -> &str;
    fn items(&self) -> &[Value];
    fn entries(&self) -> impl Iterator<Item = (&str, &Value)>;
    /// Null, or a list or map without members.
    fn is_blank(&self) -> bool;
    fn remove(&mut self, key: &str) -> Option<Value>;
    /// Sets a value below maps, replacing whatever else is in the way.
    fn set(&mut self, keys: &[&str], value: impl Into<Value>);

    fn texts(&self) -> impl Iterator<Item = &str> {
        self.items().iter().map(Fields::text)
    }
}

impl Fields for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn entries(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.as_object()
            .into_iter()
            .flat_map(crate::yaml::json::sorted)
    }

    fn is_blank(&self) -> bool {
        match self {
            Value::Array(items) => items.is_empty(),
            Value::Object(map) => map.is_empty(),
            other => other.is_null(),
        }
    }

    fn remove(&mut self, key: &str) -> Option<Value> {
        self.as_object_mut()?.remove(key)
    }

    fn set(&mut self, keys: &[&str], value: impl Into<Value>) {
        let place = keys.iter().fold(self, |parent, key| {
            if !parent.is_object() {
                *parent = Value::Null;
            }
            &mut parent[key]
        });
        *place = value.into();
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Segment {
    Key(String),
    Index(usize),
}

impl From<&str> for Segment {
    fn from(key: &str) -> Self {
        Self::Key(key.to_owned())
    }
}

impl From<usize> for Segment {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

/// A place in an object, such as `spec.versions[0].name`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct FieldPath(pub Vec<Segment>);

/// Builds a [`FieldPath`] from keys and indexes.
macro_rules! path_of {
    ($($segment:expr),*) => { $crate::object::FieldPath(vec![$($segment.into()),*]) };
}
pub(crate) use path_of as path;

impl FieldPath {
    pub fn child(&self, segment: impl Into<Segment>) -> Self {
        self.join(&Self(vec![segment.into()]))
    }

    pub fn join(&self, rest: &Self) -> Self {
        Self([self.0.as_slice(), &rest.0].concat())
    }

    pub fn find<'v>(&self, root: &'v Value) -> &'v Value {
        self.0.iter().fold(root, |value, segment| match segment {
            Segment::Key(key) => &value[key],
            Segment::Index(index) => &value[index],
        })
    }

    pub fn find_mut<'v>(&self, root: &'v mut Value) -> Option<&'v mut Value> {
        self.0
            .iter()
            .try_fold(root, |value, segment| match segment {
                Segment::Key(key) => value.get_mut(key),
                Segment::Index(index) => value.get_mut(index),
            })
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_word = |key: &str| {
            !key.is_empty()
                && key
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        };
        self.0
            .iter()
            .enumerate()
            .try_for_each(|(position, segment)| match segment {
                Segment::Index(index) => write!(formatter, "[{index}]"),
                Segment::Key(key) if !is_word(key) => {
                    write!(formatter, "[{}]", Value::from(key.as_str()))
                }
                Segment::Key(key) => {
                    write!(formatter, "{}{key}", if position == 0 { "" } else { "." })
                }
            })
    }
}
