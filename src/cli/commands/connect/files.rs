//! Finds the kubeconfig's files and merges them as kubectl does.

use std::env;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use kube::config::{Kubeconfig, KubeconfigError};

use super::unusable_kubeconfig;
use crate::cli::Failure;

/// The value of `KUBECONFIG`. An empty one counts as unset.
pub(super) fn listed_in_env() -> Option<Vec<PathBuf>> {
    let list = env::var_os("KUBECONFIG").filter(|list| !list.is_empty())?;
    Some(env::split_paths(&list).collect())
}

pub(super) fn in_home() -> Vec<PathBuf> {
    match env::home_dir() {
        Some(home) => vec![home.join(".kube").join("config")],
        None => Vec::new(),
    }
}

/// Merges the files that exist, or returns `None` if none does. The first file that defines a
/// cluster, a user, a context or the current context wins.
pub(super) fn merge(paths: &[PathBuf]) -> Result<Option<Kubeconfig>, Failure> {
    let mut merged: Option<Kubeconfig> = None;
    for path in paths {
        let Some(next) = read(path)? else {
            continue;
        };
        let both = merged.unwrap_or_default().merge(next);
        merged = Some(both.map_err(|error| unusable_kubeconfig(&error.to_string()))?);
    }
    Ok(merged)
}

/// Returns `None` if there is no such file, which also covers an empty entry of a list.
fn read(path: &Path) -> Result<Option<Kubeconfig>, Failure> {
    let cause = match Kubeconfig::read_from(path) {
        Ok(mut kubeconfig) => {
            // kubectl writes `current-context: ""`, which must not hide that of a later file.
            kubeconfig.current_context.take_if(|name| name.is_empty());
            return Ok(Some(kubeconfig));
        }
        Err(KubeconfigError::ReadConfig(error, _)) if error.kind() == ErrorKind::NotFound => {
            return Ok(None);
        }
        // The parser's message quotes lines of the file, which holds credentials.
        Err(KubeconfigError::Parse(_)) => format!("{} is not a valid kubeconfig", path.display()),
        Err(error) => error.to_string(),
    };
    Err(unusable_kubeconfig(&cause))
}
