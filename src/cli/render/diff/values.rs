//! The lines that show one field's old and new value.
//!
//! A list or a text of several lines is shown as the members that came and went. Any other value
//! is shown as JSON on one line, which a brief diff cuts.

use std::collections::HashSet;

use serde_json::Value;

use super::Detail;
use super::line::{Line, Sign};
use super::prose::DESCRIPTORS;
use crate::diff::FieldChange;
use crate::object::shorten;
use crate::yaml::json;

/// Stands for what a brief diff leaves out.
pub(super) const ELLIPSIS: &str = "…";
/// The characters that a brief diff gives to a value that shares its line with another.
const VALUE_WIDTH: usize = 160;
/// The characters that a brief diff gives to what has a line to itself.
pub(super) const LINE_WIDTH: usize = 2 * VALUE_WIDTH;
/// The bytes that are kept before the first difference, when the start of two values is cut off.
const CONTEXT: usize = 20;
/// A brief diff shows this many of the members that came, and as many of those that went.
const MAX_MEMBERS: usize = 10;

/// A field's old and new value. `None` means that the field is absent.
#[derive(Clone, Copy)]
pub(super) struct Values<'c> {
    pub old: Option<&'c Value>,
    pub new: Option<&'c Value>,
}

impl<'c> Values<'c> {
    pub fn of(field: &'c FieldChange) -> Self {
        Self {
            old: field.old.as_ref(),
            new: field.new.as_ref(),
        }
    }

    /// Shows the change, with `label` as the name of the field.
    pub fn lines(self, label: &str, detail: Detail) -> Vec<Line> {
        match (self.old, self.new) {
            (Some(old), Some(new)) => changed_value(label, old, new, detail),
            (Some(old), None) => vec![whole_value(Sign::Removed, label, old, detail)],
            (None, Some(new)) => vec![whole_value(Sign::Added, label, new, detail)],
            (None, None) => Vec::new(),
        }
    }
}

fn whole_value(sign: Sign, label: &str, value: &Value, detail: Detail) -> Line {
    let shown = match detail {
        Detail::Full => json::to_string(value),
        Detail::Brief => shorten(&json::to_string(&without_bulk(value)), LINE_WIDTH),
    };
    Line::new(sign, format!("{label}: {shown}"))
}

/// Leaves out the members that would crowd out the rest: a CRD's new version is mostly its schema,
/// and a CSV's entry for a CRD is mostly descriptors.
fn without_bulk(value: &Value) -> Value {
    let mut value = value.clone();
    if let Value::Object(members) = &mut value {
        for (key, member) in members {
            if key == "schema" || key == "additionalPrinterColumns" || key.ends_with(DESCRIPTORS) {
                *member = ELLIPSIS.into();
            }
        }
    }
    value
}

fn changed_value(label: &str, old: &Value, new: &Value, detail: Detail) -> Vec<Line> {
    let members = changed_members(old, new, detail);
    if !members.is_empty() {
        let mut lines = vec![Line::plain(format!("{label}:"))];
        lines.extend(members);
        return lines;
    }
    let old = json::to_string(old);
    let new = json::to_string(new);
    let text = match detail {
        Detail::Full => format!("{label}: {old} -> {new}"),
        Detail::Brief => {
            let start = excerpt_start(&old, &new);
            let old = excerpt(&old, start);
            let new = excerpt(&new, start);
            format!("{label}: {old} -> {new}")
        }
    };
    vec![Line::plain(text)]
}

/// Where the excerpts of two texts start. If they begin alike for long, showing their beginnings
/// could cut off the very difference.
///
/// The result lies in their common prefix, so it is a character boundary in both.
fn excerpt_start(old: &str, new: &str) -> usize {
    let pairs = old.bytes().zip(new.bytes());
    let common_prefix = pairs.take_while(|(old, new)| old == new).count();
    if common_prefix > VALUE_WIDTH / 2 {
        old.floor_char_boundary(common_prefix - CONTEXT)
    } else {
        0
    }
}

fn excerpt(text: &str, start: usize) -> String {
    let shown = shorten(&text[start..], VALUE_WIDTH);
    if start > 0 {
        format!("{ELLIPSIS}{shown}")
    } else {
        shown
    }
}

/// The items of a list, or the lines of a text, that went and came. The result is empty for any
/// other value, and if the members only moved.
fn changed_members(old: &Value, new: &Value, detail: Detail) -> Vec<Line> {
    let old_members: Vec<String>;
    let new_members: Vec<String>;
    match (old, new) {
        (Value::Array(old), Value::Array(new)) => {
            old_members = old.iter().map(json::to_string).collect();
            new_members = new.iter().map(json::to_string).collect();
        }
        (Value::String(old), Value::String(new)) if old.contains('\n') || new.contains('\n') => {
            old_members = old.lines().map(str::to_owned).collect();
            new_members = new.lines().map(str::to_owned).collect();
        }
        _ => return Vec::new(),
    }
    let removed = missing_from(&new_members, &old_members);
    let added = missing_from(&old_members, &new_members);
    let mut lines = member_lines(Sign::Removed, &removed, detail);
    lines.extend(member_lines(Sign::Added, &added, detail));
    lines
}

/// The members that `list` lacks. Blank ones are not worth a line.
fn missing_from<'m>(list: &[String], members: &'m [String]) -> Vec<&'m String> {
    let present: HashSet<&String> = list.iter().collect();
    members
        .iter()
        .filter(|member| !present.contains(member) && !member.trim().is_empty())
        .collect()
}

fn member_lines(sign: Sign, members: &[&String], detail: Detail) -> Vec<Line> {
    let mut lines = Vec::new();
    match detail {
        Detail::Full => {
            for member in members {
                lines.push(Line::new(sign, format!("  {member}")));
            }
        }
        Detail::Brief => {
            for member in members.iter().take(MAX_MEMBERS) {
                let shown = shorten(member, VALUE_WIDTH);
                lines.push(Line::new(sign, format!("  {shown}")));
            }
            if members.len() > MAX_MEMBERS {
                let more = members.len() - MAX_MEMBERS;
                lines.push(Line::new(sign, format!("  … {more} more; see --full")));
            }
        }
    }
    lines
}
