//! Says what an input is if it is no bundle, and how to get to a bundle from there.
//!
//! `folder` and `file` recognise a [`WrongInput`], which has its advice here. They only choose the
//! words for an input that is refused anyway.

mod file;
mod folder;

use std::path::PathBuf;

pub(crate) use file::{explain_objects, explain_unparsed};
pub(super) use folder::{explain_archive, explain_directory, explain_file_as_directory};

use crate::finding::{Code, Finding, Setting};

const POINT_AT_A_BUNDLE: &str = "point at a directory that holds manifests/ and metadata/";
const PACK_MANIFESTS: &str = "`operator-sdk generate bundle`, with a package name and a version";

/// Something that people take for a bundle.
enum WrongInput {
    /// An operator-sdk project, and the bundle that it has generated.
    Project {
        bundle: Option<PathBuf>,
    },
    /// A folder with `NAME.package.yaml` and a folder for each version.
    PackageManifests,
    Chart,
    Kustomization,
    HelmOutput,
    /// Kubernetes objects, such as kustomize prints.
    Objects,
    /// A CSV, perhaps with other manifests beside it.
    BareCsv,
    /// A CSV as `kubectl get` prints it.
    ExportedCsv,
    Subscription,
    CatalogSource,
    Catalog,
}

impl WrongInput {
    fn finding(&self) -> Finding {
        let message = format!("this is not a bundle: it is {}", self.description());
        let mut finding = Finding::new(Code::NotABundle, message, self.hint());
        finding.settings = self.settings().to_vec();
        finding
    }

    fn description(&self) -> &'static str {
        match self {
            Self::Project { .. } => "the source of an operator-sdk project",
            Self::PackageManifests => "in the old package-manifest layout",
            Self::Chart => "a Helm chart",
            Self::Kustomization => "a kustomization",
            Self::HelmOutput => "a stream of objects from Helm",
            Self::Objects => "a stream of Kubernetes objects, such as kustomize prints",
            Self::BareCsv => "a CSV without the manifests/ and metadata/ of a bundle",
            Self::ExportedCsv => "a CSV from a cluster",
            Self::Subscription => "a Subscription",
            Self::CatalogSource => "a CatalogSource",
            Self::Catalog => "a catalog",
        }
    }

    fn hint(&self) -> String {
        match self {
            Self::Project {
                bundle: Some(bundle),
            } => {
                format!(
                    "point at {}, which `make bundle` keeps up to date",
                    bundle.display()
                )
            }
            Self::Project { bundle: None } => {
                "run `make bundle` in the project, and point at the bundle/ that it writes".into()
            }
            Self::PackageManifests => "convert the package's folder with `operator-sdk \
                pkgman-to-bundle FOLDER`, and point at one of the bundles that it writes"
                .into(),
            Self::Chart => format!(
                "OLM installs only bundles; if the chart deploys an operator, pipe `helm template \
                 --include-crds` into {PACK_MANIFESTS}"
            ),
            Self::Kustomization => format!(
                "OLM installs only bundles; if it deploys an operator, pipe `kustomize build` into \
                 {PACK_MANIFESTS}"
            ),
            Self::HelmOutput | Self::Objects => format!(
                "OLM installs only bundles; if the objects deploy an operator, pipe them into \
                 {PACK_MANIFESTS}"
            ),
            Self::BareCsv => "put it and its CRDs into a folder manifests/, name the package in \
                metadata/annotations.yaml beside that, and point at the directory of both"
                .into(),
            Self::ExportedCsv => {
                "point at a bundle, and name this file as what is installed".into()
            }
            Self::Subscription => {
                "give it as a Subscription, with the catalog that it subscribes to".into()
            }
            Self::CatalogSource => {
                "give the image in its `spec.image` as a catalog, and name one of its packages"
                    .into()
            }
            Self::Catalog => "give it as a catalog, and name one of its packages".into(),
        }
    }

    fn settings(&self) -> &'static [Setting] {
        match self {
            Self::ExportedCsv => &[Setting::Installed],
            Self::Subscription => &[Setting::Subscription, Setting::Catalog],
            Self::CatalogSource | Self::Catalog => &[Setting::Catalog, Setting::Package],
            _ => &[],
        }
    }
}
