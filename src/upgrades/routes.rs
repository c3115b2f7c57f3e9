//! Where a cluster goes next from each version, if it is subscribed to one channel.

use std::collections::{HashMap, HashSet};

use super::{Availability, Channel, Entry, Hop};
use crate::object::CsvName;

/// Each version has at most one next one, so the routes form trees, and at worst circles.
#[derive(Clone)]
pub(crate) struct Routes {
    pub channel: Channel,
    /// The channel's entries at their own positions, and then versions that change into it.
    pub stops: Vec<Stop>,
    positions: HashMap<CsvName, usize>,
}

#[derive(Clone)]
pub(crate) struct Stop {
    pub entry: Entry,
    pub next: Option<usize>,
    /// The stops whose next one this is.
    pub previous: Vec<usize>,
    /// Where it would go but for a requirement, if it can go nowhere else.
    pub blocked: Option<(usize, String)>,
}

impl Routes {
    /// A version that `availability` does not know can be chosen.
    pub fn new(
        channel: Channel,
        newcomers: &[&Entry],
        availability: &HashMap<CsvName, Availability>,
    ) -> Self {
        let mut stops = Vec::new();
        for entry in &channel.entries {
            stops.push(Stop::new(entry, &channel, availability));
        }
        for entry in newcomers {
            let stop = Stop::new(entry, &channel, availability);
            if stop.next.is_some() || stop.blocked.is_some() {
                stops.push(stop);
            }
        }
        let mut positions = HashMap::new();
        for position in 0..stops.len() {
            positions.insert(stops[position].entry.name.clone(), position);
            if let Some(next) = stops[position].next {
                stops[next].previous.push(position);
            }
        }
        Self {
            channel,
            stops,
            positions,
        }
    }

    pub fn name(&self, position: usize) -> &CsvName {
        &self.stops[position].entry.name
    }

    pub fn position(&self, name: &CsvName) -> Option<usize> {
        self.positions.get(name).copied()
    }

    pub fn is_member(&self, position: usize) -> bool {
        position < self.channel.entries.len()
    }

    pub fn hop_from(&self, position: usize) -> Option<Hop> {
        let next = self.stops[position].next?;
        Some(self.hop(position, next))
    }

    pub fn hops(&self) -> impl Iterator<Item = Hop> {
        (0..self.stops.len()).filter_map(|position| self.hop_from(position))
    }

    pub fn hop(&self, from: usize, to: usize) -> Hop {
        Hop {
            from: self.name(from).clone(),
            to: self.name(to).clone(),
        }
    }

    pub fn has(&self, hop: &Hop) -> bool {
        let next = self
            .position(&hop.from)
            .and_then(|from| self.stops[from].next);
        next.is_some_and(|next| *self.name(next) == hop.to)
    }

    /// The same routes, except that a cluster on `from` goes to `to`.
    pub fn redirected(&self, from: usize, to: usize) -> Self {
        let mut routes = self.clone();
        if let Some(former) = routes.stops[from].next.replace(to) {
            routes.stops[former].previous.retain(|&each| each != from);
        }
        routes.stops[to].previous.push(from);
        routes
    }

    /// The stop itself, and those that a cluster passes from there on. A circle is gone round once.
    pub fn onward(&self, start: usize) -> impl Iterator<Item = usize> {
        let mut seen = HashSet::new();
        let stops = std::iter::successors(Some(start), |&position| self.stops[position].next);
        stops.take_while(move |&position| seen.insert(position))
    }

    /// The stop itself, and those from which a cluster gets there without a failing hop.
    pub fn starts_of(&self, end: usize, fails: &dyn Fn(&Hop) -> bool) -> Vec<usize> {
        let mut starts = vec![end];
        let mut done = 0;
        while let Some(&position) = starts.get(done) {
            done += 1;
            for &previous in &self.stops[position].previous {
                // Only a circle leads back to `end`.
                if previous != end && !fails(&self.hop(previous, position)) {
                    starts.push(previous);
                }
            }
        }
        starts
    }

    /// Every stop comes after all that lead to it. Those on a circle are left out.
    pub fn in_travel_order(&self) -> Vec<usize> {
        let mut awaited: Vec<usize> = self.stops.iter().map(|stop| stop.previous.len()).collect();
        let mut order = Vec::from_iter(0..self.stops.len());
        order.retain(|&position| awaited[position] == 0);
        let mut done = 0;
        while let Some(&position) = order.get(done) {
            done += 1;
            if let Some(next) = self.stops[position].next {
                awaited[next] -= 1;
                if awaited[next] == 0 {
                    order.push(next);
                }
            }
        }
        order
    }
}

impl Stop {
    fn new(old: &Entry, channel: &Channel, availability: &HashMap<CsvName, Availability>) -> Self {
        let mut stop = Self {
            entry: old.clone(),
            next: None,
            previous: Vec::new(),
            blocked: None,
        };
        let mut best_unmet = None;
        for candidate in channel.candidates(old) {
            let name = &channel.entries[candidate].name;
            match availability.get(name) {
                Some(Availability::Withdrawn(reason)) => stop.block(candidate, reason),
                Some(Availability::Unmet(reason)) => {
                    best_unmet = best_unmet.or(Some(candidate));
                    stop.block(candidate, reason);
                }
                // An entry's range can hold its own version. OLM then chooses it, and is done.
                _ if *name == old.name => return stop,
                _ => return stop.going_to(candidate),
            }
        }
        // A cluster that has a version which the given catalogs cannot supply has other catalogs.
        if let Some(Availability::Unmet(_)) = availability.get(&old.name)
            && let Some(candidate) = best_unmet
            && channel.entries[candidate].name != old.name
        {
            return stop.going_to(candidate);
        }
        stop
    }

    fn block(&mut self, candidate: usize, reason: &str) {
        if self.blocked.is_none() {
            self.blocked = Some((candidate, reason.to_owned()));
        }
    }

    fn going_to(self, next: usize) -> Self {
        Self {
            next: Some(next),
            blocked: None,
            ..self
        }
    }
}
