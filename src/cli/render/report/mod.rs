//! The output of `check`.
//!
//! A [`Report`] writes findings as they arrive, or holds a bounded number of them, so that a catalog
//! needs no more memory than a package. That is why the start and the end of the JSON formats are
//! written by hand.

mod github;
mod groups;
mod json;
mod markdown;
mod sarif;
mod summary;
mod versions;

pub(in crate::cli) use summary::{BaselineSummary, Summary};

use crate::cli::args::CheckFormat;
use crate::cli::flags::with_flags;
use crate::cli::reported::{Outcome, Reported};
use crate::cli::{Failure, terminal};
use github::Annotations;
use groups::Groups;
use json::{JsonList, JsonReport};
use markdown::Comment;

pub(in crate::cli) struct Report(Writer);

enum Writer {
    Text(Groups),
    Short,
    Markdown(Groups, Comment),
    Json(JsonReport),
    Sarif(JsonList),
    Github(Annotations),
}

impl Report {
    pub fn begin(format: CheckFormat) -> Result<Self, Failure> {
        Ok(Self(match format {
            CheckFormat::Text => Writer::Text(Groups::default()),
            CheckFormat::Short => Writer::Short,
            CheckFormat::Markdown => Writer::Markdown(Groups::default(), Comment::default()),
            CheckFormat::Json => Writer::Json(JsonReport::begin()?),
            CheckFormat::Sarif => Writer::Sarif(JsonList::begin(&sarif::opening())?),
            CheckFormat::Github => Writer::Github(Annotations::new()),
        }))
    }

    /// Call this before the outcome's findings are added.
    pub fn add_checked(&mut self, outcome: &Outcome) -> Result<(), Failure> {
        match &mut self.0 {
            Writer::Json(report) => report.add_checked(outcome),
            Writer::Text(groups) | Writer::Markdown(groups, _) if groups.end_before(outcome) => {
                self.write_groups()?;
            }
            _ => {}
        }
        Ok(())
    }

    pub fn add(&mut self, mut reported: Reported) -> Result<(), Failure> {
        let settings = std::mem::take(&mut reported.finding.settings);
        reported.finding.hint = with_flags(&reported.finding.hint, &settings);
        match &mut self.0 {
            Writer::Text(groups) | Writer::Markdown(groups, _) => {
                groups.add(reported);
                Ok(())
            }
            Writer::Short => terminal::print(&one_line(&reported)),
            Writer::Json(report) => report.add(&reported),
            Writer::Sarif(results) => results.add(&sarif::result(&reported)),
            Writer::Github(annotations) => annotations.add(&reported),
        }
    }

    pub fn end(mut self, summary: &Summary) -> Result<(), Failure> {
        self.write_groups()?;
        match self.0 {
            Writer::Text(_) | Writer::Short => Ok(()),
            Writer::Markdown(_, comment) => terminal::print(&comment.finish(summary)),
            Writer::Json(report) => report.end(summary),
            Writer::Sarif(_) => terminal::print(&sarif::closing(summary)),
            Writer::Github(annotations) => annotations.end(),
        }
    }

    fn write_groups(&mut self) -> Result<(), Failure> {
        match &mut self.0 {
            Writer::Text(groups) => {
                for group in groups.take() {
                    terminal::show(&group.to_text())?;
                }
            }
            Writer::Markdown(groups, comment) => {
                for group in groups.take() {
                    comment.add(&group);
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// The finding's file, or else its bundle.
fn file_of(reported: &Reported) -> Option<&str> {
    let source = reported.bundle.as_ref().map(|bundle| &*bundle.source);
    reported.finding.file.as_deref().or(source)
}

/// Such as `csv.yaml:3`.
fn place_of(reported: &Reported) -> Option<String> {
    let file = file_of(reported)?;
    Some(match reported.finding.line {
        Some(line) => format!("{file}:{line}"),
        None => file.to_owned(),
    })
}

/// Such as `csv.yaml:3: error[immutable-field]: MESSAGE (upgrade from a.v1 to a.v2)`.
fn one_line(reported: &Reported) -> String {
    let finding = &reported.finding;
    let mut line = String::new();
    if let Some(place) = place_of(reported) {
        line += &format!("{place}: ");
    }
    line += &format!(
        "{}[{}]: {}",
        finding.severity, finding.code, finding.message
    );
    if let Some(upgrade) = versions::upgrade(reported) {
        line += &format!(" (upgrade {upgrade})");
    }
    format!("{}\n", terminal::safe(&line))
}

/// For the formats that have one field for all that a finding says.
fn whole_message(reported: &Reported) -> String {
    let mut message = reported.finding.message.clone();
    if let Some(upgrade) = versions::upgrade(reported) {
        message += &format!("\nUpgrade: {upgrade}");
    }
    format!("{message}\nHint: {}", reported.finding.hint)
}
