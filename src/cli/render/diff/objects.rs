//! The section "Objects": what is created, updated, pruned and retained.
//!
//! Objects that change in the same way, as regenerated CRDs do, are listed together above one
//! copy of the change.

use indexmap::IndexMap;

use super::fields::ShownImages;
use super::line::{Line, Sign};
use super::schema::SchemaDetail;
use super::{Detail, fields};
use crate::diff::{Change, ChangeAction, Diff};

/// With more updated CRDs than this, the changes to each one's schema are only counted.
const MAX_DETAILED_CRDS: usize = 6;
/// Without `--full`, this many objects share a line.
const NAMES_PER_LINE: usize = 3;

/// All that is said about an object except its name.
#[derive(PartialEq, Eq, Hash)]
struct Description<'d> {
    sign: Sign,
    verb: &'static str,
    kind: &'d str,
    note: Option<&'d str>,
    fields: Vec<Line>,
}

pub(super) fn lines(diff: &Diff, detail: Detail) -> Vec<Line> {
    let schema_detail = schema_detail(diff);
    let images = ShownImages::new(&diff.images);
    let mut names_by_description: IndexMap<Description<'_>, Vec<&str>> = IndexMap::new();
    for change in &diff.changes {
        let fields = match detail {
            Detail::Full => fields::full_lines(change),
            Detail::Brief => fields::brief_lines(change, &images, schema_detail),
        };
        let description = Description::new(change, fields);
        let names = names_by_description.entry(description).or_default();
        names.push(&change.object.name);
    }

    let names_per_line = match detail {
        Detail::Full => 1,
        Detail::Brief => NAMES_PER_LINE,
    };
    let mut lines = Vec::new();
    for (description, names) in names_by_description {
        for row in names.chunks(names_per_line) {
            lines.push(description.heading(row));
        }
        for field in description.fields {
            lines.push(Line::new(field.sign, format!("    {}", field.text)));
        }
    }
    lines
}

fn schema_detail(diff: &Diff) -> SchemaDetail {
    let updated_crds = diff
        .changes
        .iter()
        .filter(|change| change.object.is_crd() && change.action == ChangeAction::Update);
    if updated_crds.count() > MAX_DETAILED_CRDS {
        SchemaDetail::Counts
    } else {
        SchemaDetail::Names
    }
}

impl<'d> Description<'d> {
    fn new(change: &'d Change, fields: Vec<Line>) -> Self {
        let (sign, verb) = match change.action {
            ChangeAction::Create => (Sign::Added, "create"),
            ChangeAction::Update => (Sign::Changed, "update"),
            ChangeAction::Prune => (Sign::Removed, "prune"),
            ChangeAction::Retain => (Sign::Plain, "retain"),
        };
        Self {
            sign,
            verb,
            kind: &change.object.kind,
            note: change.note.as_deref(),
            fields,
        }
    }

    /// Such as `prune Role/a, b: OLM alone would leave it behind`.
    fn heading(&self, names: &[&str]) -> Line {
        let mut text = format!("{} {}/{}", self.verb, self.kind, names.join(", "));
        if let Some(note) = self.note {
            text += &format!(": {note}");
        }
        Line::new(self.sign, text)
    }
}
