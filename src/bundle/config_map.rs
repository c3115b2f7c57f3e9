//! The ConfigMap in which OLM keeps a bundle.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::annotations::{Annotations, PACKAGE};
use super::data::{ConfigMapData, Item};
use crate::finding::{Code, Error, File, Finding, Place};
use crate::object::{Encoder, Fields, path};
use crate::source::{Files, Folder, MAX_FILE_BYTES, read_limited};

/// What the API server allows the values of a ConfigMap, in total.
pub(crate) const MAX_SIZE: usize = 1 << 20;
const CONTENT_ENCODING: &str = "olm.contentEncoding";
const GZIP: &str = "gzip+base64";
/// Keys have no folders, so this lists those that came from `metadata/`.
const METADATA_KEYS: &str = "installplan.metadata-keys";

/// How a ConfigMap holds a bundle's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding {
    /// As text.
    Plain,
    /// Compressed, as OLM's unpacker writes them.
    Gzip,
}

pub(crate) fn name(data: &ConfigMapData) -> String {
    let start = Encoder::new("installplan/bundle/v1");
    let annotated = data
        .annotations
        .values
        .iter()
        .fold(start, |hash, (key, value)| hash.field(key).field(value));
    let items = data.items.iter();
    let whole = items.fold(annotated, |hash, (key, item)| {
        hash.field(item.folder.name())
            .field(key)
            .field(item.file.bytes())
    });
    format!("bundle-{}", whole.finish().short())
}

fn compress(bytes: &[u8]) -> String {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    // Writing to memory cannot fail.
    BASE64_STANDARD.encode(
        encoder
            .write_all(bytes)
            .and_then(|()| encoder.finish())
            .unwrap_or_default(),
    )
}

/// The size that counts against [`MAX_SIZE`], if it passes that.
pub(crate) fn oversize(data: &ConfigMapData, encoding: Encoding) -> Option<usize> {
    let files = || data.items.values().map(|item| item.file.bytes());
    let size = match encoding {
        Encoding::Plain => files().map(<[u8]>::len).sum(),
        // Base64 adds a third, and gzip at worst a little: small bundles need not be compressed to tell.
        Encoding::Gzip
            if files().map(|bytes| bytes.len() * 7 / 5 + 64).sum::<usize>() <= MAX_SIZE =>
        {
            0
        }
        Encoding::Gzip => files().map(|bytes| compress(bytes).len()).sum(),
    };
    (size > MAX_SIZE).then_some(size)
}

pub(crate) fn too_large(data: &ConfigMapData, size: usize) -> Finding {
    let mut files: Vec<_> = data
        .items
        .iter()
        .map(|(key, item)| (item.file.bytes().len(), key))
        .collect();
    files.sort_by(|a, b| b.cmp(a));
    let largest: Vec<_> = files
        .iter()
        .take(3)
        .map(|(size, key)| format!("{key} ({size} bytes)"))
        .collect();
    let message = format!(
        "the bundle's ConfigMap holds {size} bytes after gzip and base64; the limit is {MAX_SIZE}"
    );
    let hint = format!(
        "shrink the largest files, for example by dropping CRD descriptions: {}",
        largest.join(", ")
    );
    Finding::new(Code::BundleTooLarge, message, hint).in_file(&data.label)
}

pub(super) fn write(data: &ConfigMapData, namespace: &str, encoding: Encoding) -> Value {
    let mut annotations = json!(data.annotations.values);
    let metadata = data
        .items
        .iter()
        .filter(|(_, item)| item.folder == Folder::Metadata);
    annotations[METADATA_KEYS] = metadata
        .map(|(key, _)| key.as_str())
        .collect::<Vec<_>>()
        .join(",")
        .into();
    if encoding == Encoding::Gzip {
        annotations[CONTENT_ENCODING] = GZIP.into();
    }
    let labels = json!({"olm.managed": "true"});
    let metadata = json!({"name": name(data), "namespace": namespace, "labels": labels, "annotations": annotations});
    let mut config_map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata});
    for (key, item) in &data.items {
        let bytes = item.file.bytes();
        match (encoding, str::from_utf8(bytes)) {
            (Encoding::Gzip, _) => config_map.set(
                &["binaryData", key],
                BASE64_STANDARD.encode(compress(bytes)),
            ),
            (Encoding::Plain, Ok(text)) => config_map.set(&["data", key], text),
            (Encoding::Plain, Err(_)) => {
                config_map.set(&["binaryData", key], BASE64_STANDARD.encode(bytes))
            }
        }
    }
    config_map
}

/// Whether this is a bundle's ConfigMap, rather than one that a bundle ships or any other.
pub(crate) fn holds_a_bundle(object: &Value) -> bool {
    let annotations = &object["metadata"]["annotations"];
    object["kind"] == "ConfigMap"
        && [PACKAGE, CONTENT_ENCODING]
            .iter()
            .any(|key| !annotations[key].is_null())
}

/// Which entries of a ConfigMap count.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum View {
    /// Those that would count as files of a directory.
    Bundle,
    /// Exactly those that OLM loads, and all must parse. A step by reference is resolved from these.
    Olm,
}

pub(crate) fn read(config_map: &Value, place: &Place, view: View) -> Result<ConfigMapData, Error> {
    let listed = &config_map["metadata"]["annotations"];
    let label = format!(
        "{}[{}]",
        place.file.label,
        config_map["metadata"]["name"].text()
    );
    let (mut budget, mut findings) = (Files::new(&label), Vec::new());
    let annotations = Annotations::from_map(
        listed,
        place.below(&path!["metadata", "annotations"]),
        &mut findings,
    );
    let compressed = listed[CONTENT_ENCODING] == GZIP;
    let mut contents = Vec::new();
    let sections: &[&str] = match (compressed, view) {
        (true, _) => &["binaryData"],
        (false, View::Olm) => &["data"],
        (false, View::Bundle) => &["data", "binaryData"],
    };
    for &section in sections {
        for (key, value) in config_map[section]
            .entries()
            .filter(|(key, _)| view == View::Olm || !Files::ignores(key))
        {
            let label = format!("{label}/{key}");
            match decode(&label, value, section == "binaryData", compressed)? {
                Some(bytes) => {
                    budget.admit(&label, bytes.len() as u64)?;
                    contents.push((key, File::new(label, bytes)));
                }
                None => {
                    let form = if compressed {
                        "base64 of base64 of gzip"
                    } else {
                        "a string, in base64 if binary"
                    };
                    let message =
                        format!("the ConfigMap's value of `{key}` is cut short or is not {form}");
                    let finding =
                        Finding::new(Code::CorruptArchive, message, "export the ConfigMap again");
                    findings.push(place.locate(&path![section, key], finding));
                }
            }
        }
    }
    let is_metadata = |key: &str, file: &File| match listed[METADATA_KEYS].as_str() {
        Some(keys) if view == View::Bundle => keys.split(',').any(|listed| listed == key),
        _ => looks_like_metadata(file),
    };
    let items = contents.into_iter().map(|(key, file)| {
        let folder = if is_metadata(key, &file) {
            Folder::Metadata
        } else {
            Folder::Manifests
        };
        (key.to_owned(), Item { folder, file })
    });
    Ok(ConfigMapData {
        items: items.collect(),
        label,
        annotations,
        findings,
    })
}

/// `None` for a value that is not in its encoding; an error for one past the limit.
fn decode(
    label: &str,
    value: &Value,
    binary: bool,
    compressed: bool,
) -> Result<Option<Vec<u8>>, Error> {
    let base64 = |mut text: Vec<u8>| {
        text.retain(|byte| !byte.is_ascii_whitespace());
        BASE64_STANDARD.decode(text).ok()
    };
    let text = value.as_str().map(|text| text.as_bytes().to_vec());
    let bytes = if binary { text.and_then(base64) } else { text };
    if !compressed {
        return Ok(bytes);
    }
    let Some(gzip) = bytes.and_then(base64) else {
        return Ok(None);
    };
    match read_limited(
        label,
        flate2::bufread::MultiGzDecoder::new(gzip.as_slice()),
        MAX_FILE_BYTES,
    ) {
        Err(error)
            if error
                .findings()
                .iter()
                .any(|finding| finding.code == Code::LimitExceeded) =>
        {
            Err(error)
        }
        inflated => Ok(inflated.ok()),
    }
}

/// For a ConfigMap that OLM wrote, which does not say where a key came from.
fn looks_like_metadata(file: &File) -> bool {
    let Ok(tree) = file.parse() else { return false };
    super::documents::first(&tree).is_some_and(|(_, root)| root.get("kind").is_none())
}
