//! What kind of source a name stands for, in the forms that skopeo knows.

use std::io;
use std::path::Path;

use super::unreadable;
use crate::finding::Finding;

/// The prefixes with which skopeo names an image on disk, as in `oci:PATH:TAG`.
const TRANSPORTS: [&str; 3] = ["oci:", "oci-archive:", "docker-archive:"];

pub(super) enum SourceName<'n> {
    Stdin,
    /// What follows `docker://`.
    Registry(&'n str),
    /// If the directory or file holds several images, `tag` chooses one.
    Path {
        path: &'n Path,
        tag: Option<&'n str>,
    },
}

impl<'n> SourceName<'n> {
    pub fn parse(source: &'n Path) -> Self {
        let name = source.to_str().unwrap_or_default();
        if name == "-" {
            return Self::Stdin;
        }
        if let Some(reference) = name.strip_prefix("docker://") {
            return Self::Registry(reference);
        }
        // Helm and ORAS write `oci://` for a registry. The name stays whole for the error.
        if let Some(location) = name.strip_prefix("oci://")
            && !Path::new("/")
                .join(location.split(':').next().unwrap_or(location))
                .exists()
        {
            return Self::Path {
                path: source,
                tag: None,
            };
        }
        // A file that really has such a name wins over the transport prefix.
        let (path, tag) = match strip_transport(name).filter(|_| !source.exists()) {
            None => (source, None),
            Some(location) => match location.split_once(':') {
                Some((path, tag)) => (Path::new(path), Some(tag)),
                None => (Path::new(location), None),
            },
        };
        Self::Path { path, tag }
    }
}

fn strip_transport(name: &str) -> Option<&str> {
    TRANSPORTS
        .iter()
        .find_map(|transport| name.strip_prefix(transport))
}

/// The finding for a name that leads to nothing, which may be an image's without its prefix.
pub(super) fn not_found(label: &str, error: &io::Error) -> Finding {
    let mut finding = unreadable(label, error);
    if error.kind() != io::ErrorKind::NotFound {
        return finding;
    }
    if let Some(image) = label.strip_prefix("oci://") {
        finding = finding.in_file(image);
        finding.message = "`oci://` does not name a registry here".to_owned();
        finding.hint = format!(
            "to pull the image, write docker://{image}; for an OCI layout on disk, write oci:PATH"
        );
    } else if label.starts_with("https://") || label.starts_with("http://") {
        finding.message = "a URL is not downloaded".to_owned();
        finding.hint = "download or clone it and give the path; \
                        an image is written docker://REGISTRY/REPOSITORY:TAG"
            .to_owned();
    } else if looks_like_image(label) {
        finding.hint = format!("to pull it from its registry, write docker://{label}");
    }
    finding
}

/// Whether it starts with a host, as `quay.io/org/name:tag` does, that is not also a folder.
fn looks_like_image(name: &str) -> bool {
    let Some((host, rest)) = name.split_once('/') else {
        return false;
    };
    let is_host = host == "localhost" || (host.contains(['.', ':']) && !host.starts_with('.'));
    is_host && !rest.starts_with('/') && !Path::new(host).exists()
}
