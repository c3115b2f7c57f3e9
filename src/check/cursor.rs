//! A place in an object, from which a rule reads on and reports.
//!
//! A rule starts at an object's root and moves down with [`Cursor::get`], [`Cursor::items`] and
//! [`Cursor::entries`]. The cursor remembers the way, so [`Cursor::fail`] can name the field and
//! find its line. The other methods are the judgements that many rules share.

use std::cell::RefCell;
use std::collections::HashSet;
use std::fmt::Display;
use std::hash::Hash;
use std::ops::RangeInclusive;
use std::rc::Rc;

use serde_json::Value;

use crate::finding::{Code, Finding, Setting};
use crate::object::{FieldPath, Fields, NameRule, Segment, secret, shorten};
use crate::plan::{Origin, Step};

/// What a message says in place of text that may be a secret.
const HIDDEN: &str = "(hidden)";

/// One move of a cursor.
enum Move<'c> {
    Key(&'c str),
    Index(usize),
    /// Stays in place. Messages call this place by the given name, and show paths from here on.
    Context(String),
}

/// The moves from the root to a cursor, as a linked list that cursors share.
struct Trail<'c> {
    last: Move<'c>,
    before: Option<Rc<Trail<'c>>>,
}

/// Where a cursor stands.
#[derive(Default)]
struct Position<'t> {
    /// The path from the object's root.
    path: FieldPath,
    /// The name of the innermost context, if there is one.
    context: Option<&'t str>,
    /// The path from that context, or else from the root.
    path_in_context: FieldPath,
}

impl Position<'_> {
    fn descend(&mut self, segment: Segment) {
        self.path.0.push(segment.clone());
        self.path_in_context.0.push(segment);
    }
}

/// A value in a step's object, and the code under which its faults are reported.
///
/// A value of the wrong type reads as absent, and the methods that judge a value let it pass,
/// because wrong types have a rule of their own.
#[derive(Clone)]
pub(super) struct Cursor<'c> {
    /// Null if the field is absent.
    pub value: &'c Value,
    pub step: &'c Step,
    trail: Option<Rc<Trail<'c>>>,
    code: Code,
    findings: &'c RefCell<Vec<Finding>>,
}

// Moving and reading.
impl<'c> Cursor<'c> {
    /// A cursor at the root of the step's object, as OLM and the API server will see it.
    pub fn new(step: &'c Step, code: Code, findings: &'c RefCell<Vec<Finding>>) -> Self {
        Self {
            value: step.view().value(),
            step,
            trail: None,
            code,
            findings,
        }
    }

    fn moved(&self, last: Move<'c>, value: &'c Value) -> Self {
        let trail = Trail {
            last,
            before: self.trail.clone(),
        };
        Self {
            value,
            trail: Some(Rc::new(trail)),
            ..*self
        }
    }

    /// The member under `key`, whether or not it exists.
    pub fn get(&self, key: &'c str) -> Self {
        self.moved(Move::Key(key), &self.value[key])
    }

    /// The same place, which messages now call `context`, such as "Deployment manager".
    pub fn within(&self, context: String) -> Self {
        self.moved(Move::Context(context), self.value)
    }

    /// The same place, reporting under another code.
    pub fn coded(&self, code: Code) -> Self {
        Self {
            code,
            ..self.clone()
        }
    }

    /// The items of a list.
    pub fn items(&self) -> impl Iterator<Item = Self> + use<'c> {
        let list = self.clone();
        let items = self.value.items().iter().enumerate();
        items.map(move |(index, item)| list.moved(Move::Index(index), item))
    }

    /// The members of a map, sorted by key.
    pub fn entries(&self) -> impl Iterator<Item = (&'c str, Self)> + use<'c> {
        let map = self.clone();
        let entries = self.value.entries();
        entries.map(move |(key, member)| (key, map.moved(Move::Key(key), member)))
    }

    /// The string here, or an empty one.
    pub fn text(&self) -> &'c str {
        self.value.text()
    }

    /// Whether the field exists, and is not an empty string, list or map.
    pub fn is_set(&self) -> bool {
        !self.value.is_blank() && self.value != ""
    }

    /// Whether the field is present and not null.
    pub fn exists(&self) -> bool {
        !self.value.is_null()
    }
}

// Reporting.
impl Cursor<'_> {
    /// Reports this field. `problem` continues a sentence that starts with the field's path.
    pub fn fail(&self, problem: impl Display, hint: impl Into<String>) {
        self.fail_below(&FieldPath::default(), problem, hint);
    }

    /// Reports the field at the path `below` this one.
    pub fn fail_below(&self, below: &FieldPath, problem: impl Display, hint: impl Into<String>) {
        let finding = self.finding(below, problem, hint.into());
        self.findings.borrow_mut().push(finding);
    }

    /// Reports this field, with a hint that is about one of the caller's settings.
    pub fn fail_with_setting(&self, problem: impl Display, hint: &str, setting: Setting) {
        let finding = self.finding(&FieldPath::default(), problem, hint.to_owned());
        self.findings
            .borrow_mut()
            .push(finding.with_setting(setting));
    }

    fn finding(&self, below: &FieldPath, problem: impl Display, hint: String) -> Finding {
        let position = self.position();
        let owner = match position.context {
            Some(context) => context.to_owned(),
            None => describe_object(self.step),
        };
        let mut shown_path = position.path_in_context.join(below);
        if self.step.is_secret() {
            hide_unsafe_keys(&mut shown_path);
        }
        let message = if shown_path.0.is_empty() {
            format!("{owner} {problem}")
        } else {
            format!("{owner}: `{shown_path}` {problem}")
        };
        let path = position.path.join(below);
        self.step.finding(self.code, &path, message, hint)
    }

    /// Replays the trail from the root.
    fn position(&self) -> Position<'_> {
        let newest_first: Vec<_> =
            std::iter::successors(self.trail.as_deref(), |trail| trail.before.as_deref()).collect();
        let mut position = Position::default();
        for trail in newest_first.into_iter().rev() {
            match &trail.last {
                Move::Key(key) => position.descend(Segment::from(*key)),
                Move::Index(index) => position.descend(Segment::Index(*index)),
                Move::Context(name) => {
                    position.context = Some(name);
                    position.path_in_context = FieldPath::default();
                }
            }
        }
        position
    }
}

/// In a Secret, a key that is not well formed may hold a value.
fn hide_unsafe_keys(path: &mut FieldPath) {
    for segment in &mut path.0 {
        if let Segment::Key(key) = segment
            && !secret::is_safe_key(key)
        {
            HIDDEN.clone_into(key);
        }
    }
}

/// The author never wrote a generated object's name, so it is described by its source.
fn describe_object(step: &Step) -> String {
    match step.origin() {
        Origin::Generated { field } => format!("the {} generated from {field}", step.object().kind),
        _ => step.object().to_string(),
    }
}

// Judgements that many rules share.
impl<'c> Cursor<'c> {
    /// Reports the field if it exists. `why` continues "is not allowed".
    pub fn forbid(&self, why: &str) {
        if self.exists() {
            self.fail(format!("is not allowed {why}"), "remove it");
        }
    }

    /// Reports the field if it is missing or empty.
    pub fn required(&self, hint: &str) -> &Self {
        if !self.is_set() {
            self.fail("is missing or empty", hint);
        }
        self
    }

    /// Reports a string that is not listed. An empty one passes, as the server fills in a default.
    pub fn one_of(&self, allowed: &[&str]) {
        let text = self.text();
        if !text.is_empty() && !allowed.contains(&text) {
            self.fail(
                format!("is `{}`, which is unknown", shorten(text, 80)),
                format!("use one of {}", allowed.join(", ")),
            );
        }
    }

    /// Reports a string that is missing or not listed.
    pub fn required_one_of(&self, allowed: &[&str]) {
        self.required(&format!("set it to one of {}", allowed.join(", ")));
        self.one_of(allowed);
    }

    /// Reports a name that breaks the rule. An empty one passes.
    pub fn named(&self, rule: NameRule) {
        // A snapshot's Secret has a digest in place of most values.
        let is_hidden = self.step.redacted && secret::is_digest(self.value);
        if !self.text().is_empty() && !is_hidden {
            self.judge_name("is", self.text(), rule);
        }
    }

    /// Reports a name that is missing or breaks the rule.
    pub fn required_name(&self, rule: NameRule) {
        self.required(&format!("use {}", rule.description()));
        self.named(rule);
    }

    /// Reports this field if `name` breaks the rule. `verb` says how the field leads to the name,
    /// such as "has the key".
    pub fn judge_name(&self, verb: &str, name: &str, rule: NameRule) {
        if !rule.allows(name) {
            let may_be_secret = self.step.is_secret() && name != self.step.real_id().name;
            let problem = if may_be_secret {
                format!("{verb} {HIDDEN}, which is not allowed")
            } else {
                let shown = shorten(name, 260);
                format!(
                    "{verb} `{shown}` ({} characters), which is not allowed",
                    name.len()
                )
            };
            self.fail(problem, format!("use {}", rule.description()));
        }
    }

    /// Reports a whole number outside the range.
    pub fn in_range(&self, range: RangeInclusive<i64>) {
        let Some(number) = self.value.as_i64() else {
            return;
        };
        if range.contains(&number) {
            return;
        }
        let hint = match *range.end() {
            i64::MAX => format!("use {} or more", range.start()),
            end => format!("use {} to {end}", range.start()),
        };
        self.fail(format!("is {number}, which is out of range"), hint);
    }

    /// Reports a whole number below `minimum`.
    pub fn at_least(&self, minimum: i64) {
        self.in_range(minimum..=i64::MAX);
    }

    /// Reports each item whose key an earlier item has. Items without a key pass.
    pub fn unique_by<K: Hash + Eq + Display>(&self, key_of: impl Fn(&'c Value) -> Option<K>) {
        let mut seen = HashSet::new();
        for item in self.items() {
            let Some(key) = key_of(item.value) else {
                continue;
            };
            if seen.contains(&key) {
                item.fail(
                    format!("repeats `{key}`"),
                    "remove or change one of the two",
                );
            }
            seen.insert(key);
        }
    }

    /// Reports each item that has the same string in `field` as an earlier item.
    pub fn unique(&self, field: &'c str) {
        self.unique_by(|item| item[field].as_str().filter(|text| !text.is_empty()));
    }

    /// Reports a map that does not have exactly one of the members.
    pub fn exactly_one_of(&self, members: &[&str]) {
        let present = members.iter().filter(|&&key| !self.value[key].is_null());
        let count = present.count();
        if count != 1 {
            self.fail(
                format!("has {count} of {}", members.join(", ")),
                "give it exactly one of them",
            );
        }
    }
}
