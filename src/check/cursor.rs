//! A place in an object, from which a rule reads on and reports.

use std::cell::RefCell;
use std::collections::HashSet;
use std::fmt::Display;
use std::hash::Hash;
use std::ops::RangeInclusive;
use std::rc::Rc;

use serde_json::Value;

use crate::finding::{Code, Finding};
use crate::object::{FieldPath, Fields, NameRule, Segment, shorten};
use crate::plan::{Origin, Step};

enum Mark<'c> {
    Key(&'c str),
    Index(usize),
    /// Messages start here, under this name.
    Context(String),
}

struct Trail<'c> {
    mark: Mark<'c>,
    parent: Option<Rc<Trail<'c>>>,
}

/// A value of the wrong type reads as absent, and the methods that judge a value let it pass: types have their own rule.
#[derive(Clone)]
pub(super) struct Cursor<'c> {
    pub value: &'c Value,
    pub step: &'c Step,
    trail: Option<Rc<Trail<'c>>>,
    code: Code,
    findings: &'c RefCell<Vec<Finding>>,
}

impl<'c> Cursor<'c> {
    pub fn new(step: &'c Step, code: Code, findings: &'c RefCell<Vec<Finding>>) -> Self {
        Self {
            value: step.manifest(),
            step,
            trail: None,
            code,
            findings,
        }
    }

    fn moved(&self, mark: Mark<'c>, value: &'c Value) -> Self {
        Self {
            value,
            trail: Some(Rc::new(Trail {
                mark,
                parent: self.trail.clone(),
            })),
            ..*self
        }
    }

    pub fn get(&self, key: &'c str) -> Self {
        self.moved(Mark::Key(key), &self.value[key])
    }

    pub fn within(&self, context: String) -> Self {
        self.moved(Mark::Context(context), self.value)
    }

    pub fn coded(&self, code: Code) -> Self {
        Self {
            code,
            ..self.clone()
        }
    }

    pub fn items(&self) -> impl Iterator<Item = Self> + use<'c> {
        let list = self.clone();
        self.value
            .items()
            .iter()
            .enumerate()
            .map(move |(index, item)| list.moved(Mark::Index(index), item))
    }

    pub fn entries(&self) -> impl Iterator<Item = (&'c str, Self)> + use<'c> {
        let map = self.clone();
        self.value
            .entries()
            .map(move |(key, member)| (key, map.moved(Mark::Key(key), member)))
    }

    pub fn text(&self) -> &'c str {
        self.value.text()
    }

    /// Whether Go would hold anything but a zero value here.
    pub fn is_set(&self) -> bool {
        !self.value.is_blank() && self.value != ""
    }

    pub fn exists(&self) -> bool {
        !self.value.is_null()
    }

    /// `problem` continues a sentence that starts with the field's path.
    pub fn fail(&self, problem: impl Display, hint: impl Into<String>) {
        self.fail_below(&FieldPath::default(), problem, hint);
    }

    pub fn fail_below(&self, below: &FieldPath, problem: impl Display, hint: impl Into<String>) {
        let (mut segments, mut context) = (Vec::new(), None);
        for trail in std::iter::successors(self.trail.as_deref(), |trail| trail.parent.as_deref()) {
            match &trail.mark {
                Mark::Key(key) => segments.push(Segment::from(*key)),
                Mark::Index(index) => segments.push(Segment::Index(*index)),
                Mark::Context(name) => _ = context.get_or_insert((name, segments.len())),
            }
        }
        segments.reverse();
        let shown =
            FieldPath(segments[context.map_or(0, |(_, depth)| segments.len() - depth)..].to_vec())
                .join(below);
        let owner = match (context, self.step.origin()) {
            (Some((name, _)), _) => name.clone(),
            (None, Origin::Generated { field }) => {
                format!("the {} generated from {field}", self.step.object().kind)
            }
            (None, _) => self.step.object().to_string(),
        };
        let message = if shown.0.is_empty() {
            format!("{owner} {problem}")
        } else {
            format!("{owner}: `{shown}` {problem}")
        };
        self.findings.borrow_mut().push(self.step.finding(
            self.code,
            &FieldPath(segments).join(below),
            message,
            hint,
        ));
    }

    pub fn forbid(&self, why: &str) {
        if self.exists() {
            self.fail(format!("is not allowed {why}"), "remove it");
        }
    }

    pub fn required(&self, hint: &str) -> &Self {
        if !self.is_set() {
            self.fail("is missing or empty", hint);
        }
        self
    }

    /// Lets an empty value pass, as the server fills in a default.
    pub fn one_of(&self, allowed: &[&str]) {
        if !self.text().is_empty() && !allowed.contains(&self.text()) {
            self.fail(
                format!("is `{}`, which is unknown", shorten(self.text(), 80)),
                format!("use one of {}", allowed.join(", ")),
            );
        }
    }

    pub fn required_one_of(&self, allowed: &[&str]) {
        self.required(&format!("set it to one of {}", allowed.join(", ")))
            .one_of(allowed);
    }

    /// Lets an empty name pass.
    pub fn named(&self, rule: NameRule) {
        if !self.text().is_empty() {
            self.judge_name("is", self.text(), rule);
        }
    }

    pub fn required_name(&self, rule: NameRule) {
        self.required(&format!("use {}", rule.description()))
            .named(rule);
    }

    pub fn judge_name(&self, verb: &str, name: &str, rule: NameRule) {
        if !rule.allows(name) {
            let problem = format!(
                "{verb} `{}` ({} characters), which is not allowed",
                shorten(name, 260),
                name.len()
            );
            self.fail(problem, format!("use {}", rule.description()));
        }
    }

    pub fn in_range(&self, range: RangeInclusive<i64>) {
        if let Some(number) = self.value.as_i64().filter(|number| !range.contains(number)) {
            let hint = match *range.end() {
                i64::MAX => format!("use {} or more", range.start()),
                end => format!("use {} to {end}", range.start()),
            };
            self.fail(format!("is {number}, which is out of range"), hint);
        }
    }

    /// Reports each item whose key an earlier item has. `None` is no key.
    pub fn unique_by<K: Hash + Eq + Display>(&self, key: impl Fn(&'c Value) -> Option<K>) {
        let mut seen = HashSet::new();
        for item in self.items() {
            if let Some(repeated) = key(item.value).and_then(|key| seen.replace(key)) {
                item.fail(
                    format!("repeats `{repeated}`"),
                    "remove or change one of the two",
                );
            }
        }
    }

    pub fn unique(&self, field: &'c str) {
        self.unique_by(|item| item[field].as_str().filter(|text| !text.is_empty()));
    }

    /// Reports unless exactly one of the members is present.
    pub fn exactly_one_of(&self, members: &[&str]) {
        let count = members
            .iter()
            .filter(|member| !self.value[**member].is_null())
            .count();
        if count != 1 {
            self.fail(
                format!("has {count} of {}", members.join(", ")),
                "give it exactly one of them",
            );
        }
    }
}
