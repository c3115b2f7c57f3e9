//! Says why there is no solution, or why a newer version is not part of it.
//!
//! The solver finds a set of facts from which none can be left out. `sentences` puts those into
//! words. `hints` says what to change, with the help of `wrong_name` and `trials`. `held_back` asks
//! the same about one candidate.

mod held_back;
mod hints;
mod names;
mod sentences;
mod trials;
mod wrong_name;

pub(super) use held_back::held_back;

use super::Explanation;
use super::problem::{Fact, Problem};
use super::solver::{Assumption, Solver};
use super::work::Work;

const TOO_ENTANGLED: &str =
    "The requirements are too entangled to be summed up within the limit of work.";

/// The problem must have no solution.
pub(super) fn no_solution(
    problem: &Problem<'_, '_>,
    solver: &mut Solver,
    work: &Work,
) -> Explanation {
    let Ok(conflict) = solver.minimal_conflict(&[], &solver.all_facts(), work) else {
        return Explanation {
            facts: vec![TOO_ENTANGLED.to_owned()],
            hints: vec![
                "resolve fewer Subscriptions at a time, to find those that conflict".to_owned(),
            ],
        };
    };
    let facts = facts_among(problem, &conflict);
    Explanation {
        facts: sentences::of(problem, &facts, &[]),
        hints: hints::for_conflict(problem, &facts, work),
    }
}

fn facts_among<'f, 'n>(
    problem: &'f Problem<'_, 'n>,
    assumptions: &[Assumption],
) -> Vec<&'f Fact<'n>> {
    let mut facts = Vec::new();
    for assumption in assumptions {
        if let Assumption::Fact(position) = assumption {
            facts.push(&problem.facts[*position]);
        }
    }
    facts
}
