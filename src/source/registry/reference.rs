//! Parses an image's name, `[REGISTRY/]REPOSITORY[:TAG][@DIGEST]`, with Docker's defaults.
//!
//! The parts go into URLs as they are, so a name with any character that would need escaping there
//! is refused.

use std::fmt;

use crate::object::Digest;

const DOCKER_HUB: &str = "docker.io";
const DOCKER_HUB_NAMES: [&str; 3] = [DOCKER_HUB, "index.docker.io", "registry-1.docker.io"];

#[derive(Debug, PartialEq)]
pub(super) struct Reference<'r> {
    /// The registry's host, with its port if it has one.
    pub registry: &'r str,
    pub repository: String,
    pub tag: &'r str,
    pub digest: Option<Digest>,
}

impl<'r> Reference<'r> {
    pub fn parse(text: &'r str) -> Option<Self> {
        let (name, digest) = match text.split_once('@') {
            Some((name, digest)) => (name, Some(digest.parse().ok()?)),
            None => (text, None),
        };
        // A colon that is followed by a slash starts the registry's port, not a tag.
        let (name, tag) = match name.rsplit_once(':') {
            Some((name, tag)) if !tag.contains('/') => (name, tag),
            _ => (name, "latest"),
        };
        let (registry, path) = match name.split_once('/') {
            Some(("index.docker.io", path)) => (DOCKER_HUB, path),
            Some((first, path)) if looks_like_host(first) => (first, path),
            _ => (DOCKER_HUB, name),
        };

        let is_valid = is_word(registry, ".-:[]")
            && is_word(tag, "._-")
            && path.split('/').all(|segment| is_word(segment, "._-"));
        if !is_valid {
            return None;
        }
        // Docker Hub keeps its official images under `library/`.
        let repository = if registry == DOCKER_HUB && !path.contains('/') {
            format!("library/{path}")
        } else {
            path.to_owned()
        };
        Some(Self {
            registry,
            repository,
            tag,
            digest,
        })
    }

    /// The host that serves the registry's API.
    pub fn api_host(&self) -> &str {
        match self.registry {
            DOCKER_HUB => "registry-1.docker.io",
            host => host,
        }
    }

    /// The name under which `docker login` stores the registry's credentials.
    pub fn docker_login_key(&self) -> &str {
        if self.is_on_docker_hub() {
            return "https://index.docker.io/v1/";
        }
        self.registry
    }

    /// Whether `host` is the registry, or another of Docker Hub's names if it is Docker Hub.
    pub fn is_served_by(&self, host: &str) -> bool {
        host == self.registry || (self.is_on_docker_hub() && DOCKER_HUB_NAMES.contains(&host))
    }

    fn is_on_docker_hub(&self) -> bool {
        DOCKER_HUB_NAMES.contains(&self.registry)
    }
}

/// The whole name, with the digest or else the tag.
impl fmt::Display for Reference<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.registry, self.repository)?;
        match self.digest {
            Some(digest) => write!(formatter, "@{digest}"),
            None => write!(formatter, ":{}", self.tag),
        }
    }
}

/// Docker's rule for whether a name's first segment is a registry, or a user of Docker Hub.
fn looks_like_host(segment: &str) -> bool {
    segment.contains(['.', ':']) || segment == "localhost"
}

/// Whether the text consists of letters, digits and `punctuation`, and does not start with a dot.
fn is_word(text: &str, punctuation: &str) -> bool {
    if text.is_empty() || text.starts_with('.') {
        return false;
    }
    text.chars()
        .all(|character| character.is_ascii_alphanumeric() || punctuation.contains(character))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_parts(text: &str, registry: &str, repository: &str, tag: &str) {
        let reference = Reference::parse(text).unwrap();
        assert_eq!(reference.registry, registry);
        assert_eq!(reference.repository, repository);
        assert_eq!(reference.tag, tag);
    }

    #[test]
    fn references_are_read_as_docker_reads_them() {
        assert_parts("localhost:5000/a/b", "localhost:5000", "a/b", "latest");
        assert_parts("example.com/a:v1.0", "example.com", "a", "v1.0");
        assert_parts("widget:1", DOCKER_HUB, "library/widget", "1");
    }

    #[test]
    fn malformed_references_are_refused() {
        for invalid in [
            "",
            "example.com/",
            "example.com/a/../b",
            "example.com/a@sha256:12",
            "example.com/a?b",
        ] {
            assert_eq!(Reference::parse(invalid), None, "{invalid}");
        }
    }
}
