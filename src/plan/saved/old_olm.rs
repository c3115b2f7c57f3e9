//! Recognises the plans of OLM before v0.27, which names generated roles by another hash.

use crate::finding::{Code, Finding, Place};
use crate::object::kinds::RBAC;
use crate::object::path;

/// That hash is a 32-bit number in decimal, with each digit replaced by one of these.
const DIGITS: &str = "456789bcdf";
const MAX_NAME_BYTES: usize = 63;

/// Whether such a version would give this name to a role or binding of the CSV.
pub(super) fn has_named(group: &str, name: &str, csv: &str) -> bool {
    let Some((base, hash)) = name.rsplit_once('-') else {
        return false;
    };
    let is_hash = (5..=10).contains(&hash.len()) && hash.chars().all(|c| DIGITS.contains(c));
    let is_cut_short = name.len() == MAX_NAME_BYTES && csv.starts_with(base);
    group == RBAC && is_hash && !csv.is_empty() && (base.starts_with(csv) || is_cut_short)
}

pub(super) fn finding(name: &str, place: &Place) -> Finding {
    let message = format!(
        "the plan seems to be from OLM before v0.27, which names generated roles such as {name} \
         by another hash"
    );
    let hint = "no plan that is made here can match it; upgrade OLM, or review and approve the \
                plan with kubectl";
    place.locate(&path![], Finding::new(Code::OlmTooOld, message, hint))
}
