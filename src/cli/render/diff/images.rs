//! The section "Images": one line for each image that comes, goes or changes.

use super::line::{Line, Sign};
use crate::diff::ImageChange;
use crate::object::shorten;

/// How many hex digits of a digest are shown.
const DIGEST_DIGITS: usize = 12;

pub(super) fn lines(images: &[ImageChange]) -> Vec<Line> {
    images.iter().filter_map(image_line).collect()
}

fn image_line(image: &ImageChange) -> Option<Line> {
    let (sign, references) = match (&image.old, &image.new) {
        (Some(old), Some(new)) => (Sign::Changed, old_and_new(old, new)),
        (Some(old), None) => (Sign::Removed, with_short_digest(old)),
        (None, Some(new)) => (Sign::Added, with_short_digest(new)),
        (None, None) => return None,
    };
    Some(Line::new(sign, format!("{}: {references}", image.name)))
}

/// A repository that stays the same is not repeated: `example.com/app:v1 -> :v2`.
fn old_and_new(old: &str, new: &str) -> String {
    // Two digests can start alike.
    if with_short_digest(old) == with_short_digest(new) {
        return format!("{old} -> {new}");
    }
    let mut shown_new = new;
    if repository(old) == repository(new) {
        shown_new = new.strip_prefix(repository(new)).unwrap_or(new);
    }
    format!(
        "{} -> {}",
        with_short_digest(old),
        with_short_digest(shown_new)
    )
}

/// The reference without its tag and digest. It may be any text that a CSV holds, valid or not.
fn repository(reference: &str) -> &str {
    let name = reference.split('@').next().unwrap_or(reference);
    match name.rsplit_once(':') {
        // A colon before a slash starts the registry's port, not a tag.
        Some((repository, tag)) if !tag.contains('/') => repository,
        _ => name,
    }
}

fn with_short_digest(reference: &str) -> String {
    match reference.split_once("@sha256:") {
        Some((name, hex)) => format!("{name}@sha256:{}", shorten(hex, DIGEST_DIGITS)),
        None => reference.to_owned(),
    }
}
