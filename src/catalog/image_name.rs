//! The names of images that OLM takes in a catalog: `[REGISTRY/]REPOSITORY[:TAG][@DIGEST]`.
//!
//! This is stricter than what a registry client can ask for, and decides whether a catalog is valid.

const MAX_NAME_LENGTH: usize = 255;
const MAX_TAG_LENGTH: usize = 128;

/// What to change about the name, if OLM would refuse it.
pub(super) fn fault(image: &str) -> Option<&'static str> {
    if image.contains("://") {
        return Some("remove the prefix that ends in `://`");
    }
    if is_hex(image, 64) {
        return Some("write the image's name, and not its ID");
    }
    let mut name = image;
    if let Some((rest, digest)) = name.split_once('@') {
        if !is_digest(digest) {
            return Some("write the digest as `sha256:` and 64 lower-case hexadecimal digits");
        }
        name = rest;
    }
    // A colon that is followed by a slash starts the registry's port, not a tag.
    if let Some((rest, tag)) = name.rsplit_once(':')
        && !tag.contains('/')
    {
        if !is_tag(tag) {
            return Some("use a tag of 1 to 128 letters, digits, `_`, and inner `.` and `-`");
        }
        name = rest;
    }
    if !is_name(name) {
        return Some(
            "write REGISTRY/REPOSITORY:TAG, with a repository in lower case and no blanks",
        );
    }
    None
}

fn is_name(name: &str) -> bool {
    let (registry, repository) = match name.split_once('/') {
        Some((first, rest)) if first.contains(['.', ':']) || first == "localhost" => (first, rest),
        Some(_) => ("docker.io", name),
        None => ("docker.io/library", name),
    };
    // What is no host may still pass as the first part of the repository.
    let has_registry = is_host(registry) || registry.split('/').all(is_path_component);
    has_registry
        && registry.len() + 1 + repository.len() <= MAX_NAME_LENGTH
        && repository.split('/').all(is_path_component)
}

fn is_host(text: &str) -> bool {
    let (host, port) = text.split_once(':').unwrap_or((text, "0"));
    if port.is_empty() || !port.bytes().all(|byte| byte.is_ascii_digit()) {
        return false;
    }
    host.split('.').all(|label| {
        let has_inner_dashes =
            !label.is_empty() && !label.starts_with('-') && !label.ends_with('-');
        has_inner_dashes
            && label
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    })
}

/// Lower-case letters and digits, joined by `.`, `_`, `__` or any number of dashes.
fn is_path_component(text: &str) -> bool {
    if !text.starts_with(is_lower_alphanumeric) || !text.ends_with(is_lower_alphanumeric) {
        return false;
    }
    text.split(is_lower_alphanumeric).all(|joint| {
        matches!(joint, "" | "." | "_" | "__") || joint.bytes().all(|byte| byte == b'-')
    })
}

fn is_lower_alphanumeric(character: char) -> bool {
    matches!(character, 'a'..='z' | '0'..='9')
}

fn is_tag(tag: &str) -> bool {
    (1..=MAX_TAG_LENGTH).contains(&tag.len())
        && !tag.starts_with(['.', '-'])
        && tag
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
}

fn is_digest(digest: &str) -> bool {
    match digest.split_once(':') {
        Some(("sha256", hex)) => is_hex(hex, 64),
        Some(("sha384", hex)) => is_hex(hex, 96),
        Some(("sha512", hex)) => is_hex(hex, 128),
        _ => false,
    }
}

fn is_hex(text: &str, length: usize) -> bool {
    text.len() == length
        && text
            .bytes()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}
