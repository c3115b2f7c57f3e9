//! Joins the changes that are the same in several items of a keyed list.
//!
//! When two webhooks move to one new Deployment, that is said once, under the path
//! `webhookdefinitions[generateName=a, b].deploymentName`.

use std::sync::LazyLock;

use indexmap::IndexMap;
use serde_json::Value;

use super::paths;
use super::values::{ELLIPSIS, Values};
use crate::diff::FieldChange;
use crate::diff::path::{ItemKey, KeyField, PathSegment};
use crate::yaml::json;

static OMITTED: LazyLock<Value> = LazyLock::new(|| ELLIPSIS.into());

/// One change, whose path may name several items of a list.
pub(super) struct Folded<'c> {
    pub path: Vec<PathSegment>,
    pub values: Values<'c>,
}

/// Each joined change stands where the first of its parts stood.
pub(super) fn join_alike<'c>(fields: &[&'c FieldChange]) -> Vec<Folded<'c>> {
    let mut groups: IndexMap<GroupKey<'c>, Group<'c>> = IndexMap::new();
    for (position, field) in fields.iter().enumerate() {
        let path = field.typed_path.segments.as_slice();
        let mut values = Values::of(field);
        let Some(item) = ItemPath::split(path) else {
            groups.insert(GroupKey::Alone { position }, Group::new(path, values));
            continue;
        };
        if item.is_crd_listed_by_csv() {
            // For a CRD that a CSV starts or stops listing, the name is enough.
            values.old = values.old.and(Some(&OMITTED));
            values.new = values.new.and(Some(&OMITTED));
        }
        let key = GroupKey::Alike {
            list: item.list,
            key_field: item.key.primary.name,
            within_item: item.within_item,
            old: values.old.map(json::to_string),
            new: values.new.map(json::to_string),
        };
        let group = groups.entry(key).or_insert(Group::new(path, values));
        group.item_names.push(paths::item_name(item.key));
    }
    groups.into_values().map(Group::fold).collect()
}

/// A path, split at the item of its outermost list.
struct ItemPath<'c> {
    list: &'c [PathSegment],
    key: &'c ItemKey,
    within_item: &'c [PathSegment],
}

impl<'c> ItemPath<'c> {
    /// Returns `None` if the path enters no list, or if that list is not keyed.
    fn split(path: &'c [PathSegment]) -> Option<Self> {
        let position = path.iter().position(paths::is_list_item)?;
        match path.split_at(position) {
            (list, [PathSegment::Item(key), within_item @ ..]) => Some(Self {
                list,
                key,
                within_item,
            }),
            _ => None,
        }
    }

    fn is_crd_listed_by_csv(&self) -> bool {
        paths::starts_with(self.list, paths::CSV_CRD_LISTS) && self.within_item.is_empty()
    }
}

/// Changes with equal keys are joined.
#[derive(PartialEq, Eq, Hash)]
enum GroupKey<'c> {
    /// A change outside any keyed list is joined with no other.
    Alone { position: usize },
    /// Everything about a change except which item it is in. The values are JSON.
    Alike {
        list: &'c [PathSegment],
        key_field: &'static str,
        within_item: &'c [PathSegment],
        old: Option<String>,
        new: Option<String>,
    },
}

struct Group<'c> {
    /// The path of the first change in the group.
    path: &'c [PathSegment],
    values: Values<'c>,
    item_names: Vec<String>,
}

impl<'c> Group<'c> {
    fn new(path: &'c [PathSegment], values: Values<'c>) -> Self {
        Self {
            path,
            values,
            item_names: Vec::new(),
        }
    }

    /// Puts the names of all the items where the path had the first item's.
    fn fold(self) -> Folded<'c> {
        let mut path = self.path.to_vec();
        let outermost_item = path.iter_mut().find(|segment| paths::is_list_item(segment));
        if let Some(PathSegment::Item(key)) = outermost_item {
            *key = ItemKey {
                primary: KeyField {
                    name: key.primary.name,
                    value: self.item_names.join(", "),
                },
                secondary: None,
            };
        }
        Folded {
            path,
            values: self.values,
        }
    }
}
