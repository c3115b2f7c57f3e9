//! Asks the resolver whether OLM can choose a catalog's bundle at all.

use std::collections::HashMap;

use crate::catalog::{Catalog, CatalogBundle};
use crate::finding::Finding;
use crate::object::{CsvName, PackageName};
use crate::plan::installed::InstalledCsv;
use crate::plan::{CatalogSource, Planner};
use crate::resolve::{Explanation, ResolveError, Resolver, Subscription};

/// A text gives the reason, in whole sentences.
#[derive(Clone, Debug)]
pub(crate) enum Availability {
    Available,
    /// It has the property `olm.deprecated`, so OLM never chooses it.
    Withdrawn(String),
    /// Its requirements cannot be met from the given catalogs, beside what is installed.
    Unmet(String),
    /// The resolver could not tell, for these reasons.
    Unknown(Vec<Finding>),
}

/// All that a cluster is taken to have when it resolves an upgrade.
pub(crate) struct Catalogs {
    pub namespace: String,
    pub sources: Vec<(CatalogSource, Catalog)>,
    pub installed: Vec<InstalledCsv>,
}

impl Catalogs {
    /// For each bundle that `source` has of the package. The answer does not depend on the version
    /// that is upgraded, because that one is gone in every solution with the new one.
    pub fn availability(
        &self,
        source: &CatalogSource,
        package: &PackageName,
    ) -> HashMap<CsvName, Availability> {
        let mut neighbours = self.installed.clone();
        neighbours.retain(|csv| csv.meta.package != *package);
        let has_neighbours = !neighbours.is_empty();
        let mut resolver =
            Resolver::new(Planner::new(&self.namespace).with_installed_csvs(neighbours));
        let mut listed = None;
        for (id, catalog) in &self.sources {
            resolver = resolver.catalog(&id.name, &id.namespace, catalog);
            if id == source {
                listed = catalog.0.packages.get(package);
            }
        }

        let mut answers = HashMap::new();
        for (channel_name, channel) in listed.iter().flat_map(|listed| &listed.channels) {
            for (name, entry) in &channel.entries {
                let bundle = &entry.bundle;
                let is_plain = bundle.meta.requires.is_empty() && !bundle.meta.is_withdrawn();
                answers.entry(name.clone()).or_insert_with(|| {
                    if is_plain && !has_neighbours {
                        return Availability::Available;
                    }
                    let subscription = Subscription::new(package.clone())
                        .source(&source.name, &source.namespace)
                        .channel(channel_name)
                        .starting_csv(name.clone());
                    ask(&resolver.clone().subscription(subscription), bundle)
                });
            }
        }
        answers
    }
}

fn ask(resolver: &Resolver, bundle: &CatalogBundle) -> Availability {
    match resolver.resolve() {
        Ok(_) => Availability::Available,
        Err(ResolveError::NoSolution(explanation)) if bundle.meta.is_withdrawn() => {
            Availability::Withdrawn(reason(explanation))
        }
        Err(ResolveError::NoSolution(explanation)) => Availability::Unmet(reason(explanation)),
        Err(ResolveError::Input(error)) => Availability::Unknown(error.findings().to_vec()),
    }
}

/// Leaves out the Subscription, which only stands for the question.
fn reason(explanation: Explanation) -> String {
    let mut facts = explanation.facts;
    facts.retain(|fact| !fact.starts_with("The Subscription "));
    facts.join(" ")
}
