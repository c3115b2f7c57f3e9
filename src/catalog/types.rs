//! The Go types that OLM decodes a catalog's documents into, and the check of a value against one.
//!
//! The check walks the parsed text, and builds no values.

use std::fmt;

use super::declare::quote;
use super::document::Excerpt;
use super::findings::Findings;
use crate::finding::{Code, Finding};
use crate::object::view::GoType::{self, Any, Bytes, Int64, List, Struct, Text};
use crate::object::view::{CSV_METADATA, decode_base64, names_field};
use crate::object::{closest, type_name};
use crate::yaml::Node;

pub(super) const PACKAGE: GoType = Struct(&[
    ("defaultChannel", Text),
    ("description", Text),
    (
        "icon",
        Struct(&[("base64data", Bytes), ("mediatype", Text)]),
    ),
    ("name", Text),
    ("package", Text),
    ("properties", List(&PROPERTY)),
    ("schema", Text),
]);

pub(super) const CHANNEL: GoType = Struct(&[
    ("entries", List(&CHANNEL_ENTRY)),
    ("name", Text),
    ("package", Text),
    ("properties", List(&PROPERTY)),
    ("schema", Text),
]);

const CHANNEL_ENTRY: GoType = Struct(&[
    ("name", Text),
    ("replaces", Text),
    ("skipRange", Text),
    ("skips", List(&Text)),
]);

pub(super) const BUNDLE: GoType = Struct(&[
    ("image", Text),
    ("name", Text),
    ("package", Text),
    ("properties", List(&PROPERTY)),
    (
        "relatedImages",
        List(&Struct(&[("image", Text), ("name", Text)])),
    ),
    ("schema", Text),
]);

pub(super) const DEPRECATIONS: GoType = Struct(&[
    ("entries", List(&DEPRECATION_ENTRY)),
    ("name", Text),
    ("package", Text),
    ("schema", Text),
]);

const DEPRECATION_ENTRY: GoType = Struct(&[
    ("message", Text),
    ("reference", Struct(&[("name", Text), ("schema", Text)])),
]);

/// What OLM reads of a document whose schema it does not know.
pub(super) const OTHER: GoType = GoType::PartialStruct(&[("name", Text), ("package", Text)]);

const PROPERTY: GoType = Struct(&[("type", Text), ("value", Any)]);

const GVK: GoType = Struct(&[("group", Text), ("kind", Text), ("version", Text)]);

/// The properties that OLM knows, with the types that a catalog's values must have.
pub(super) const PROPERTIES: [(&str, GoType); 11] = [
    ("olm.gvk", GVK),
    ("olm.gvk.required", GVK),
    (
        "olm.package",
        Struct(&[("packageName", Text), ("release", Text), ("version", Text)]),
    ),
    (
        "olm.package.required",
        Struct(&[("packageName", Text), ("versionRange", Text)]),
    ),
    ("olm.bundle.object", Struct(&[("data", Bytes)])),
    ("olm.csv.metadata", CSV_METADATA),
    (
        "olm.channel",
        Struct(&[("channelName", Text), ("priority", Int64)]),
    ),
    ("olm.constraint", Any),
    ("olm.deprecated", Any),
    ("olm.label", Any),
    ("olm.label.required", Any),
];

/// What a message calls a value.
#[derive(Clone, Copy)]
pub(super) enum Subject<'t> {
    Field(&'t str),
    ItemOf(&'t str),
    ValueOf(&'t str),
}

impl fmt::Display for Subject<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Field(key) => write!(formatter, "{}", quote(key)),
            Self::ItemOf(key) => write!(formatter, "an item of {}", quote(key)),
            Self::ValueOf(kind) => write!(formatter, "the value of `{kind}`"),
        }
    }
}

pub(super) struct TypeCheck<'a> {
    pub excerpt: &'a Excerpt,
    pub findings: &'a mut Findings,
    /// Off below a struct of which only some fields matter.
    pub warns_of_misspellings: bool,
}

impl TypeCheck<'_> {
    pub fn check(&mut self, value: Node<'_>, go_type: GoType, subject: Subject<'_>) {
        // Go leaves a field as it is for a null.
        if value.is_null() {
            return;
        }
        match go_type {
            Text if value.as_str().is_none() => self.wrong_type(value, subject, "a string"),
            Bytes => self.check_base64(value, subject),
            GoType::Bool => self.check_scalar(value, subject, "a boolean", |it| it.is_boolean()),
            GoType::Int32 | Int64 => {
                self.check_scalar(value, subject, "a whole number", |it| it.is_i64());
            }
            List(_) if !value.is_list() => self.wrong_type(value, subject, "a list"),
            List(item_type) => {
                let (Subject::Field(key) | Subject::ItemOf(key) | Subject::ValueOf(key)) = subject;
                for item in value.items() {
                    self.check(item, *item_type, Subject::ItemOf(key));
                }
            }
            GoType::Map(_) | Struct(_) | GoType::PartialStruct(_) if !value.is_map() => {
                self.wrong_type(value, subject, "a map");
            }
            GoType::Map(member_type) => {
                for (key, member) in value.entries() {
                    self.check(member, *member_type, Subject::Field(key));
                }
            }
            Struct(fields) => self.check_fields(value, fields),
            GoType::PartialStruct(fields) => {
                let warned = std::mem::replace(&mut self.warns_of_misspellings, false);
                self.check_fields(value, fields);
                self.warns_of_misspellings = warned;
            }
            // No catalog has the other types.
            _ => {}
        }
    }

    fn check_fields(&mut self, map: Node<'_>, fields: &[(&str, GoType)]) {
        for (key, member) in map.entries() {
            let known = fields.iter().find(|(name, _)| *name == key);
            match known.or_else(|| fields.iter().find(|(name, _)| names_field(key, name))) {
                Some((_, go_type)) => self.check(member, *go_type, Subject::Field(key)),
                None if self.warns_of_misspellings => self.unknown_field(map, key, fields),
                None => {}
            }
        }
    }

    fn unknown_field(&mut self, map: Node<'_>, key: &str, fields: &[(&str, GoType)]) {
        // A CSV's annotation `olm.skipRange` is the field `skipRange` here.
        let written = key.strip_prefix("olm.").unwrap_or(key);
        let Some(meant) = closest(written, fields.iter().map(|(name, _)| *name)) else {
            return;
        };
        let message = format!("OLM ignores the unknown field {}", quote(key));
        let finding = Finding::new(
            Code::CatalogMisspelling,
            message,
            format!("did you mean `{meant}`?"),
        );
        let offset = map.entry(key).map_or(map.offset(), |(offset, _)| offset);
        self.findings.add(&self.excerpt.location(offset), finding);
    }

    fn check_scalar(
        &mut self,
        value: Node<'_>,
        subject: Subject<'_>,
        expected: &str,
        fits: fn(serde_json::Value) -> bool,
    ) {
        if value.is_map() || value.is_list() || !fits(value.to_value()) {
            self.wrong_type(value, subject, expected);
        }
    }

    fn check_base64(&mut self, value: Node<'_>, subject: Subject<'_>) {
        let Some(text) = value.as_str() else {
            return self.wrong_type(value, subject, "a string");
        };
        if decode_base64(text).is_none() {
            let location = self.excerpt.location(value.offset());
            let hint = "encode the content again, as `base64 -w0` does";
            self.findings
                .invalid(&location, format!("{subject} is not base64"), hint);
        }
    }

    fn wrong_type(&mut self, value: Node<'_>, subject: Subject<'_>, expected: &str) {
        let is_scalar = !value.is_map() && !value.is_list();
        let hint = match expected {
            "a string" if is_scalar => "write it in quotes".to_owned(),
            "a list" if is_scalar => "write it in square brackets".to_owned(),
            _ => format!("write {expected} here, and check the indentation"),
        };
        let message = format!("{subject} is {}, and must be {expected}", kind_of(value));
        self.findings
            .invalid(&self.excerpt.location(value.offset()), message, hint);
    }
}

/// Such as "a list".
pub(super) fn kind_of(value: Node<'_>) -> &'static str {
    if value.is_map() {
        "a map"
    } else if value.is_list() {
        "a list"
    } else {
        type_name(&value.to_value())
    }
}
