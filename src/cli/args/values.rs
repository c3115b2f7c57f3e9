//! Parsers for the values of options. clap prints their errors after the option's name.

use std::str::FromStr;
#[cfg(feature = "cluster")]
use std::time::Duration;

use super::{Denied, Shard};
use crate::Error;

/// A type of the library. Its error is given without the code and severity of a finding.
pub(super) fn parsed<T: FromStr<Err = Error>>(text: &str) -> Result<T, String> {
    text.parse().map_err(|error| messages_with_hints(&error))
}

fn messages_with_hints(error: &Error) -> String {
    let mut text = String::new();
    for finding in error.findings() {
        text += &format!("{}; {}", finding.message, finding.hint);
    }
    text
}

pub(super) fn denied(text: &str) -> Result<Denied, String> {
    if text == "warnings" {
        return Ok(Denied::Warnings);
    }
    parsed(text).map(Denied::Code)
}

pub(super) fn shard(text: &str) -> Result<Shard, &'static str> {
    const EXPECTED: &str = "write I/N, with I from 1 to N";
    let (number, count) = text.split_once('/').ok_or(EXPECTED)?;
    let number: u64 = number.parse().map_err(|_| EXPECTED)?;
    let count: u64 = count.parse().map_err(|_| EXPECTED)?;
    if !(1..=count).contains(&number) {
        return Err(EXPECTED);
    }
    Ok(Shard {
        index: number - 1,
        count,
    })
}

/// Go's durations, as kubectl takes them. A bare number is seconds, and zero is without end.
#[cfg(feature = "cluster")]
pub(super) fn duration(text: &str) -> Result<Duration, &'static str> {
    const EXPECTED: &str = "write it like 30s, 5m or 1h30m";
    if text.is_empty() {
        return Err(EXPECTED);
    }
    let mut seconds = 0.0;
    let mut rest = text;
    while !rest.is_empty() {
        let number_end = rest.find(char::is_alphabetic).unwrap_or(rest.len());
        let (number, after_number) = rest.split_at(number_end);
        rest = after_number.trim_start_matches(char::is_alphabetic);
        let unit = &after_number[..after_number.len() - rest.len()];
        let seconds_per_unit = match unit {
            "ms" => 0.001,
            "" | "s" => 1.0,
            "m" => 60.0,
            "h" => 3600.0,
            _ => return Err(EXPECTED),
        };
        let number: f64 = number.parse().map_err(|_| EXPECTED)?;
        seconds += number * seconds_per_unit;
    }
    if seconds == 0.0 {
        return Ok(Duration::MAX);
    }
    Duration::try_from_secs_f64(seconds).map_err(|_| EXPECTED)
}
