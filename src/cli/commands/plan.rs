//! `plan`, `fingerprint`, `configmap` and `graph`.

use std::path::Path;

use serde_json::Value;

use crate::bundle::config_map;
use crate::cli::args::{self, DataFormat, PlanFormat, Steps};
use crate::cli::{Exit, Failure, Outcome, render, terminal};
use crate::finding::{Code, Finding};
use crate::plan::{DEFAULT_CATALOG_NAMESPACE, document};
use crate::yaml::{self, json};
use crate::{Encoding, Loader, Plan};

pub(in crate::cli) fn plan(args: &args::Plan) -> Outcome {
    let emit = |(warning, text): (String, String)| {
        terminal::note(&warning);
        if args.output == PlanFormat::Table {
            terminal::show(&text)
        } else {
            terminal::print(&text)
        }
    };
    if !args.each.each {
        return emit(render_plan(args, &args.bundles.plan()?)?).map(|()| Exit::Fine);
    }
    let separator = match args.output {
        PlanFormat::Yaml if args.out_dir.is_none() => "---\n",
        PlanFormat::Table => "\n",
        _ => "",
    };
    let (paths, mut is_first) = (
        args.each
            .paths(&args.bundles.sources, &args.bundles.reading.loader()),
        true,
    );
    let tally = args.each.plans(
        &args.bundles,
        &paths,
        |_, plan| render_plan(args, &plan),
        |rendered| {
            terminal::print(if std::mem::take(&mut is_first) {
                ""
            } else {
                separator
            })?;
            emit(rendered).map(|()| args.out_dir.is_some() || !terminal::reader_left())
        },
    )?;
    Ok(tally.close(&format!("{} planned", tally.total - tally.failed)))
}

/// What goes to stderr, and what goes to stdout.
fn render_plan(args: &args::Plan, plan: &Plan) -> Result<(String, String), Failure> {
    if args.output == PlanFormat::Table {
        return Ok((String::new(), render::table::plan(plan)));
    }
    let document = plan.to_document(args.steps.into())?;
    let text = match (&args.out_dir, args.output) {
        (Some(folder), _) => save(folder, plan, &document, args.steps)?,
        (None, PlanFormat::Json) if args.each.each => {
            json::for_terminal(json::to_string(&document)) + "\n"
        }
        (None, PlanFormat::Json) => json::to_pretty(&document),
        (None, _) => yaml::to_yaml(&document),
    };
    let warning = document::oversize(&document).map(|size| {
        let names: Vec<_> = plan.csv_names().take(3).map(ToString::to_string).collect();
        let message = format!(
            "with inline steps, the plan for {} has {size} bytes, more than a cluster stores",
            names.join(", ")
        );
        Finding::new(
            Code::InlinePlanTooLarge,
            message,
            "pass --steps reference; `installplan submit` does so by itself",
        )
    });
    Ok((render::findings::snippets(warning.as_slice()), text))
}

fn save(folder: &Path, plan: &Plan, document: &Value, steps: Steps) -> Result<String, Failure> {
    let (path, text) = (
        folder.join(format!("{}.yaml", plan.name())),
        yaml::to_yaml(document),
    );
    // Another spelling of the same plan is the same plan.
    let is_current = || {
        let is_same = |saved: &Plan| {
            let by_reference = saved
                .releases
                .iter()
                .any(|release| release.bundle.is_some());
            (saved.fingerprint(), saved.approval, by_reference)
                == (plan.fingerprint(), plan.approval, steps == Steps::Reference)
        };
        (path.is_file() && std::fs::read(&path).is_ok_and(|bytes| bytes == text.as_bytes()))
            || Loader::new()
                .plans(&path)
                .is_ok_and(|saved| saved.first().is_some_and(is_same))
    };
    terminal::write_file(&path, &text, is_current)?;
    Ok(format!("{}\n", terminal::safe(&path.to_string_lossy())))
}

pub(in crate::cli) fn fingerprint(args: &args::Fingerprint) -> Outcome {
    if !args.each.each {
        return terminal::print(&format!("{}\n", args.bundles.plan()?.fingerprint()))
            .map(|()| Exit::Fine);
    }
    let paths = args
        .each
        .paths(&args.bundles.sources, &args.bundles.reading.loader());
    let line = |path: &Path, plan: Plan| {
        Ok(format!(
            "{}  {}\n",
            plan.fingerprint(),
            terminal::safe(&path.to_string_lossy())
        ))
    };
    let tally = args.each.plans(&args.bundles, &paths, line, |line| {
        terminal::print(&line).map(|()| !terminal::reader_left())
    })?;
    Ok(tally.close(&format!("{} planned", tally.total - tally.failed)))
}

pub(in crate::cli) fn config_map(args: &args::ConfigMap) -> Outcome {
    let loader = args.reading.loader();
    let [bundle] = &loader.bundles(&args.source)?[..] else {
        return Err(Failure::Usage(
            format!("{} holds several bundles", args.source.display()),
            "give one bundle",
        ));
    };
    let (data, encoding) = (
        &bundle.0.data,
        if args.gzip {
            Encoding::Gzip
        } else {
            Encoding::Plain
        },
    );
    terminal::note(&render::findings::snippets(bundle.warnings()));
    if let Some(size) = config_map::oversize(data, encoding) {
        let message = format!(
            "the ConfigMap holds {size} bytes, and a cluster takes {}",
            config_map::MAX_SIZE
        );
        let hint = if args.gzip {
            config_map::too_large(data, size).hint
        } else {
            "pass --gzip".to_owned()
        };
        terminal::note(&render::findings::message("warning", &message, Some(&hint)));
    }
    let namespace = args
        .planning
        .catalog_namespace
        .as_ref()
        .or(args.planning.namespace.as_ref());
    let document = bundle.to_config_map(
        namespace.map_or(DEFAULT_CATALOG_NAMESPACE, String::as_str),
        encoding,
    );
    let text = if args.output == DataFormat::Json {
        json::to_pretty(&document)
    } else {
        yaml::to_yaml(&document)
    };
    terminal::print(&text).map(|()| Exit::Fine)
}

pub(in crate::cli) fn graph(args: &args::Graph) -> Outcome {
    terminal::show(&render::graph::draw(
        args.bundles.plan()?.graph(),
        args.output,
    ))
    .map(|()| Exit::Fine)
}
