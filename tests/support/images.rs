//! Archives and OCI layouts, built byte by byte so that tests can also break them.

use std::io::Write;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::Scratch;

/// A name that ends in `@` is a symbolic link to its content, and one that ends in `=` a hard
/// link. Names are written unchecked.
pub fn tar<N: AsRef<str>, B: AsRef<[u8]>>(files: &[(N, B)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, content) in files {
        let (name, mut content, mut header) =
            (name.as_ref(), content.as_ref(), tar::Header::new_ustar());
        if name.ends_with(['@', '=']) {
            let kind = if name.ends_with('@') {
                tar::EntryType::Symlink
            } else {
                tar::EntryType::Link
            };
            header.set_entry_type(kind);
            header
                .set_link_name_literal(std::mem::take(&mut content))
                .unwrap();
        }
        let name = name.trim_end_matches(['@', '=']);
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(content.len() as u64);
        header.set_mode(0o644);
        header.set_cksum();
        builder.append(&header, content).unwrap();
    }
    builder.into_inner().unwrap()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes)
        .iter()
        .fold("sha256:".to_owned(), |text, byte| {
            format!("{text}{byte:02x}")
        })
}

/// Writes a layout with one image, tagged `v1`, behind a multi-platform index. `layers` are uncompressed.
pub fn layout(scratch: &Scratch, name: &str, layers: &[Vec<u8>]) -> String {
    labelled_layout(scratch, name, layers, &Value::Null)
}

/// The labels of an image whose catalog is at this path.
pub fn catalog_labels(folder: &str) -> Value {
    json!({"operators.operatorframework.io.index.configs.v1": folder})
}

pub fn labelled_layout(
    scratch: &Scratch,
    name: &str,
    layers: &[Vec<u8>],
    labels: &Value,
) -> String {
    let blob = |kind: &str, bytes: &[u8]| {
        scratch.write(
            &format!("{name}/blobs/{}", digest(bytes).replace(':', "/")),
            bytes,
        );
        json!({"mediaType": format!("application/vnd.oci.image.{kind}"), "digest": digest(bytes), "size": bytes.len()})
    };
    let document = |kind: &str, mut value: Value| {
        (value["schemaVersion"], value["mediaType"]) =
            (json!(2), json!(format!("application/vnd.oci.image.{kind}")));
        blob(kind, value.to_string().as_bytes())
    };
    let platform = json!({"os": "linux", "architecture": std::env::consts::ARCH.replace("x86_64", "amd64").replace("aarch64", "arm64")});
    let mut config = platform.clone();
    config["config"] = json!({"Labels": labels});
    config["rootfs"] = json!({"type": "layers", "diff_ids": layers.iter().map(|layer| digest(layer)).collect::<Value>()});
    let layers: Value = layers
        .iter()
        .map(|layer| blob("layer.v1.tar+gzip", &gzip(layer)))
        .collect();
    let mut manifest = document(
        "manifest.v1+json",
        json!({"config": blob("config.v1+json", config.to_string().as_bytes()), "layers": layers}),
    );
    manifest["platform"] = platform;
    let mut index = document("index.v1+json", json!({"manifests": [manifest]}));
    index["annotations"] = json!({"org.opencontainers.image.ref.name": "v1"});
    scratch.write(
        &format!("{name}/index.json"),
        json!({"schemaVersion": 2, "manifests": [index]}).to_string(),
    );
    scratch.write(
        &format!("{name}/oci-layout"),
        r#"{"imageLayoutVersion":"1.0.0"}"#,
    );
    scratch.path(name)
}
