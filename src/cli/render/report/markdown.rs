//! A comment for a pull request: the verdict, the errors, the warnings and the summary.
//!
//! All text from a bundle stands inside code, so Markdown reads none of it as markup.

use super::Summary;
use super::groups::Group;
use crate::cli::terminal::{count, without_commands};

/// GitHub takes this many characters in a comment. No text has more characters than bytes.
const MAX_BYTES: usize = 65_536;
/// Room for the headings, and for the sentence about what is left out.
const RESERVED_BYTES: usize = 512;
/// So that one finding cannot take the room of all others.
const MAX_LINE_BYTES: usize = 1_000;
const MAX_BLOCK_BYTES: usize = 8_000;
const MIN_FENCE: usize = 3;

#[derive(Default)]
pub(super) struct Comment {
    errors: Section,
    warnings: Section,
}

/// The first blocks of one severity, up to the most that could fit.
#[derive(Default)]
struct Section {
    blocks: Vec<Block>,
    bytes: usize,
    left_out: usize,
}

struct Block {
    text: String,
    findings: usize,
}

impl Comment {
    pub fn add(&mut self, group: &Group) {
        let section = if group.is_error() {
            &mut self.errors
        } else {
            &mut self.warnings
        };
        if section.bytes > MAX_BYTES {
            section.left_out += group.findings();
            return;
        }
        let text = code_block(&group.to_text());
        section.bytes += text.len();
        section.blocks.push(Block {
            text,
            findings: group.findings(),
        });
    }

    pub fn finish(mut self, summary: &Summary) -> String {
        let opening = opening(summary);
        let tables = summary.tables();
        let mut closing = String::new();
        if !tables.is_empty() {
            closing = format!("\n**Summary**\n{}", code_block(&tables));
        }
        let room = MAX_BYTES.saturating_sub(RESERVED_BYTES + opening.len() + closing.len());
        self.errors.shrink_to(room);
        if self.errors.left_out > 0 {
            self.warnings.shrink_to(0);
        } else {
            self.warnings.shrink_to(room - self.errors.bytes);
        }

        let mut out = opening;
        if self.errors.left_out + self.warnings.left_out > 0 {
            out += &format!(
                "\nLeft out to fit a comment: {} and {}. `-o short` lists every finding.\n",
                count(self.errors.left_out, "error"),
                count(self.warnings.left_out, "warning")
            );
        }
        out += &self.errors.to_markdown("Errors");
        out += &self.warnings.to_markdown("Warnings");
        out + &closing
    }
}

impl Section {
    fn shrink_to(&mut self, bytes: usize) {
        while self.bytes > bytes
            && let Some(block) = self.blocks.pop()
        {
            self.bytes -= block.text.len();
            self.left_out += block.findings;
        }
    }

    fn to_markdown(&self, heading: &str) -> String {
        if self.blocks.is_empty() {
            return String::new();
        }
        let blocks: String = self.blocks.iter().map(|block| &*block.text).collect();
        format!("\n**{heading}**\n{blocks}")
    }
}

/// The verdict, and all that limits it.
fn opening(summary: &Summary) -> String {
    let verdict = if !summary.is_complete() {
        "could not finish"
    } else if summary.total.errors > 0 {
        "failed"
    } else {
        "passed"
    };
    let mut out = format!("### installplan check {verdict}\n\n{}\n", summary.counts());
    if let Some(failure) = &summary.failure {
        out += &code_block(&failure.render());
    }
    let remarks = summary.remarks();
    if !remarks.is_empty() {
        out += &code_block(&remarks);
    }
    out
}

/// The text without its styles, in a fence that nothing in it can close.
fn code_block(styled: &str) -> String {
    let plain = anstream::adapter::strip_str(styled).to_string();
    let mut lines = Vec::new();
    // Printing would escape these too, but only after the size has been measured.
    for line in without_commands(plain.trim_end()).lines() {
        lines.push(shortened(line, MAX_LINE_BYTES));
    }
    let body = shortened(&lines.join("\n"), MAX_BLOCK_BYTES);
    let backticks = body.split(|character| character != '`').map(str::len);
    let fence = "`".repeat(MIN_FENCE.max(backticks.max().unwrap_or(0) + 1));
    format!("\n{fence}text\n{body}\n{fence}\n")
}

fn shortened(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    format!("{} … (cut)", &text[..text.floor_char_boundary(bytes)])
}
