//! Finds the bundles of a catalog.

use std::fs;
use std::path::{Path, PathBuf};

use super::{directory, is_oci_layout};

/// Every bundle at or under `roots`, in bytewise order.
///
/// A root without bundles and an unreadable directory are listed too, so that loading them reports why.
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

fn is_bundle(path: &Path) -> bool {
    directory::is_bundle(path) || is_oci_layout(path)
}

fn search(path: &Path, found: &mut Vec<PathBuf>) {
    let entries = match fs::read_dir(path) {
        Ok(entries) if !is_bundle(path) => entries,
        _ => return found.push(path.to_owned()),
    };
    for entry in entries.flatten() {
        let (name, child) = (
            entry.file_name().to_string_lossy().into_owned(),
            entry.path(),
        );
        if name.starts_with('.') {
            continue;
        }
        // A linked directory counts only if it is a bundle itself, which rules out loops.
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            search(&child, found);
        } else if [".tar", ".tar.gz", ".tgz", ".tar.zst"]
            .iter()
            .any(|end| name.ends_with(end))
            || is_bundle(&child)
        {
            found.push(child);
        }
    }
}
