//! A limit on work, which grows in step with the input.
//!
//! It counts steps rather than time, so that the same plans always give the same diff.

/// What is left to spend.
pub(super) struct Budget {
    remaining: usize,
}

/// The work would cost more than is left.
pub(super) struct OverBudget;

impl Budget {
    /// For following aggregation or comparing rules. `size` counts the values in the input.
    pub fn for_comparing(size: usize) -> Self {
        Self {
            remaining: 1_000_000 + 50 * size,
        }
    }

    /// For listing rights one by one, which takes memory for each.
    pub fn for_listing(size: usize) -> Self {
        Self {
            remaining: 100_000 + 2 * size,
        }
    }

    /// Spends nothing if the cost is too high.
    pub fn spend(&mut self, cost: usize) -> Result<(), OverBudget> {
        self.remaining = self.remaining.checked_sub(cost).ok_or(OverBudget)?;
        Ok(())
    }
}
