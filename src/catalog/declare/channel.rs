//! Reads an `olm.channel`.

use std::collections::BTreeMap;

use super::{DeclaredChannel, DeclaredEntry, Declarer, quote};
use crate::bundle::version::RANGE_HINT;
use crate::bundle::{Edges, VersionRange};
use crate::catalog::document::{list, text};
use crate::object::CsvName;
use crate::yaml::Node;

impl Declarer<'_> {
    pub(super) fn channel(&mut self, package: &str, root: Node<'_>) {
        let name = self.required(root, "name", "this `olm.channel`");
        let mut channel = DeclaredChannel {
            name: name.unwrap_or_default().to_owned(),
            entries: BTreeMap::new(),
            has_all_edges: true,
            location: self.excerpt.location_of(root, "name"),
        };
        self.findings.charge(channel.name.len());

        let entries = list(root, "entries");
        if entries.as_ref().is_some_and(Vec::is_empty) {
            let message = format!("the channel {} has no `entries`", quote(&channel.name));
            self.invalid(
                root,
                "entries",
                message,
                "list its bundles, or remove the channel",
            );
        }
        let entries = entries.unwrap_or_default();
        let mut has_all_names = !entries.is_empty();
        for entry in entries {
            match self.required(entry, "name", "this entry") {
                Some(entry_name) => self.entry(entry_name, entry, &mut channel),
                None => has_all_names = false,
            }
        }
        channel.has_all_edges &= has_all_names;

        let declarations = self.of_package(package);
        declarations.is_incomplete |= name.is_none() || !has_all_names;
        if name.is_some() {
            declarations.channels.push(channel);
        }
    }

    fn entry(&mut self, name: &str, entry: Node<'_>, channel: &mut DeclaredChannel) {
        if !self.findings.charge_value(entry) {
            return;
        }
        let replaces = text(entry, "replaces");
        let skips = self.skips(entry);
        channel.has_all_edges &= replaces.is_some() && skips.is_some();
        let edges = Edges {
            replaces: replaces.and_then(CsvName::unless_empty),
            skips: skips.unwrap_or_default(),
            skip_range: self.skip_range(entry),
        };
        let location = self.excerpt.location_of(entry, "name");
        let name = CsvName::from(name);
        if let Some(first) = channel.entries.get(&name) {
            let message = format!(
                "the channel {} has the entry {} already, in line {}",
                quote(&channel.name),
                quote(name.as_str()),
                first.location.line
            );
            self.findings
                .invalid(&location, message, "merge the two, or remove one");
            channel.has_all_edges = false;
            return;
        }
        channel
            .entries
            .insert(name, DeclaredEntry { edges, location });
    }

    /// `None` if some have the wrong type.
    fn skips(&mut self, entry: Node<'_>) -> Option<Vec<CsvName>> {
        let mut skips = Vec::new();
        for skip in list(entry, "skips")? {
            if skip.is_null() || skip.as_str()?.is_empty() {
                let location = self.excerpt.location(skip.offset());
                let hint = "remove it, or name a bundle";
                self.findings
                    .invalid(&location, "an item of `skips` is empty", hint);
            } else {
                skips.push(skip.as_str()?.into());
            }
        }
        Some(skips)
    }

    fn skip_range(&mut self, entry: Node<'_>) -> Option<VersionRange> {
        let written = text(entry, "skipRange")?;
        if written.is_empty() || !self.findings.charge_range(written) {
            return None;
        }
        let range = VersionRange::parse(written);
        if range.is_none() {
            let message = format!("the `skipRange` {} is no version range", quote(written));
            self.invalid(entry, "skipRange", message, RANGE_HINT);
        }
        range
    }
}
