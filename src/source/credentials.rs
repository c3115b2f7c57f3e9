//! Registry logins from the files that Podman and Docker keep, and from the helpers that those name.

use std::env;
use std::fs::File;
use std::path::{Path, PathBuf};

use docker_credential::{CredentialRetrievalError as Failure, DockerCredential};

/// The first login for `registry`. A file or helper that fails is described in `troubles`, without its output.
pub(super) fn find(registry: &str, troubles: &mut Vec<String>) -> Option<DockerCredential> {
    config_files().into_iter().find_map(|path| {
        let file = File::open(&path).ok()?;
        let trouble = match docker_credential::get_credential_from_reader(file, registry) {
            Ok(credential) => return Some(credential),
            Err(Failure::NoCredentialConfigured) => return None,
            Err(Failure::HelperFailure { helper, .. }) => {
                format!("names the helper `{helper}`, which gave no login")
            }
            Err(Failure::HelperCommunicationError) => {
                "names a credential helper that cannot be run".to_owned()
            }
            Err(_) => "cannot be read".to_owned(),
        };
        troubles.push(format!("{} {trouble}", path.display()));
        None
    })
}

/// In the order that Podman searches them.
fn config_files() -> Vec<PathBuf> {
    let variable = |name: &str| {
        env::var_os(name)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    let under = |name: &str, rest: &str| variable(name).map(|base| base.join(rest));
    let podman = Path::new("containers/auth.json");
    let files = [
        variable("REGISTRY_AUTH_FILE"),
        variable("XDG_RUNTIME_DIR").map(|base| base.join(podman)),
        variable("XDG_CONFIG_HOME")
            .or_else(|| under("HOME", ".config"))
            .map(|base| base.join(podman)),
        under("DOCKER_CONFIG", "config.json").or_else(|| under("HOME", ".docker/config.json")),
    ];
    files.into_iter().flatten().collect()
}
