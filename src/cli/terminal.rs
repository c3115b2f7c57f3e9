//! Standard output, standard error and files.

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

static READER_LEFT: AtomicBool = AtomicBool::new(false);

/// Whether stdout was a pipe that is now closed. That is no error, but there is no point in more output.
pub(super) fn reader_left() -> bool {
    READER_LEFT.load(Ordering::Relaxed)
}

fn write_result(mut stream: impl Write, text: &str) -> Result<(), Failure> {
    match stream
        .write_all(text.as_bytes())
        .and_then(|()| stream.flush())
    {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
            READER_LEFT.store(true, Ordering::Relaxed);
            Ok(())
        }
        result => result.map_err(|error| Failure::Output("to standard output".to_owned(), error)),
    }
}

/// For data, which holds no styles.
pub(super) fn print(text: &str) -> Result<(), Failure> {
    write_result(io::stdout().lock(), text)
}

/// For styled text. The styles are dropped unless stdout is a terminal that wants them.
pub(super) fn show(text: &str) -> Result<(), Failure> {
    write_result(anstream::stdout().lock(), text)
}

/// Styled text for stderr. If that cannot be written, there is nowhere to say so.
pub(super) fn note(text: &str) {
    let _ = anstream::stderr().lock().write_all(text.as_bytes());
}

/// A user's text on one line, with nothing in it that a terminal would obey or that reorders what is shown.
pub(super) fn safe(text: &str) -> Cow<'_, str> {
    let is_unsafe =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_unsafe) {
        return text.into();
    }
    text.chars()
        .map(|c| {
            if is_unsafe(c) {
                c.escape_default().to_string()
            } else {
                c.to_string()
            }
        })
        .collect()
}

pub(super) fn styled(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", safe(text))
}

/// `1 error`, `2 errors`.
pub(super) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Drawn only on a terminal. Without a total, it is a counter.
pub(super) fn progress(total: Option<usize>) -> ProgressBar {
    if !io::stderr().is_terminal() {
        return ProgressBar::hidden();
    }
    let template = if total.is_some() {
        "{bar:30} {pos}/{len} {wide_msg}"
    } else {
        "{spinner} {pos} {wide_msg}"
    };
    let bar = total.map_or_else(ProgressBar::new_spinner, |total| {
        ProgressBar::new(total as u64)
    });
    bar.with_style(
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()),
    )
}

/// Writes a whole file or none. If `is_current` holds for the file that is there, even one that a concurrent run has
/// just put there, that file is left alone. Returns whether it wrote.
pub(super) fn write_file(
    path: &Path,
    text: &str,
    is_current: impl Fn() -> bool,
) -> Result<bool, Failure> {
    let write = || -> io::Result<bool> {
        if path.exists() && is_current() {
            return Ok(false);
        }
        let folder = path
            .parent()
            .filter(|parent| !parent.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let mut file = builder.tempfile_in(folder)?;
        file.write_all(text.as_bytes())?;
        file.as_file().sync_data()?;
        match file.persist_noclobber(path) {
            Ok(_) => Ok(true),
            Err(taken) if taken.error.kind() == io::ErrorKind::AlreadyExists && is_current() => {
                Ok(false)
            }
            Err(taken) => taken
                .file
                .persist(path)
                .map(|_| true)
                .map_err(|failed| failed.error),
        }
    };
    write().map_err(|error| Failure::Output(path.display().to_string(), error))
}
