//! A file system in memory, built from archives and image layers.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::{Files, Folder, NamedFile};
use crate::finding::{Code, Error, Finding};

/// As many links as Linux follows for one path.
const MAX_LINKS: usize = 40;

#[derive(Clone)]
pub(super) enum Entry {
    File(Rc<Vec<u8>>),
    Directory,
    Symlink(String),
    HardLink(String),
    Special,
}

/// A path without `.`, `..` and outer slashes, or `None` if it climbs out of the root.
pub(super) fn normalise(path: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

fn prefix_of(directory: &str) -> String {
    if directory.is_empty() {
        String::new()
    } else {
        format!("{directory}/")
    }
}

#[derive(Default)]
pub(super) struct Tree(BTreeMap<String, Entry>);

impl Tree {
    /// Puts a layer on top. Its whiteouts hide only what lower layers hold.
    pub fn overlay(&mut self, layer: Vec<(String, Entry)>) {
        for (path, _) in &layer {
            let (directory, name) = path.rsplit_once('/').unwrap_or(("", path));
            if name == ".wh..wh..opq" {
                self.clear_below(directory);
            } else if let Some(hidden) = name.strip_prefix(".wh.") {
                let hidden = prefix_of(directory) + hidden;
                self.clear_below(&hidden);
                self.0.remove(&hidden);
            }
        }
        for (path, mut entry) in layer.into_iter().filter(|(path, _)| !path.is_empty()) {
            if let Entry::HardLink(target) = &entry {
                entry = normalise(target)
                    .and_then(|target| self.0.get(&target).cloned())
                    .unwrap_or(entry);
            }
            if !matches!(entry, Entry::Directory) {
                self.clear_below(&path);
            }
            self.0.insert(path, entry);
        }
    }

    /// What lies below a directory, by its path from there.
    fn below(&self, directory: &str) -> impl Iterator<Item = &str> {
        let prefix = prefix_of(directory);
        self.0
            .range(prefix.clone()..)
            .map_while(move |(path, _)| path.strip_prefix(&prefix))
    }

    fn clear_below(&mut self, directory: &str) {
        let paths: Vec<String> = self
            .below(directory)
            .map(|rest| prefix_of(directory) + rest)
            .collect();
        for path in paths {
            self.0.remove(&path);
        }
    }

    /// The path with its links followed, or `None` if one loops or leaves the tree.
    fn resolve(&self, path: &str) -> Option<String> {
        let mut path = normalise(path)?;
        for _ in 0..MAX_LINKS {
            let ends = path
                .match_indices('/')
                .map(|(at, _)| at)
                .chain([path.len()]);
            let link = ends
                .into_iter()
                .find_map(|end| match self.0.get(&path[..end]) {
                    Some(Entry::Symlink(target)) => Some((end, target)),
                    _ => None,
                });
            let Some((end, target)) = link else {
                return Some(path);
            };
            let base = if target.starts_with('/') {
                String::new()
            } else {
                format!("{}/..", &path[..end])
            };
            path = normalise(&format!("{base}/{target}{}", &path[end..]))?;
        }
        None
    }

    pub fn file(&self, path: &str) -> Option<&[u8]> {
        match self.0.get(&self.resolve(path)?)? {
            Entry::File(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// The directory that holds `manifests/`: the root, or else the only one.
    pub fn bundle_root(&self, label: &str) -> Result<&str, Error> {
        if self.has_manifests() {
            return Ok("");
        }
        let visible = self.0.keys().filter(|path| !path.starts_with("__MACOSX/"));
        let mut roots: Vec<&str> = visible
            .filter_map(|path| Some(path.split_once("/manifests/")?.0))
            .collect();
        roots.dedup();
        let message = match roots[..] {
            [root] => return Ok(root),
            [] => "the archive is not a bundle: it has no manifests/".to_owned(),
            [first, second, ..] => format!(
                "the archive holds {} bundles, such as {first} and {second}",
                roots.len()
            ),
        };
        let hint = "archive one directory that holds manifests/ and metadata/";
        Err(Finding::new(Code::NotABundle, message, hint)
            .in_file(label)
            .into())
    }

    pub fn has_manifests(&self) -> bool {
        self.resolve("manifests")
            .is_some_and(|folder| self.below(&folder).next().is_some())
    }

    pub fn bundle_files(&self, label: &str, root: &str) -> Result<Files, Error> {
        let mut files = Files::new(label);
        for folder in Folder::BOTH {
            let written = prefix_of(root) + folder.name();
            let directory = self
                .resolve(&written)
                .ok_or_else(|| bad_link(&format!("{label}/{written}")))?;
            let mut names: Vec<&str> = self
                .below(&directory)
                .filter_map(|rest| rest.split('/').next())
                .collect();
            names.sort_unstable();
            names.dedup();
            for name in names.into_iter().filter(|name| !Files::ignores(name)) {
                let label = format!("{label}/{written}/{name}");
                let path = self.resolve(&format!("{directory}/{name}"));
                match path.as_ref().and_then(|path| self.0.get(path)) {
                    Some(Entry::File(bytes)) => {
                        files.add(NamedFile {
                            folder,
                            name: name.to_owned(),
                            label,
                            bytes: bytes.to_vec(),
                        })?;
                    }
                    Some(Entry::Special) => files.refuse_special_file(&label),
                    Some(Entry::Directory) => files.skip_folder(&label),
                    None if path.is_some_and(|path| self.below(&path).next().is_some()) => {
                        files.skip_folder(&label)
                    }
                    _ => files.findings.push(bad_link(&label)),
                }
            }
        }
        Ok(files)
    }
}

fn bad_link(label: &str) -> Finding {
    let hint = "store the file itself, as `tar --dereference` does";
    Finding::new(
        Code::UnsafePath,
        "this link leaves the archive or leads to no file",
        hint,
    )
    .in_file(label)
}
