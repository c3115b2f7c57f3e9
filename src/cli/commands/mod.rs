//! One function for each command.

pub(super) mod check;
#[cfg(feature = "cluster")]
pub(super) mod cluster;
#[cfg(feature = "cluster")]
mod connect;
pub(super) mod diff;
pub(super) mod manual;
pub(super) mod plan;
pub(super) mod verify;
