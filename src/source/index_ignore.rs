//! The `.indexignore` files of a catalog, which name the files that are no part of it.
//!
//! Patterns are written as for git. OLM applies them differently in one way: the last pattern that
//! matches a file or one of its folders decides, so `!` can bring a file back from an ignored folder.

use std::collections::HashMap;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::finding::{Code, Finding};

const FILE_NAME: &str = ".indexignore";

/// The patterns of a catalog. Paths start at its folder, and have `/` between their parts.
#[derive(Default)]
pub(crate) struct IndexIgnore {
    /// By the path of their folder, which is empty or ends in `/`.
    rules: HashMap<String, Vec<Rule>>,
    bytes: usize,
}

/// Patterns that follow each other and have the same effect.
struct Rule {
    patterns: Gitignore,
    ignores: bool,
}

impl IndexIgnore {
    /// The limit for all of a catalog's `.indexignore` files together.
    pub const MAX_BYTES: usize = 256 << 10;

    /// Whether this is the path of an `.indexignore`.
    pub fn is_named_by(path: &str) -> bool {
        path.rsplit('/').next() == Some(FILE_NAME)
    }

    /// Takes the `.indexignore` at `path`, which findings call `label`.
    #[must_use]
    pub fn add(&mut self, path: &str, label: &str, bytes: &[u8]) -> Option<Finding> {
        self.bytes += bytes.len();
        if self.bytes > Self::MAX_BYTES {
            return Some(too_many_patterns().in_file(label));
        }
        let (text, _, _) = encoding_rs::UTF_8.decode(bytes);
        let mut lines: Vec<&str> = text.lines().map(str::trim).collect();
        lines.retain(|line| !line.is_empty() && !line.starts_with('#'));

        let mut rules = Vec::new();
        for run in lines.chunk_by(|a, b| a.starts_with('!') == b.starts_with('!')) {
            match Rule::of(run) {
                Some(rule) => rules.push(rule),
                None => return Some(too_many_patterns().in_file(label)),
            }
        }
        let folder = path.strip_suffix(FILE_NAME).unwrap_or_default();
        self.rules.insert(folder.to_owned(), rules);

        encoding_rs::Encoding::for_bom(bytes)?;
        let message = "OLM would not apply every pattern, because of the byte order mark";
        let hint = "save the file as UTF-8 without a byte order mark";
        Some(Finding::new(Code::CatalogForm, message, hint).in_file(label))
    }

    /// Whether the file is no part of the catalog. An `.indexignore` never is.
    pub fn ignores(&self, path: &str) -> bool {
        if Self::is_named_by(path) {
            return true;
        }
        // The patterns of a deeper folder win.
        let slashes = path.rmatch_indices('/').map(|(slash, _)| slash + 1);
        for folder_length in slashes.chain([0]) {
            let (folder, below) = path.split_at(folder_length);
            let Some(rules) = self.rules.get(folder) else {
                continue;
            };
            if let Some(rule) = rules.iter().rfind(|rule| rule.matches(below)) {
                return rule.ignores;
            }
        }
        false
    }
}

impl Rule {
    /// `None` if the patterns are too large to compile.
    fn of(lines: &[&str]) -> Option<Self> {
        let mut builder = GitignoreBuilder::new(".");
        let mut ignores = true;
        for line in lines {
            ignores = !line.starts_with('!');
            let pattern = line.strip_prefix('!').unwrap_or(line);
            // Braces are plain characters for OLM, and a malformed pattern matches nothing.
            let pattern = pattern.replace('{', "[{]").replace('}', "[}]");
            let _ = builder.add_line(None, &pattern);
        }
        let patterns = builder.build().ok()?;
        Some(Self { patterns, ignores })
    }

    fn matches(&self, file: &str) -> bool {
        if self.patterns.matched(file, false).is_ignore() {
            return true;
        }
        let mut folders = file.match_indices('/').map(|(slash, _)| &file[..slash]);
        folders.any(|folder| self.patterns.matched(folder, true).is_ignore())
    }
}

fn too_many_patterns() -> Finding {
    let limit = IndexIgnore::MAX_BYTES >> 10;
    let message = format!("the catalog's `.indexignore` files are past the limit of {limit} KiB");
    let hint = "use fewer and wider patterns, such as `docs/` or `*.md`";
    Finding::new(Code::LimitExceeded, message, hint)
}
