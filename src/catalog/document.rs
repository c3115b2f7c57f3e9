//! The text of one document with its place in its file, and Go's way of reading its fields.

use std::cell::OnceCell;
use std::sync::Arc;

use super::Location;
use crate::finding::{Code, Finding};
use crate::object::view::names_field;
use crate::yaml::{Node, SyntaxError};

/// The part of a file that one document takes up.
pub(super) struct Excerpt {
    pub text: Arc<String>,
    start: Location,
    /// The offsets of its line breaks, so that many findings do not each scan the text.
    breaks: OnceCell<Vec<u32>>,
}

impl Excerpt {
    pub fn new(text: String, start: Location) -> Self {
        Self {
            text: Arc::new(text),
            start,
            breaks: OnceCell::new(),
        }
    }

    pub fn location(&self, offset: usize) -> Location {
        let breaks = self.breaks.get_or_init(|| {
            let offsets = memchr::memchr_iter(b'\n', self.text.as_bytes());
            offsets.map(|offset| offset as u32).collect()
        });
        Location {
            file: self.start.file.clone(),
            line: self.start.line + breaks.partition_point(|&at| (at as usize) < offset),
        }
    }

    /// The line of a field, or of the map if it lacks the field.
    pub fn location_of(&self, map: Node<'_>, name: &str) -> Location {
        let key = map
            .entries()
            .filter(|(key, _)| names_field(key, name))
            .last();
        match key.and_then(|(key, _)| map.entry(key)) {
            Some((offset, _)) => self.location(offset),
            None => self.location(map.offset()),
        }
    }

    pub fn syntax_finding(&self, error: SyntaxError) -> Finding {
        let code = if error.past_limit {
            Code::LimitExceeded
        } else {
            Code::YamlSyntax
        };
        // An error at the very end belongs to the last line that has text.
        let offset = error.at.min(self.text.trim_end().len());
        let finding = Finding::new(code, error.cause, error.hint);
        self.location(offset).locate(finding)
    }
}

/// The value that Go reads for a field. Of keys that differ only in letter case, the last wins.
pub(super) fn field<'t>(map: Node<'t>, name: &str) -> Option<Node<'t>> {
    let mut found = None;
    for (key, value) in map.entries() {
        if names_field(key, name) {
            found = Some(value);
        }
    }
    found
}

/// A field's text, which is empty if it is absent. `None` stands for a value of the wrong type,
/// which the check of types has reported, and about which nothing more should be said.
pub(super) fn text<'t>(map: Node<'t>, name: &str) -> Option<&'t str> {
    if !map.is_map() && !map.is_null() {
        return None;
    }
    match field(map, name) {
        Some(value) if !value.is_null() => value.as_str(),
        _ => Some(""),
    }
}

/// A field's items. `None` stands for a value of the wrong type, as for [`text`].
pub(super) fn list<'t>(map: Node<'t>, name: &str) -> Option<Vec<Node<'t>>> {
    match field(map, name) {
        Some(value) if value.is_list() => Some(value.items().collect()),
        Some(value) if !value.is_null() => None,
        _ => Some(Vec::new()),
    }
}
