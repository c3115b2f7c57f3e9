//! Tells whether some facts can hold while some candidates are chosen.
//!
//! Each candidate is a variable of a SAT solver. Each fact is a set of clauses behind a switch of
//! its own, so that one solver can be asked about any subset of the facts. The solver only ever
//! says yes or no: what is chosen, and how a refusal is explained, do not depend on its heuristics.

use std::collections::HashMap;

use batsat::{Callbacks, ClauseKind, Lit, SolverInterface, lbool};

use super::candidates::CandidateId;
use super::problem::{Fact, Problem};
use super::work::{TooMuchWork, Work};

/// The steps of work for one dead end of the solver's search, in a small problem.
const STEPS_PER_DEAD_END: u64 = 1000;

/// Something that is taken to be true for one question.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Assumption {
    /// A position in `Problem::facts`.
    Fact(usize),
    Chosen(CandidateId),
}

pub(super) struct Solver {
    sat: batsat::Solver<DeadEnds>,
    chosen: HashMap<CandidateId, Lit>,
    /// For each fact.
    switches: Vec<Lit>,
}

/// Stops the solver when it has met too many.
#[derive(Default)]
struct DeadEnds {
    met: u64,
    allowed: u64,
}

impl Callbacks for DeadEnds {
    fn on_new_clause(&mut self, _clause: &[Lit], kind: ClauseKind) {
        if matches!(kind, ClauseKind::Learnt) {
            self.met += 1;
        }
    }

    fn stop(&self) -> bool {
        self.met > self.allowed
    }
}

impl Solver {
    pub fn new(problem: &Problem<'_, '_>) -> Self {
        let mut solver = Self {
            sat: batsat::Solver::new(batsat::SolverOpts::default(), DeadEnds::default()),
            chosen: HashMap::new(),
            switches: Vec::new(),
        };
        for &id in problem.involved.keys() {
            let variable = solver.new_variable();
            solver.chosen.insert(id, variable);
        }
        let mut is_met = Vec::new();
        for need in &problem.needs {
            let variable = solver.new_variable();
            solver.require_one_of(variable, &need.met_by);
            is_met.push(variable);
        }
        for fact in &problem.facts {
            let switch = solver.new_variable();
            solver.add_fact(problem, fact, switch, &is_met);
            solver.switches.push(switch);
        }
        solver
    }

    fn add_fact(
        &mut self,
        problem: &Problem<'_, '_>,
        fact: &Fact<'_>,
        switch: Lit,
        is_met: &[Lit],
    ) {
        match fact {
            Fact::Stays(id) => self.require_one_of(switch, &[*id]),
            Fact::Subscribed(position, satisfying) => {
                self.require_one_of(switch, satisfying);
                self.forbid_old_beside_new(problem, *position, satisfying, switch);
            }
            Fact::OneVersion(_, versions) => {
                let versions: Vec<Lit> = versions.iter().map(|id| self.chosen[id]).collect();
                self.allow_at_most_one(switch, &versions);
            }
            Fact::OneProvider(_, groups) => {
                let mut is_used = Vec::new();
                for group in groups {
                    let variable = self.new_variable();
                    for id in group {
                        self.add_clause(&[!self.chosen[id], variable]);
                    }
                    is_used.push(variable);
                }
                self.allow_at_most_one(switch, &is_used);
            }
            Fact::Deprecated(ids) => {
                for id in ids {
                    self.add_clause(&[!switch, !self.chosen[id]]);
                }
            }
            Fact::Requires(ids, need) => {
                for id in ids {
                    self.add_clause(&[!switch, !self.chosen[id], is_met[*need]]);
                }
            }
        }
    }

    /// An upgrade replaces the installed CSV, also one whose properties name another package.
    fn forbid_old_beside_new(
        &mut self,
        problem: &Problem<'_, '_>,
        position: usize,
        satisfying: &[CandidateId],
        switch: Lit,
    ) {
        let Some(installed) = problem.subscriptions[position].installed else {
            return;
        };
        let candidates = problem.candidates;
        let old = candidates.installed(installed);
        for new in satisfying {
            if candidates[*new].meta.package != candidates[old].meta.package {
                self.add_clause(&[!switch, !self.chosen[&old], !self.chosen[new]]);
            }
        }
    }

    fn require_one_of(&mut self, condition: Lit, ids: &[CandidateId]) {
        let mut clause = vec![!condition];
        clause.extend(ids.iter().map(|id| self.chosen[id]));
        self.add_clause(&clause);
    }

    /// A clause for each pair would be quadratic. So each gets a variable that says "this or an
    /// earlier one is true".
    fn allow_at_most_one(&mut self, switch: Lit, variables: &[Lit]) {
        let mut earlier: Option<Lit> = None;
        for &variable in variables {
            let so_far = self.new_variable();
            self.add_clause(&[!variable, so_far]);
            if let Some(earlier) = earlier {
                self.add_clause(&[!earlier, so_far]);
                self.add_clause(&[!switch, !earlier, !variable]);
            }
            earlier = Some(so_far);
        }
    }

    fn new_variable(&mut self) -> Lit {
        Lit::new(self.sat.new_var_default(), true)
    }

    fn add_clause(&mut self, clause: &[Lit]) {
        self.sat.add_clause_reuse(&mut clause.to_vec());
    }

    pub fn all_facts(&self) -> Vec<Assumption> {
        (0..self.switches.len()).map(Assumption::Fact).collect()
    }

    pub fn is_possible(
        &mut self,
        assumptions: &[Assumption],
        work: &Work,
    ) -> Result<bool, TooMuchWork> {
        let mut literals = Vec::new();
        for assumption in assumptions {
            literals.push(match assumption {
                Assumption::Fact(position) => self.switches[*position],
                Assumption::Chosen(id) => self.chosen[id],
            });
        }
        let size = u64::from(self.sat.num_vars());
        let steps_per_dead_end = STEPS_PER_DEAD_END + size / 10;
        *self.sat.cb_mut() = DeadEnds {
            met: 0,
            allowed: work.left() / steps_per_dead_end,
        };
        let answer = self.sat.solve_limited(&literals);
        work.charge(size + self.sat.cb().met * steps_per_dead_end)?;
        if answer == lbool::UNDEF {
            return Err(work.exceeded());
        }
        Ok(answer == lbool::TRUE)
    }

    /// Of assumptions that cannot all hold beside `given`, a subset from which none can be left
    /// out. It is the one that reaches least far into the list, and it keeps the list's order.
    pub fn minimal_conflict(
        &mut self,
        given: &[Assumption],
        mut suspects: &[Assumption],
        work: &Work,
    ) -> Result<Vec<Assumption>, TooMuchWork> {
        let mut needed = given.to_vec();
        while !suspects.is_empty() && self.is_possible(&needed, work)? {
            // Bisects for the shortest impossible start of the list. Its last one is needed.
            let mut possible = 0;
            let mut impossible = suspects.len();
            while impossible - possible > 1 {
                let middle = possible.midpoint(impossible);
                if self.is_possible(&[&needed, &suspects[..middle]].concat(), work)? {
                    possible = middle;
                } else {
                    impossible = middle;
                }
            }
            needed.push(suspects[possible]);
            suspects = &suspects[..possible];
        }
        let mut conflict = needed.split_off(given.len());
        conflict.reverse();
        Ok(conflict)
    }
}
