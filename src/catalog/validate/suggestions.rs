//! "Did you mean" within a limit of work, since each of many faults could be held to many names.

use crate::object::closest;

/// How many pairs of letters are compared for one catalog.
const MAX_WORK: usize = 50_000_000;

#[derive(Default)]
pub(super) struct Suggestions {
    work: usize,
}

impl Suggestions {
    pub fn closest<'k>(
        &mut self,
        wanted: &str,
        known: impl ExactSizeIterator<Item = &'k str>,
    ) -> Option<&'k str> {
        // Even the shortest names take some time to set up.
        let length = wanted.len().max(16);
        let work = known.len().saturating_mul(length).saturating_mul(length);
        if work > MAX_WORK - self.work {
            return None;
        }
        self.work += work;
        closest(wanted, known)
    }
}
