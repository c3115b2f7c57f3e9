//! The hint for a Subscription whose package, channel or `startingCSV` is not there.

use super::names::list;
use crate::object::closest;
use crate::resolve::namespace::{Subscribed, list_sources};
use crate::resolve::problem::Problem;

pub(super) fn hint(problem: &Problem<'_, '_>, subscribed: &Subscribed) -> String {
    let subscription = &subscribed.subscription;
    let sources = &problem.candidates.namespace.sources;
    let Some(package) = sources[subscribed.source].package(&subscription.package) else {
        let mut others = sources.iter().collect::<Vec<_>>();
        others.retain(|source| source.package(&subscription.package).is_some());
        if !others.is_empty() {
            return format!("take it from {}, which has it", list_sources(others));
        }
        let known = sources[subscribed.source].catalog.packages();
        return match similar(
            subscription.package.as_str(),
            known.map(|name| name.as_str()),
        ) {
            Some(names) => format!("check the package's name; the catalog has {names}"),
            None => "check the package's name, or name a catalog that has it".to_owned(),
        };
    };
    let in_view = problem.candidates.in_view_of(subscribed);
    let (Some(csv), Some((_, head))) = (&subscription.starting_csv, in_view.first()) else {
        let default = &package.default_channel;
        let mut channels = vec![format!("{default} (the default)")];
        channels.extend(
            package
                .channels
                .keys()
                .rev()
                .filter(|name| *name != default)
                .cloned(),
        );
        return format!("choose the channel {}", list(&channels, "or"));
    };
    let mut channels = Vec::new();
    for (name, channel) in &package.channels {
        if channel.entries.contains_key(csv) {
            channels.push(name);
        }
    }
    if !channels.is_empty() {
        return format!(
            "choose the channel {}, which has that CSV",
            list(&channels, "or")
        );
    }
    let names: Vec<&str> = in_view
        .iter()
        .map(|(_, listing)| listing.entry.name().as_str())
        .collect();
    format!(
        "name one of its entries, such as {}; or remove the `startingCSV`, to install {}",
        closest(csv.as_str(), names.iter().copied()).unwrap_or(names[names.len() - 1]),
        head.entry.name()
    )
}

/// The closest name, or else those that have the wanted one in them.
fn similar<'k>(wanted: &str, known: impl Iterator<Item = &'k str>) -> Option<String> {
    let mut known: Vec<&str> = known.collect();
    if let Some(name) = closest(wanted, known.iter().copied()) {
        return Some(name.to_owned());
    }
    known.retain(|name| name.contains(wanted) || wanted.contains(name));
    if known.is_empty() {
        return None;
    }
    Some(list(&known, "and"))
}
