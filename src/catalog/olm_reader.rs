//! Predicts whether OLM's own reader would get the same documents from a file as we do.
//!
//! It reads JSON values for as long as the file has nothing else, and can turn to YAML only before
//! the second value. It cuts YAML at each `---` line, and takes one document from each part.

use super::Location;
use crate::finding::{Code, Finding};

/// A form of file that we read and OLM does not.
#[derive(Clone, Copy)]
pub(super) enum Obstacle {
    Utf16,
    CarriageReturns,
    Directive,
    SlashComment,
    TextAfterSeparator,
    EmptyDocument,
    NoSeparator,
    NotOnlyJson,
    List,
}

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Start,
    /// The file has had only blank lines.
    BlankStart,
    AfterFirstJsonValue,
    JsonStream,
    /// At the start of a part of YAML.
    EmptyPart,
    /// The part has lines, but no document yet.
    BlankPart,
    FullPart,
}

/// Is told of all that a file holds, in order.
#[derive(Default)]
pub(super) struct OlmReader {
    state: State,
    /// The first obstacle, with its line.
    obstacle: Option<(Obstacle, usize)>,
}

impl OlmReader {
    pub fn meet(&mut self, obstacle: Obstacle, line: usize) {
        self.obstacle.get_or_insert((obstacle, line));
    }

    /// A byte order mark hides the `{` by which OLM knows JSON.
    pub fn byte_order_mark(&mut self) {
        self.state = State::EmptyPart;
    }

    pub fn blank_line(&mut self) {
        match self.state {
            State::Start => self.state = State::BlankStart,
            State::EmptyPart => self.state = State::BlankPart,
            _ => {}
        }
    }

    pub fn comment(&mut self, line: usize) {
        self.turn_to_yaml(line);
        self.blank_line();
    }

    pub fn separator(&mut self, line: usize) {
        self.turn_to_yaml(line);
        self.state = match self.state {
            // A separator with nothing above it becomes the first line of the part.
            State::EmptyPart => State::BlankPart,
            State::BlankPart => {
                self.meet(Obstacle::EmptyDocument, line);
                State::EmptyPart
            }
            _ => State::EmptyPart,
        };
    }

    pub fn json_value(&mut self, line: usize) {
        match self.state {
            State::Start | State::BlankStart => self.state = State::AfterFirstJsonValue,
            State::AfterFirstJsonValue | State::JsonStream => self.state = State::JsonStream,
            _ => self.yaml_document(line),
        }
    }

    pub fn yaml_document(&mut self, line: usize) {
        self.turn_to_yaml(line);
        if matches!(self.state, State::FullPart) {
            self.meet(Obstacle::NoSeparator, line);
        }
        self.state = State::FullPart;
    }

    fn turn_to_yaml(&mut self, line: usize) {
        match self.state {
            State::Start | State::AfterFirstJsonValue => self.state = State::EmptyPart,
            State::BlankStart => self.state = State::BlankPart,
            State::JsonStream => self.meet(Obstacle::NotOnlyJson, line),
            _ => {}
        }
    }

    /// The warning for the file, which ends at `end`.
    pub fn finish(mut self, end: Location) -> Option<Finding> {
        if matches!(self.state, State::BlankStart | State::BlankPart) {
            self.meet(Obstacle::EmptyDocument, end.line);
        }
        let (obstacle, line) = self.obstacle?;
        Some(Location { line, ..end }.locate(obstacle.warning()))
    }
}

impl Obstacle {
    fn warning(self) -> Finding {
        let (message, hint) = match self {
            Self::Utf16 => (
                "OLM would not read this file, because it is UTF-16",
                "save it as UTF-8 without a byte order mark",
            ),
            Self::CarriageReturns => (
                "OLM would not find every document, because lines end in a carriage return alone",
                "save the file with LF or CRLF line ends",
            ),
            Self::Directive => (
                "OLM would refuse the catalog for this `%` line",
                "remove the line",
            ),
            Self::SlashComment => (
                "OLM would refuse the catalog for this `//` comment",
                "remove the comment",
            ),
            Self::TextAfterSeparator => (
                "OLM would refuse the catalog for the text after this `---`",
                "start the document on the next line",
            ),
            Self::EmptyDocument => (
                "OLM would refuse the catalog for the document that ends here, which is empty or \
                 has only comments",
                "move the comments into a document that has content, or remove the spare `---`",
            ),
            Self::NoSeparator => (
                "OLM would not read this document, because it takes the file for YAML and no \
                 `---` comes before it",
                "save JSON without a byte order mark or comments, or put `---` between documents",
            ),
            Self::NotOnlyJson => (
                "OLM would refuse the catalog, because the file starts as JSON and this is not JSON",
                "write strict JSON values, with no comments and nothing between them",
            ),
            Self::List => (
                "OLM would refuse the catalog, because its documents are wrapped in a list",
                "write them one after another, as `jq '.[]'` or `jq '.items[]'` does",
            ),
        };
        Finding::new(Code::CatalogForm, message, hint)
    }
}
