//! The YAML 1.1 scalar rules, as Kubernetes applies them.

use serde_json::Value;

/// A scalar that is not a string.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Scalar {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Float(f64),
}

impl Scalar {
    pub fn to_value(self) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Bool(value) => value.into(),
            Self::Int(value) => value.into(),
            Self::Uint(value) => value.into(),
            Self::Float(value) => {
                // Kubernetes goes through JSON text, where `1.0` and `1e3` come back as integers.
                let text = value.to_string();
                let integer = text
                    .parse::<i64>()
                    .map(Value::from)
                    .or_else(|_| text.parse::<u64>().map(Value::from));
                integer.unwrap_or_else(|_| value.into())
            }
        }
    }

    pub fn to_key(self) -> Option<String> {
        match self {
            Self::Null | Self::Uint(_) => None,
            Self::Bool(value) => Some(value.to_string()),
            Self::Int(value) => Some(value.to_string()),
            Self::Float(value) => float_key(value as f32),
        }
    }
}

/// Go's `%g` at single precision.
fn float_key(value: f32) -> Option<String> {
    let scientific = format!("{value:e}");
    let (digits, exponent) = scientific.split_once('e')?;
    let exponent: i32 = exponent.parse().ok()?;
    Some(if (-4..6).contains(&exponent) {
        value.to_string()
    } else {
        format!("{digits}e{exponent:+03}")
    })
}

/// What an unquoted scalar means, or `None` for a string.
#[inline]
pub(super) fn resolve(text: &str) -> Option<Scalar> {
    match text.as_bytes().first() {
        None => Some(Scalar::Null),
        Some(b'0'..=b'9' | b'+' | b'-' | b'.') => number(text),
        Some(_) if text.len() > 5 => None,
        Some(_) => match text {
            "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
                Some(Scalar::Bool(true))
            }
            "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False"
            | "FALSE" => Some(Scalar::Bool(false)),
            "~" | "null" | "Null" | "NULL" => Some(Scalar::Null),
            _ => None,
        },
    }
}

fn number(text: &str) -> Option<Scalar> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if matches!(unsigned, ".inf" | ".Inf" | ".INF") || matches!(text, ".nan" | ".NaN" | ".NAN") {
        return Some(Scalar::Float(f64::NAN));
    }
    if text.starts_with('.') {
        return float(text);
    }
    if text.contains('_') {
        let bare = text.replace('_', "");
        return integer(&bare).or_else(|| float(&bare));
    }
    integer(text).or_else(|| float(text))
}

fn integer(text: &str) -> Option<Scalar> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', _, ..] => (8, &unsigned[1..]),
        _ => (10, unsigned),
    };
    if digits.starts_with('+') {
        return None;
    }
    let magnitude = u64::from_str_radix(digits, radix).ok()?;
    let signed = if text.starts_with('-') {
        -i128::from(magnitude)
    } else {
        i128::from(magnitude)
    };
    match i64::try_from(signed) {
        Ok(value) => Some(Scalar::Int(value)),
        Err(_) => (unsigned.len() == text.len()).then_some(Scalar::Uint(magnitude)),
    }
}

fn float(text: &str) -> Option<Scalar> {
    // Rust's grammar is YAML's, but for `inf` and `nan`, which are not finite.
    text.parse::<f64>()
        .ok()
        .filter(|value| value.is_finite())
        .map(Scalar::Float)
}
