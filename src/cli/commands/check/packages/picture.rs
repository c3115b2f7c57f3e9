//! What `graph --upgrades` needs to know of a package that has been checked.

use super::channels::Channels;
use super::hops::Verdicts;
use super::shelf::Shelf;
use crate::PackageName;
use crate::cli::render::upgrade_graph::{ChannelPicture, HopState, Node, Standing};
use crate::upgrades::Routes;

pub(super) fn of(
    package: &PackageName,
    channels: &Channels,
    shelf: &Shelf<'_>,
    verdicts: &Verdicts,
) -> Vec<ChannelPicture> {
    let mut pictures = Vec::new();
    for routes in &channels.present {
        let mut title = format!("{package}, channel {}", routes.channel.name);
        if let Some(template) = &routes.channel.template {
            title += &format!(" in {template}");
        }
        let positions = 0..routes.stops.len();
        let nodes = positions.map(|position| node(routes, position, shelf, verdicts));
        pictures.push(ChannelPicture {
            title,
            nodes: nodes.collect(),
        });
    }
    pictures
}

fn node(routes: &Routes, position: usize, shelf: &Shelf<'_>, verdicts: &Verdicts) -> Node {
    let stop = &routes.stops[position];
    let hop = match (stop.next, &stop.blocked) {
        (Some(next), _) => {
            let state = match verdicts.0.get(&routes.hop(position, next)) {
                Some(codes) if codes.is_empty() => HopState::Passes,
                Some(codes) => HopState::Fails(codes.clone()),
                None => HopState::NotChecked,
            };
            Some((next, state))
        }
        (None, Some((target, _))) => Some((*target, HopState::Blocked)),
        (None, None) => None,
    };
    let standing = if routes.channel.head() == Some(position) {
        Standing::Head
    } else if !routes.is_member(position) {
        Standing::FromOtherChannel
    } else if hop.is_none() {
        Standing::Stranded
    } else {
        Standing::Member
    };
    let version = shelf.versions.get(&stop.entry.name);
    Node {
        name: stop.entry.name.clone(),
        standing,
        has_errors: version.is_some_and(|version| version.has_errors),
        hop,
    }
}
