//! Chooses bundles from catalogs for a namespace's Subscriptions, as OLM's resolver does.
//!
//! [`Resolver::resolve`] calls the stages in turn, and does no I/O:
//!
//! ```text
//! namespace -> candidates -> problem -> search -> resolution
//!                               └─> no solution -> explanation
//! ```
//!
//! - `namespace` settles what each Subscription looks at, and what is installed.
//! - `candidates` lists the installed CSVs and the channels' entries in OLM's order.
//! - `problem` follows the requirements, and states all that a solution must satisfy as facts.
//! - `solver` answers one question: can these facts hold together with these choices?
//! - `search` makes OLM's choices, and `explain` finds the facts that rule something out.

mod candidates;
#[cfg(feature = "cel")]
mod cel;
mod error;
mod explain;
mod namespace;
mod plan;
mod predicate;
mod problem;
mod resolution;
mod resolver;
mod search;
mod solver;
mod subscription;
#[cfg(test)]
mod tests;
mod warnings;
mod work;

pub use error::{Explanation, ResolveError};
pub(crate) use resolution::Member;
pub use resolution::{Chosen, HeldBack, Resolution};
pub use resolver::Resolver;
pub use subscription::Subscription;
