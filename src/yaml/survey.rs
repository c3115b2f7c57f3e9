//! One pass over a YAML text, before it is read, for the rare characters that need care.
//!
//! Characters that YAML forbids are refused here, so no reader has to look for them. In particular
//! no reader ever sees a NUL byte.

use super::SyntaxError;

/// How many bytes are tested at once for being all ordinary.
const CHUNK_SIZE: usize = 64;

/// Which rare characters a text holds.
#[derive(Default)]
pub(super) struct Survey {
    pub has_tabs: bool,
    /// Whether a byte order mark stands anywhere but at the start of the file.
    pub has_inner_bom: bool,
    /// Offsets of U+2028 and U+2029, which end a line in YAML 1.1 but not in 1.2.
    pub separators: Vec<usize>,
}

impl Survey {
    pub fn of(text: &str) -> Result<Self, SyntaxError> {
        let mut survey = Self::default();
        for (index, chunk) in text.as_bytes().chunks(CHUNK_SIZE).enumerate() {
            if !has_unusual_byte(chunk) {
                continue;
            }
            for (offset, &byte) in chunk.iter().enumerate() {
                if is_unusual(byte) {
                    survey.record(text, index * CHUNK_SIZE + offset)?;
                }
            }
        }
        Ok(survey)
    }

    /// Records or refuses the character that starts at `at`.
    fn record(&mut self, text: &str, at: usize) -> Result<(), SyntaxError> {
        let Some(character) = text.get(at..).and_then(|rest| rest.chars().next()) else {
            // This is a later byte of a character that has been recorded already.
            return Ok(());
        };
        match character {
            '\t' => self.has_tabs = true,
            '\u{FEFF}' => self.has_inner_bom = true,
            '\u{2028}' | '\u{2029}' => self.separators.push(at),
            _ if is_forbidden(character) => {
                return Err(SyntaxError::unescaped_character(at, character));
            }
            _ => {}
        }
        Ok(())
    }
}

fn is_forbidden(character: char) -> bool {
    character.is_control() || matches!(character, '\u{FFFE}' | '\u{FFFF}')
}

/// Whether the byte is neither a line break nor printable ASCII.
#[inline]
fn is_unusual(byte: u8) -> bool {
    byte != b'\n' && !(0x20..0x7F).contains(&byte)
}

#[inline]
fn has_unusual_byte(chunk: &[u8]) -> bool {
    // The loop has no early exit, so that the compiler can vectorise it.
    let mut found = false;
    for &byte in chunk {
        found |= is_unusual(byte);
    }
    found
}
