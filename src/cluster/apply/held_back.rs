//! Deals with what the graph did not prune because another object turned out to stay.
//!
//! The graph skips all that such an object needs, and its CSV is among that. But a removed package
//! must not go on running. So what stays is taken from its CSVs, and these are deleted after all.

use std::collections::HashMap;

use super::driver::{Driver, Verdicts, failure_of_one_object};
use crate::cluster::Error;
use crate::graph::{Action, Cause, Outcome, Verdict};
use crate::object::ObjectId;

/// What an object means for the pruning of those that it needs.
#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Gone,
    /// It stays for a reason, and a later run would find the same.
    Stays,
    /// It is a step, or its deletion has gone wrong.
    Blocks,
}

impl<'d> Driver<'d> {
    pub(super) async fn settle_held_back(
        &self,
        verdicts: &mut Verdicts<'d>,
        progress: &mut impl FnMut(&ObjectId),
    ) -> Result<(), Error> {
        let graph = self.plan.graph();
        let mut is_all_applied = true;
        let mut standings = HashMap::new();
        // The objects to prune come after the steps, and each comes after those that need it.
        for (id, verdict) in verdicts {
            let id = *id;
            match graph.action(id) {
                Some(Action::Prune) => {}
                Some(Action::Apply) => {
                    is_all_applied &= *verdict == Verdict::Applied;
                    standings.insert(id, Standing::Blocks);
                    continue;
                }
                _ => continue,
            }
            if matches!(verdict, Verdict::Skipped(..))
                && self.dependent_that(Standing::Blocks, id, &standings).is_none()
                // After a step has gone wrong, its old object may still need this one.
                && (is_all_applied || id.is_csv())
            {
                *verdict = match self.dependent_that(Standing::Stays, id, &standings) {
                    Some(kept) if !id.is_csv() => Verdict::Skipped(kept.clone(), Cause::Kept),
                    _ => {
                        let outcome = self.prune(id).await.or_else(failure_of_one_object)?;
                        progress(id);
                        verdict_of_pruning(outcome)
                    }
                };
            }
            let standing = standing_after(id, verdict);
            if standing == Standing::Stays {
                self.detach(id, &Action::Prune).await?;
            }
            standings.insert(id, standing);
        }
        Ok(())
    }

    fn dependent_that(
        &self,
        wanted: Standing,
        id: &ObjectId,
        standings: &HashMap<&ObjectId, Standing>,
    ) -> Option<&'d ObjectId> {
        for (dependent, _) in self.plan.graph().dependents(id) {
            // What is neither applied nor pruned is retained, or is another package's.
            let standing = standings.get(dependent).unwrap_or(&Standing::Stays);
            if *standing == wanted {
                return Some(dependent);
            }
        }
        None
    }
}

fn standing_after(id: &ObjectId, verdict: &Verdict) -> Standing {
    match verdict {
        Verdict::Pruned => Standing::Gone,
        Verdict::Declined(_) => Standing::Stays,
        Verdict::Skipped(_, Cause::Kept) if !id.is_csv() => Standing::Stays,
        _ => Standing::Blocks,
    }
}

fn verdict_of_pruning(outcome: Outcome) -> Verdict {
    match outcome {
        Outcome::Done => Verdict::Pruned,
        Outcome::Failed(reason) => Verdict::Failed(reason),
        Outcome::Declined(reason) => Verdict::Declined(reason),
        Outcome::TimedOut => Verdict::TimedOut,
    }
}
