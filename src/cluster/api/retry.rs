//! When to try again, and how long to sleep before that.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::Api;
use crate::cluster::Error;

const ATTEMPTS_ON_CONFLICT: u32 = 20;

impl Api {
    /// Runs a read and a guarded write again for as long as another writer gets in between.
    pub async fn until_no_conflict<T, F: Future<Output = Result<T, Error>>>(
        &self,
        mut read_and_write: impl FnMut() -> F,
    ) -> Result<T, Error> {
        let mut attempt = 1;
        loop {
            let conflict = match read_and_write().await {
                Err(error) if error.has_code(409) => error,
                result => return result,
            };
            if !self.sleep_before_retry(attempt, ATTEMPTS_ON_CONFLICT).await {
                return Err(conflict);
            }
            tracing::debug!(attempt, "retrying after a conflict");
            attempt += 1;
        }
    }

    /// Sleeps after the failed attempt number `attempt`, which counts from 1. Returns false at
    /// once if the attempts or the time have run out.
    pub async fn sleep_before_retry(&self, attempt: u32, max_attempts: u32) -> bool {
        attempt < max_attempts && self.sleep_within_deadline(backoff(attempt)).await
    }

    /// Sleeps, or returns false at once if the pause would pass the deadline.
    pub(super) async fn sleep_within_deadline(&self, pause: Duration) -> bool {
        if Instant::now() + pause >= self.deadline {
            return false;
        }
        sleep(pause).await;
        true
    }
}

/// 50 ms after the first attempt, doubling up to 1.6 s.
pub(super) fn backoff(attempt: u32) -> Duration {
    let pause = 25 << attempt.min(6);
    // Jitter keeps concurrent runs from colliding again and again.
    let jitter = RandomState::new().hash_one(attempt) % 50;
    Duration::from_millis(pause + jitter)
}
