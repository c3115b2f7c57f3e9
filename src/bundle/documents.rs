//! The objects in a bundle's files, and which of them OLM's own reader would see.

use std::sync::Arc;

use serde_json::Value;

use super::ConfigMapData;
use crate::finding::{Code, File, Finding, Place};
use crate::object::{FieldPath, Manifest, ObjectId, path, shorten};
use crate::source::Folder;
use crate::yaml::{Node, Note, Tree};

#[derive(Clone)]
pub(crate) struct Object {
    pub manifest: Manifest,
    pub place: Place,
    /// The ConfigMap key of its file.
    pub key: Arc<str>,
    pub seen_by_olm: bool,
}

impl Object {
    /// With the namespace as written.
    pub fn id(&self) -> ObjectId {
        self.manifest.id()
    }

    pub fn finding(
        &self,
        code: Code,
        at: &FieldPath,
        message: String,
        hint: impl Into<String>,
    ) -> Finding {
        self.place
            .locate(at, Finding::new(code, message, hint).about(&self.id()))
    }
}

#[derive(Default)]
pub(super) struct Parsed {
    pub objects: Vec<Object>,
    /// The first document of each file of `metadata/`, where that is no object.
    pub metadata: Vec<(Value, Place)>,
    pub olm_fails: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum OlmReading {
    FirstDocument,
    SkipsFile,
    FailsBundle,
}

pub(super) fn read(data: &ConfigMapData, findings: &mut Vec<Finding>) -> Parsed {
    let mut parsed = Parsed::default();
    for (key, item) in &data.items {
        match item.file.parse() {
            Ok(tree) => parsed.add_file(key, item.folder, &item.file, &tree, findings),
            Err(broken) if item.folder == Folder::Metadata && broken.code == Code::YamlSyntax => {
                // What OLM makes of it is unknown, so no step may depend on that.
                parsed.olm_fails = true;
                let (code, message) = (
                    Code::FileSkipped,
                    format!("the file is skipped: {}", broken.message),
                );
                findings.push(Finding {
                    code,
                    severity: code.severity(),
                    message,
                    ..*broken
                });
            }
            Err(broken) => findings.push(*broken),
        }
    }
    parsed
}

/// The first document that is not empty, and its number.
pub(crate) fn first(tree: &Tree) -> Option<(usize, Node<'_>)> {
    tree.documents()
        .enumerate()
        .find(|(_, root)| !root.is_null())
}

fn kind_of(node: Node<'_>) -> Option<&str> {
    node.get("kind")?.as_str().filter(|kind| !kind.is_empty())
}

/// Every document that is not empty, with each List replaced by its items.
pub(crate) fn unpacked<'t>(file: &Arc<File>, tree: &'t Tree) -> Vec<(Node<'t>, Place)> {
    fn add<'t>(node: Node<'t>, place: Place, found: &mut Vec<(Node<'t>, Place)>) {
        let items = node.get("items").filter(|items| items.is_list());
        match kind_of(node) {
            Some(kind) if kind == "List" || (kind.ends_with("List") && items.is_some()) => {
                for (index, item) in items.into_iter().flat_map(Node::items).enumerate() {
                    add(item, place.below(&path!["items", index]), found);
                }
            }
            _ if node.is_null() => {}
            _ => found.push((node, place)),
        }
    }
    let mut found = Vec::new();
    tree.documents()
        .enumerate()
        .for_each(|(index, root)| add(root, Place::new(file, index), &mut found));
    found
}

impl Parsed {
    fn add_file(
        &mut self,
        key: &str,
        folder: Folder,
        file: &Arc<File>,
        tree: &Tree,
        findings: &mut Vec<Finding>,
    ) {
        report_notes(file, tree, findings);
        let reading = olm_reading(file, tree);
        self.olm_fails |= reading == OlmReading::FailsBundle;
        let (key, before) = (Arc::<str>::from(key), self.objects.len());
        let mut warn = |code, offset, message: &str, hint| {
            findings.push(file.at(offset, Finding::new(code, message, hint)))
        };
        let (objects, others): (Vec<_>, Vec<_>) = unpacked(file, tree)
            .into_iter()
            .partition(|(node, _)| kind_of(*node).is_some());

        let skip_hint = "add `apiVersion` and `kind`, or move it out of manifests/";
        match (folder, others.first()) {
            (Folder::Metadata, Some((node, place))) => {
                self.metadata.push((node.to_value(), place.clone()))
            }
            (Folder::Manifests, Some((node, _))) => {
                warn(
                    Code::FileSkipped,
                    node.offset(),
                    "this is skipped: it has no `kind`, so it is no object",
                    skip_hint,
                );
            }
            (_, None)
                if objects.is_empty()
                    && (folder == Folder::Manifests || reading == OlmReading::FailsBundle) =>
            {
                warn(
                    Code::FileSkipped,
                    0,
                    "the file is skipped: it holds no object",
                    "remove the file",
                );
            }
            _ => {}
        }
        let leading = first(tree).map_or(0, |(index, _)| index);
        if reading == OlmReading::FailsBundle && first(tree).is_some() {
            let message =
                "the file's first document is empty, which makes OLM fail on the whole bundle";
            warn(
                Code::EmptyFirstDocument,
                0,
                message,
                "remove the first `---`, or the blank lines and comments above it",
            );
        } else if reading == OlmReading::SkipsFile && !objects.is_empty() {
            let hint =
                "save it as UTF-8, without a %YAML line and with nothing but a comment after `---`";
            warn(
                Code::FileLostByOlm,
                0,
                "OLM's own reader would silently skip this file",
                hint,
            );
        }
        if let Some((node, place)) = objects
            .iter()
            .find(|(_, place)| place.document > leading || !place.path.0.is_empty())
        {
            let message = match place.path.0.is_empty() {
                true => {
                    "OLM reads only the first document of a file, and would lose the objects from here on"
                }
                false => "OLM does not unpack a List, and would lose its items",
            };
            warn(
                Code::MultipleDocuments,
                node.offset(),
                message,
                "put each object in a file of its own",
            );
        }

        for (node, place) in objects {
            let is_first =
                self.objects.len() == before && place.document == 0 && place.path.0.is_empty();
            let seen_by_olm = is_first && reading == OlmReading::FirstDocument;
            let object = Object {
                manifest: Manifest::read(node),
                place,
                key: key.clone(),
                seen_by_olm,
            };
            if node
                .get("metadata")
                .is_some_and(|metadata| !metadata.is_map() && !metadata.is_null())
            {
                let hint = "make it a map, with `name:` indented below it";
                findings.push(object.finding(
                    Code::ObjectInvalid,
                    &path!["metadata"],
                    "`metadata` is not a map".into(),
                    hint,
                ));
            }
            self.objects.push(object);
        }
    }
}

/// OLM cuts a file at the first line that starts with `---`, other than line 1, and parses what is above it.
fn olm_reading(file: &File, tree: &Tree) -> OlmReading {
    let text = file.text();
    if file.bytes().is_empty() || matches!(file.bytes(), [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]) {
        return OlmReading::SkipsFile;
    }
    let cut = memchr::memmem::find(text.as_bytes(), b"\n---").map_or(text.len(), |at| at + 1);
    let is_blank = |line: &str| line.trim_start().is_empty() || line.trim_start().starts_with('#');
    let crowded = |at: usize| {
        text[at..]
            .strip_prefix("---")
            .and_then(|rest| rest.lines().next())
            .is_some_and(|rest| !is_blank(rest))
    };
    match text[..cut]
        .lines()
        .find(|line| !is_blank(line) && !line.starts_with("---"))
    {
        _ if crowded(0) || crowded(cut) => OlmReading::SkipsFile,
        Some(directive) if directive.starts_with('%') => OlmReading::SkipsFile,
        Some(_) if tree.documents().next().is_some_and(|root| !root.is_null()) => {
            OlmReading::FirstDocument
        }
        _ => OlmReading::FailsBundle,
    }
}

pub(super) fn report_notes(file: &File, tree: &Tree, findings: &mut Vec<Finding>) {
    findings.extend(tree.notes.iter().map(|note| match note {
        Note::RepeatedKey { at, key, earlier } => {
            let (key, line) = (shorten(key, 80), file.line_of(*earlier));
            let message =
                format!("the key `{key}` is repeated, so its value in line {line} is lost");
            file.at(
                *at,
                Finding::new(Code::RepeatedKey, message, "merge the two, or remove one"),
            )
        }
        Note::ConvertedKey { at, written, read } => {
            let message = format!("the key `{written}` is read as `{read}` under YAML 1.1");
            file.at(
                *at,
                Finding::new(
                    Code::ImplicitType,
                    message,
                    format!("write \"{written}\" in quotes"),
                ),
            )
        }
    }));
}
