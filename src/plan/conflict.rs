//! Who gets an object that several packages claim.

use std::collections::BTreeMap;
use std::fmt;

use super::Step;
use super::installed::{Installed, Ownership};
use super::release::BundleSteps;
use crate::finding::{Code, Finding};
use crate::object::{Digest, FieldPath, Fields, ObjectId, PackageName};

/// A package in a namespace. It prints, and sorts, as `namespace/package`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Holder {
    /// Where the package is installed.
    pub namespace: String,
    /// The package.
    pub package: PackageName,
}

impl Holder {
    pub(crate) fn new(namespace: &str, package: &PackageName) -> Self {
        Self {
            namespace: namespace.to_owned(),
            package: package.clone(),
        }
    }

    fn bytes(&self) -> impl Iterator<Item = u8> {
        self.namespace
            .bytes()
            .chain(*b"/")
            .chain(self.package.as_str().bytes())
    }
}

impl Ord for Holder {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.bytes().cmp(other.bytes())
    }
}

impl PartialOrd for Holder {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.namespace, self.package)
    }
}

/// The rules that pick a winner, in the order in which they narrow the field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum ConflictRule {
    /// A package that declares a CRD as owned beats one that only carries a copy.
    CrdOwner,
    /// The package that holds the installed object beats a newcomer.
    Incumbent,
    /// The bytewise lowest `namespace/package` wins.
    LowestName,
}

/// An object that packages claim with different content.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Conflict {
    /// The object.
    pub object: ObjectId,
    /// Whose content counts. If that is an installed package outside the plan, the object has no step.
    pub winner: Holder,
    /// Those whose content differs from the winner's.
    pub losers: Vec<Holder>,
    /// The rule that put the last of them out.
    pub rule: ConflictRule,
}

impl fmt::Display for Conflict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let because = match self.rule {
            ConflictRule::CrdOwner => "its CSV declares the CRD as owned",
            ConflictRule::Incumbent => "it holds the installed object",
            ConflictRule::LowestName => "it has the lowest name",
        };
        let (object, winner, losers) = (&self.object, &self.winner, listed(&self.losers));
        write!(
            formatter,
            "{object} is claimed with different content: {winner} wins over {losers}, because {because}"
        )
    }
}

fn listed<'h>(holders: impl IntoIterator<Item = &'h Holder>) -> String {
    holders
        .into_iter()
        .map(Holder::to_string)
        .collect::<Vec<_>>()
        .join(", ")
}

struct Claim {
    holder: Holder,
    /// `None` for a generated ServiceAccount, which differs from another only in its owner.
    content: Option<Digest>,
    declared: bool,
    incumbent: bool,
    /// `None` for an installed package outside the plan.
    step: Option<Step>,
}

impl Claim {
    fn rank(&self) -> (bool, bool, &Holder) {
        (!self.declared, !self.incumbent, &self.holder)
    }

    fn rule_against(&self, loser: &Self) -> ConflictRule {
        match (
            self.declared != loser.declared,
            self.incumbent != loser.incumbent,
        ) {
            (true, _) => ConflictRule::CrdOwner,
            (false, true) => ConflictRule::Incumbent,
            (false, false) => ConflictRule::LowestName,
        }
    }
}

#[derive(Default)]
pub(super) struct Resolution {
    pub steps: Vec<Step>,
    pub conflicts: Vec<Conflict>,
    pub warnings: Vec<Finding>,
}

/// `rivals` are the installed packages whose claims count although they are not among the inputs.
pub(super) fn resolve(
    namespace: &str,
    inputs: Vec<BundleSteps>,
    installed: &Installed,
    rivals: &[&Holder],
) -> Resolution {
    let content = |id: &ObjectId, generated: bool, digest| {
        (!generated || id.kind != "ServiceAccount").then_some(digest)
    };
    let held = |holder: &Holder, id: &ObjectId| {
        installed
            .get(holder)?
            .objects
            .get(id)
            .filter(|held| held.ownership == Ownership::Holds)
    };
    let mut claims = BTreeMap::<ObjectId, Vec<Claim>>::new();
    for BundleSteps { release, steps, .. } in inputs {
        let holder = Holder::new(namespace, &release.package);
        for step in steps {
            let id = step.object().clone();
            let (declared, incumbent) = (release.owns(&id), held(&holder, &id).is_some());
            let content = content(&id, step.is_generated(), step.content);
            claims.entry(id).or_default().push(Claim {
                holder: holder.clone(),
                content,
                declared,
                incumbent,
                step: Some(step),
            });
        }
    }
    for &holder in rivals {
        for (id, holding) in installed[holder]
            .objects
            .iter()
            .filter(|(_, holding)| holding.ownership == Ownership::Holds)
        {
            if let Some(others) = claims.get_mut(id) {
                let (content, declared) = (
                    content(id, holding.generated, holding.content),
                    holding.declared,
                );
                others.push(Claim {
                    holder: holder.clone(),
                    content,
                    declared,
                    incumbent: true,
                    step: None,
                });
            }
        }
    }
    let mut resolution = Resolution::default();
    claims
        .into_iter()
        .for_each(|(id, claims)| resolution.settle(id, claims));
    resolution
}

impl Resolution {
    fn settle(&mut self, object: ObjectId, mut claims: Vec<Claim>) {
        claims.sort_by(|a, b| a.rank().cmp(&b.rank()));
        let winning = claims[0].content;
        let (sharers, losers): (Vec<_>, Vec<_>) = claims
            .into_iter()
            .partition(|claim| claim.content == winning);
        let top = FieldPath::default();
        if let Some(rule) = losers
            .iter()
            .map(|loser| sharers[0].rule_against(loser))
            .max()
        {
            let mut names: Vec<_> = losers.iter().map(|loser| loser.holder.clone()).collect();
            names.sort();
            let conflict = Conflict {
                object: object.clone(),
                winner: sharers[0].holder.clone(),
                losers: names,
                rule,
            };
            let hint =
                "give the object another name in one of the bundles, or make the copies equal";
            let shown = losers
                .iter()
                .chain(&sharers)
                .find_map(|claim| claim.step.as_ref());
            self.warnings.extend(shown.map(|step| {
                step.finding(Code::ResourceConflict, &top, conflict.to_string(), hint)
            }));
            self.conflicts.push(conflict);
        }
        let in_plan = |claims: &[Claim]| {
            claims
                .iter()
                .filter_map(|claim| claim.step.clone())
                .collect::<Vec<_>>()
        };
        let shared = in_plan(&sharers);
        let Some(mut step) = shared.first().cloned() else {
            return;
        };
        step.holders = shared.iter().map(|each| each.package().clone()).collect();
        step.holders[1..].sort();
        step.losers = in_plan(&losers)
            .iter()
            .map(|each| each.package().clone())
            .collect();
        step.losers.sort();
        if winning.is_none() && sharers.len() > 1 {
            let users = listed(sharers.iter().map(|claim| &claim.holder));
            let message = format!(
                "{object} is shared by {users}, so each operator gets the permissions of all"
            );
            let hint = "give each operator an account of its own in `serviceAccountName`";
            self.warnings
                .push(step.finding(Code::SharedAccount, &top, message, hint));
            list_every_owner(&mut step, &shared);
        }
        self.steps.push(step);
    }
}

fn list_every_owner(account: &mut Step, shared: &[Step]) {
    let stated = shared
        .iter()
        .flat_map(|step| step.outline()["metadata"]["ownerReferences"].items());
    let owners: BTreeMap<_, _> = stated
        .map(|owner| (owner["name"].text(), owner.clone()))
        .collect();
    if owners.len() > 1 {
        let manifest = std::sync::Arc::make_mut(&mut account.body);
        let references: Vec<_> = owners.into_values().collect();
        manifest
            .outline_mut()
            .set(&["metadata", "ownerReferences"], references);
        (account.content, account.rebuildable) = (manifest.digest(), false);
    }
}
