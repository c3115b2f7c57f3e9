//! `--upgrades`: reads every bundle's metadata, and finds the version that each one upgrades.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use crate::bundle::BundleMeta;
use crate::cli::Failure;
use crate::cli::args::Each;
use crate::object::{CsvName, PackageName};
use crate::{Loader, Version, VersionRange};

/// All that is kept of a bundle while predecessors are looked for.
struct Entry {
    path: PathBuf,
    meta: BundleMeta,
}

impl Entry {
    fn read(loader: &Loader, path: &Path) -> Option<Self> {
        let bundles = loader.unchecked_bundles(path).ok()?;
        let mut meta = bundles.first()?.meta().clone();
        // Properties can be large, and a whole catalog's entries are held at once.
        meta.properties = Vec::new();
        Some(Self {
            path: path.to_owned(),
            meta,
        })
    }

    /// As a range compares it. An entry without a version is below all.
    fn compare_with(&self, bound: &Version) -> Ordering {
        match &self.meta.version {
            Some(version) => version.cmp_precedence(bound),
            None => Ordering::Less,
        }
    }
}

/// The path of each bundle that upgrades another, with the path of that other.
pub(super) fn find(
    each: &Each,
    loader: &Loader,
    paths: &[PathBuf],
) -> Result<BTreeMap<PathBuf, PathBuf>, Failure> {
    let mut packages = BTreeMap::<PackageName, Vec<Entry>>::new();
    each.run(
        paths,
        |path: &Path| Entry::read(loader, path),
        |_, entry| {
            if let Some(entry) = entry {
                let package = entry.meta.package.clone();
                packages.entry(package).or_default().push(entry);
            }
            Ok(true)
        },
    )?;
    let mut predecessors = BTreeMap::new();
    for entries in packages.into_values() {
        let package = Package::new(entries);
        for new in &package.entries {
            if let Some(old) = package.predecessor_of(&new.meta) {
                predecessors.insert(new.path.clone(), package.entries[old].path.clone());
            }
        }
    }
    Ok(predecessors)
}

/// The bundles of one package. They are named by position, so the greater one is the newer.
struct Package {
    /// Sorted by version.
    entries: Vec<Entry>,
    newest_by_name: HashMap<CsvName, usize>,
}

impl Package {
    fn new(mut entries: Vec<Entry>) -> Self {
        entries.sort_by(|a, b| a.meta.version.cmp(&b.meta.version));
        let mut newest_by_name = HashMap::new();
        for (position, entry) in entries.iter().enumerate() {
            newest_by_name.insert(entry.meta.csv_name.clone(), position);
        }
        Self {
            entries,
            newest_by_name,
        }
    }

    /// The version that the bundle replaces, or else the newest that it skips.
    fn predecessor_of(&self, new: &BundleMeta) -> Option<usize> {
        if let Some(name) = &new.edges.replaces
            && let Some(replaced) = self.named(name, new)
        {
            return Some(replaced);
        }
        let mut newest = None;
        for name in &new.edges.skips {
            newest = newest.max(self.named(name, new));
        }
        if let Some(range) = &new.edges.skip_range {
            newest = newest.max(self.newest_in(range, new));
        }
        newest
    }

    fn named(&self, name: &CsvName, new: &BundleMeta) -> Option<usize> {
        if *name == new.csv_name {
            return None;
        }
        self.newest_by_name.get(name).copied()
    }

    /// The newest in a range is the newest of all, or the last before or at one of its bounds.
    fn newest_in(&self, range: &VersionRange, new: &BundleMeta) -> Option<usize> {
        let entries = &self.entries;
        let mut ends = vec![entries.len()];
        for bound in range.bounds() {
            ends.push(entries.partition_point(|entry| entry.compare_with(bound).is_lt()));
            ends.push(entries.partition_point(|entry| entry.compare_with(bound).is_le()));
        }
        let mut newest = None;
        for end in ends {
            let mut before = entries[..end].iter();
            if let Some(last) = before.rposition(|entry| entry.meta.csv_name != new.csv_name)
                && let Some(version) = &entries[last].meta.version
                && range.contains(version)
            {
                newest = newest.max(Some(last));
            }
        }
        newest
    }
}
