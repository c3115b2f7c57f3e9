//! Keeps the CSVs of a package in one line, in which each replaces the one before.
//!
//! OLM retires a CSV once the one that names it in `spec.replaces` has succeeded. Two CSVs that
//! replace the same one would both run, and two that replace each other would both stop. So a plan
//! is held against the live CSVs before anything is written.

use serde_json::{Value, json};

use crate::cluster::api::{Api, Collection};
use crate::cluster::{Error, csvs, live};
use crate::object::{CsvName, ObjectId, kinds};
use crate::plan::installed::{CsvVersion, InstalledObject, Ownership, current_version};
use crate::plan::{Holder, InstalledState, Plan, Release};

/// The CSVs of the target namespace, without OLM's copies.
pub(super) struct LiveCsvs {
    collection: Collection,
    all: Vec<LiveCsv>,
}

struct LiveCsv {
    id: ObjectId,
    version: CsvVersion,
    live: Value,
}

impl LiveCsvs {
    pub async fn read(api: &Api, namespace: &str) -> Result<Self, Error> {
        let collection = api.olm_collection(kinds::CSV, namespace).await?;
        let mut all = Vec::new();
        for live in csvs::originals(api, &collection).await? {
            let version = csvs::version_of(&live);
            let name = version.name.as_str();
            let id = ObjectId::new(kinds::OLM, kinds::CSV, Some(namespace), name);
            all.push(LiveCsv { id, version, live });
        }
        Ok(Self { collection, all })
    }

    pub fn has(&self, name: &CsvName) -> bool {
        self.named(name).is_some()
    }

    /// Tells `installed` of a package's CSVs. `new_csv` is `None` if the package is to be removed.
    pub fn add_to(
        &self,
        installed: &mut InstalledState,
        holder: &Holder,
        new_csv: Option<&CsvName>,
    ) {
        let of_package = self.of_package(holder, installed);
        if let Some(new_csv) = new_csv {
            // Planning the installed version again must give the plan that installed it.
            let own = of_package.iter().find(|csv| csv.version.name == *new_csv);
            if let Some(csv) = own.copied().or(current(&of_package, holder, installed)) {
                installed.add_live_csv(holder.clone(), csv.version.clone());
            }
        }

        // The first release dropped a CSV from the inventory as soon as it was replaced. A CSV
        // that another tool installed goes only with a package that `apply` has taken over.
        let holds_a_csv = installed
            .objects_of(holder)
            .any(|(id, entry)| id.is_csv() && entry.ownership == Ownership::Holds);
        let takes_all = new_csv.is_none() && holds_a_csv;
        for csv in of_package {
            let is_new = new_csv == Some(&csv.version.name);
            if !is_new && (takes_all || live::our_fields(&csv.live).is_some()) {
                let entry = InstalledObject::leftover(&csv.live);
                installed.add_forgotten(holder, csv.id.clone(), entry);
            }
        }
    }

    /// Fails unless each CSV of the plan would be the last of its package's line.
    pub fn require_one_line(&self, plan: &Plan) -> Result<(), Error> {
        for release in &plan.releases {
            let holder = Holder::new(plan.namespace(), &release.package);
            let of_package = self.of_package(&holder, &plan.installed);
            let current = current(&of_package, &holder, &plan.installed);
            self.require_no_successor(release, &of_package, current)?;
            self.require_the_right_predecessor(release, current)?;
        }
        Ok(())
    }

    fn require_no_successor(
        &self,
        release: &Release,
        of_package: &[&LiveCsv],
        current: Option<&LiveCsv>,
    ) -> Result<(), Error> {
        let name = release.name();
        if let Some(current) = current.map(|csv| &csv.version.name)
            && current != name
            && self.has(name)
        {
            return Err(Error::refused(
                format!(
                    "cannot go back to {name} while that CSV still exists, because {current} \
                    has taken its place"
                ),
                format!(
                    "wait until OLM has retired the CSV {name}, or delete it, and apply again; \
                    it then replaces {current}"
                ),
            ));
        }
        for successor in self.successors_of(name) {
            if !of_package.iter().any(|csv| csv.id == successor.id) {
                let successor = &successor.version.name;
                return Err(Error::refused(
                    format!("OLM would retire {name}, because the CSV {successor} replaces it"),
                    format!("remove the package of {successor} first"),
                ));
            }
        }
        Ok(())
    }

    fn require_the_right_predecessor(
        &self,
        release: &Release,
        current: Option<&LiveCsv>,
    ) -> Result<(), Error> {
        let name = release.name();
        let predecessor = match current {
            Some(own) if own.version.name == *name => own.version.replaces.as_ref(),
            Some(current) => Some(&current.version.name),
            None => None,
        };
        let hint = "apply the bundle itself, and name no CSV to be replaced; or make the plan \
            again against what is installed now";
        let planned = release.replaces.as_ref();
        if let Some(predecessor) = predecessor
            && self.has(predecessor)
        {
            if planned == Some(predecessor) {
                return Ok(());
            }
            let planned = planned.map_or("no CSV", CsvName::as_str);
            let message =
                format!("{name} is planned to replace {planned}, but must replace {predecessor}");
            return Err(Error::refused(message, hint));
        }
        if let Some(planned) = planned
            && self.has(planned)
            && let Some(rival) = self
                .successors_of(planned)
                .find(|csv| csv.version.name != *name)
        {
            let rival = &rival.version.name;
            let message = format!("{name} is planned to replace {planned}, as {rival} does");
            return Err(Error::refused(message, hint));
        }
        Ok(())
    }

    /// Prepares a rollback: a CSV that once replaced the plan's must not go on replacing it.
    /// Returns a warning for each CSV that is changed.
    pub async fn unlink_successors(&self, api: &Api, plan: &Plan) -> Result<Vec<String>, Error> {
        let mut warnings = Vec::new();
        for release in &plan.releases {
            let name = release.name();
            for successor in self.successors_of(name) {
                let patch = json!({
                    "metadata": {"uid": successor.live["metadata"]["uid"]},
                    "spec": {"replaces": null},
                });
                let successor = &successor.id.name;
                match api.merge(&self.collection, successor, &patch).await {
                    Err(error) if !error.has_code(404) => return Err(error),
                    _ => warnings.push(format!(
                        "this is a rollback to {name}, so the CSV {successor} no longer replaces it"
                    )),
                }
            }
        }
        Ok(warnings)
    }

    fn named(&self, name: &CsvName) -> Option<&LiveCsv> {
        self.all.iter().find(|csv| csv.version.name == *name)
    }

    fn successors_of<'s>(&'s self, name: &'s CsvName) -> impl Iterator<Item = &'s LiveCsv> {
        self.all
            .iter()
            .filter(move |csv| csv.version.name != *name && csv.replaces(name))
    }

    /// The CSVs that say that they are the package's, or that its inventory has.
    fn of_package(&self, holder: &Holder, installed: &InstalledState) -> Vec<&LiveCsv> {
        let mut found = Vec::new();
        for csv in &self.all {
            let entry = installed.object(holder, &csv.id);
            let is_recorded = entry.is_some_and(|entry| entry.ownership != Ownership::Yields);
            if is_recorded || csvs::belongs_to(&csv.live, &holder.package, &holder.namespace) {
                found.push(csv);
            }
        }
        found
    }
}

impl LiveCsv {
    fn replaces(&self, name: &CsvName) -> bool {
        self.version.replaces.as_ref() == Some(name)
    }
}

/// The last of a package's line.
///
/// If a CSV was deleted from the middle of the line, several are replaced by none. After a rollback
/// the highest version is the wrong one of those, and only the inventory knows.
fn current<'c>(
    of_package: &[&'c LiveCsv],
    holder: &Holder,
    installed: &InstalledState,
) -> Option<&'c LiveCsv> {
    let mut heads = Vec::new();
    for &csv in of_package {
        if !of_package
            .iter()
            .any(|each| each.replaces(&csv.version.name))
        {
            heads.push(csv);
        }
    }
    // The first release could leave a cycle.
    if heads.is_empty() {
        heads = of_package.to_vec();
    }
    let mut held = heads.clone();
    held.retain(|csv| {
        let entry = installed.object(holder, &csv.id);
        entry.is_some_and(|entry| entry.ownership == Ownership::Holds)
    });
    let candidates = if held.is_empty() { heads } else { held };
    let versions: Vec<CsvVersion> = candidates.iter().map(|csv| csv.version.clone()).collect();
    candidates.get(current_version(&versions)?).copied()
}
