//! The text that a terminal or a CI runner would obey, and that our output must therefore escape.
//!
//! GitHub's runner takes a line that starts with `::` for a command, and also `##[` anywhere in a
//! line. Azure's takes `##vso[`. A bidirectional control makes a reviewer see other text than the
//! cluster gets.

/// Whether the character changes the order in which text is shown.
pub(crate) fn is_bidi_control(character: char) -> bool {
    matches!(
        character,
        '\u{061C}' | '\u{200E}' | '\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}'
    )
}

/// Whether a runner would obey a line that starts with this text.
pub(crate) fn starts_line_command(line: &str) -> bool {
    line.trim_start().starts_with("::")
}

/// The offset of each `[` that completes a command marker, which counts anywhere in a line.
pub(crate) fn command_brackets(text: &str) -> impl Iterator<Item = usize> {
    memchr::memchr_iter(b'#', text.as_bytes()).filter_map(|start| {
        let rest = &text[start..];
        let marker = ["##[", "##vso["]
            .into_iter()
            .find(|marker| rest.starts_with(marker))?;
        Some(start + marker.len() - 1)
    })
}

pub(crate) fn has_command_marker(text: &str) -> bool {
    command_brackets(text).next().is_some()
}

/// Writes `escape` in place of each bracket that completes a command marker.
pub(crate) fn escape_command_markers(text: String, escape: &str) -> String {
    if !has_command_marker(&text) {
        return text;
    }
    let mut escaped = String::new();
    let mut copied = 0;
    for bracket in command_brackets(&text) {
        escaped.push_str(&text[copied..bracket]);
        escaped.push_str(escape);
        copied = bracket + 1;
    }
    escaped.push_str(&text[copied..]);
    escaped
}
