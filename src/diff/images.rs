//! The images that a CSV names: in its containers, their variables and `relatedImages`.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::object::{Fields, View};

const MAX_APOSTROPHES: usize = 10;

/// An image that is added, removed or replaced.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ImageChange {
    /// `deployment/container`, `deployment/container $VARIABLE`, or `related NAME`.
    pub name: String,
    /// `None` if it is new.
    pub old: Option<String>,
    /// `None` if it is gone.
    pub new: Option<String>,
}

/// Images by the [`ImageChange::name`] of the place that names them, in the CSV's order.
type Images<'c> = IndexMap<String, &'c str>;

/// New and replaced images come first, and then those that are gone.
pub(super) fn between(old_csv: &View, new_csv: &View) -> Vec<ImageChange> {
    let old = images_of(old_csv.value());
    let new = images_of(new_csv.value());
    let mut changes = Vec::new();
    for (name, &new_image) in &new {
        let old_image = old.get(name).copied();
        if old_image != Some(new_image) {
            changes.push(ImageChange::new(name, old_image, Some(new_image)));
        }
    }
    for (name, &old_image) in &old {
        if !new.contains_key(name) {
            changes.push(ImageChange::new(name, Some(old_image), None));
        }
    }
    changes
}

impl ImageChange {
    fn new(name: &str, old: Option<&str>, new: Option<&str>) -> Self {
        Self {
            // A related image may have no name, which leaves a space at the end.
            name: name.trim_end().to_owned(),
            old: old.map(str::to_owned),
            new: new.map(str::to_owned),
        }
    }
}

fn images_of(csv: &Value) -> Images<'_> {
    let mut images = Images::new();
    for deployment in csv["spec"]["install"]["spec"]["deployments"].items() {
        let pod = &deployment["spec"]["template"]["spec"];
        for list in ["initContainers", "containers"] {
            for container in pod[list].items() {
                add_container(&mut images, deployment["name"].text(), container);
            }
        }
    }
    add_related_images(&mut images, csv["spec"]["relatedImages"].items());
    images
}

fn add_container<'c>(images: &mut Images<'c>, deployment: &str, container: &'c Value) {
    let place = format!("{deployment}/{}", container["name"].text());
    images.insert(place.clone(), container["image"].text());
    // By convention, variables such as RELATED_IMAGE_DB name the images that an operator starts.
    for variable in container["env"].items() {
        let name = variable["name"].text();
        let value = variable["value"].text();
        if name.contains("IMAGE") && value.contains('/') {
            images.insert(format!("{place} ${name}"), value);
        }
    }
}

/// Leaves out the images that are named already.
fn add_related_images<'c>(images: &mut Images<'c>, related_images: &'c [Value]) {
    let mut known: HashSet<&str> = images.values().copied().collect();
    let mut uses_by_name: HashMap<&str, usize> = HashMap::new();
    for related in related_images {
        let image = related["image"].text();
        if !known.insert(image) {
            continue;
        }
        let name = related["name"].text();
        let uses = uses_by_name.entry(name).or_default();
        loop {
            let place = place_of_related_image(name, *uses);
            *uses += 1;
            if !images.contains_key(&place) {
                images.insert(place, image);
                break;
            }
        }
    }
}

/// Names are optional and often repeat, so each repeat gets one more apostrophe, or else a number.
fn place_of_related_image(name: &str, earlier_uses: usize) -> String {
    if earlier_uses <= MAX_APOSTROPHES {
        format!("related {name}{}", "'".repeat(earlier_uses))
    } else {
        format!("related {name}#{}", earlier_uses + 1)
    }
}
