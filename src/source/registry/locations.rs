//! Where Podman and Docker keep logins and certificates.

use std::env;
use std::path::{Path, PathBuf};

const PODMAN_AUTH_FILE: &str = "containers/auth.json";
/// The file of Docker before 1.7, which holds only what is now under `auths`.
pub(super) const LEGACY_AUTH_FILE: &str = ".dockercfg";

/// The files that may hold a login, in the order in which Podman searches them.
pub(super) fn auth_files() -> Vec<PathBuf> {
    let mut files = Vec::new();
    files.extend(path_from_env("REGISTRY_AUTH_FILE"));
    files.extend(runtime_auth_files(
        path_from_env("XDG_RUNTIME_DIR"),
        user_id(),
    ));
    if let Some(config) = config_home() {
        files.push(config.join(PODMAN_AUTH_FILE));
    }
    if let Some(docker) = docker_home() {
        files.push(docker.join("config.json"));
    }
    files.extend(in_home(LEGACY_AUTH_FILE));
    files
}

/// Where `podman login` and `skopeo login` write on Linux.
fn runtime_auth_files(runtime_dir: Option<PathBuf>, user_id: Option<u32>) -> Vec<PathBuf> {
    match (runtime_dir, user_id) {
        (Some(runtime_dir), _) => vec![runtime_dir.join(PODMAN_AUTH_FILE)],
        (None, Some(user_id)) => vec![
            format!("/run/containers/{user_id}/auth.json").into(),
            // Rootless Podman first sets the variable itself, to the user's usual folder.
            format!("/run/user/{user_id}/{PODMAN_AUTH_FILE}").into(),
        ],
        (None, None) => Vec::new(),
    }
}

/// The `certs.d` folders, in Podman's order and then Docker's. Each has a folder per registry.
pub(super) fn certificate_folders() -> Vec<PathBuf> {
    let mut folders = Vec::new();
    if let Some(config) = config_home() {
        folders.push(config.join("containers/certs.d"));
    }
    for system in ["/etc/containers", "/usr/share/containers"].map(Path::new) {
        match user_id() {
            Some(0) => folders.push(system.join("certs.rootful.d")),
            Some(user_id) => {
                folders.push(system.join(format!("certs.rootless.d/{user_id}")));
                folders.push(system.join("certs.rootless.d"));
            }
            None => {}
        }
        folders.push(system.join("certs.d"));
    }
    folders.push("/etc/docker/certs.d".into());
    // Rootless Docker and Docker Desktop look in these.
    if let Some(config) = config_home() {
        folders.push(config.join("docker/certs.d"));
    }
    if let Some(docker) = docker_home() {
        folders.push(docker.join("certs.d"));
    }
    folders
}

/// The standard library has no `getuid`, but a process's folder in `/proc` belongs to its user.
#[cfg(target_os = "linux")]
fn user_id() -> Option<u32> {
    use std::os::unix::fs::MetadataExt;
    Some(std::fs::metadata("/proc/self").ok()?.uid())
}

#[cfg(not(target_os = "linux"))]
fn user_id() -> Option<u32> {
    None
}

fn config_home() -> Option<PathBuf> {
    path_from_env("XDG_CONFIG_HOME").or_else(|| in_home(".config"))
}

fn docker_home() -> Option<PathBuf> {
    path_from_env("DOCKER_CONFIG").or_else(|| in_home(".docker"))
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

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::os::unix::fs::MetadataExt;

    use super::*;

    #[test]
    fn without_a_runtime_folder_the_auth_file_is_named_after_the_user() {
        let owner = tempfile::tempfile().unwrap().metadata().unwrap().uid();
        let files = runtime_auth_files(None, user_id());
        assert_eq!(
            files[0],
            Path::new(&format!("/run/containers/{owner}/auth.json"))
        );

        let files = runtime_auth_files(Some("/somewhere".into()), user_id());
        assert_eq!(files, [Path::new("/somewhere/containers/auth.json")]);
    }
}
