//! The images that a CSV names.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;

use crate::object::Fields;

/// An image that is added, removed or replaced.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ImageChange {
    /// `deployment/container`, `deployment/container $VARIABLE`, or `related NAME`.
    pub name: String,
    /// `None` if it is new.
    pub old: Option<String>,
    /// `None` if it is gone.
    pub new: Option<String>,
}

fn images_of(csv: &Value) -> IndexMap<String, &str> {
    let mut images = IndexMap::new();
    for deployment in csv["spec"]["install"]["spec"]["deployments"].items() {
        let pod = &deployment["spec"]["template"]["spec"];
        for container in pod["initContainers"]
            .items()
            .iter()
            .chain(pod["containers"].items())
        {
            let name = format!("{}/{}", deployment["name"].text(), container["name"].text());
            images.insert(name.clone(), container["image"].text());
            let names_image = |each: &&Value| {
                each["name"].text().contains("IMAGE") && each["value"].text().contains('/')
            };
            let related = container["env"].items().iter().filter(names_image);
            images.extend(related.map(|each| {
                (
                    format!("{name} ${}", each["name"].text()),
                    each["value"].text(),
                )
            }));
        }
    }
    for related in csv["spec"]["relatedImages"].items() {
        // Names are optional, and often repeat or hold a digest.
        let (mut name, image) = (
            format!("related {}", related["name"].text()),
            related["image"].text(),
        );
        if images.values().all(|known| *known != image) {
            while images.contains_key(&name) {
                name.push('\'');
            }
            images.insert(name, image);
        }
    }
    images
}

pub(super) fn between(old: &Value, new: &Value) -> Vec<ImageChange> {
    let (old, new) = (images_of(old), images_of(new));
    let names = new
        .keys()
        .chain(old.keys().filter(|name| !new.contains_key(*name)));
    let change = |name: &String| {
        let [old, new] = [&old, &new].map(|images| images.get(name).map(|&image| image.to_owned()));
        ImageChange {
            name: name.trim_end().to_owned(),
            old,
            new,
        }
    };
    names
        .map(change)
        .filter(|change| change.old != change.new)
        .collect()
}
