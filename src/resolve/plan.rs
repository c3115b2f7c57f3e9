//! From a resolution and its bundles to the plan that OLM would make.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{Chosen, Resolution};
use crate::bundle::Bundle;
use crate::catalog::{self, CatalogBundle, Content};
use crate::finding::{self, Code, Error, Finding};
use crate::object::kinds;
use crate::plan::{CatalogSource, Plan, PlanOptions, Selected, stages};

impl Resolution {
    /// The plan that OLM would make, or `None` if it has nothing to do.
    ///
    /// The caller supplies the bundles, for example from each [`Chosen::image`] with a
    /// [`Loader`](crate::Loader). They are matched by package and CSV name, and others are ignored.
    /// One whose objects are in the catalog need not be given.
    ///
    /// ```
    /// use installplan::{Bundle, Catalog, Planner, Resolver, Subscription};
    ///
    /// let resolution = Resolver::new(Planner::new("operators"))
    ///     .catalog("example", "olm", &Catalog::from_dir("catalog")?)
    ///     .subscription(Subscription::new("queue"))
    ///     .resolve()?;
    /// let queue = Bundle::from_dir("bundles/queue")?;
    /// let memcached = Bundle::from_dir("bundles/memcached/0.2.0")?;
    /// let plan = resolution.plan([&queue, &memcached])?.expect("nothing is installed yet");
    /// assert!(plan.steps().iter().any(|step| step.object().kind == "Subscription"));
    /// # Ok::<(), installplan::Error>(())
    /// ```
    pub fn plan<'b>(
        &self,
        bundles: impl IntoIterator<Item = &'b Bundle>,
    ) -> Result<Option<Plan>, Error> {
        if self.chosen.is_empty() {
            return Ok(None);
        }
        let given: Vec<&Bundle> = bundles.into_iter().collect();
        let bundles = finding::all(self.chosen.iter().map(|chosen| chosen.find_among(&given)))?;
        let installed = self.planner.installed_state()?;
        stages::plan(&self.plan_options(), &self.select(&bundles), &installed).map(Some)
    }

    /// What the catalogs say of each chosen bundle.
    pub(crate) fn listed_bundles(&self) -> Vec<Arc<CatalogBundle>> {
        self.chosen
            .iter()
            .map(|chosen| chosen.bundle.clone())
            .collect()
    }

    /// Whether the catalogs list every requirement that the bundles themselves have. `bundles` has
    /// one for each that is chosen, in the same order.
    pub(crate) fn has_met_all_that_is_required_by(&self, bundles: &[Bundle]) -> bool {
        self.chosen.iter().zip(bundles).all(|(chosen, bundle)| {
            let met = &chosen.bundle.meta.requires;
            bundle.meta().requires.iter().all(|each| met.contains(each))
        })
    }

    pub(crate) fn plan_options(&self) -> PlanOptions {
        let mut options = self.planner.options().clone();
        options.is_resolved = true;
        options
    }

    /// `bundles` has one for each that is chosen, in the same order.
    pub(crate) fn select<'s>(&'s self, bundles: &'s [Bundle]) -> Vec<Selected<'s>> {
        let namespace = &self.planner.options().target.namespace;
        let mut selection = Vec::new();
        for (chosen, bundle) in self.chosen.iter().zip(bundles) {
            let source = CatalogSource {
                name: chosen.source.clone(),
                namespace: chosen.source_namespace.clone(),
            };
            let mut selected = Selected::new(bundle, source);
            selected.replaces.clone_from(&chosen.replaces);
            selected.properties = &chosen.properties;
            if chosen.is_subscription_new {
                selected.subscription = Some(chosen.new_subscription(namespace));
            }
            selection.push(selected);
        }
        selection
    }
}

impl Chosen {
    fn find_among(&self, given: &[&Bundle]) -> Result<Bundle, Error> {
        if let Content::Objects(_) = self.bundle.content {
            return catalog::to_bundle(&self.bundle)?.into_valid();
        }
        let mut matching = given.to_vec();
        matching
            .retain(|bundle| *bundle.package() == self.package && *bundle.csv_name() == self.csv);
        let problem = match matching.split_first() {
            Some((&first, others)) if others.iter().all(|other| first.has_content_of(other)) => {
                return Ok(first.clone());
            }
            Some(_) => "is given twice, with different files",
            None => "is not given",
        };
        let message = format!("the bundle {} {problem}", self.csv);
        let hint = format!(
            "give the one in {}",
            self.image.as_deref().unwrap_or_default()
        );
        let finding = Finding::new(Code::BundleMissing, message, hint);
        Err(self.bundle.location.locate(finding).into())
    }

    /// What OLM creates for a dependency, whatever the approval of the plan.
    fn new_subscription(&self, namespace: &str) -> Value {
        json!({
            "apiVersion": kinds::OLM_API,
            "kind": "Subscription",
            "metadata": {"name": self.subscription, "namespace": namespace},
            "spec": {
                "channel": self.channel,
                "installPlanApproval": "Automatic",
                "name": self.package,
                "source": self.source,
                "sourceNamespace": self.source_namespace,
                "startingCSV": self.csv,
            },
        })
    }
}
