//! `configmap`: prints the ConfigMap that OLM would unpack a bundle into.

use crate::bundle::config_map;
use crate::cli::args::{self, DataFormat};
use crate::cli::reader::live_name;
use crate::cli::render::findings::{snippets, warn};
use crate::cli::{Exit, Failure, terminal};
use crate::load::{Input, PlanFilter};
use crate::plan::DEFAULT_CATALOG_NAMESPACE;
use crate::yaml::{self, json};
use crate::{Bundle, Encoding};

pub(in crate::cli) fn run(args: &args::ConfigMap) -> Result<Exit, Failure> {
    let bundles = read_bundles(args)?;
    let [bundle] = &bundles[..] else {
        let problem = format!("{} holds several bundles", args.source.display());
        return Err(Failure::Usage(problem, "give one bundle"));
    };
    let encoding = if args.gzip {
        Encoding::Gzip
    } else {
        Encoding::Plain
    };
    terminal::note(&snippets(bundle.warnings()));
    warn_if_too_large(bundle, encoding);

    let planning = &args.planning;
    let namespace = planning
        .catalog_namespace
        .as_deref()
        .or(planning.namespace.as_deref())
        .unwrap_or(DEFAULT_CATALOG_NAMESPACE);
    let document = bundle.to_config_map(namespace, encoding);
    let text = match args.output {
        DataFormat::Json => json::to_pretty(&document),
        DataFormat::Yaml => yaml::to_yaml(&document),
    };
    terminal::print(&text)?;
    Ok(Exit::Fine)
}

/// A plan's ConfigMap on its own would be planned again, and could give other steps.
fn read_bundles(args: &args::ConfigMap) -> Result<Vec<Bundle>, Failure> {
    if live_name(&args.source).is_none()
        && let Input::Bundles(bundles) =
            args.reading.loader().input(&args.source, PlanFilter::All)?
    {
        return Ok(bundles);
    }
    let problem = format!("{} is a finished plan, not a bundle", args.source.display());
    let hint = "give the bundle; `installplan plan --steps reference` and `installplan export` \
                print a plan with its ConfigMaps";
    Err(Failure::Usage(problem, hint))
}

fn warn_if_too_large(bundle: &Bundle, encoding: Encoding) {
    let data = &bundle.0.data;
    let Some(size) = config_map::oversize(data, encoding) else {
        return;
    };
    let problem = format!(
        "the ConfigMap holds {size} bytes, and a cluster takes {}",
        config_map::MAX_SIZE
    );
    let hint = match encoding {
        Encoding::Plain => "pass --gzip".to_owned(),
        Encoding::Gzip => config_map::too_large(data, size).hint,
    };
    warn(&problem, Some(&hint));
}
