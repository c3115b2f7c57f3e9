//! What OLM and a catalog build refuse, or silently lose.

mod metadata;
mod objects;
mod requirements;
mod webhooks;

use super::Subject;

pub(super) const RULES: &[fn(&Subject<'_>)] = &[
    metadata::annotations,
    metadata::channels,
    metadata::versions,
    metadata::edge_to_itself,
    metadata::dependencies,
    metadata::size,
    objects::supported_kinds,
    objects::csv_schema,
    objects::install_modes,
    objects::accounts,
    objects::subject_namespaces,
    requirements::owned_crds,
    requirements::standard_apis,
    requirements::required_apis_and_packages,
    requirements::single_owner,
    webhooks::webhooks,
    webhooks::api_services,
];

impl<'s> Subject<'s> {
    fn bundle(&self) -> Option<&'s crate::bundle::Contents> {
        self.new.release.bundle.as_ref().map(|bundle| &*bundle.0)
    }

    /// If a file could not be read, what seems to be missing may well be in it.
    fn is_complete(&self) -> bool {
        self.bundle().is_some_and(|bundle| !bundle.incomplete)
    }
}
