//! Turns the library's results into what the commands print.
//!
//! Each module takes one kind of result and returns its text; only `report` writes as it goes.
//! Whatever came from a bundle passes through `terminal::safe` or a format's own escaping.

pub(super) mod diff;
pub(super) mod findings;
pub(super) mod graph;
pub(super) mod report;
pub(super) mod resolution;
pub(super) mod table;
pub(super) mod upgrade_graph;
