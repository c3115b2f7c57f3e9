//! Reports where the routes stop short of the head, and where they could not be followed.

use std::collections::{BTreeSet, HashSet};

use super::channels::Channels;
use super::hops::Verdicts;
use super::shelf::{Origin, Shelf};
use crate::cli::reported::{Checked, Omission, Outcome, Reported};
use crate::finding::{Code, Finding, Setting};
use crate::object::{FieldPath, path};
use crate::upgrades::{self, Channel, Entry, Routes};
use crate::{CsvName, Edges};

pub(super) fn report(
    channels: &Channels,
    shelf: &Shelf<'_>,
    verdicts: &Verdicts,
    outcome: &mut Outcome,
) {
    let mut gaps = Gaps {
        channels,
        shelf,
        verdicts,
        outcome,
        explained: HashSet::new(),
        said: HashSet::new(),
    };
    for routes in &channels.present {
        gaps.dead_ends(routes);
    }
    gaps.missing_predecessors();
    gaps.unread_siblings();
    gaps.unfollowed_paths();
    gaps.first_installs_only();
    gaps.onward_upgrades();
    let switches = channels.switches.iter().map(|_| Omission::ChannelSwitch);
    outcome.omissions.extend(switches);
}

struct Gaps<'g> {
    channels: &'g Channels,
    shelf: &'g Shelf<'g>,
    verdicts: &'g Verdicts,
    outcome: &'g mut Outcome,
    /// The versions of which it has been said why an upgrade to them is not checked.
    explained: HashSet<&'g CsvName>,
    /// The messages about dead ends so far.
    said: HashSet<String>,
}

impl<'g> Gaps<'g> {
    fn dead_ends(&mut self, routes: &'g Routes) {
        let dead_ends = upgrades::dead_ends(routes);
        if dead_ends.is_empty() {
            return;
        }
        // Of the siblings that are stranded, only those count that the named bundles strand.
        let mut earlier = routes.channel.entries.clone();
        earlier.retain(|entry| !self.shelf.is_reported(&entry.name));
        let earlier = Routes::new(Channel::new("", earlier), &[], &self.channels.availability);
        let mut known = HashSet::new();
        for dead_end in upgrades::dead_ends(&earlier) {
            known.extend(dead_end.positions().map(|position| earlier.name(position)));
        }

        for dead_end in dead_ends {
            let names = Vec::from_iter(dead_end.positions().map(|position| routes.name(position)));
            let blocked_target = dead_end.blocked_target;
            // The finding is about the first of these that is reported on.
            let mut about = Vec::from_iter(blocked_target);
            about.extend(dead_end.positions());
            if names.iter().any(|name| !known.contains(name)) {
                about.extend((0..routes.channel.entries.len()).rev());
            }
            let mut about = about.into_iter().map(|each| &routes.stops[each].entry);
            let Some(entry) = about.find(|each| self.shelf.is_reported(&each.name)) else {
                continue;
            };
            let name = routes.name(dead_end.position);
            // Another template or channel may have the same dead end.
            if !self.said.insert(dead_end.finding.message.clone()) {
                continue;
            }
            let mut reported = self.about(entry, dead_end.finding);
            if self.shelf.package.listings.is_empty() {
                reported.finding.hint += "; if the catalog has such an edge, give the catalog";
                reported.finding = reported.finding.with_setting(Setting::Catalog);
            }
            let is_this = |other: &Routes| std::ptr::eq(other, routes);
            reported.starting_versions =
                self.verdicts
                    .starting_versions(self.channels, names, is_this);
            if let Some(target) = blocked_target.map(|each| routes.name(each)) {
                if *target == entry.name {
                    reported.from = self.shelf.checked(name);
                }
                self.explained.insert(target);
                self.outcome.omissions.push(Omission::BlockedUpgrade);
            }
            self.outcome.findings.push(reported);
        }
    }

    /// A cluster may have a version that an edge names, although the package has it no more.
    fn missing_predecessors(&mut self) {
        let earlier = self.shelf.context.given.earlier;
        let mut known: HashSet<&CsvName> = self
            .channels
            .entries
            .iter()
            .map(|each| &each.name)
            .collect();
        for routes in self.channels.all() {
            for entry in routes.channel.chain() {
                if !self.shelf.is_reported(&entry.name) {
                    continue;
                }
                for name in entry.named_predecessors() {
                    if !earlier.has_csv(name) && known.insert(name) {
                        let cause = format!("from {name} is not checked, because that bundle");
                        self.not_found(entry, &cause);
                    }
                }
                // A range need not hold any version. But it does if the older ones are elsewhere.
                if let Some(range) = &entry.edges.skip_range
                    && self.channels.entries.len() == 1
                    && self.shelf.package.listings.is_empty()
                    && !earlier.has_package(&self.shelf.package.name)
                    && !self.explained.contains(&entry.name)
                {
                    let cause = format!("from `{range}` is not checked, because such a bundle");
                    self.not_found(entry, &cause);
                }
            }
        }
    }

    fn not_found(&mut self, entry: &'g Entry, cause: &str) {
        let message = format!("the upgrade {cause} was not found");
        let hint = "give the folder that holds the package's earlier bundles, or its catalog";
        let mut finding = Finding::new(Code::UpgradeNotChecked, message, hint);
        finding = finding.with_setting(Setting::Bundles);
        if self.shelf.package.listings.is_empty() {
            finding = finding.with_setting(Setting::Catalog);
        } else {
            finding.hint = "give the folder that holds it, unless no cluster has it".to_owned();
        }
        self.explained.insert(&entry.name);
        self.outcome.findings.push(self.about(entry, finding));
        self.outcome.omissions.push(Omission::UpgradeWithoutBundle);
    }

    /// Without a catalog, it is unknown which version such a bundle is, and what upgrades it.
    fn unread_siblings(&mut self) {
        if !self.shelf.package.listings.is_empty() {
            return;
        }
        for (origin, findings) in &self.shelf.unread {
            let message =
                "this bundle of the package cannot be read, so no upgrade from it is checked";
            let cause = findings.iter().find(|each| each.is_error());
            let hint = format!("mend it: {}", cause.map_or("", |each| &each.message));
            let finding = Finding::new(Code::UpgradeNotChecked, message, hint);
            self.outcome
                .findings
                .push(finding.in_file(origin.label()).into());
            self.outcome.omissions.push(Omission::UpgradeWithoutBundle);
        }
    }

    /// The versions further back on a path, which have no finding of their own.
    fn unfollowed_paths(&mut self) {
        let shelf = self.shelf;
        let mut unknown = self.channels.on_the_way_to(|name| shelf.is_reported(name));
        unknown.retain(|name| !shelf.is_reported(name) && !shelf.footprints.contains_key(*name));
        for routes in self.channels.all() {
            for hop in routes.hops() {
                if shelf.is_reported(&hop.to) {
                    unknown.remove(&hop.from);
                }
            }
        }
        for name in unknown {
            let message = format!(
                "what {name} leaves on a cluster is unknown, because its bundle could not be had"
            );
            let hint = "give the folder that holds it, so that the paths from it are followed";
            let finding = Finding::new(Code::UpgradeNotChecked, message, hint);
            let finding = shelf.at_edges_of(name, finding.with_setting(Setting::Bundles));
            self.outcome.findings.push(finding.into());
        }
    }

    /// A head to which nothing leads may be a first release, or may have lost its edges.
    fn first_installs_only(&mut self) {
        let mut heads = BTreeSet::new();
        for routes in &self.channels.present {
            heads.extend(routes.channel.head().map(|head| routes.name(head)));
        }
        for routes in self.channels.all() {
            for next in routes.stops.iter().filter_map(|stop| stop.next) {
                heads.remove(routes.name(next));
            }
        }
        for (_, new) in &self.outcome.upgrades {
            heads.retain(|name| new.csv.as_ref() != Some(name));
        }
        for name in heads {
            if self.shelf.is_reported(name) && !self.explained.contains(name) {
                self.outcome.omissions.push(Omission::NoPredecessor);
            }
        }
    }

    /// A backport is older than the head, so its clusters have a hop ahead that nobody has checked.
    fn onward_upgrades(&mut self) {
        let hops: BTreeSet<_> = self
            .channels
            .present
            .iter()
            .flat_map(Routes::hops)
            .collect();
        for hop in hops {
            if self.shelf.is_reported(&hop.from) && !self.shelf.is_reported(&hop.to) {
                self.outcome.omissions.push(Omission::OnwardUpgrade);
            }
        }
    }

    fn about(&self, entry: &Entry, finding: Finding) -> Reported {
        let finding = match &entry.location {
            Some(location) => location.locate(finding),
            None => self.shelf.at_edges_of(&entry.name, finding),
        };
        let mut reported = Reported::from(finding);
        reported.bundle = self.shelf.checked(&entry.name);
        reported
    }
}

impl Shelf<'_> {
    /// `None` for a version that is neither at hand nor listed.
    fn checked(&self, name: &CsvName) -> Option<Checked> {
        if let Some(version) = self.versions.get(name) {
            return Some(version.checked.clone());
        }
        let listed = self.package.listed(name)?;
        let image = Origin::Catalog(listed.clone()).label();
        Some(Checked::new(image, &listed.meta))
    }

    /// Puts the finding at the version's CSV, or else at its entry in the catalog.
    pub fn at_edges_of(&self, name: &CsvName, finding: Finding) -> Finding {
        if let Some(steps) = self.steps(name) {
            let field = first_edge_field(&steps.release.meta.edges);
            return steps.release.csv.place.locate(&field, finding);
        }
        match (self.package.listed(name), self.versions.get(name)) {
            (Some(listed), _) => listed.location.locate(finding),
            (None, Some(version)) => finding.in_file(&version.checked.source),
            (None, None) => finding,
        }
    }
}

/// Where a CSV states its edges, or else its version.
fn first_edge_field(edges: &Edges) -> FieldPath {
    if edges.replaces.is_some() {
        path!["spec", "replaces"]
    } else if !edges.skips.is_empty() {
        path!["spec", "skips"]
    } else if edges.skip_range.is_some() {
        path!["metadata", "annotations", "olm.skipRange"]
    } else {
        path!["spec", "version"]
    }
}
