//! `export`: prints an InstallPlan of the cluster with its ConfigMaps, as a file that is that plan.

use std::panic::resume_unwind;
use std::thread;

use super::{block_on, connect};
use crate::cli::args::{self, DataFormat, LivePlans};
use crate::cli::{Exit, Failure, STACK_BYTES, terminal};
use crate::cluster::{self, Export};
use crate::load;
use crate::yaml::{self, json};

pub(in crate::cli) fn export(args: &args::Export) -> Result<Exit, Failure> {
    let live = LivePlans {
        connection: args.connection.clone(),
        namespace: args.namespace.clone(),
    };
    let name = args.name.strip_prefix("live:").unwrap_or(&args.name);
    let export = fetch(&live, name)?;
    let list = load::export(&export.plan, export.objects);
    let text = match args.output {
        DataFormat::Json => json::to_pretty(&list),
        DataFormat::Yaml => yaml::to_yaml(&list),
    };
    // An export is for review, and one that does not read back would be of no use.
    load::plans_in_text("the export", &text)?;
    terminal::print(&text)?;
    Ok(Exit::Fine)
}

/// Reads a plan from the cluster. Its name may start with a kind, as kubectl prints it.
pub(in crate::cli) fn fetch(live: &LivePlans, name: &str) -> Result<Export, Failure> {
    let name = name.rsplit_once('/').map_or(name, |(_kind, name)| name);
    if name.is_empty() {
        let problem = "the InstallPlan's name is empty".to_owned();
        return Err(Failure::Usage(
            problem,
            "list them with `kubectl get installplans`",
        ));
    }
    // The caller may be in the middle of asynchronous work, and runtimes cannot be nested.
    thread::scope(|scope| {
        let worker = thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, || block_on(connect_and_fetch(live, name)))
            .map_err(|error| cluster::Error::Unreachable(error.to_string()))?;
        worker.join().unwrap_or_else(|panic| resume_unwind(panic))
    })
}

async fn connect_and_fetch(live: &LivePlans, name: &str) -> Result<Export, Failure> {
    let session = connect::open(&live.connection).await?;
    let namespace = live.namespace.as_ref().unwrap_or(&session.namespace);
    Ok(session.cluster.export(namespace, name).await?)
}
