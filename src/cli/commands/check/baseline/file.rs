//! A baseline as a YAML file.
//!
//! Reading is strict, because a field that was misread could make an error known where it is not.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use serde_json::{Value, json};

use super::{Entries, Subject};
use crate::cli::Failure;
use crate::cli::cause::Cause;
use crate::finding::File;
use crate::source::{read_limited, unreadable};
use crate::yaml::{self, Node, Note};
use crate::{Code, Error, Finding, Severity};

/// Catalogs ignore a document with an unknown `schema`, so the file can lie in a catalog's folder.
const SCHEMA: &str = "installplan.baseline.v1";
const SCHEMA_PREFIX: &str = "installplan.baseline.";
const HEADER: &str = "# Findings that `installplan check --baseline` takes as known. \
    --update-baseline rewrites this file.\n";
const LISTS: [(&str, Severity); 2] = [("errors", Severity::Error), ("warnings", Severity::Warning)];
const MAX_BYTES: u64 = 64 << 20;
const REPAIR: &str = "repair the baseline, or delete it and write it again with --update-baseline";

pub(super) fn to_text(entries: &Entries) -> String {
    let mut lists = json!({});
    for (name, wanted) in LISTS {
        let mut list = Vec::new();
        for ((severity, cause), subjects) in entries {
            if *severity == wanted {
                list.push(entry_to_value(cause, subjects));
            }
        }
        lists[name] = list.into();
    }
    format!("{HEADER}schema: {SCHEMA}\n{}", yaml::to_yaml(&lists))
}

fn entry_to_value(cause: &Cause, subjects: &BTreeMap<Subject, usize>) -> Value {
    let mut seen_in = Vec::new();
    for (subject, &times) in subjects {
        let times = (times > 1).then_some(times);
        let place = json!({"csv": subject.csv, "from": subject.from, "times": times});
        seen_in.push(without_nulls(place));
    }
    without_nulls(json!({
        "code": cause.code,
        "message": cause.message,
        "object": cause.object,
        "package": cause.package,
        "seenIn": seen_in,
    }))
}

fn without_nulls(mut value: Value) -> Value {
    if let Some(map) = value.as_object_mut() {
        map.retain(|_, member| !member.is_null());
    }
    value
}

/// A file that is not there yet has no entries.
pub(super) fn read_to_update(path: &Path) -> Result<Entries, Failure> {
    match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Entries::new()),
        Ok(metadata) if !metadata.is_file() => {
            let problem = format!("{} is no regular file", path.display());
            Err(Failure::Usage(problem, "name a file with --baseline"))
        }
        _ => read(path),
    }
}

pub(super) fn read(path: &Path) -> Result<Entries, Failure> {
    let label = path.display().to_string();
    let opened = fs::File::open(path).map_err(|error| {
        let mut finding = unreadable(&label, &error);
        if error.kind() == io::ErrorKind::NotFound {
            finding.message = "the baseline does not exist".to_owned();
            finding.hint = "check the path, or write it with --update-baseline".to_owned();
        }
        Error::from(finding)
    })?;
    let bytes = read_limited(&label, opened, MAX_BYTES)?;
    Ok(Reader(File::new(label, bytes)).entries()?)
}

struct Reader(Arc<File>);

impl Reader {
    fn entries(&self) -> Result<Entries, Error> {
        let tree = self.0.parse().map_err(|finding| Error::from(*finding))?;
        let mut documents = tree.documents().filter(|document| !document.is_null());
        let root = self.require_schema(documents.next())?;
        if let Some(second) = documents.next() {
            return Err(self.damaged(second.offset(), "it has a second document"));
        }
        for note in &tree.notes {
            if let Note::RepeatedKey { at, key, .. } = note {
                return Err(self.damaged(*at, &format!("`{key}` is repeated")));
            }
        }
        self.require_map(root, &["schema", "errors", "warnings"])?;
        let mut entries = Entries::new();
        for (name, severity) in LISTS {
            for entry in self.list(root, name)? {
                let key = (severity, self.cause(entry)?);
                for place in self.list(entry, "seenIn")? {
                    let (subject, times) = self.place(place)?;
                    entries
                        .entry(key.clone())
                        .or_default()
                        .insert(subject, times);
                }
            }
        }
        Ok(entries)
    }

    fn require_schema<'t>(&self, root: Option<Node<'t>>) -> Result<Node<'t>, Error> {
        let schema = root.and_then(|root| root.get("schema"));
        let name = schema.and_then(Node::as_str).unwrap_or_default();
        let finding = match root {
            Some(root) if name == SCHEMA => return Ok(root),
            _ if name.starts_with(SCHEMA_PREFIX) => Finding::new(
                Code::InvalidOption,
                format!("the baseline has the schema {name}, and only {SCHEMA} can be read"),
                "use the version of installplan that wrote it, or a later one",
            ),
            _ => Finding::new(
                Code::InvalidOption,
                format!("this is no baseline, because it lacks `schema: {SCHEMA}`"),
                "check the path; --update-baseline writes a baseline where there is no file yet",
            ),
        };
        let offset = schema.or(root).map_or(0, Node::offset);
        Err(self.0.at(offset, finding).into())
    }

    fn cause(&self, entry: Node<'_>) -> Result<Cause, Error> {
        self.require_map(entry, &["code", "message", "object", "package", "seenIn"])?;
        for key in ["code", "message", "seenIn"] {
            if entry.get(key).is_none_or(Node::is_null) {
                return Err(self.damaged(entry.offset(), &format!("this entry lacks `{key}`")));
            }
        }
        let name = self.text(entry, "code")?.unwrap_or_default();
        let Ok(code) = name.parse::<Code>() else {
            let offset = entry.get("code").unwrap_or(entry).offset();
            return Err(self.damaged(offset, &format!("no rule is called `{name}`")));
        };
        Ok(Cause {
            package: self.text(entry, "package")?.map(Into::into),
            code: code.name(),
            object: self.text(entry, "object")?,
            message: self.text(entry, "message")?.unwrap_or_default(),
        })
    }

    fn place(&self, place: Node<'_>) -> Result<(Subject, usize), Error> {
        self.require_map(place, &["csv", "from", "times"])?;
        let subject = Subject {
            csv: self.text(place, "csv")?.map(Into::into),
            from: self.text(place, "from")?.map(Into::into),
        };
        let Some(times) = place.get("times") else {
            return Ok((subject, 1));
        };
        match serde_json::from_value::<usize>(times.to_value()) {
            Ok(number) if number > 0 => Ok((subject, number)),
            _ => Err(self.damaged(times.offset(), "`times` is no whole number above 0")),
        }
    }

    fn require_map(&self, node: Node<'_>, keys: &[&str]) -> Result<(), Error> {
        let expected = keys.join(", ");
        if !node.is_map() {
            return Err(self.damaged(node.offset(), &format!("this is no map of {expected}")));
        }
        for (key, _) in node.entries() {
            if !keys.contains(&key) {
                let offset = node.entry(key).map_or(0, |(offset, _)| offset);
                return Err(self.damaged(offset, &format!("`{key}` is none of {expected}")));
            }
        }
        Ok(())
    }

    /// A list whose last item was deleted by hand is null.
    fn list<'t>(&self, map: Node<'t>, key: &str) -> Result<Vec<Node<'t>>, Error> {
        match map.entry(key) {
            Some((_, node)) if node.is_list() => Ok(node.items().collect()),
            Some((offset, node)) if !node.is_null() => {
                Err(self.damaged(offset, &format!("`{key}` is no list")))
            }
            _ => Ok(Vec::new()),
        }
    }

    fn text(&self, map: Node<'_>, key: &str) -> Result<Option<String>, Error> {
        let Some((offset, node)) = map.entry(key) else {
            return Ok(None);
        };
        match node.as_str() {
            Some(text) => Ok(Some(text.to_owned())),
            None => Err(self.damaged(offset, &format!("`{key}` is no string"))),
        }
    }

    fn damaged(&self, offset: usize, problem: &str) -> Error {
        let message = format!("the baseline is damaged: {problem}");
        let finding = Finding::new(Code::InvalidOption, message, REPAIR);
        self.0.at(offset, finding).into()
    }
}
