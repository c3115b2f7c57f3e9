//! Searches directory trees for bundles: bundle directories, OCI layouts and tar archives.

use std::fs;
use std::path::{Path, PathBuf};

use super::{MAX_FILE_BYTES, directory, is_oci_layout, read_limited};

const ARCHIVE_EXTENSIONS: [&str; 4] = [".tar", ".tar.gz", ".tgz", ".tar.zst"];

#[derive(Default)]
pub(crate) struct Found {
    /// In bytewise order. A root without bundles, an unreadable directory and a dangling link are
    /// listed too, so that loading them reports what is wrong.
    pub bundles: Vec<PathBuf>,
    /// The links to directories that were not searched.
    pub skipped_links: Vec<PathBuf>,
}

/// Finds every bundle at or under `roots`.
pub(crate) fn search(roots: &[PathBuf]) -> Found {
    let mut found = Found::default();
    for root in roots {
        let before = found.bundles.len();
        search_below(root, &mut found);
        if found.bundles.len() == before {
            found.bundles.push(root.clone());
        }
    }
    found.skipped_links.retain(|link| !roots.contains(link));
    for paths in [&mut found.bundles, &mut found.skipped_links] {
        paths.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        paths.dedup();
    }
    found
}

fn search_below(path: &Path, found: &mut Found) {
    if is_bundle(path) {
        found.bundles.push(path.to_owned());
        return;
    }
    let Ok(entries) = fs::read_dir(path) else {
        found.bundles.push(path.to_owned());
        return;
    };
    for entry in entries {
        let Ok(entry) = entry else {
            found.bundles.push(path.to_owned());
            return;
        };
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with('.') {
            continue;
        }
        let child = entry.path();
        // A link to a directory is not searched, which rules out loops. It may be a bundle itself.
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            search_below(&child, found);
        } else if is_archive_name(&name) || is_bundle(&child) || !child.exists() {
            found.bundles.push(child);
        } else if child.is_dir() {
            found.skipped_links.push(child);
        }
    }
}

pub(crate) fn is_bundle(path: &Path) -> bool {
    directory::is_bundle(path) || is_oci_layout(path)
}

/// The `annotations.yaml` of a bundle's directory, if it has one that can be read.
pub(crate) fn annotations_file(bundle: &Path) -> Option<Vec<u8>> {
    let path = bundle.join("metadata/annotations.yaml");
    // Opening a pipe would wait for a writer.
    if !path.is_file() {
        return None;
    }
    let file = fs::File::open(&path).ok()?;
    read_limited("", file, MAX_FILE_BYTES).ok()
}

fn is_archive_name(name: &str) -> bool {
    ARCHIVE_EXTENSIONS
        .iter()
        .any(|extension| name.ends_with(extension))
}
