//! Finds an image's login in the files of Podman and Docker, or through a helper that they name.
//!
//! The first file that gives a login wins. Within a file, the registry's own helper comes first,
//! then the stored login with the most specific key, and then Docker's helper for all registries.

use std::collections::BTreeMap;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use docker_credential::{CredentialRetrievalError, DockerCredential};
use serde::Deserialize;
use serde_json::json;

use super::{Reference, locations};

/// What every helper prints when it has no login for a registry.
const NOT_IN_HELPER: &str = "credentials not found in native keychain";

#[derive(Default)]
pub(super) struct Search {
    /// The first login that was found.
    pub credential: Option<DockerCredential>,
    /// The files and helpers that failed before that.
    pub problems: Vec<String>,
}

/// What is wrong with a file. It never quotes the file or a helper's output, which hold secrets.
#[derive(Debug, thiserror::Error)]
enum Problem {
    #[error("cannot be read")]
    Unreadable,
    #[error("holds a login that cannot be decoded")]
    InvalidLogin,
    #[error("names a credential helper that cannot be run")]
    HelperMissing,
    #[error("names the helper `docker-credential-{0}`, which gave no login")]
    HelperFailed(String),
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct AuthFile {
    auths: Option<BTreeMap<String, StoredLogin>>,
    cred_helpers: Option<BTreeMap<String, String>>,
    creds_store: Option<String>,
}

#[derive(Deserialize)]
struct StoredLogin {
    /// `user:password` in base64.
    auth: Option<String>,
    identitytoken: Option<String>,
    username: Option<String>,
    password: Option<String>,
}

pub(super) fn find(reference: &Reference<'_>) -> Search {
    let mut search = Search::default();
    for path in locations::auth_files() {
        match AuthFile::read(&path).and_then(|file| file.login_for(reference)) {
            Ok(Some(credential)) => {
                search.credential = Some(credential);
                break;
            }
            Ok(None) => {}
            Err(problem) => search
                .problems
                .push(format!("{} {problem}", path.display())),
        }
    }
    search
}

impl AuthFile {
    /// A file that is missing, or is in a folder that is closed to this user, counts as empty.
    fn read(path: &Path) -> Result<Self, Problem> {
        let bytes = match std::fs::read(path) {
            Ok(bytes) => bytes,
            Err(_) if !path.exists() => {
                return Ok(Self::default());
            }
            Err(_) => return Err(Problem::Unreadable),
        };
        if !path.ends_with(locations::LEGACY_AUTH_FILE) {
            return serde_json::from_slice(&bytes).map_err(|_| Problem::Unreadable);
        }
        Ok(Self {
            auths: serde_json::from_slice(&bytes).map_err(|_| Problem::Unreadable)?,
            ..Self::default()
        })
    }

    fn login_for(&self, reference: &Reference<'_>) -> Result<Option<DockerCredential>, Problem> {
        for key in [reference.registry, reference.docker_login_key()] {
            if let Some(helper) = self.cred_helpers.as_ref().and_then(|all| all.get(key))
                && !helper.is_empty()
            {
                return ask_helper(helper, key);
            }
        }
        if let Some(stored) = self.stored_login(reference)
            && let Some(credential) = stored.decode()?
        {
            return Ok(Some(credential));
        }
        match non_empty(&self.creds_store) {
            Some(helper) => ask_helper(helper, reference.docker_login_key()),
            None => Ok(None),
        }
    }

    /// Tries `quay.io/org/name`, `quay.io/org` and `quay.io`, and then the older forms of a key.
    fn stored_login(&self, reference: &Reference<'_>) -> Option<&StoredLogin> {
        let auths = self.auths.as_ref()?;
        let whole_name = format!("{}/{}", reference.registry, reference.repository);
        let mut key = whole_name.as_str();
        loop {
            if let Some(stored) = auths.get(key) {
                return Some(stored);
            }
            match key.rsplit_once('/') {
                Some((parent, _)) => key = parent,
                None => break,
            }
        }
        if let Some(stored) = auths.get(reference.docker_login_key()) {
            return Some(stored);
        }
        let (_, stored) = auths
            .iter()
            .find(|(key, _)| reference.is_served_by(host_of(key)))?;
        Some(stored)
    }
}

/// Docker used to store URLs such as `https://quay.io/v1/`, whose path names no repository.
fn host_of(key: &str) -> &str {
    match key.strip_prefix("https://").or(key.strip_prefix("http://")) {
        Some(address) => address.split('/').next().unwrap_or(address),
        None => key,
    }
}

impl StoredLogin {
    /// Returns `None` for the empty entry that Docker leaves when a helper holds the login.
    fn decode(&self) -> Result<Option<DockerCredential>, Problem> {
        if let Some(token) = non_empty(&self.identitytoken) {
            return Ok(Some(DockerCredential::IdentityToken(token.to_owned())));
        }
        if let Some(auth) = non_empty(&self.auth) {
            return decode_auth(auth).map(Some).ok_or(Problem::InvalidLogin);
        }
        match (non_empty(&self.username), &self.password) {
            (Some(user), Some(password)) => Ok(Some(password_login(user, password))),
            _ => Ok(None),
        }
    }
}

fn decode_auth(auth: &str) -> Option<DockerCredential> {
    let bytes = BASE64_STANDARD_NO_PAD
        .decode(auth.trim().trim_end_matches('='))
        .ok()?;
    let (user, password) = str::from_utf8(&bytes).ok()?.split_once(':')?;
    Some(password_login(user, password))
}

fn password_login(user: &str, password: &str) -> DockerCredential {
    DockerCredential::UsernamePassword(user.to_owned(), password.to_owned())
}

fn ask_helper(helper: &str, key: &str) -> Result<Option<DockerCredential>, Problem> {
    // The crate runs a helper only for a file that names it.
    let file = json!({"credsStore": helper}).to_string();
    match docker_credential::get_credential_from_reader(file.as_bytes(), key) {
        Ok(credential) => Ok(Some(credential)),
        Err(CredentialRetrievalError::HelperFailure { stdout, .. })
            if stdout.trim() == NOT_IN_HELPER =>
        {
            Ok(None)
        }
        Err(CredentialRetrievalError::HelperCommunicationError) => Err(Problem::HelperMissing),
        Err(_) => Err(Problem::HelperFailed(helper.to_owned())),
    }
}

fn non_empty(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The key whose login is used for the image, among `keys` between blanks.
    fn chosen_key(keys: &str, image: &str) -> String {
        let mut file = json!({"auths": {}});
        for key in keys.split(' ') {
            file["auths"][key] = json!({"username": key, "password": "", "identitytoken": ""});
        }
        let file: AuthFile = serde_json::from_value(file).unwrap();
        match file.login_for(&Reference::parse(image).unwrap()).unwrap() {
            Some(DockerCredential::UsernamePassword(user, _)) => user,
            Some(DockerCredential::IdentityToken(_)) => "a token".to_owned(),
            None => "none".to_owned(),
        }
    }

    #[test]
    fn the_most_specific_key_wins() {
        for (keys, image, expected) in [
            ("q.test q.test/org", "q.test/org/a", "q.test/org"),
            ("q.test/org q.test/org/a", "q.test/org/a:1", "q.test/org/a"),
            ("q.test q.test/org", "q.test/organ/a", "q.test"),
            ("q.test/other", "q.test/org/a", "none"),
            ("q.test", "q.test:5000/a", "none"),
            ("https://q.test/v1/ q.test", "q.test/a", "q.test"),
            ("http://q.test/v1/", "q.test/a", "http://q.test/v1/"),
            ("docker.io", "q.test/a", "none"),
            ("docker.io docker.io/library", "a", "docker.io/library"),
        ] {
            assert_eq!(chosen_key(keys, image), expected, "{keys} {image}");
        }
    }

    #[test]
    fn docker_hub_has_several_keys() {
        for key in [
            "docker.io",
            "index.docker.io",
            "registry-1.docker.io",
            "https://index.docker.io/v1/",
            "https://registry-1.docker.io/v2/",
        ] {
            for image in ["me/a", "docker.io/me/a", "index.docker.io/me/a"] {
                assert_eq!(chosen_key(key, image), key, "{image}");
            }
        }
    }
}
