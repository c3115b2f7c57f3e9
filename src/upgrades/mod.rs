//! The upgrades that clusters really make in one package, and what goes wrong along them.
//!
//! ```text
//! catalog or folder -> channels -> routes -> hops, each with its legacy -> findings
//! ```
//!
//! - `channel` has a channel's entries, and OLM's order of preference among them. `folder` builds
//!   channels where there is no catalog.
//! - `routes` says where a cluster goes next from each entry. `availability` asks the resolver
//!   whether it can.
//! - `legacy` follows the routes with what each version leaves on a cluster, its `footprint`.
//! - `hop` runs the upgrade rules over one hop, `dead_ends` finds where routes stop short, and
//!   `detour` looks for an edge that would avoid a failing hop.
//! - `mismatch` holds a catalog's entry to its bundle.
//!
//! Nothing here reads a bundle. The caller does, when a hop is due.

mod availability;
mod channel;
mod dead_ends;
mod detour;
mod folder;
mod folder_files;
mod footprint;
mod hop;
mod legacy;
mod mismatch;
mod routes;

pub(crate) use availability::{Availability, Catalogs};
pub(crate) use channel::{Channel, Entry};
pub(crate) use dead_ends::{DeadEnd, dead_ends};
pub(crate) use detour::detour;
pub(crate) use folder::{FolderBundle, channels_of_folder};
pub(crate) use folder_files::{Release, UpdateGraph};
pub(crate) use footprint::{Footprint, Footprints};
pub(crate) use hop::{Hop, HopFinding, check_hop};
pub(crate) use legacy::{Legacy, legacies};
pub(crate) use mismatch::{mismatches, other_name};
pub(crate) use routes::Routes;
