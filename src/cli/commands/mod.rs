//! One function for each command.

pub(super) mod check;
#[cfg(feature = "cluster")]
pub(super) mod cluster;
pub(super) mod config_map;
#[cfg(feature = "cluster")]
mod connect;
pub(super) mod diff;
pub(super) mod explain;
pub(super) mod fingerprint;
pub(super) mod graph;
pub(super) mod manual;
pub(super) mod plan;
pub(super) mod resolve;
pub(super) mod verify;
