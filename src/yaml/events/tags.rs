//! Gives a scalar its type, from its tag (such as `!!int`) or else from its style and spelling.

use base64::prelude::{BASE64_STANDARD, Engine};
use granit_parser::{ScalarStyle, Tag};

use super::is_plain;
use crate::yaml::SyntaxError;
use crate::yaml::builder::Builder;
use crate::yaml::scalar::Scalar;
use crate::yaml::tree::{Data, Slot};

/// The prefix that `!!` stands for.
const STANDARD_TAGS: &str = "tag:yaml.org,2002:";

pub(super) fn typed_scalar(
    builder: &mut Builder,
    value: &str,
    style: ScalarStyle,
    tag: Option<&Tag>,
    at: usize,
) -> Result<Slot, SyntaxError> {
    let text = builder.intern(value);
    let Some(tag) = tag else {
        if is_plain(style) {
            return builder.plain_scalar(text, at);
        }
        return Ok(Slot::text(text, at));
    };
    let tag_name = tag.suffix_in_namespace(STANDARD_TAGS).unwrap_or_default();
    match &*tag_name {
        "binary" => {
            let decoded = decode_binary(value, at)?;
            Ok(Slot::text(builder.intern(&decoded), at))
        }
        "null" | "bool" | "int" | "float" => {
            let untagged = builder.plain_scalar(text, at)?;
            apply_tag(&tag_name, untagged)
        }
        // `!!str`, and every tag that Kubernetes does not know, leaves a string.
        _ => Ok(Slot::text(text, at)),
    }
}

fn decode_binary(base64: &str, at: usize) -> Result<String, SyntaxError> {
    let Ok(bytes) = BASE64_STANDARD.decode(base64.replace('\n', "")) else {
        return Err(tag_mismatch("binary", at));
    };
    String::from_utf8(bytes).map_err(|_| {
        let cause = "the !!binary value is not text";
        SyntaxError::new(at, cause, "remove the tag and keep the base64")
    })
}

/// Checks that a value is spelled as its tag says. Only an integer is converted, to a float.
fn apply_tag(tag_name: &str, untagged: Slot) -> Result<Slot, SyntaxError> {
    let at = untagged.offset();
    let Data::Scalar(scalar) = untagged.data else {
        return Err(tag_mismatch(tag_name, at));
    };
    match (tag_name, scalar) {
        ("null", Scalar::Null)
        | ("bool", Scalar::Bool(_))
        | ("int", Scalar::Int(_) | Scalar::Uint(_))
        | ("float", Scalar::Float(_)) => Ok(untagged),
        ("float", Scalar::Int(integer)) => Ok(Slot::scalar(Scalar::Float(integer as f64), at)),
        _ => Err(tag_mismatch(tag_name, at)),
    }
}

fn tag_mismatch(tag_name: &str, at: usize) -> SyntaxError {
    let cause = format!("the value is no !!{tag_name}");
    SyntaxError::new(at, cause, "correct the value or the tag")
}
