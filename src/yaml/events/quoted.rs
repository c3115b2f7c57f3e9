//! Refuses text that the YAML 1.2 parser accepts, but that Kubernetes refuses or reads differently.
//!
//! Two escapes exist only in YAML 1.2. And the separators U+2028 and U+2029 end a line only in
//! YAML 1.1, so the versions agree on one only inside quotes, with no white space beside it.

use granit_parser::ScalarStyle;

use crate::yaml::{Survey, SyntaxError};

const SEPARATOR_LENGTH: usize = '\u{2028}'.len_utf8();

/// Checks the quoted scalars of one text, in the order in which they stand.
pub(super) struct QuotedText<'s> {
    source: &'s str,
    /// The offsets of the separators that have not yet been found harmless, in order.
    separators: &'s [usize],
}

impl<'s> QuotedText<'s> {
    pub fn new(source: &'s str, survey: &'s Survey) -> Self {
        Self {
            source,
            separators: &survey.separators,
        }
    }

    /// Checks the scalar from `start` to `end`, if it is quoted. `start` is its opening quote.
    pub fn check(
        &mut self,
        style: ScalarStyle,
        start: usize,
        end: usize,
    ) -> Result<(), SyntaxError> {
        match style {
            ScalarStyle::SingleQuoted { .. } => {
                self.accept_separators(start + 1, end);
                Ok(())
            }
            ScalarStyle::DoubleQuoted { .. } => {
                self.accept_separators(start + 1, end);
                self.check_escapes(start + 1, end)
            }
            _ => Ok(()),
        }
    }

    /// Fails if, after all scalars have been checked, a separator was not found harmless.
    pub fn refuse_remaining_separators(&self) -> Result<(), SyntaxError> {
        let Some(&at) = self.separators.first() else {
            return Ok(());
        };
        let separator = self.source[at..].chars().next().unwrap_or_default();
        Err(SyntaxError::unescaped_character(at, separator))
    }

    fn accept_separators(&mut self, start: usize, end: usize) {
        while let Some((&at, later)) = self.separators.split_first() {
            if !(start..end).contains(&at) {
                break;
            }
            if self.is_white_space(at - 1) || self.is_white_space(at + SEPARATOR_LENGTH) {
                break;
            }
            self.separators = later;
        }
    }

    fn is_white_space(&self, at: usize) -> bool {
        matches!(self.source.as_bytes().get(at), Some(b' ' | b'\t' | b'\n'))
    }

    fn check_escapes(&self, start: usize, end: usize) -> Result<(), SyntaxError> {
        let bytes = self.source.as_bytes();
        let mut at = start;
        while at < end {
            match bytes[at..] {
                [b'"', ..] => break,
                [b'\\', b'/', ..] => {
                    let cause = "YAML 1.1 has no escape `\\/`";
                    return Err(SyntaxError::new(at, cause, "write the slash alone"));
                }
                [b'\\', b'u', ref digits @ ..] if is_surrogate(digits) => {
                    let cause = "YAML 1.1 has no surrogate escapes";
                    return Err(SyntaxError::new(at, cause, "write \\UXXXXXXXX"));
                }
                [b'\\', ..] => at += 2,
                _ => at += 1,
            }
        }
        Ok(())
    }
}

/// Whether these hex digits start a code point from D800 to DFFF.
fn is_surrogate(digits: &[u8]) -> bool {
    matches!(
        digits,
        [b'd' | b'D', b'8' | b'9' | b'a'..=b'f' | b'A'..=b'F', ..]
    )
}
