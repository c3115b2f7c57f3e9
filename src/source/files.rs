//! The files of one bundle, which is what every kind of source produces.
//!
//! [`Files`] counts each file against the limits on size and number as it is collected.

use crate::finding::{Code, Error, Finding};

pub(crate) const MAX_FILE_BYTES: u64 = 64 << 20;
pub(crate) const MAX_BUNDLE_BYTES: u64 = 256 << 20;
const MAX_FILES: usize = 10_000;
const LIMIT_HINT: &str =
    "check that this is the right input; real bundles are a few megabytes at most";

/// One of the two folders of a bundle that OLM reads.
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
    /// The name within its folder.
    pub name: String,
    /// What findings call the file, such as its whole path.
    pub label: String,
    pub bytes: Vec<u8>,
}

pub(crate) struct Files {
    /// What findings call the bundle.
    pub label: String,
    pub files: Vec<NamedFile>,
    /// Problems with single files, which leave the others readable.
    pub findings: Vec<Finding>,
    admitted_files: usize,
    admitted_bytes: u64,
}

impl Files {
    pub fn new(label: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            files: Vec::new(),
            findings: Vec::new(),
            admitted_files: 0,
            admitted_bytes: 0,
        }
    }

    /// Whether this names a hidden file, or one that an editor has left behind.
    pub fn ignores(name: &str) -> bool {
        let is_hidden = name.starts_with('.');
        let is_vim_swap = name.ends_with(".swp") || name.ends_with(".swo");
        let is_backup = name.ends_with('~');
        let is_emacs_autosave = name.starts_with('#') && name.ends_with('#');
        is_hidden || is_vim_swap || is_backup || is_emacs_autosave
    }

    /// Counts a file against the limits. A caller can do this before it reads the file.
    pub fn admit(&mut self, label: &str, size: u64) -> Result<(), Error> {
        self.admitted_files += 1;
        self.admitted_bytes = self.admitted_bytes.saturating_add(size);
        if size > MAX_FILE_BYTES {
            return Err(too_large(label, "the file", MAX_FILE_BYTES).into());
        }
        if self.admitted_bytes > MAX_BUNDLE_BYTES {
            return Err(too_large(&self.label, "the bundle", MAX_BUNDLE_BYTES).into());
        }
        if self.admitted_files > MAX_FILES {
            let message = format!("the bundle has more than {MAX_FILES} files");
            let finding = Finding::new(Code::LimitExceeded, message, LIMIT_HINT);
            return Err(finding.in_file(&self.label).into());
        }
        Ok(())
    }

    /// Admits and keeps a file that is in memory already.
    pub fn add(&mut self, file: NamedFile) -> Result<(), Error> {
        self.admit(&file.label, file.bytes.len() as u64)?;
        self.files.push(file);
        Ok(())
    }

    /// Warns of a folder inside `manifests/` or `metadata/`.
    pub fn skip_folder(&mut self, label: &str) {
        let message = "this folder is skipped, and OLM's unpacker fails on it";
        let hint = "move its files up one level, or out of the bundle";
        let finding = Finding::new(Code::FileSkipped, message, hint);
        self.findings.push(finding.in_file(label));
    }

    /// Reports a device, pipe or socket.
    pub fn refuse_special_file(&mut self, label: &str) {
        let hint = "replace it with a regular file, or remove it";
        let finding = Finding::new(Code::UnsafePath, "this is not a regular file", hint);
        self.findings.push(finding.in_file(label));
    }
}

pub(super) fn too_large(label: &str, what: &str, limit: u64) -> Finding {
    let message = format!("{what} is larger than the limit of {} MiB", limit >> 20);
    Finding::new(Code::LimitExceeded, message, LIMIT_HINT).in_file(label)
}
