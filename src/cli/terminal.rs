//! Standard output and standard error.
//!
//! Results go to stdout, through [`print()`] or [`show`]. All else goes to stderr, through
//! [`note`]. Text that comes from a user's input passes through [`safe`] first.

use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};

use super::Failure;

pub(super) const RED: Style = AnsiColor::Red.on_default();
pub(super) const GREEN: Style = AnsiColor::Green.on_default();
pub(super) const YELLOW: Style = AnsiColor::Yellow.on_default();
pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();

static STDOUT_IS_CLOSED: AtomicBool = AtomicBool::new(false);

/// Whether stdout was a pipe that is now closed. That is no error, but there is no point in more
/// output.
pub(super) fn stdout_is_closed() -> bool {
    STDOUT_IS_CLOSED.load(Ordering::Relaxed)
}

fn write_to_stdout(mut stream: impl Write, text: &str) -> Result<(), Failure> {
    match stream
        .write_all(text.as_bytes())
        .and_then(|()| stream.flush())
    {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
            STDOUT_IS_CLOSED.store(true, Ordering::Relaxed);
            Ok(())
        }
        result => result.map_err(|error| Failure::Output("to standard output".to_owned(), error)),
    }
}

/// For data, which holds no styles.
pub(super) fn print(text: &str) -> Result<(), Failure> {
    write_to_stdout(io::stdout().lock(), text)
}

/// For styled text. The styles are dropped unless stdout is a terminal that wants them.
pub(super) fn show(text: &str) -> Result<(), Failure> {
    write_to_stdout(anstream::stdout().lock(), text)
}

/// Styled text for stderr. If that cannot be written, there is nowhere to say so.
pub(super) fn note(text: &str) {
    let _ = anstream::stderr().lock().write_all(text.as_bytes());
}

/// A user's text on one line, with nothing in it that a terminal would obey or that reorders what
/// is shown.
pub(super) fn safe(text: &str) -> Cow<'_, str> {
    if !text.contains(needs_escape) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::new();
    for character in text.chars() {
        if needs_escape(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    Cow::Owned(escaped)
}

fn needs_escape(character: char) -> bool {
    let is_line_separator = matches!(character, '\u{2028}' | '\u{2029}');
    let sets_direction = matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    character.is_control() || is_line_separator || sets_direction
}

pub(super) fn safe_path(path: &Path) -> String {
    safe(&path.to_string_lossy()).into_owned()
}

pub(super) fn styled(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", safe(text))
}

/// `1 error`, `2 errors`.
pub(super) fn count(number: usize, noun: &str) -> String {
    let ending = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{ending}")
}

/// Drawn only on a terminal. Without a total, it is a counter.
pub(super) fn progress(total: Option<usize>) -> ProgressBar {
    if !io::stderr().is_terminal() {
        return ProgressBar::hidden();
    }
    match total {
        Some(total) => ProgressBar::new(total as u64)
            .with_style(progress_style("{bar:30} {pos}/{len} {wide_msg}")),
        None => ProgressBar::new_spinner().with_style(progress_style("{spinner} {pos} {wide_msg}")),
    }
}

fn progress_style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar())
}
