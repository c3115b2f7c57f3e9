//! Judges an object that was read from the cluster: whether it is as desired, and whether it is
//! ready. There is no I/O here.

mod equality;
mod readiness;

pub(super) use equality::{comparable, our_fields, same, satisfies};
pub(super) use readiness::{condition, is_ready};
