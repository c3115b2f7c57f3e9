//! Finds JSON text that Go reads in another way than we do.
//!
//! A fingerprint is made from a manifest's value, but OLM decodes its text. The two agree for all
//! that OLM or this crate writes. [`first_quirk`] walks the text itself, and finds the spellings
//! that a value forgets although Go acts on them.

use std::collections::HashMap;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

/// A spelling that makes a difference to Go, and none to a fingerprint.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Quirk {
    /// Go merges both values, where we keep the last.
    RepeatedKey(String),
    /// Go takes keys that differ in letter case for one field, so their order counts. We sort them.
    UnsortedCaseVariants(String),
    /// Go refuses `1.0` and `1e0` for a whole number, where we read `1`.
    WholeNumberAsFloat,
}

impl Quirk {
    /// The end of the sentence "the manifest ...". `KeyNames::Hidden` is for a Secret.
    pub fn describe(&self, names: KeyNames) -> String {
        match self {
            Self::RepeatedKey(key) => {
                format!("repeats {}, and OLM merges the values", names.show(key))
            }
            Self::UnsortedCaseVariants(key) => format!(
                "has {} in two letter cases and out of order, and OLM goes by that order",
                names.show(key)
            ),
            Self::WholeNumberAsFloat => {
                "writes a whole number as a fraction, which OLM may fail to decode".to_owned()
            }
        }
    }
}

/// Whether a message may quote a key.
#[derive(Clone, Copy)]
pub(super) enum KeyNames {
    Shown,
    Hidden,
}

impl KeyNames {
    fn show(self, key: &str) -> String {
        match self {
            Self::Shown => format!("the key `{}`", crate::object::shorten(key, 80)),
            Self::Hidden => "a key".to_owned(),
        }
    }
}

/// The text must have passed `json::read_object`, which bounds its depth. A quirk of keys is
/// reported before one of numbers.
pub(super) fn first_quirk(text: &str) -> Option<Quirk> {
    let mut deserializer = serde_json::Deserializer::from_str(text);
    deserializer.disable_recursion_limit();
    let mut scan = Scan::default();
    scan.deserialize(&mut deserializer).ok()?;
    scan.of_keys.or(scan.of_numbers)
}

#[derive(Default)]
struct Scan {
    of_keys: Option<Quirk>,
    of_numbers: Option<Quirk>,
}

impl<'de> DeserializeSeed<'de> for &mut Scan {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Scan {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E>(self, _: bool) -> Result<(), E> {
        Ok(())
    }

    fn visit_i64<E>(self, _: i64) -> Result<(), E> {
        Ok(())
    }

    fn visit_u64<E>(self, _: u64) -> Result<(), E> {
        Ok(())
    }

    fn visit_str<E>(self, _: &str) -> Result<(), E> {
        Ok(())
    }

    fn visit_f64<E>(self, number: f64) -> Result<(), E> {
        // serde_json takes `-0` for a float too, and Go writes that for a negative zero.
        let is_negative_zero = number == 0.0 && number.is_sign_negative();
        if number.fract() == 0.0 && number.abs() < i64::MAX as f64 && !is_negative_zero {
            self.of_numbers = Some(Quirk::WholeNumberAsFloat);
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(&mut *self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let mut last_spellings = HashMap::<String, String>::new();
        while let Some(key) = entries.next_key::<String>()? {
            if let Some(earlier) = last_spellings.insert(fold_case(&key), key.clone()) {
                if earlier == key {
                    self.of_keys.get_or_insert(Quirk::RepeatedKey(key));
                } else if earlier > key {
                    self.of_keys.get_or_insert(Quirk::UnsortedCaseVariants(key));
                }
            }
            entries.next_value_seed(&mut *self)?;
        }
        Ok(())
    }
}

/// Go folds case by Unicode, where the Kelvin sign is a K and the long s is an S.
fn fold_case(key: &str) -> String {
    let folded = key.replace('\u{212A}', "k").replace('\u{17F}', "s");
    folded.to_ascii_lowercase()
}
