//! Input: directories, archives and images become named files.

mod archive;
#[cfg(feature = "oci")]
mod credentials;
mod directory;
#[cfg(feature = "cli")]
pub(crate) mod discover;
mod files;
mod image;
#[cfg(feature = "oci")]
mod registry;
mod saved_image;
mod tree;

use std::fs;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

pub(crate) use directory::hint_for;
pub(crate) use files::{Files, Folder, MAX_BUNDLE_BYTES, MAX_FILE_BYTES, NamedFile};

use crate::finding::{Code, Error, Finding};

/// Opens a bundle in any of its forms: a directory, a tar archive, an OCI layout or archive, a `docker save` archive,
/// a ConfigMap file, `-` for standard input, or `docker://registry/repository:tag`.
///
/// ```
/// let bundles = installplan::Loader::new().follow_symlinks(true).bundles("bundles/minimal")?;
/// assert_eq!(bundles[0].package().as_str(), "minimal");
/// # Ok::<(), installplan::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Loader {
    follow_symlinks: bool,
    plain_http: bool,
    ca_file: Option<PathBuf>,
}

pub(crate) enum Content {
    Files(Files),
    /// YAML or JSON: ConfigMaps, plans or a snapshot.
    Document {
        label: String,
        bytes: Vec<u8>,
    },
}

impl Loader {
    /// A loader that refuses links out of a bundle, and speaks only HTTPS.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads links that lead out of a bundle's directory.
    pub fn follow_symlinks(self, follow_symlinks: bool) -> Self {
        Self {
            follow_symlinks,
            ..self
        }
    }

    /// Speaks HTTP to registries.
    pub fn plain_http(self, plain_http: bool) -> Self {
        Self { plain_http, ..self }
    }

    /// Also trusts the PEM certificates in this file for registries.
    pub fn ca_file(self, path: impl Into<PathBuf>) -> Self {
        Self {
            ca_file: Some(path.into()),
            ..self
        }
    }

    pub(crate) fn directory(&self, path: &Path) -> Result<Files, Error> {
        directory::read(path, self.follow_symlinks)
    }

    pub(crate) fn open(&self, source: &Path) -> Result<Content, Error> {
        let text = source.to_string_lossy();
        if text == "-" {
            return stream("<stdin>", io::stdin().lock(), None);
        }
        if let Some(reference) = text.strip_prefix("docker://") {
            return self.pull(reference).map(Content::Files);
        }
        let transport = ["oci:", "oci-archive:", "docker-archive:"]
            .iter()
            .find_map(|prefix| text.strip_prefix(prefix));
        let (path, tag) = match transport.filter(|_| !source.exists()) {
            Some(rest) => rest
                .split_once(':')
                .map_or((Path::new(rest), None), |(path, tag)| {
                    (Path::new(path), Some(tag))
                }),
            None => (source, None),
        };
        let label = path.display().to_string();
        let kind = fs::metadata(path)
            .map_err(|error| unreadable(&label, &error))?
            .file_type();
        if kind.is_dir() && is_oci_layout(path) {
            saved_image::from_layout_directory(&label, path, tag).map(Content::Files)
        } else if kind.is_dir() {
            self.directory(path).map(Content::Files)
        } else if kind.is_file() {
            stream(
                &label,
                fs::File::open(path).map_err(|error| unreadable(&label, &error))?,
                tag,
            )
        } else {
            let hint = "give a directory or a regular file, or pipe the input in and name it `-`";
            Err(
                Finding::new(Code::UnsafePath, "this is not a regular file", hint)
                    .in_file(label)
                    .into(),
            )
        }
    }

    #[cfg(feature = "oci")]
    fn pull(&self, reference: &str) -> Result<Files, Error> {
        registry::pull(reference, self.plain_http, self.ca_file.as_deref())
    }

    #[cfg(not(feature = "oci"))]
    fn pull(&self, reference: &str) -> Result<Files, Error> {
        let hint = "build with the feature `oci`, or save the image to an archive";
        Err(
            Finding::new(Code::UnreadableInput, "this build cannot pull images", hint)
                .in_file(reference)
                .into(),
        )
    }
}

fn is_oci_layout(path: &Path) -> bool {
    path.join("oci-layout").is_file()
}

fn stream(label: &str, reader: impl Read, tag: Option<&str>) -> Result<Content, Error> {
    let mut reader = BufReader::new(reader);
    let mut head = Vec::new();
    (&mut reader)
        .take(512)
        .read_to_end(&mut head)
        .map_err(|error| unreadable(label, &error))?;
    let is_archive = archive::is_archive(&head);
    let whole: &mut dyn BufRead = &mut head.as_slice().chain(reader);
    if is_archive {
        return saved_image::from_archive(label, whole, tag).map(Content::Files);
    }
    let bytes = read_limited(label, whole, MAX_BUNDLE_BYTES)?;
    Ok(Content::Document {
        label: label.to_owned(),
        bytes,
    })
}

/// Reads to the end, but never much more than `limit` bytes.
pub(crate) fn read_limited(label: &str, reader: impl Read, limit: u64) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    reader
        .take(limit + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| unreadable(label, &error))?;
    if bytes.len() as u64 > limit {
        Err(files::too_large(label, "it", limit).into())
    } else {
        Ok(bytes)
    }
}

pub(crate) fn unreadable(label: &str, error: &io::Error) -> Finding {
    let hint = match error.kind() {
        io::ErrorKind::NotFound => {
            "check the path; an image is written docker://REGISTRY/REPOSITORY:TAG"
        }
        io::ErrorKind::PermissionDenied => "give this user the right to read it",
        _ => "check that it is whole and readable, and that no link leads back to itself",
    };
    Finding::new(
        Code::UnreadableInput,
        format!("cannot read it: {error}"),
        hint,
    )
    .in_file(label)
}
