//! Reads a bundle's ConfigMap, ours or OLM's own, back into its files.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::bufread::MultiGzDecoder;
use serde_json::Value;

use super::{CONTENT_ENCODING, GZIP, METADATA_KEYS, strays};
use crate::bundle::annotations::{Annotations, PACKAGE};
use crate::bundle::loader::Item;
use crate::bundle::{ConfigMapData, documents};
use crate::finding::{Code, Error, File, Finding, Place};
use crate::object::{Fields, path};
use crate::source::{Files, Folder, MAX_FILE_BYTES, read_limited};

/// Which entries of a ConfigMap count.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ReadAs {
    /// Those that would count as files of a directory.
    Bundle,
    /// Those that OLM may load, and all must parse. Steps by reference are built from these.
    Olm,
}

/// How the values of one section of a ConfigMap hold their files.
#[derive(Clone, Copy)]
enum Storage {
    Text,
    Base64,
    Compressed,
}

/// Whether this is a bundle's ConfigMap, rather than one that a bundle ships or any other.
pub(crate) fn holds_a_bundle(object: &Value) -> bool {
    let annotations = &object["metadata"]["annotations"];
    let is_marked = !annotations[PACKAGE].is_null() || !annotations[CONTENT_ENCODING].is_null();
    object["kind"] == "ConfigMap" && is_marked
}

pub(crate) fn read(
    config_map: &Value,
    place: &Place,
    read_as: ReadAs,
) -> Result<ConfigMapData, Error> {
    let metadata = &config_map["metadata"];
    let label = format!("{}[{}]", place.file.label, metadata["name"].text());
    let mut findings = Vec::new();
    let annotations_place = place.below(&path!["metadata", "annotations"]);
    let annotations =
        Annotations::from_map(&metadata["annotations"], annotations_place, &mut findings);

    let mut limits = Files::new(&label);
    let mut items = BTreeMap::new();
    for &storage in storages(config_map, read_as) {
        for (key, value) in config_map[storage.section()].entries() {
            if read_as == ReadAs::Bundle && Files::ignores(key) {
                continue;
            }
            let file_label = format!("{label}/{key}");
            let Some(bytes) = storage.decode(value, &file_label)? else {
                findings.push(corrupt_value(storage, key, place));
                continue;
            };
            limits.admit(&file_label, bytes.len() as u64)?;
            let file = File::new(file_label, bytes);
            let folder = folder_of(key, &file, config_map, read_as);
            items.insert(key.to_owned(), Item { folder, file });
        }
    }
    if read_as == ReadAs::Olm {
        strays::remove(&mut items);
    }
    Ok(ConfigMapData {
        label,
        annotations,
        items,
        findings,
    })
}

fn storages(config_map: &Value, read_as: ReadAs) -> &'static [Storage] {
    if config_map["metadata"]["annotations"][CONTENT_ENCODING] == GZIP {
        return &[Storage::Compressed];
    }
    match read_as {
        ReadAs::Olm => &[Storage::Text],
        ReadAs::Bundle => &[Storage::Text, Storage::Base64],
    }
}

impl Storage {
    fn section(self) -> &'static str {
        match self {
            Self::Text => "data",
            Self::Base64 | Self::Compressed => "binaryData",
        }
    }

    /// `None` for a value that is not in this form, and an error for one that is past the limit.
    fn decode(self, value: &Value, label: &str) -> Result<Option<Vec<u8>>, Error> {
        let Some(text) = value.as_str() else {
            return Ok(None);
        };
        let text = text.as_bytes().to_vec();
        match self {
            Self::Text => Ok(Some(text)),
            Self::Base64 => Ok(from_base64(text)),
            Self::Compressed => match from_base64(text).and_then(from_base64) {
                Some(gzip) => decompress(&gzip, label),
                None => Ok(None),
            },
        }
    }
}

fn from_base64(mut text: Vec<u8>) -> Option<Vec<u8>> {
    text.retain(|byte| !byte.is_ascii_whitespace());
    BASE64_STANDARD.decode(text).ok()
}

fn decompress(gzip: &[u8], label: &str) -> Result<Option<Vec<u8>>, Error> {
    match read_limited(label, MultiGzDecoder::new(gzip), MAX_FILE_BYTES) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if error.has_code(Code::LimitExceeded) => Err(error),
        Err(_) => Ok(None),
    }
}

fn corrupt_value(storage: Storage, key: &str, place: &Place) -> Finding {
    let form = match storage {
        Storage::Compressed => "base64 of base64 of gzip",
        Storage::Text | Storage::Base64 => "a string, in base64 if binary",
    };
    let message = format!("the ConfigMap's value of `{key}` is cut short or is not {form}");
    let finding = Finding::new(Code::CorruptArchive, message, "export the ConfigMap again");
    place.locate(&path![storage.section(), key], finding)
}

fn folder_of(key: &str, file: &File, config_map: &Value, read_as: ReadAs) -> Folder {
    let metadata_keys = config_map["metadata"]["annotations"][METADATA_KEYS].as_str();
    let is_metadata = match metadata_keys {
        Some(keys) if read_as == ReadAs::Bundle => keys.split(',').any(|listed| listed == key),
        // A ConfigMap that OLM wrote does not say where a key came from.
        _ => starts_with_no_object(file),
    };
    if is_metadata {
        Folder::Metadata
    } else {
        Folder::Manifests
    }
}

fn starts_with_no_object(file: &File) -> bool {
    let Ok(tree) = file.parse() else {
        return false;
    };
    documents::first(&tree).is_some_and(|(_, root)| root.get("kind").is_none())
}
