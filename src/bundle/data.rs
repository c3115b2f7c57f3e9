//! A bundle as its ConfigMap holds it: annotations, and files by key.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use super::annotations::Annotations;
use crate::finding::{Code, File, Finding};
use crate::source::{Files, Folder, NamedFile};

pub(crate) struct Item {
    pub folder: Folder,
    pub file: Arc<File>,
}

pub(crate) struct ConfigMapData {
    pub label: String,
    pub annotations: Annotations,
    pub items: BTreeMap<String, Item>,
    pub findings: Vec<Finding>,
}

impl ConfigMapData {
    pub fn from_files(mut files: Files) -> Self {
        let mut findings = std::mem::take(&mut files.findings);
        files
            .files
            .sort_by(|a, b| (a.folder, &a.name).cmp(&(b.folder, &b.name)));
        let is_annotations =
            |file: &NamedFile| file.folder == Folder::Metadata && file.name == "annotations.yaml";
        let annotations = match files
            .files
            .iter()
            .position(is_annotations)
            .map(|index| files.files.remove(index))
        {
            Some(file) => Annotations::from_file(&File::new(file.label, file.bytes), &mut findings),
            None => {
                let expected = format!(
                    "{}/metadata/annotations.yaml",
                    files.label.trim_end_matches('/')
                );
                if !findings
                    .iter()
                    .any(|finding| finding.file.as_ref() == Some(&expected))
                {
                    findings.push(Annotations::missing(&expected));
                }
                Annotations::default()
            }
        };
        let mut items = BTreeMap::<String, Item>::new();
        for NamedFile {
            folder,
            name,
            label,
            bytes,
        } in files.files
        {
            let key = name.replace(
                |c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c),
                "-",
            );
            match items.entry(key) {
                Entry::Vacant(place) => {
                    _ = place.insert(Item {
                        folder,
                        file: File::new(label, bytes),
                    })
                }
                Entry::Occupied(taken) => {
                    let (other, key) = (&taken.get().file.label, taken.key());
                    let message =
                        format!("{other} and {label} both become the ConfigMap key `{key}`");
                    let hint = "rename one of them; OLM would silently lose the other";
                    findings.push(Finding::new(Code::KeyCollision, message, hint).in_file(label));
                }
            }
        }
        Self {
            label: files.label,
            annotations,
            items,
            findings,
        }
    }
}
