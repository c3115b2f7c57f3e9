//! A diff's title and sections, written for a terminal or as Markdown.

use super::line::Line;
use crate::cli::terminal::{BOLD, safe, styled};

/// Markdown's shortest fence around a block of code.
const MIN_FENCE: usize = 3;

pub(super) struct Document {
    title: String,
    sections: Vec<Section>,
}

struct Section {
    heading: &'static str,
    lines: Vec<Line>,
}

impl Document {
    pub fn new(title: String) -> Self {
        Self {
            title,
            sections: Vec::new(),
        }
    }

    /// Adds a section, unless it has no lines.
    pub fn add_section(&mut self, heading: &'static str, lines: Vec<Line>) {
        if !lines.is_empty() {
            self.sections.push(Section { heading, lines });
        }
    }

    pub fn to_text(&self) -> String {
        let mut out = format!("{}\n", styled(BOLD, &self.title));
        for section in &self.sections {
            out += &format!("\n{}\n", styled(BOLD, section.heading));
            for line in &section.lines {
                out += &styled(line.sign.style(), &line.to_string());
                out.push('\n');
            }
        }
        out
    }

    /// All text from a bundle stands inside code, so Markdown reads none of it as markup.
    pub fn to_markdown(&self) -> String {
        let ticks = "`".repeat(backticks_to_enclose(&self.title));
        let mut out = format!("### {ticks} {} {ticks}\n", safe(&self.title));
        for section in &self.sections {
            let mut body = String::new();
            for line in &section.lines {
                body += &safe(&line.to_string());
                body.push('\n');
            }
            let fence = "`".repeat(backticks_to_enclose(&body).max(MIN_FENCE));
            out += &format!("\n**{}**\n\n{fence}diff\n{body}{fence}\n", section.heading);
        }
        out
    }
}

/// One more than the longest run of backticks in `text`, so that the text cannot end the code.
fn backticks_to_enclose(text: &str) -> usize {
    let runs = text.split(|character| character != '`');
    let longest = runs.map(str::len).max().unwrap_or(0);
    longest + 1
}
