//! A plan's steps, and what `apply` did, as tables.

use crate::Plan;
use crate::cli::terminal::{BOLD, safe, styled};
use crate::graph::Action;

/// Pads every column but the last.
fn aligned<const N: usize>(rows: &[[String; N]]) -> Vec<String> {
    let width = |column: usize| {
        rows.iter()
            .map(|row| safe(&row[column]).chars().count())
            .max()
            .unwrap_or(0)
            .min(100)
    };
    let widths: [usize; N] = std::array::from_fn(width);
    let line = |row: &[String; N]| {
        row.iter()
            .zip(widths)
            .map(|(cell, width)| format!("{:width$}  ", safe(cell)))
            .collect::<String>()
    };
    rows.iter()
        .map(|row| line(row).trim_end().to_owned())
        .collect()
}

pub(in crate::cli) fn plan(plan: &Plan) -> String {
    let mut rows = vec![["#", "KIND", "NAME", "SOURCE"].map(str::to_owned)];
    for (index, step) in plan.steps().iter().enumerate() {
        let package = if plan.releases.len() > 1 {
            format!("{}: ", step.package())
        } else {
            String::new()
        };
        let id = step.object();
        rows.push([
            (index + 1).to_string(),
            id.step_kind().to_owned(),
            id.name.clone(),
            format!("{package}{}", step.origin()),
        ]);
    }
    for (id, action) in plan.graph().objects().rev() {
        let fate = match action {
            Action::Prune => "to be pruned".to_owned(),
            Action::Retain(reason) => format!("retained: {reason}"),
            Action::Apply | Action::Leave => continue,
        };
        rows.push(["-".to_owned(), id.kind.clone(), id.name.clone(), fate]);
    }
    let lines = aligned(&rows);
    let title = format!(
        "{} in namespace {}\n{}\n\n",
        plan.name(),
        plan.namespace(),
        plan.fingerprint()
    );
    format!(
        "{title}{}\n{}\n",
        styled(BOLD, &lines[0]),
        lines[1..].join("\n")
    )
}

#[cfg(feature = "cluster")]
pub(in crate::cli) fn applied(report: &crate::cluster::ApplyReport) -> String {
    use crate::cli::terminal::{DIM, GREEN, RED, YELLOW};
    use crate::cluster::ObjectOutcome::{
        Created, Failed, Pruned, Retained, Skipped, TimedOut, Unchanged, Updated,
    };
    let row = |line: &crate::cluster::ObjectReport| {
        [
            line.outcome.to_string(),
            line.object.to_string(),
            line.reason.clone().unwrap_or_default(),
        ]
    };
    let lines = aligned(&report.objects.iter().map(row).collect::<Vec<_>>());
    let styles = report.objects.iter().map(|line| match line.outcome {
        Created | Updated | Pruned => GREEN,
        Unchanged | Retained => DIM,
        Skipped => YELLOW,
        Failed | TimedOut => RED,
    });
    lines
        .iter()
        .zip(styles)
        .map(|(line, style)| styled(style, line) + "\n")
        .collect()
}

#[cfg(feature = "cluster")]
pub(in crate::cli) fn outcome_counts(report: &crate::cluster::ApplyReport) -> String {
    let mut counts = std::collections::BTreeMap::<_, usize>::new();
    report
        .objects
        .iter()
        .for_each(|line| *counts.entry(line.outcome).or_default() += 1);
    let parts: Vec<_> = counts
        .iter()
        .map(|(outcome, count)| format!("{count} {outcome}"))
        .collect();
    if parts.is_empty() {
        "nothing to do".to_owned()
    } else {
        parts.join(", ")
    }
}
