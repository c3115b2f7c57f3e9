//! Writes a whole file or none, by renaming a temporary file into place.

use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use super::Failure;

/// Writes the file, whether or not it exists.
pub(super) fn replace(path: &Path, text: &str) -> Result<(), Failure> {
    write_unless_current(path, text, || false)
}

/// Leaves the file alone if `is_current` holds for it, even if a concurrent run has only just put
/// it there.
pub(super) fn write_unless_current(
    path: &Path,
    text: &str,
    is_current: impl Fn() -> bool,
) -> Result<(), Failure> {
    try_write(path, text, is_current).map_err(|error| Failure::cannot_write(path, error))
}

fn try_write(path: &Path, text: &str, is_current: impl Fn() -> bool) -> io::Result<()> {
    if path.exists() && is_current() {
        return Ok(());
    }
    let temporary = write_beside(path, text)?;
    let Err(refused) = temporary.persist_noclobber(path) else {
        return Ok(());
    };
    if refused.error.kind() == io::ErrorKind::AlreadyExists && is_current() {
        return Ok(());
    }
    refused.file.persist(path)?;
    Ok(())
}

/// A temporary file in the same folder, because a rename cannot cross file systems.
fn write_beside(path: &Path, text: &str) -> io::Result<NamedTempFile> {
    let folder = match path.parent() {
        Some(parent) if !parent.as_os_str().is_empty() => parent,
        _ => Path::new("."),
    };
    std::fs::create_dir_all(folder)?;
    let mut builder = tempfile::Builder::new();
    // A temporary file is private by default. This one gets what the umask allows.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let mut file = builder.tempfile_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_data()?;
    Ok(file)
}
