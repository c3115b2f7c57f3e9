//! Finds a registry's login in the files of Podman and Docker, or through a helper that they name.

use std::env;
use std::fs::File;
use std::path::PathBuf;

use docker_credential::{CredentialRetrievalError, DockerCredential};

const PODMAN_AUTH_FILE: &str = "containers/auth.json";

#[derive(Default)]
pub(super) struct Search {
    /// The first login that was found.
    pub credential: Option<DockerCredential>,
    /// The files and helpers that failed before that.
    pub problems: Vec<String>,
}

pub(super) fn find(registry: &str) -> Search {
    let mut search = Search::default();
    for path in config_files() {
        let Ok(file) = File::open(&path) else {
            continue;
        };
        match docker_credential::get_credential_from_reader(file, registry) {
            Ok(credential) => {
                search.credential = Some(credential);
                break;
            }
            Err(CredentialRetrievalError::NoCredentialConfigured) => {}
            Err(error) => {
                let problem = format!("{} {}", path.display(), describe(&error));
                search.problems.push(problem);
            }
        }
    }
    search
}

/// Says what is wrong with a file. A helper's output is left out, because it may hold a secret.
fn describe(error: &CredentialRetrievalError) -> String {
    match error {
        CredentialRetrievalError::HelperFailure { helper, .. } => {
            format!("names the helper `{helper}`, which gave no login")
        }
        CredentialRetrievalError::HelperCommunicationError => {
            "names a credential helper that cannot be run".to_owned()
        }
        _ => "cannot be read".to_owned(),
    }
}

/// The files that may hold a login, in the order in which Podman searches them.
fn config_files() -> Vec<PathBuf> {
    let mut files = Vec::new();
    if let Some(file) = path_from_env("REGISTRY_AUTH_FILE") {
        files.push(file);
    }
    if let Some(runtime) = path_from_env("XDG_RUNTIME_DIR") {
        files.push(runtime.join(PODMAN_AUTH_FILE));
    }
    if let Some(config) = path_from_env("XDG_CONFIG_HOME").or_else(|| in_home(".config")) {
        files.push(config.join(PODMAN_AUTH_FILE));
    }
    if let Some(docker) = path_from_env("DOCKER_CONFIG").or_else(|| in_home(".docker")) {
        files.push(docker.join("config.json"));
    }
    files
}

fn in_home(name: &str) -> Option<PathBuf> {
    Some(path_from_env("HOME")?.join(name))
}

/// The path in an environment variable. An empty one counts as unset.
fn path_from_env(variable: &str) -> Option<PathBuf> {
    let value = env::var_os(variable)?;
    if value.is_empty() {
        return None;
    }
    Some(value.into())
}
