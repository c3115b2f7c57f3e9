//! One line of a diff, before it is coloured or escaped for a format.

use std::fmt;

use anstyle::Style;

use crate::cli::terminal::{GREEN, RED, YELLOW};

/// The mark in a line's first column, as in a unified diff.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Sign {
    Added,
    Removed,
    Changed,
    /// An error, or a sensitive permission.
    Alert,
    /// A line that only explains or belongs to another.
    Plain,
}

impl Sign {
    fn symbol(self) -> char {
        match self {
            Self::Added => '+',
            Self::Removed => '-',
            Self::Changed => '~',
            Self::Alert => '!',
            Self::Plain => ' ',
        }
    }

    pub fn style(self) -> Style {
        match self {
            Self::Added => GREEN,
            Self::Removed => RED,
            Self::Changed => YELLOW,
            Self::Alert => RED.bold(),
            Self::Plain => Style::new(),
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Line {
    pub sign: Sign,
    pub text: String,
}

impl Line {
    pub fn new(sign: Sign, text: String) -> Self {
        Self { sign, text }
    }

    pub fn plain(text: String) -> Self {
        Self::new(Sign::Plain, text)
    }
}

impl fmt::Display for Line {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.sign.symbol(), self.text)
    }
}
