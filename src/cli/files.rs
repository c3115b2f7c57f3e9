//! Writes a whole file or none, by renaming a temporary file into place.
//!
//! A failed write removes its temporary file. A process that is killed cannot, so the next run
//! does: each writer shares a lock on the folder, and whoever gets it alone finds only leftovers.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use super::Failure;

/// How the name of every temporary file starts.
const TEMPORARY_PREFIX: &str = ".installplan-tmp-";

/// Removes the temporary files that killed runs have left in a folder, unless a run is writing.
pub(super) fn remove_leftovers(folder: &Path) {
    let Ok(lock) = File::open(folder) else {
        return;
    };
    if lock.try_lock().is_err() {
        return;
    }
    let Ok(entries) = fs::read_dir(folder) else {
        return;
    };
    for entry in entries.flatten() {
        if entry
            .file_name()
            .to_string_lossy()
            .starts_with(TEMPORARY_PREFIX)
        {
            // What cannot be removed harms no result.
            let _ = fs::remove_file(entry.path());
        }
    }
}

pub(super) fn folder_of(path: &Path) -> &Path {
    match path.parent() {
        Some(parent) if !parent.as_os_str().is_empty() => parent,
        _ => Path::new("."),
    }
}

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
    let folder = folder_of(path);
    fs::create_dir_all(folder)?;
    // Where a folder cannot be locked, no other run can lock it to remove files either.
    let lock = File::open(folder);
    if let Ok(lock) = &lock {
        let _ = lock.lock_shared();
    }
    // It is in the same folder, because a rename cannot cross file systems.
    let temporary = write_temporary(folder, text)?;
    let Err(refused) = temporary.persist_noclobber(path) else {
        return Ok(());
    };
    if refused.error.kind() == io::ErrorKind::AlreadyExists && is_current() {
        return Ok(());
    }
    refused.file.persist(path)?;
    Ok(())
}

fn write_temporary(folder: &Path, text: &str) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(TEMPORARY_PREFIX);
    // A temporary file is private by default. This one gets what the umask allows.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let mut file = builder.tempfile_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_data()?;
    Ok(file)
}
