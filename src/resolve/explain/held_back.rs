//! Finds a newer version than the one that is chosen or kept, and what keeps it out.

use super::names::name;
use super::sentences::{self, capitalise_article, channel_of};
use super::{TOO_ENTANGLED, facts_among};
use crate::resolve::HeldBack;
use crate::resolve::candidates::CandidateId;
use crate::resolve::problem::Problem;
use crate::resolve::search::{Grant, Solution, Wisher};
use crate::resolve::solver::{Assumption, Solver};
use crate::resolve::work::Work;

/// `grant` is the one that made the choice.
pub(in crate::resolve) fn held_back(
    problem: &Problem<'_, '_>,
    solver: &mut Solver,
    solution: &Solution,
    grant: &Grant,
    work: &Work,
) -> Option<HeldBack> {
    let mut passed_over = grant.passed_over().iter().copied();
    let (newer, reasons) = match passed_over.find(|&id| is_newer(problem, id, grant.granted)) {
        Some(newer) => {
            let earlier = solution.chosen.iter().take(grant.turn?).copied();
            (newer, ruled_out(problem, solver, earlier, newer, work))
        }
        None => not_on_offer(problem, grant)?,
    };
    Some(HeldBack {
        csv: problem.candidates[newer].meta.csv_name.clone(),
        reasons,
    })
}

fn is_newer(problem: &Problem<'_, '_>, id: CandidateId, than: CandidateId) -> bool {
    let newer = problem.candidates[id].meta;
    let older = problem.candidates[than].meta;
    newer.package == older.package && newer.version > older.version
}

/// For a candidate that allows no solution. Earlier choices are blamed only if the facts alone do
/// not suffice.
fn ruled_out(
    problem: &Problem<'_, '_>,
    solver: &mut Solver,
    earlier: impl Iterator<Item = CandidateId>,
    newer: CandidateId,
    work: &Work,
) -> Vec<String> {
    let mut suspects = solver.all_facts();
    suspects.extend(earlier.map(Assumption::Chosen));
    let Ok(conflict) = solver.minimal_conflict(&[Assumption::Chosen(newer)], &suspects, work)
    else {
        return vec![TOO_ENTANGLED.to_owned()];
    };
    let mut reasons = Vec::new();
    let mut chosen = vec![newer];
    for assumption in &conflict {
        if let Assumption::Chosen(id) = *assumption {
            let subject = name(problem.candidates, &[id], "and").text;
            reasons.push(format!("{} is chosen first.", capitalise_article(&subject)));
            chosen.push(id);
        }
    }
    reasons.extend(sentences::of(
        problem,
        &facts_among(problem, &conflict),
        &chosen,
    ));
    reasons
}

/// For the head of the channel, if the wish itself did not admit it.
fn not_on_offer(problem: &Problem<'_, '_>, grant: &Grant) -> Option<(CandidateId, Vec<String>)> {
    let candidates = problem.candidates;
    let head = match grant.wish.wisher {
        Wisher::Subscription(position) if candidates[grant.granted].listing.is_none() => {
            candidates
                .in_view_of(&problem.subscriptions[position])
                .first()?
                .0
        }
        _ => candidates.head_above(grant.granted)?,
    };
    if !is_newer(problem, head, grant.granted) || grant.wish.choices.contains(&head) {
        return None;
    }
    let reason = match grant.wish.wisher {
        Wisher::Itself => return None,
        Wisher::Requirement(requirer, need) => {
            let subject = name(candidates, &[requirer], "and").text;
            let requirement = &problem.needs[need].predicate;
            format!("{} requires {requirement}.", capitalise_article(&subject))
        }
        Wisher::Subscription(position) => {
            let subscribed = &problem.subscriptions[position];
            match subscribed.installed {
                Some(installed) => format!(
                    "Nothing in {} leads {}from the installed {}.",
                    channel_of(subscribed),
                    if grant.wish.choices.len() > 1 {
                        "there in one upgrade "
                    } else {
                        "on "
                    },
                    candidates.namespace.installed[installed].meta.csv_name
                ),
                None => format!(
                    "The Subscription {} has a `startingCSV`, and upgrades come in later plans.",
                    subscribed.subscription.name
                ),
            }
        }
    };
    Some((head, vec![reason]))
}
