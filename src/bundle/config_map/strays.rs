//! Leaves out the entries of a bundle's ConfigMap that OLM builds no step from.
//!
//! OLM's unpacker copies every file of `manifests/`, and its reader passes over what it cannot
//! decode. Its parser is not ours, so a file is left out only where the bytes prove that OLM finds
//! no object in it. Any other file that does not parse stays an error.

use std::collections::BTreeMap;

use memchr::memmem;

use crate::bundle::documents;
use crate::bundle::loader::Item;
use crate::bundle::olm_reader::{self, OlmReading};
use crate::finding::File;
use crate::object::kinds;
use crate::yaml::Node;

/// Go's YAML reader checks at least this many bytes before it parses any.
const CHECKED_AT_ONCE: usize = 256;

pub(super) fn remove(items: &mut BTreeMap<String, Item>) {
    items.retain(|_, item| !is_binary(item.file.bytes()) && !is_plain_text(&item.file));
    remove_earlier_csvs(items);
}

/// Such as `.DS_Store` or a swap file: YAML allows no zero byte, and this one is met at once.
fn is_binary(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(CHECKED_AT_ONCE)];
    let Some(zero) = memchr::memchr(0, start) else {
        return false;
    };
    let before = &start[..zero];
    // JSON may end before the zero byte, a `---` line is dropped, and UTF-16 is full of zeros.
    !before.contains(&b'\n')
        && !before.contains(&b'{')
        && !matches!(before, [b'-' | 0xFE | 0xFF, ..])
}

/// Such as a README: it does not parse, and cannot spell `kind`, even with an escape or a tag.
fn is_plain_text(file: &File) -> bool {
    let bytes = file.bytes();
    memmem::find(bytes, b"kind").is_none()
        && memchr::memchr3(b'\\', b'!', 0, bytes).is_none()
        && file.parse().is_err()
}

/// An editor's backup of the CSV is a second CSV. OLM takes the one with the last key.
fn remove_earlier_csvs(items: &mut BTreeMap<String, Item>) {
    let mut keys = Vec::new();
    for (key, item) in items.iter() {
        if memmem::find(item.file.bytes(), kinds::CSV.as_bytes()).is_some() {
            keys.push(key.clone());
        }
    }
    // This spares nearly every bundle the parsing.
    if keys.len() < 2 {
        return;
    }
    keys.retain(|key| olm_finds_a_csv_in(&items[key].file));
    keys.pop();
    for key in keys {
        items.remove(&key);
    }
}

fn olm_finds_a_csv_in(file: &File) -> bool {
    let Ok(tree) = file.parse() else {
        return false;
    };
    let Some((_, root)) = documents::first(&tree) else {
        return false;
    };
    olm_reader::predict(file, &tree) == OlmReading::FirstDocument
        && root.get("kind").and_then(Node::as_str) == Some(kinds::CSV)
}
