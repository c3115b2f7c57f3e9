//! Measures the reading of a file-based catalog: `cargo bench --bench read_catalog -- [FOLDER]`.
//!
//! FOLDER is a catalog of JSON files, and is timed against serde_json's parsing of them into
//! values. Generated catalogs of two sizes then show whether the time grows faster than the input.

use std::fs;
use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use installplan::Catalog;
use serde_json::{Deserializer, Value, json};

const ROUNDS: usize = 7;

type Files = Vec<(String, Vec<u8>)>;

fn main() {
    // Cargo adds `--bench` to the arguments.
    let folder = std::env::args()
        .skip(1)
        .find(|each| !each.starts_with("--"));
    let files = match folder {
        Some(folder) => files_under(Path::new(&folder)),
        None => one_channel(10_000, ""),
    };
    Catalog::from_files(files.clone()).expect("a valid catalog");
    let ratio = median_ratio(|| read(&files), || parse_values(&files));
    println!("reading takes {ratio:.1} times as long as serde_json's parsing");

    for (name, version_prefix) in [("valid", ""), ("faulty", "v")] {
        let small = one_channel(2_000, version_prefix);
        let large = one_channel(20_000, version_prefix);
        let ratio = median_ratio(|| read(&large), || read(&small));
        println!("ten times as many {name} bundles take {ratio:.1} times as long");
    }
}

fn read(files: &Files) {
    let borrowed = files.iter().map(|(name, bytes)| (name, bytes.as_slice()));
    let _ = black_box(Catalog::from_files(borrowed));
}

fn parse_values(files: &Files) {
    let mut values: Vec<Value> = Vec::new();
    for (_, bytes) in files {
        for value in Deserializer::from_slice(bytes).into_iter() {
            values.push(value.expect("JSON"));
        }
    }
    black_box(values);
}

/// Each round times both, so that a machine that slows down moves both sides of the ratio.
fn median_ratio(measured: impl Fn(), baseline: impl Fn()) -> f64 {
    let mut ratios = Vec::new();
    for _ in 0..ROUNDS {
        ratios.push(seconds(&measured) / seconds(&baseline));
    }
    ratios.sort_by(f64::total_cmp);
    ratios[ROUNDS / 2]
}

fn seconds(work: impl Fn()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

/// One file with one channel. A prefix makes every version invalid.
fn one_channel(bundles: usize, version_prefix: &str) -> Files {
    let mut documents = vec![json!({"schema": "olm.package", "name": "a", "defaultChannel": "b"})];
    let mut entries = Vec::new();
    for patch in 1..=bundles {
        let name = format!("a.v1.0.{patch}");
        let identity =
            json!({"packageName": "a", "version": format!("{version_prefix}1.0.{patch}")});
        entries.push(json!({"name": name, "replaces": format!("a.v1.0.{}", patch - 1)}));
        documents.push(json!({
            "schema": "olm.bundle",
            "package": "a",
            "name": name,
            "image": "example.com/a",
            "properties": [{"type": "olm.package", "value": identity}],
        }));
    }
    documents
        .push(json!({"schema": "olm.channel", "package": "a", "name": "b", "entries": entries}));
    let text: String = documents.iter().map(|each| format!("{each:#}\n")).collect();
    vec![("catalog.json".to_owned(), text.into_bytes())]
}

fn files_under(folder: &Path) -> Files {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(files_under(&path));
        } else {
            files.push((path.display().to_string(), fs::read(&path).unwrap()));
        }
    }
    files
}
