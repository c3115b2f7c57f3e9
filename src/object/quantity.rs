//! Kubernetes quantities, such as `500m` and `2Gi`, as exact numbers.
//!
//! Floats would make two equal quantities differ, so a quantity is a list of decimal digits and an
//! exponent. `tests/data/vectors/quantities.jsonl` has the answers of Kubernetes' own parser.

use std::fmt;

use serde_json::Value;

/// Kubernetes keeps nine decimal places, and rounds up what is smaller.
const SMALLEST_EXPONENT: i64 = -9;

/// `digits` times ten to the `exponent`. The digits start and end with no zero, so each number has
/// one form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Quantity {
    negative: bool,
    digits: Vec<u8>,
    exponent: i64,
}

impl Quantity {
    /// A string or a bare number. Like Kubernetes' JSON decoder, it ignores blanks around the text.
    pub fn of(value: &Value) -> Option<Self> {
        match value {
            Value::String(text) => Self::parse(text.trim_matches(' ')),
            Value::Number(_) => Self::parse(&crate::yaml::json::to_string(value)),
            _ => None,
        }
    }

    pub fn parse(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let suffix = unsigned.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        let number = unsigned.strip_suffix(suffix)?;
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if fraction.contains('.') || (whole.is_empty() && fraction.is_empty()) {
            return None;
        }
        let written_digits = whole.bytes().chain(fraction.bytes());
        let mut quantity = Self {
            negative: text.starts_with('-'),
            digits: written_digits.map(|digit| digit - b'0').collect(),
            exponent: -(fraction.len() as i64),
        };
        match Suffix::parse(suffix)? {
            Suffix::PowerOfTen(power) => {
                quantity.exponent += i64::from(power);
                Some(quantity.trimmed().rounded_up(SMALLEST_EXPONENT))
            }
            Suffix::PowerOf1024(power) => {
                for _ in 0..power {
                    multiply_add(&mut quantity.digits, 1024, 0);
                }
                quantity.trimmed().rounded_up(SMALLEST_EXPONENT).capped()
            }
        }
    }

    /// Kubernetes caps a quantity with a binary suffix at the largest 64-bit integer.
    fn capped(self) -> Option<Self> {
        let mut cap = Self::parse(&i64::MAX.to_string())?;
        if self.magnitude() <= cap.magnitude() {
            return Some(self);
        }
        cap.negative = self.negative;
        Some(cap)
    }

    /// Rounds away from zero, to a multiple of ten to the `exponent`.
    pub fn rounded_up(mut self, exponent: i64) -> Self {
        if self.exponent < exponent && !self.digits.is_empty() {
            let dropped = usize::try_from(exponent - self.exponent).unwrap_or(usize::MAX);
            self.digits
                .truncate(self.digits.len().saturating_sub(dropped));
            multiply_add(&mut self.digits, 1, 1);
            self.exponent = exponent;
        }
        self.trimmed()
    }

    #[cfg(feature = "check")]
    pub fn is_negative(&self) -> bool {
        self.negative
    }

    /// Orders quantities by their absolute value.
    pub fn magnitude(&self) -> impl Ord + '_ {
        let is_above_zero = !self.digits.is_empty();
        let digits_before_point = self.digits.len() as i64 + self.exponent;
        (is_above_zero, digits_before_point, &self.digits)
    }

    /// The same number without leading and trailing zeros.
    fn trimmed(mut self) -> Self {
        let Some(first) = self.digits.iter().position(|&digit| digit != 0) else {
            return Self {
                negative: false,
                digits: Vec::new(),
                exponent: 0,
            };
        };
        self.digits.drain(..first);
        while self.digits.pop_if(|digit| *digit == 0).is_some() {
            self.exponent += 1;
        }
        self
    }
}

/// The factor that a suffix stands for.
enum Suffix {
    PowerOfTen(i32),
    PowerOf1024(u32),
}

impl Suffix {
    fn parse(text: &str) -> Option<Self> {
        Some(match text {
            "n" => Self::PowerOfTen(-9),
            "u" => Self::PowerOfTen(-6),
            "m" => Self::PowerOfTen(-3),
            "" => Self::PowerOfTen(0),
            "k" => Self::PowerOfTen(3),
            "M" => Self::PowerOfTen(6),
            "G" => Self::PowerOfTen(9),
            "T" => Self::PowerOfTen(12),
            "P" => Self::PowerOfTen(15),
            "E" => Self::PowerOfTen(18),
            "Ki" => Self::PowerOf1024(1),
            "Mi" => Self::PowerOf1024(2),
            "Gi" => Self::PowerOf1024(3),
            "Ti" => Self::PowerOf1024(4),
            "Pi" => Self::PowerOf1024(5),
            "Ei" => Self::PowerOf1024(6),
            _ => Self::PowerOfTen(text.strip_prefix(['e', 'E'])?.parse().ok()?),
        })
    }
}

/// Turns the decimal digits of `n` into those of `n * factor + addend`.
fn multiply_add(digits: &mut Vec<u8>, factor: u32, addend: u32) {
    let mut carry = addend;
    for digit in digits.iter_mut().rev() {
        carry += u32::from(*digit) * factor;
        *digit = (carry % 10) as u8;
        carry /= 10;
    }
    while carry > 0 {
        digits.insert(0, (carry % 10) as u8);
        carry /= 10;
    }
}

/// The form that is hashed: `5e-1`, `1024e0`, `0e0`.
impl fmt::Display for Quantity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits: String = self
            .digits
            .iter()
            .map(|digit| char::from(b'0' + digit))
            .collect();
        let sign = if self.negative { "-" } else { "" };
        write!(formatter, "{sign}{digits:0>1}e{}", self.exponent)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Spells `digits e exponent` as the vectors do, without the code under test.
    fn decimal(canonical: &str) -> String {
        let (digits, exponent) = canonical.split_once('e').unwrap();
        let (sign, digits) = digits.split_at(usize::from(digits.starts_with('-')));
        let exponent: isize = exponent.parse().unwrap();
        if exponent >= 0 {
            return format!("{sign}{digits}{}", "0".repeat(exponent as usize));
        }
        let padded = format!("{digits:0>width$}", width = exponent.unsigned_abs() + 1);
        let (whole, fraction) = padded.split_at(padded.len() - exponent.unsigned_abs());
        format!("{sign}{whole}.{fraction}")
    }

    #[test]
    fn kubernetes_vectors_match() {
        for line in include_str!("../../tests/data/vectors/quantities.jsonl").lines() {
            let vector: Value = serde_json::from_str(line).unwrap();
            let value =
                Quantity::parse(vector["text"].as_str().unwrap()).map(|q| decimal(&q.to_string()));
            assert_eq!(value.as_deref(), vector["value"].as_str(), "{line}");
        }
    }

    #[test]
    fn huge_exponents_are_not_expanded() {
        assert_eq!(
            Quantity::parse("10e2000000000").unwrap().to_string(),
            "1e2000000001"
        );
        assert_eq!(
            Quantity::parse("1e-2000000000").unwrap().to_string(),
            "1e-9"
        );
    }
}
