//! Work on a cluster: hand a plan to OLM, approve one, or run one without OLM.
//!
//! ```no_run
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! use installplan::{Bundle, Planner};
//!
//! let client = kube::Client::try_default().await?;
//! let plan = Planner::new("operators").plan([&Bundle::from_dir("bundles/minimal")?])?;
//! let submission = installplan::cluster::submit(&client, &plan).await?;
//! println!("{} is {}", plan.name(), submission.state);
//! # Ok(())
//! # }
//! ```

mod api;
mod apply;
mod approve;
mod csvs;
mod error;
mod live;
mod schema;
mod submit;
mod wait;

use std::time::Duration;

pub use apply::{ApplyReport, ObjectOutcome, ObjectReport};
pub use approve::Review;
pub use error::{Error, ErrorKind};
pub use submit::{Submission, SubmitState};

use crate::Plan;
use api::Api;

/// Whether writes are real.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DryRun {
    /// They are.
    #[default]
    None,
    /// The server validates each write, and stores nothing.
    Server,
    /// No write is sent.
    Client,
}

/// A client, and the options for what is done with it.
#[derive(Clone)]
#[non_exhaustive]
pub struct Cluster {
    client: kube::Client,
    dry_run: DryRun,
    timeout: Duration,
    retry: bool,
    force: bool,
}

impl Cluster {
    /// Writes for real, and gives each operation five minutes.
    pub fn new(client: kube::Client) -> Self {
        Self {
            client,
            dry_run: DryRun::None,
            timeout: Duration::from_secs(300),
            retry: false,
            force: false,
        }
    }

    /// Changes nothing, and waits for nothing.
    pub fn dry_run(self, dry_run: DryRun) -> Self {
        Self { dry_run, ..self }
    }

    /// How long one operation may wait and retry.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Lets [`Cluster::submit`] replace a plan that failed, or whose CSV is gone.
    pub fn retry(self, retry: bool) -> Self {
        Self { retry, ..self }
    }

    /// Lets [`Cluster::apply`] take objects that another package or tool holds.
    pub fn force(self, force: bool) -> Self {
        Self { force, ..self }
    }

    fn api(&self) -> Api {
        Api::new(self.client.clone(), self.dry_run, self.timeout)
    }
}

/// [`Cluster::submit`] with the default options.
pub async fn submit(client: &kube::Client, plan: &Plan) -> Result<Submission, Error> {
    Cluster::new(client.clone()).submit(plan).await
}
