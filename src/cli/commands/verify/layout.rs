//! Where the snapshots of a catalog are.
//!
//! The snapshot folder repeats the catalog's folders: the bundle `CATALOG/etcd/0.9.4` has the
//! snapshot `SNAPSHOTS/etcd/0.9.4.yaml`.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use crate::source::discover;

/// How every snapshot starts.
const SNAPSHOT_START: &[u8] = b"apiVersion: installplan/";

pub(super) struct SnapshotLayout<'a> {
    snapshot_folder: &'a Path,
    sources: &'a [PathBuf],
    /// The deepest folder that holds all the sources.
    catalog_folder: PathBuf,
    /// The bundles of all shards.
    bundles: Vec<PathBuf>,
}

impl<'a> SnapshotLayout<'a> {
    pub fn new(snapshot_folder: &'a Path, sources: &'a [PathBuf]) -> Self {
        let bundles = discover::bundles_under(sources);
        let mut folders = Vec::new();
        for source in sources {
            match source.parent() {
                Some(parent) if bundles.contains(source) => folders.push(parent.to_owned()),
                _ => folders.push(source.clone()),
            }
        }
        let catalog_folder = folders.into_iter().reduce(|a, b| common_ancestor(&a, &b));
        Self {
            snapshot_folder,
            sources,
            catalog_folder: catalog_folder.unwrap_or_default(),
            bundles,
        }
    }

    pub fn snapshot_of(&self, bundle: &Path) -> PathBuf {
        let path = self.in_snapshot_folder(bundle);
        // A bundle that is given as `.` has no name to go by.
        if path == self.snapshot_folder {
            return path.join("bundle.yaml");
        }
        path.with_added_extension("yaml")
    }

    /// The snapshots whose bundles are gone.
    pub fn orphans(&self) -> BTreeSet<PathBuf> {
        let mut snapshots = BTreeSet::new();
        for source in self.sources {
            // A source that holds no bundle counts as a bundle itself, and so is passed over too.
            // It is more likely a typing error than an emptied catalog.
            if !self.bundles.contains(source) {
                find_snapshots(&self.in_snapshot_folder(source), &mut snapshots);
            }
        }
        for bundle in &self.bundles {
            snapshots.remove(&self.snapshot_of(bundle));
        }
        snapshots
    }

    fn in_snapshot_folder(&self, path: &Path) -> PathBuf {
        let relative = path.strip_prefix(&self.catalog_folder).unwrap_or(path);
        let mut names = PathBuf::new();
        for component in relative.components() {
            // A root or `..` would lead out of the snapshot folder.
            if let Component::Normal(name) = component {
                names.push(name);
            }
        }
        self.snapshot_folder.join(names)
    }
}

fn common_ancestor(first: &Path, second: &Path) -> PathBuf {
    let mut common = PathBuf::new();
    for (ours, theirs) in first.components().zip(second.components()) {
        if ours != theirs {
            break;
        }
        common.push(ours);
    }
    common
}

fn find_snapshots(folder: &Path, found: &mut BTreeSet<PathBuf>) {
    let Ok(entries) = fs::read_dir(folder) else {
        return;
    };
    for entry in entries.flatten() {
        let Ok(file_type) = entry.file_type() else {
            continue;
        };
        let path = entry.path();
        if file_type.is_dir() {
            find_snapshots(&path, found);
        } else if file_type.is_file() && is_snapshot(&path) {
            found.insert(path);
        }
    }
}

/// Whether `verify` wrote the file. Nothing else is ever deleted.
fn is_snapshot(path: &Path) -> bool {
    if path.extension().is_none_or(|extension| extension != "yaml") {
        return false;
    }
    let Ok(mut file) = File::open(path) else {
        return false;
    };
    let mut start = [0; SNAPSHOT_START.len()];
    file.read_exact(&mut start).is_ok() && start == SNAPSHOT_START
}
