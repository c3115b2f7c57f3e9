//! Results as text. Whatever came from a bundle passes through `terminal::safe` or a format's own escaping.

pub(super) mod diff;
mod diff_fields;
pub(super) mod findings;
pub(super) mod graph;
pub(super) mod report;
pub(super) mod table;
