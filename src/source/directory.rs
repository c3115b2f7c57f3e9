//! A bundle's directory.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::{Files, Folder, NamedFile, unreadable};
use crate::finding::{Code, Error, Finding};

pub(super) fn read(root: &Path, follow_symlinks: bool) -> Result<Files, Error> {
    let mut files = Files::new(root.display().to_string());
    let mut admitted = Vec::new();
    for folder in Folder::BOTH {
        let path = root.join(folder.name());
        if fs::symlink_metadata(&path)
            .is_err_and(|error| error.kind() != io::ErrorKind::PermissionDenied)
        {
            if folder == Folder::Manifests {
                return Err(no_bundle(root).into());
            }
            continue;
        }
        inspect(root, &path, follow_symlinks)?;
        let entries = fs::read_dir(&path).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let mut entries =
            entries.map_err(|error| unreadable(&path.display().to_string(), &error))?;
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        for entry in entries {
            let (name, path) = (
                entry.file_name().to_string_lossy().into_owned(),
                entry.path(),
            );
            let label = path.display().to_string();
            if Files::ignores(&name) {
                continue;
            }
            match inspect(root, &path, follow_symlinks) {
                Err(error) => files.findings.extend_from_slice(error.findings()),
                Ok(metadata) if metadata.is_dir() => files.skip_folder(&label),
                Ok(metadata) if !metadata.is_file() => files.refuse_special_file(&label),
                Ok(metadata) => {
                    files.admit(&label, metadata.len())?;
                    admitted.push((
                        path,
                        metadata.len(),
                        NamedFile {
                            folder,
                            name,
                            label,
                            bytes: Vec::new(),
                        },
                    ));
                }
            }
        }
    }
    for (path, size, file) in admitted {
        match read_exactly(&path, size) {
            Ok(bytes) => files.files.push(NamedFile { bytes, ..file }),
            Err(error) => files.findings.push(unreadable(&file.label, &error)),
        }
    }
    Ok(files)
}

fn read_exactly(path: &Path, size: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(size as usize + 1);
    fs::File::open(path)?
        .take(size + 1)
        .read_to_end(&mut bytes)?;
    if bytes.len() as u64 == size {
        Ok(bytes)
    } else {
        Err(io::Error::other("its size changed while it was read"))
    }
}

/// What `path` is, or what it links to if that link may be followed.
fn inspect(root: &Path, path: &Path, follow_symlinks: bool) -> Result<fs::Metadata, Error> {
    let failed = |error: io::Error| Error::from(unreadable(&path.display().to_string(), &error));
    let metadata = fs::symlink_metadata(path).map_err(failed)?;
    if !metadata.is_symlink() {
        return Ok(metadata);
    }
    let target = path.canonicalize().map_err(failed)?;
    if !follow_symlinks && !target.starts_with(root.canonicalize().map_err(failed)?) {
        let message = format!("this link leaves the bundle, for {}", target.display());
        let hint = "copy the file into the bundle, or pass --follow-symlinks if you trust the link";
        return Err(Finding::new(Code::UnsafePath, message, hint)
            .in_file(path.display())
            .into());
    }
    fs::metadata(target).map_err(failed)
}

pub(super) fn is_bundle(path: &Path) -> bool {
    path.join("manifests").is_dir() || path.join("metadata/annotations.yaml").is_file()
}

/// Says what to point at, for a path near a bundle.
pub(crate) fn hint_for(path: &Path) -> String {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let above = [path, &absolute]
        .into_iter()
        .flat_map(|path| path.ancestors().skip(1).take(2));
    if let Some(bundle) = above
        .into_iter()
        .find(|parent| is_bundle(parent) && parent.join("metadata").is_dir())
    {
        let shown = if bundle.as_os_str().is_empty() {
            Path::new(".")
        } else {
            bundle
        };
        return format!(
            "point at the bundle's directory, which holds manifests/ and metadata/: {}",
            shown.display()
        );
    }
    let children = fs::read_dir(path)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let mut versions: Vec<PathBuf> = children.filter(|child| is_bundle(child)).collect();
    versions.sort();
    match versions.last() {
        Some(last) => format!("point at one of its bundles, such as {}, or pass --each for all", last.display()),
        None => "point at a directory that holds manifests/ and metadata/, or pass --each to search below".to_owned(),
    }
}

fn no_bundle(root: &Path) -> Finding {
    let message = match fs::metadata(root) {
        Err(error) => return unreadable(&root.display().to_string(), &error),
        Ok(metadata) if metadata.is_dir() => "this directory is not a bundle: it has no manifests/",
        Ok(_) => "this is a file, not a bundle's directory",
    };
    Finding::new(Code::NotABundle, message, hint_for(root)).in_file(root.display())
}
