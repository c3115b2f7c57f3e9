//! Source files, and the way from a field back to its line.

use std::sync::{Arc, OnceLock};

use super::{Code, Finding, Snippet};
use crate::object::{FieldPath, Segment, secret};
use crate::yaml::{self, Node, SyntaxError, Tree};

#[derive(Debug)]
pub(crate) struct File {
    /// What messages call it.
    pub label: String,
    text: Arc<String>,
    original: Option<Vec<u8>>,
    decoding_error: Option<SyntaxError>,
    /// Parsed again only when a finding needs a line.
    tree: OnceLock<Option<Tree>>,
    may_hold_secret: OnceLock<bool>,
}

impl File {
    pub fn new(label: String, bytes: Vec<u8>) -> Arc<Self> {
        let yaml::Decoded {
            text,
            original,
            error: decoding_error,
        } = yaml::decode(bytes);
        let (tree, may_hold_secret) = Default::default();
        Arc::new(Self {
            label,
            text: Arc::new(text),
            original,
            decoding_error,
            tree,
            may_hold_secret,
        })
    }

    pub fn bytes(&self) -> &[u8] {
        self.original.as_deref().unwrap_or(self.text.as_bytes())
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn parse(&self) -> Result<Tree, Box<Finding>> {
        self.decoding_error
            .clone()
            .map_or_else(|| yaml::parse(&self.text), Err)
            .map_err(|error| {
                let code = if error.past_limit {
                    Code::LimitExceeded
                } else {
                    Code::YamlSyntax
                };
                Box::new(self.at(error.at, Finding::new(code, error.cause, error.hint)))
            })
    }

    pub fn line_of(&self, offset: usize) -> usize {
        1 + memchr::memchr_iter(b'\n', &self.text.as_bytes()[..offset]).count()
    }

    /// Gives the finding the line and the snippet of a byte offset.
    pub fn at(&self, offset: usize, finding: Finding) -> Finding {
        const CONTEXT: usize = 100;
        let text = self.text();
        // An error at the very end belongs to the last line that has text.
        let offset = text.floor_char_boundary(offset.min(text.trim_end().len()));
        let line_start = text[..offset].rfind('\n').map_or(0, |at| at + 1);
        let line_end = text[offset..]
            .find('\n')
            .map_or(text.len(), |at| offset + at);
        let start = text.ceil_char_boundary(line_start.max(offset.saturating_sub(CONTEXT)));
        let end = text.floor_char_boundary(line_end.min(offset + CONTEXT));
        let is_secret = match &finding.object {
            Some(object) if object.kind == "Secret" => true,
            // A short line about another object cannot reach into a Secret beside it.
            Some(_) if !text[line_start..line_end].contains('{') => false,
            _ => *self.may_hold_secret.get_or_init(|| secret::may_be_in(text)),
        };
        let snippet = (!is_secret).then(|| Snippet {
            text: text[start..end].to_owned(),
            start: offset - start,
        });
        Finding {
            line: Some(self.line_of(offset)),
            snippet,
            ..finding.in_file(&self.label)
        }
    }
}

/// Where a value came from: a document of a file, and a path in it.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub file: Arc<File>,
    pub document: usize,
    pub path: FieldPath,
}

impl Place {
    pub fn new(file: &Arc<File>, document: usize) -> Self {
        Self {
            file: file.clone(),
            document,
            path: FieldPath::default(),
        }
    }

    /// For a value that came from no file, such as one read from a cluster.
    pub fn named(label: &str) -> Self {
        Self::new(&File::new(label.to_owned(), Vec::new()), 0)
    }

    pub fn below(&self, path: &FieldPath) -> Self {
        Self {
            path: self.path.join(path),
            ..self.clone()
        }
    }

    /// Puts the finding at `path` below this place, or at as much of the path as exists.
    pub fn locate(&self, path: &FieldPath, finding: Finding) -> Finding {
        let tree = self.file.tree.get_or_init(|| self.file.parse().ok());
        let Some(mut node) = tree
            .as_ref()
            .and_then(|tree| tree.documents().nth(self.document))
        else {
            return finding.in_file(&self.file.label);
        };
        let mut offset = node.offset();
        for segment in self.path.0.iter().chain(&path.0) {
            let next = match segment {
                Segment::Key(key) => node.entry(key),
                Segment::Index(index) => node
                    .items()
                    .nth(*index)
                    .map(|item: Node<'_>| (item.offset(), item)),
            };
            let Some(next) = next else { break };
            (offset, node) = next;
        }
        self.file.at(offset, finding)
    }
}
