//! Searches directory trees for bundles: bundle directories, OCI layouts and tar archives.

use std::fs;
use std::path::{Path, PathBuf};

use super::{directory, is_oci_layout};

const ARCHIVE_EXTENSIONS: [&str; 4] = [".tar", ".tar.gz", ".tgz", ".tar.zst"];

/// Every bundle at or under `roots`, in bytewise order.
///
/// A root without bundles and an unreadable directory are listed too, so that loading them reports
/// what is wrong.
pub(crate) fn bundles_under(roots: &[PathBuf]) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for root in roots {
        let before = found.len();
        search(root, &mut found);
        if found.len() == before {
            found.push(root.clone());
        }
    }
    found.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    found.dedup();
    found
}

fn search(path: &Path, found: &mut Vec<PathBuf>) {
    if is_bundle(path) {
        found.push(path.to_owned());
        return;
    }
    let Ok(entries) = fs::read_dir(path) else {
        found.push(path.to_owned());
        return;
    };
    for entry in entries {
        let Ok(entry) = entry else {
            found.push(path.to_owned());
            return;
        };
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with('.') {
            continue;
        }
        let child = entry.path();
        // A link to a directory is not searched, which rules out loops. It may be a bundle itself.
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            search(&child, found);
        } else if is_archive_name(&name) || is_bundle(&child) {
            found.push(child);
        }
    }
}

pub(crate) fn is_bundle(path: &Path) -> bool {
    directory::is_bundle(path) || is_oci_layout(path)
}

fn is_archive_name(name: &str) -> bool {
    ARCHIVE_EXTENSIONS
        .iter()
        .any(|extension| name.ends_with(extension))
}
