//! The limit on a resolution's work. It counts steps and not time, so that the same input ends in
//! the same way on every machine.

use std::cell::Cell;

use crate::finding::{Code, Finding};

/// Some seconds' worth. The largest public catalog needs less than a hundredth of it.
pub(super) const DEFAULT_LIMIT: u64 = 100_000_000;

/// A step is about as much as testing one bundle against one requirement.
pub(super) struct Work {
    limit: u64,
    done: Cell<u64>,
}

#[derive(Debug)]
pub(super) struct TooMuchWork {
    limit: u64,
}

impl Work {
    pub fn new(limit: u64) -> Self {
        Self {
            limit,
            done: Cell::new(0),
        }
    }

    pub fn left(&self) -> u64 {
        self.limit.saturating_sub(self.done.get())
    }

    pub fn charge(&self, steps: u64) -> Result<(), TooMuchWork> {
        self.done.set(self.done.get().saturating_add(steps));
        if self.done.get() > self.limit {
            return Err(self.exceeded());
        }
        Ok(())
    }

    pub fn exceeded(&self) -> TooMuchWork {
        TooMuchWork { limit: self.limit }
    }
}

impl From<TooMuchWork> for Finding {
    fn from(TooMuchWork { limit }: TooMuchWork) -> Self {
        let message = format!(
            "resolution stopped at its limit of {limit} steps of work, \
             so it is unknown whether there is a solution"
        );
        let hint = "leave less to choose from: give Subscriptions a channel and a `startingCSV`, \
                    or leave out catalogs; OLM has the same search before it";
        Self::new(Code::LimitExceeded, message, hint)
    }
}
