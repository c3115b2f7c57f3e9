//! Names a place in an object, so that a finding can point at its line.

use std::fmt;

use serde_json::Value;

/// One step of a [`FieldPath`].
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

/// A place in an object, such as `spec.versions[0].name`. The default is the whole object.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct FieldPath(pub Vec<Segment>);

/// Builds a [`FieldPath`] from keys and indexes.
macro_rules! path_of {
    ($($segment:expr),*) => { $crate::object::FieldPath(vec![$($segment.into()),*]) };
}
pub(crate) use path_of;

impl FieldPath {
    pub fn join(&self, rest: &Self) -> Self {
        let mut joined = self.clone();
        joined.0.extend_from_slice(&rest.0);
        joined
    }

    /// Whether the path starts with these keys, where `*` stands for any index.
    pub fn starts_with(&self, pattern: &[&str]) -> bool {
        if self.0.len() < pattern.len() {
            return false;
        }
        let mut pairs = self.0.iter().zip(pattern);
        pairs.all(|(segment, wanted)| match segment {
            Segment::Key(key) => key == wanted,
            Segment::Index(_) => *wanted == "*",
        })
    }

    /// The value at this place, or null.
    pub fn find<'v>(&self, root: &'v Value) -> &'v Value {
        let mut value = root;
        for segment in &self.0 {
            value = match segment {
                Segment::Key(key) => &value[key],
                Segment::Index(index) => &value[index],
            };
        }
        value
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, segment) in self.0.iter().enumerate() {
            match segment {
                Segment::Index(index) => write!(formatter, "[{index}]")?,
                Segment::Key(key) if needs_quotes(key) => {
                    write!(formatter, "[{}]", Value::from(key.as_str()))?;
                }
                Segment::Key(key) if position == 0 => write!(formatter, "{key}")?,
                Segment::Key(key) => write!(formatter, ".{key}")?,
            }
        }
        Ok(())
    }
}

fn needs_quotes(key: &str) -> bool {
    key.is_empty() || key.contains(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_')
}
