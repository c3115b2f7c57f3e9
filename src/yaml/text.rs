//! Turns a file's bytes into the text that the readers take.
//!
//! The bytes are UTF-16 if a byte order mark says so, and UTF-8 otherwise. The text is then
//! normalised: it has no byte order mark, `\n` for every line break, and a final newline.

use std::string::FromUtf8Error;

use encoding_rs::{DecoderResult, Encoding, UTF_8};

use super::SyntaxError;

const BYTE_ORDER_MARK: char = '\u{FEFF}';
const ENCODING_HINT: &str = "save the file as UTF-8";

/// A file's normalised text.
pub(crate) struct Decoded {
    pub text: String,
    /// The file's bytes, if they differ from `text`.
    pub original: Option<Vec<u8>>,
    /// Where the bytes stop being valid, if they do.
    pub error: Option<SyntaxError>,
}

/// Decodes a file. Even an invalid one gives some text, so that its error can show a snippet.
pub(crate) fn decode(bytes: Vec<u8>) -> Decoded {
    match Encoding::for_bom(&bytes) {
        Some((encoding, _)) if encoding != UTF_8 => decode_utf16(bytes, encoding),
        _ => decode_utf8(bytes),
    }
}

fn decode_utf8(bytes: Vec<u8>) -> Decoded {
    match String::from_utf8(bytes) {
        // Nearly every file takes this arm, which copies nothing.
        Ok(text) if is_normalised(&text) => Decoded {
            text,
            original: None,
            error: None,
        },
        Ok(text) => Decoded {
            text: normalise(&text),
            original: Some(text.into_bytes()),
            error: None,
        },
        Err(invalid) => decode_invalid_utf8(invalid),
    }
}

fn decode_invalid_utf8(invalid: FromUtf8Error) -> Decoded {
    let valid_length = invalid.utf8_error().valid_up_to();
    let bytes = invalid.into_bytes();
    let valid_start = String::from_utf8_lossy(&bytes[..valid_length]);
    // The error's offset counts in the normalised text, not in the file.
    let at = strip_bom_and_unify_breaks(&valid_start).len();
    let error = SyntaxError::new(at, "the file is not valid UTF-8", ENCODING_HINT);
    Decoded {
        text: normalise(&String::from_utf8_lossy(&bytes)),
        original: Some(bytes),
        error: Some(error),
    }
}

/// Decodes up to the first invalid code unit, so an error's place is the end of the text.
fn decode_utf16(bytes: Vec<u8>, encoding: &'static Encoding) -> Decoded {
    let mut decoder = encoding.new_decoder_with_bom_removal();
    let capacity = decoder.max_utf8_buffer_length_without_replacement(bytes.len());
    let mut text = String::with_capacity(capacity.unwrap_or_default());
    let (result, _) = decoder.decode_to_string_without_replacement(&bytes, &mut text, true);

    let text = normalise(&text);
    let final_newline = text.len() - 1;
    let error = match result {
        DecoderResult::InputEmpty => None,
        _ => Some(SyntaxError::new(
            final_newline,
            "the file is not valid UTF-16",
            ENCODING_HINT,
        )),
    };
    Decoded {
        text,
        original: Some(bytes),
        error,
    }
}

fn is_normalised(text: &str) -> bool {
    text.ends_with('\n')
        && !text.starts_with(BYTE_ORDER_MARK)
        && memchr::memchr(b'\r', text.as_bytes()).is_none()
}

fn normalise(text: &str) -> String {
    let mut text = strip_bom_and_unify_breaks(text);
    // Kubernetes adds this newline before it parses, which changes a block scalar at the end.
    if !text.ends_with('\n') {
        text.push('\n');
    }
    text
}

fn strip_bom_and_unify_breaks(text: &str) -> String {
    let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
    text.replace("\r\n", "\n").replace('\r', "\n")
}
