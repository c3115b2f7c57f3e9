//! The inputs of `diff`.

use std::ffi::OsString;
use std::path::Path;

use serde_json::{Value, json};

use crate::bundle::Bundle;
use crate::measure::Case;

pub const CASES: &[Case] = &[Case {
    name: "diff, related images",
    size: 2000,
    prepare: related_images,
}];

/// Writes two versions of a package, each filled in with its own major version.
fn upgrade(folder: &Path, fill: impl Fn(&mut Bundle, usize)) -> Vec<OsString> {
    let mut arguments = vec!["diff".into()];
    for major in [1, 2] {
        let version = format!("{major}.0.0");
        let mut bundle = Bundle::new("growth", &version);
        fill(&mut bundle, major);
        arguments.push(bundle.write(&folder.join(version)));
    }
    arguments
}

/// Every image changes, and half of them have no name.
fn related_images(folder: &Path, size: usize) -> Vec<OsString> {
    upgrade(folder, |bundle, major| {
        let mut images = Vec::new();
        for index in 0..size {
            let mut image = json!({"image": format!("example.com/i{index}:{major}")});
            if index % 2 == 0 {
                image["name"] = json!(format!("i{index}"));
            }
            images.push(image);
        }
        bundle.csv["spec"]["relatedImages"] = Value::Array(images);
    })
}
