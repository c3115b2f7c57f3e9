//! Looks for an edge with which clusters would not make a hop that fails.

use super::{Footprints, Hop, Routes, legacies};

/// Each trial compares two bundles, so only the nearest versions and the head are tried.
const NEAREST_TRIED: usize = 3;

/// Advice for the hop from the stop `from`, which fails.
///
/// `fails` knows the hops that have been checked, and `would_pass` checks any other.
pub(crate) fn detour(
    routes: &Routes,
    from: usize,
    footprints: &Footprints,
    fails: &dyn Fn(&Hop) -> bool,
    would_pass: &dyn Fn(&Hop) -> bool,
) -> Option<String> {
    let old = &routes.stops[from].entry;
    let failing = routes.stops[from].next?;
    let version = old.version.as_ref()?;
    let works = |to: usize| {
        to != from
            && would_pass(&routes.hop(from, to))
            && !loses_own_storage(routes, from, to, footprints)
    };

    // An entry that is further along the route is one that OLM prefers.
    let later: Vec<usize> = routes.onward(failing).skip(1).collect();
    let nearest = later.iter().take(NEAREST_TRIED);
    let mut tried = nearest.chain(later.iter().skip(NEAREST_TRIED).next_back());
    if let Some(&to) = tried.find(|&&to| works(to)) {
        let name = routes.name(to);
        return Some(format!(
            "an upgrade straight to {name} passes, so put {version} in its `skipRange`"
        ));
    }

    let others = routes.channel.candidates(old).filter(|&to| to != failing);
    let mut others: Vec<usize> = others.collect();
    // The smallest step is the likeliest to pass.
    others.reverse();
    for to in others.into_iter().take(NEAREST_TRIED) {
        let reaches_head = routes.onward(to).last() == routes.channel.head();
        let mut hops = routes.onward(to).filter_map(|stop| routes.hop_from(stop));
        if reaches_head && !hops.any(|hop| fails(&hop)) && works(to) {
            return Some(format!(
                "the way through {} passes, so take {version} out of the `skipRange` and `skips` \
                 of the entries after that",
                routes.name(to)
            ));
        }
    }

    if later.is_empty() {
        return None;
    }
    Some(format!(
        "if {} is published, mend that in a new version with {version} in its `skipRange`",
        routes.name(failing)
    ))
}

/// Whether a later hop would then be refused for a version that `from` has stored.
fn loses_own_storage(routes: &Routes, from: usize, to: usize, footprints: &Footprints) -> bool {
    let legacies = legacies([&routes.redirected(from, to)], footprints);
    let mut lost = legacies
        .values()
        .flat_map(|each| each.lost_versions.values());
    lost.any(|storers| storers.unmigrated.contains(routes.name(from)))
}
