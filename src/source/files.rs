//! The files of one bundle, collected under the loader's limits.

use crate::finding::{Code, Error, Finding};

pub(crate) const MAX_FILE_BYTES: u64 = 64 << 20;
pub(crate) const MAX_BUNDLE_BYTES: u64 = 256 << 20;
const MAX_FILES: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Folder {
    Manifests,
    Metadata,
}

impl Folder {
    pub const BOTH: [Self; 2] = [Self::Manifests, Self::Metadata];

    pub fn name(self) -> &'static str {
        match self {
            Self::Manifests => "manifests",
            Self::Metadata => "metadata",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::BOTH.into_iter().find(|folder| folder.name() == name)
    }
}

pub(crate) struct NamedFile {
    pub folder: Folder,
    pub name: String,
    pub label: String,
    pub bytes: Vec<u8>,
}

pub(crate) struct Files {
    pub label: String,
    pub files: Vec<NamedFile>,
    /// Problems with single files, which leave the others readable.
    pub findings: Vec<Finding>,
    admitted: usize,
    admitted_bytes: u64,
}

impl Files {
    pub fn new(label: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            files: Vec::new(),
            findings: Vec::new(),
            admitted: 0,
            admitted_bytes: 0,
        }
    }

    /// Hidden files and what editors leave behind.
    pub fn ignores(name: &str) -> bool {
        name.starts_with('.')
            || [".swp", ".swo", "~"]
                .iter()
                .any(|ending| name.ends_with(ending))
            || (name.starts_with('#') && name.ends_with('#'))
    }

    /// Counts a file against the limits, which callers do before they read it.
    pub fn admit(&mut self, label: &str, size: u64) -> Result<(), Error> {
        self.admitted += 1;
        self.admitted_bytes = self.admitted_bytes.saturating_add(size);
        if size > MAX_FILE_BYTES {
            Err(too_large(label, "the file", MAX_FILE_BYTES).into())
        } else if self.admitted_bytes > MAX_BUNDLE_BYTES {
            Err(too_large(&self.label, "the bundle", MAX_BUNDLE_BYTES).into())
        } else if self.admitted > MAX_FILES {
            let message = format!("the bundle has more than {MAX_FILES} files");
            Err(Finding::new(Code::LimitExceeded, message, LIMIT_HINT)
                .in_file(&self.label)
                .into())
        } else {
            Ok(())
        }
    }

    pub fn add(&mut self, file: NamedFile) -> Result<(), Error> {
        self.admit(&file.label, file.bytes.len() as u64)?;
        self.files.push(file);
        Ok(())
    }

    pub fn skip_folder(&mut self, label: &str) {
        let message = "this folder is skipped, and OLM's unpacker fails on it";
        let hint = "move its files up one level, or out of the bundle";
        self.findings
            .push(Finding::new(Code::FileSkipped, message, hint).in_file(label));
    }

    pub fn refuse_special_file(&mut self, label: &str) {
        let hint = "replace it with a regular file, or remove it";
        self.findings.push(
            Finding::new(Code::UnsafePath, "this is not a regular file", hint).in_file(label),
        );
    }
}

const LIMIT_HINT: &str =
    "check that this is the right input; real bundles are a few megabytes at most";

pub(super) fn too_large(label: &str, what: &str, limit: u64) -> Finding {
    let message = format!("{what} is larger than the limit of {} MiB", limit >> 20);
    Finding::new(Code::LimitExceeded, message, LIMIT_HINT).in_file(label)
}
