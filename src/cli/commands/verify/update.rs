//! Writes a snapshot, but only over another one, and only if it can be read back.

use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use crate::cli::{Failure, files};
use crate::finding::File;
use crate::plan::snapshot;
use crate::yaml::Node;
use crate::{Plan, load, source};

/// Git marks a conflict with these lines. A label may follow all but the divider.
const CONFLICT_MARKERS: [&str; 3] = ["<<<<<<<", "|||||||", ">>>>>>>"];
const CONFLICT_DIVIDER: &str = "=======";

/// `root` is what the user has named: the file itself, or a folder above it.
pub(super) fn write(plan: &Plan, path: &Path, root: &Path) -> Result<(), Failure> {
    refuse_links(path, root)?;
    match fs::symlink_metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {}
        Err(error) => return Err(Failure::cannot_write(path, error)),
        Ok(_) if is_replaceable(path) => {}
        Ok(_) => {
            let problem = format!(
                "{} is no snapshot that this version can read, and is not replaced",
                path.display()
            );
            let hint = "name another file, or delete this one if it is not needed";
            return Err(Failure::Usage(problem, hint));
        }
    }
    let text = plan.to_snapshot();
    if let Some(cause) = why_unreadable(plan, &text) {
        let problem = format!(
            "{} is not written, because it could not be read back: {cause}",
            path.display()
        );
        let hint = "correct the bundle, or compare its fingerprint instead";
        return Err(Failure::Usage(problem, hint));
    }
    files::replace(path, &text)
}

/// A link would be lost, or would lead the write to a place that was not named.
fn refuse_links(path: &Path, root: &Path) -> Result<(), Failure> {
    let folders = path.ancestors().skip(1);
    let folders_below_root =
        folders.take_while(|folder| folder.starts_with(root) && *folder != root);
    for each in [path].into_iter().chain(folders_below_root) {
        if each.is_symlink() {
            let problem = format!("{} is a link, and is not written through", each.display());
            let hint = "name the place that it leads to, or remove the link";
            return Err(Failure::Usage(problem, hint));
        }
    }
    Ok(())
}

fn why_unreadable(plan: &Plan, text: &str) -> Option<String> {
    match load::plans_in_text("snapshot", text) {
        Ok(plans) => match &plans[..] {
            [saved] if saved.fingerprint() == plan.fingerprint() => plan.unhashed_difference(saved),
            _ => Some("it gives another plan".to_owned()),
        },
        Err(error) => {
            let cause = error.findings().iter().find(|finding| finding.is_error());
            Some(cause.map(|cause| cause.message.clone()).unwrap_or_default())
        }
    }
}

fn is_replaceable(path: &Path) -> bool {
    let Some(file) = read(path) else {
        return false;
    };
    // A file that is empty, as `mktemp` leaves it, has nothing to lose.
    let mut lines = file.text().lines();
    lines.all(is_blank_or_marker) || holds_only_a_snapshot(&file)
}

/// Whether the file is a snapshot of the version that is written today, be it whole or damaged.
pub(super) fn is_snapshot(path: &Path) -> bool {
    read(path).is_some_and(|file| holds_only_a_snapshot(&file))
}

/// `None` for anything but a regular file that can be read.
fn read(path: &Path) -> Option<Arc<File>> {
    if !fs::symlink_metadata(path).ok()?.is_file() {
        return None;
    }
    let file = fs::File::open(path).ok()?;
    let bytes = source::read_limited("", file, source::MAX_BUNDLE_BYTES).ok()?;
    Some(File::new(String::new(), bytes))
}

fn holds_only_a_snapshot(file: &File) -> bool {
    let Ok(tree) = file.parse() else {
        return looks_like_a_snapshot(file.text());
    };
    let documents: Vec<Node<'_>> = tree.documents().filter(|root| !root.is_null()).collect();
    let [root] = documents[..] else {
        return false;
    };
    let version = root.get("apiVersion").and_then(Node::as_str);
    let has_version = snapshot::VERSIONS.contains(&version.unwrap_or_default());
    let kind = root.get("kind").and_then(Node::as_str).unwrap_or_default();
    // One that is cut short may have lost its kind, or the end of it, but has gained no key.
    let is_cut_short = snapshot::KIND.starts_with(kind)
        && root.entries().all(|(key, _)| snapshot::KEYS.contains(&key));
    has_version && (kind == snapshot::KIND || is_cut_short)
}

/// Judges text that is no YAML: it starts as a snapshot does, and has nothing else at the margin.
fn looks_like_a_snapshot(text: &str) -> bool {
    let kind_line = format!("kind: {}", snapshot::KIND);
    let mut lines = text.lines().filter(|line| !is_blank_or_marker(line));
    if !lines.next().is_some_and(states_a_known_version) {
        return false;
    }
    for line in lines {
        let is_other_version = line.starts_with("apiVersion:") && !states_a_known_version(line);
        let is_other_kind = line.starts_with("kind:") && line != kind_line;
        if is_other_version || is_other_kind || !may_be_in_a_snapshot(line) {
            return false;
        }
    }
    true
}

fn states_a_known_version(line: &str) -> bool {
    let version = line.strip_prefix("apiVersion: ");
    snapshot::VERSIONS.contains(&version.unwrap_or_default())
}

/// Whether the line is indented, starts a step, or has a top-level key, which may be cut short.
fn may_be_in_a_snapshot(line: &str) -> bool {
    if line.starts_with([' ', '\t', '#']) || line.starts_with("- ") || line == "-" {
        return true;
    }
    match line.split_once(':') {
        Some((key, _)) => snapshot::KEYS.contains(&key),
        None => snapshot::KEYS.iter().any(|key| key.starts_with(line)),
    }
}

fn is_blank_or_marker(line: &str) -> bool {
    line.trim().is_empty()
        || line == CONFLICT_DIVIDER
        || CONFLICT_MARKERS
            .iter()
            .any(|marker| line.starts_with(marker))
}
