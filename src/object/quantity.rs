//! Kubernetes quantities as exact numbers.

use std::fmt;

use serde_json::Value;

/// `digits` times ten to the `exponent`. The digits start and end with no zero, so each number has one form.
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
        let number_end = unsigned
            .find(|c: char| !c.is_ascii_digit() && c != '.')
            .unwrap_or(unsigned.len());
        let (number, suffix) = unsigned.split_at(number_end);
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if fraction.contains('.') || whole.len() + fraction.len() == 0 {
            return None;
        }
        let (decimal_exponent, powers_of_1024) = scale(suffix)?;
        let mut digits: Vec<u8> = whole
            .bytes()
            .chain(fraction.bytes())
            .map(|digit| digit - b'0')
            .collect();
        for _ in 0..powers_of_1024 {
            multiply_add(&mut digits, 1024, 0);
        }
        let exponent = i64::from(decimal_exponent) - fraction.len() as i64;
        let quantity = Self {
            negative: text.starts_with('-'),
            digits,
            exponent,
        }
        .trimmed()
        .rounded_up(-9);
        // Kubernetes caps binary quantities only.
        let cap = (powers_of_1024 > 0)
            .then(|| Self::parse(&i64::MAX.to_string()))
            .flatten();
        Some(
            match cap.filter(|cap| quantity.magnitude() > cap.magnitude()) {
                Some(cap) => Self {
                    negative: quantity.negative,
                    ..cap
                },
                None => quantity,
            },
        )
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
        (
            !self.digits.is_empty(),
            self.digits.len() as i64 + self.exponent,
            &self.digits,
        )
    }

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

/// The power of ten and the power of 1024 that a suffix stands for.
fn scale(suffix: &str) -> Option<(i32, usize)> {
    if let Some(index) = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]
        .iter()
        .position(|&binary| binary == suffix)
    {
        return Some((0, index + 1));
    }
    match ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]
        .iter()
        .position(|&decimal| decimal == suffix)
    {
        Some(index) => Some((index as i32 * 3 - 9, 0)),
        None => Some((suffix.strip_prefix(['e', 'E'])?.parse().ok()?, 0)),
    }
}

fn multiply_add(digits: &mut Vec<u8>, factor: u32, mut carry: u32) {
    for digit in digits.iter_mut().rev() {
        carry += u32::from(*digit) * factor;
        (*digit, carry) = ((carry % 10) as u8, carry / 10);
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
