//! The changed fields of one object.
//!
//! With `--full`, every field is spelled out, and so is a created object. Otherwise the fields are
//! first sorted by how much they matter: `schema` sums up a CRD's schema, `prose` names what is
//! merely descriptive, and the rest is spelled out under short paths, after `fold` has joined what
//! changes alike.

use std::collections::HashSet;

use indexmap::IndexSet;
use serde_json::Value;

use super::line::{Line, Sign};
use super::schema::{self, SchemaChange, SchemaDetail};
use super::values::Values;
use super::{Detail, fold, paths, prose};
use crate::diff::{Change, FieldChange, ImageChange};
use crate::yaml;

/// What the section "Images" says, so that it need not be said again.
pub(super) struct ShownImages<'d> {
    new_references: HashSet<&'d str>,
    is_empty: bool,
}

impl<'d> ShownImages<'d> {
    pub fn new(images: &'d [ImageChange]) -> Self {
        let new_references = images.iter().filter_map(|image| image.new.as_deref());
        Self {
            new_references: new_references.collect(),
            is_empty: images.is_empty(),
        }
    }
}

pub(super) fn full_lines(change: &Change) -> Vec<Line> {
    let mut lines = Vec::new();
    for field in &change.fields {
        lines.extend(Values::of(field).lines(&field.path, Detail::Full));
    }
    if let Some(manifest) = &change.manifest {
        for text in yaml::to_yaml(manifest).lines() {
            lines.push(Line::new(Sign::Added, text.to_owned()));
        }
    }
    lines
}

pub(super) fn brief_lines(
    change: &Change,
    images: &ShownImages<'_>,
    schema_detail: SchemaDetail,
) -> Vec<Line> {
    let mut spelled_out = Vec::new();
    let mut schema_changes = Vec::new();
    let mut prose_topics = IndexSet::new();
    for field in &change.fields {
        if change.object.is_csv() && is_shown_elsewhere(field, images) {
            continue;
        }
        if change.object.is_crd()
            && let Some(schema_change) = SchemaChange::new(field)
        {
            schema_changes.push(schema_change);
        } else if let Some(topic) = prose::topic(&change.object, &field.typed_path.segments) {
            prose_topics.insert(topic);
        } else {
            spelled_out.push(field);
        }
    }

    // An update always says why it is one, even if that is only the order of related images.
    let says_nothing =
        spelled_out.is_empty() && schema_changes.is_empty() && prose_topics.is_empty();
    if says_nothing && images.is_empty {
        spelled_out.extend(&change.fields);
    }

    let mut lines = Vec::new();
    for folded in fold::join_alike(&spelled_out) {
        let path = paths::abbreviate(&folded.path);
        lines.extend(folded.values.lines(&path, Detail::Brief));
    }
    lines.extend(schema::lines(&schema_changes, schema_detail));
    if !prose_topics.is_empty() {
        let topics = Vec::from_iter(prose_topics).join(", ");
        lines.push(Line::plain(format!("also descriptive: {topics}")));
    }
    lines
}

/// A CSV's name is in the title, and its images have a section of their own.
fn is_shown_elsewhere(field: &FieldChange, images: &ShownImages<'_>) -> bool {
    let path = &field.typed_path.segments;
    if paths::starts_with(path, &["metadata", "name"])
        || paths::starts_with(path, &["spec", "relatedImages"])
    {
        return true;
    }
    let Some(Value::String(new)) = &field.new else {
        return false;
    };
    images.new_references.contains(new.as_str())
}
