//! Recognises a directory or an archive that is no bundle.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::file::{self, HEAD_BYTES};
use super::{POINT_AT_A_BUNDLE, WrongInput};
use crate::finding::{Code, Finding, Setting};
use crate::source::discover::{self, Below};
use crate::source::layouts::{self, CHART_FILE, KUSTOMIZATION_FILES, PROJECT_FILE};
use crate::source::tree::Tree;

/// How many files of a folder, and how many of its folders, are looked into.
const MAX_SAMPLES: usize = 8;
/// A catalog has a folder for each package, and there may be a folder of catalogs above that.
const MAX_SAMPLE_DEPTH: usize = 2;

/// The finding for a directory that is no bundle.
pub(in crate::source) fn explain_directory(path: &Path) -> Finding {
    let message = if layouts::has_kustomized_manifests(path) {
        "this directory is not a bundle: its manifests/ is a kustomization"
    } else {
        "this directory is not a bundle: it has no manifests/"
    };
    if let Some(bundle) = enclosing_bundle(path) {
        return point_at_enclosing(&bundle, message);
    }
    if layouts::is_project(path) && path.join("bundle").is_dir() {
        return project(path).finding();
    }
    let below = discover::look_below(path);
    let recognised = recognise(path);
    // The archives in a chart, say, are no bundles either.
    if let Below::Bundle(bundle) = &below
        && (bundle.is_dir() || recognised.is_none())
    {
        let hint = format!(
            "point at one of its bundles, such as {}, or take each of them in turn",
            bundle.display()
        );
        return Finding::new(Code::NotABundle, message, hint).with_setting(Setting::Each);
    }
    if let Some(input) = recognised {
        return input.finding();
    }
    let message = match below {
        Below::Nothing => "this directory is not a bundle, and there is none below it",
        _ => message,
    };
    let hint = "point at a directory that holds manifests/ and metadata/, or at one above it; \
                hidden folders and links to folders are not searched";
    Finding::new(Code::NotABundle, message, hint)
}

/// The finding for a file, where only a directory will do.
pub(in crate::source) fn explain_file_as_directory(path: &Path) -> Finding {
    let message = "this is a file, not a bundle's directory";
    match enclosing_bundle(path) {
        Some(bundle) => point_at_enclosing(&bundle, message),
        None => Finding::new(Code::NotABundle, message, POINT_AT_A_BUNDLE),
    }
}

/// The finding for an archive without a bundle, if it is something known.
pub(in crate::source) fn explain_archive(tree: &Tree) -> Option<Finding> {
    let mut names = Vec::new();
    for path in tree.paths_below("") {
        // An archive may wrap all in one folder.
        let name = path.split_once('/').map_or(path, |(_, rest)| rest);
        names.push(name.to_owned());
    }
    let documents = tree
        .paths_below("")
        .filter(|path| has_document_extension(Path::new(path)));
    let mut samples = documents
        .filter_map(|path| tree.file(path))
        .take(MAX_SAMPLES);
    let input = of_names(&names).or_else(|| samples.find_map(|bytes| file::of_text(bytes)))?;
    Some(input.finding())
}

fn recognise(path: &Path) -> Option<WrongInput> {
    if let Some(root) = enclosing_project(path)
        && is_in_config_of(&root, path)
    {
        return Some(project(&root));
    }
    let names = layouts::names_in(path);
    let by_name = of_names(&names);
    match by_name {
        // One version of a package in the old layout looks the same.
        Some(WrongInput::BareCsv) => match of_samples(&path.join(".."), 0) {
            Some(package @ WrongInput::PackageManifests) => Some(package),
            _ => by_name,
        },
        // A folder of Subscriptions often has a kustomization too.
        Some(WrongInput::Kustomization) => of_samples(path, 0).or(by_name),
        Some(_) => by_name,
        None if layouts::has_kustomized_manifests(path) => Some(WrongInput::Kustomization),
        None => of_samples(path, MAX_SAMPLE_DEPTH),
    }
}

fn of_names(names: &[String]) -> Option<WrongInput> {
    if names.iter().any(|name| name == PROJECT_FILE) {
        return Some(WrongInput::Project { bundle: None });
    }
    if names.iter().any(|name| name == CHART_FILE) {
        return Some(WrongInput::Chart);
    }
    if names.iter().any(|name| name.ends_with(".package.yaml")) {
        return Some(WrongInput::PackageManifests);
    }
    if names
        .iter()
        .any(|name| KUSTOMIZATION_FILES.contains(&name.as_str()))
    {
        return Some(WrongInput::Kustomization);
    }
    if names
        .iter()
        .any(|name| name.contains(".clusterserviceversion."))
    {
        return Some(WrongInput::BareCsv);
    }
    None
}

/// Looks into a few of the YAML and JSON files, down to `depth` folders below this one.
fn of_samples(folder: &Path, depth: usize) -> Option<WrongInput> {
    let names = layouts::names_in(folder);
    let children: Vec<PathBuf> = names.iter().map(|name| folder.join(name)).collect();
    let documents = children.iter().filter(|child| is_document(child));
    for document in documents.take(MAX_SAMPLES) {
        if let Some(input) = head_of(document).and_then(|head| file::of_text(&head)) {
            return Some(input);
        }
    }
    let depth = depth.checked_sub(1)?;
    let folders = children.iter().filter(|child| child.is_dir());
    folders
        .take(MAX_SAMPLES)
        .find_map(|child| of_samples(child, depth))
}

/// Only a regular file counts, because opening a pipe would wait for a writer.
fn is_document(path: &Path) -> bool {
    has_document_extension(path) && path.is_file()
}

fn has_document_extension(path: &Path) -> bool {
    let extension = path.extension().and_then(|extension| extension.to_str());
    matches!(extension, Some("yaml" | "yml" | "json"))
}

fn head_of(path: &Path) -> Option<Vec<u8>> {
    let mut head = Vec::new();
    let file = fs::File::open(path).ok()?;
    file.take(HEAD_BYTES as u64).read_to_end(&mut head).ok()?;
    Some(head)
}

fn project(root: &Path) -> WrongInput {
    let bundle = match discover::look_below(&root.join("bundle")) {
        Below::Bundle(bundle) => Some(bundle),
        _ => None,
    };
    WrongInput::Project { bundle }
}

/// What a file stands for that is a part of something larger.
pub(super) fn folder_that_owns(file: &Path) -> Option<WrongInput> {
    let name = file.file_name()?.to_str()?;
    if let Some(root) = enclosing_project(file)
        && (name == PROJECT_FILE || is_in_config_of(&root, file))
    {
        return Some(project(&root));
    }
    if name == CHART_FILE {
        return Some(WrongInput::Chart);
    }
    KUSTOMIZATION_FILES
        .contains(&name)
        .then_some(WrongInput::Kustomization)
}

fn is_in_config_of(project: &Path, path: &Path) -> bool {
    match (
        fs::canonicalize(project.join("config")),
        fs::canonicalize(path),
    ) {
        (Ok(config), Ok(path)) => path.starts_with(config),
        _ => false,
    }
}

/// The bundle of whose directory, `manifests/` or `metadata/` this is an entry.
pub(super) fn enclosing_bundle(path: &Path) -> Option<PathBuf> {
    nearest_within(path, 2, |folder| {
        layouts::is_bundle(folder) && folder.join("metadata").is_dir()
    })
}

pub(super) fn point_at_enclosing(bundle: &Path, message: &str) -> Finding {
    let hint = format!(
        "point at the bundle's directory, which holds manifests/ and metadata/: {}",
        bundle.display()
    );
    Finding::new(Code::NotABundle, message, hint)
}

/// A project's CSV is four levels below it, in `config/manifests/bases/`.
fn enclosing_project(path: &Path) -> Option<PathBuf> {
    nearest_within(path, 4, layouts::is_project)
}

/// The nearest such folder, at most `levels` above `path`, in the user's spelling if possible.
fn nearest_within(
    path: &Path,
    levels: usize,
    is_wanted: impl Fn(&Path) -> bool,
) -> Option<PathBuf> {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    for spelling in [path, &absolute] {
        for ancestor in spelling.ancestors().skip(1).take(levels) {
            if !is_wanted(ancestor) {
                continue;
            }
            if ancestor.as_os_str().is_empty() {
                return Some(PathBuf::from("."));
            }
            return Some(ancestor.to_owned());
        }
    }
    None
}
