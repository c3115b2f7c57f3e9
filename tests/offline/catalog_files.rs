//! Reading and validating file-based catalogs.

use installplan::{Catalog, Error};
use serde_json::Value;

fn vectors() -> Vec<Value> {
    let lines = include_str!("../data/vectors/catalogs.jsonl").lines();
    lines.map(|line| line.parse().unwrap()).collect()
}

fn documents_of(case: &Value) -> Vec<Value> {
    case["documents"].as_array().unwrap().clone()
}

/// Each document is one line.
fn json_stream(documents: &[Value]) -> String {
    documents.iter().map(|each| format!("{each}\n")).collect()
}

fn read(bytes: impl Into<Vec<u8>>) -> Result<Catalog, Error> {
    Catalog::from_files([("catalog.json", bytes)])
}

#[test]
fn a_catalog_is_valid_exactly_if_olm_serves_it() {
    let vectors = vectors();
    assert_eq!(vectors.len(), 37);
    for case in vectors {
        let result = read(json_stream(&documents_of(&case)));
        assert_eq!(
            case["valid"],
            result.is_ok(),
            "{}: {result:?}",
            case["case"]
        );
    }
}
