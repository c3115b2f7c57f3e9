//! From a file's bytes to the text that the readers take.

use super::SyntaxError;

/// A file's text, with `\n` for every line break and no byte order mark.
pub(crate) struct Decoded {
    pub text: String,
    /// The file's bytes, where they differ from `text`.
    pub original: Option<Vec<u8>>,
    pub error: Option<SyntaxError>,
}

const ENCODING_HINT: &str = "save the file as UTF-8";

/// Never fails, so that even an undecodable file has text for its snippet.
pub(crate) fn decode(bytes: Vec<u8>) -> Decoded {
    let (text, original, error) = match bytes.as_slice() {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes, &bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes, &bytes),
        _ => match String::from_utf8(bytes) {
            Ok(text) if is_clean(&text) => {
                return Decoded {
                    text,
                    original: None,
                    error: None,
                };
            }
            Ok(text) => (clean(&text), text.into_bytes(), None),
            Err(invalid) => {
                let valid = String::from_utf8_lossy(
                    &invalid.as_bytes()[..invalid.utf8_error().valid_up_to()],
                );
                let at = unify_breaks(&valid).len();
                let error = SyntaxError::new(at, "the file is not valid UTF-8", ENCODING_HINT);
                (
                    clean(&String::from_utf8_lossy(invalid.as_bytes())),
                    invalid.into_bytes(),
                    Some(error),
                )
            }
        },
    };
    Decoded {
        text,
        original: Some(original),
        error,
    }
}

fn utf16(
    body: &[u8],
    unit: fn([u8; 2]) -> u16,
    whole: &[u8],
) -> (String, Vec<u8>, Option<SyntaxError>) {
    let (pairs, rest) = body.as_chunks::<2>();
    let mut text = String::with_capacity(pairs.len());
    let mut valid = rest.is_empty();
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        let Ok(character) = character else {
            valid = false;
            break;
        };
        text.push(character);
    }
    let text = clean(&text);
    let error = (!valid).then(|| {
        SyntaxError::new(
            text.len() - 1,
            "the file is not valid UTF-16",
            ENCODING_HINT,
        )
    });
    (text, whole.to_vec(), error)
}

fn is_clean(text: &str) -> bool {
    text.ends_with('\n')
        && !text.starts_with('\u{FEFF}')
        && memchr::memchr(b'\r', text.as_bytes()).is_none()
}

fn unify_breaks(text: &str) -> String {
    text.strip_prefix('\u{FEFF}')
        .unwrap_or(text)
        .replace("\r\n", "\n")
        .replace('\r', "\n")
}

/// Kubernetes ends every file with a newline before it parses, which shows in a final block scalar.
fn clean(text: &str) -> String {
    let mut text = unify_breaks(text);
    if !text.ends_with('\n') {
        text.push('\n');
    }
    text
}

/// The rare characters of a text, on which readers differ.
#[derive(Default)]
pub(super) struct Survey {
    pub has_tabs: bool,
    pub has_inner_bom: bool,
    /// Offsets of U+2028 and U+2029, which end a line in YAML 1.1 but not in 1.2.
    pub separators: Vec<usize>,
}

pub(super) fn survey(text: &str) -> Result<Survey, SyntaxError> {
    const CHUNK: usize = 64;
    let unusual = |byte: u8| byte != b'\n' && !(0x20..0x7F).contains(&byte);
    let mut survey = Survey::default();
    for (index, chunk) in text.as_bytes().chunks(CHUNK).enumerate() {
        // No early exit, so that the compiler can vectorise it.
        if !chunk
            .iter()
            .fold(false, |found, &byte| found | unusual(byte))
        {
            continue;
        }
        for at in (0..chunk.len())
            .filter(|&offset| unusual(chunk[offset]))
            .map(|offset| index * CHUNK + offset)
        {
            match text.get(at..).and_then(|rest| rest.chars().next()) {
                Some('\t') => survey.has_tabs = true,
                Some('\u{FEFF}') => survey.has_inner_bom = true,
                Some('\u{2028}' | '\u{2029}') => survey.separators.push(at),
                Some(odd) if odd.is_control() || matches!(odd, '\u{FFFE}' | '\u{FFFF}') => {
                    return Err(raw_character(at, odd));
                }
                _ => {}
            }
        }
    }
    Ok(survey)
}

pub(super) fn raw_character(at: usize, character: char) -> SyntaxError {
    let cause = format!(
        "the character U+{:04X} cannot stand here unescaped",
        u32::from(character)
    );
    let hint = match character {
        '\0' => "save the file as UTF-8, or as UTF-16 with a byte order mark",
        _ => "remove it, or write it as \\uXXXX in a double-quoted string",
    };
    SyntaxError::new(at, cause, hint)
}
