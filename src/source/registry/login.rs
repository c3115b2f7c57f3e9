//! Answers a registry's `WWW-Authenticate` challenge.
//!
//! A `Bearer` challenge names a token service, which trades the stored credentials, or none, for a
//! token. Any other challenge is answered with the stored user name and password themselves.

use base64::prelude::{BASE64_STANDARD, Engine};
use docker_credential::DockerCredential;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use super::challenge::{self, BearerChallenge};
use super::client::Get;
use super::response::{self, Failure};
use super::{Registry, TIMEOUT, credentials};
use crate::object::Fields;

const MAX_TOKEN_RESPONSE_BYTES: u64 = 1 << 20;

impl Registry<'_> {
    /// Sets the `Authorization` header of later requests to what a challenge asks for.
    pub(super) fn log_in(&mut self, challenges: &[String]) -> Result<(), Failure> {
        let credential = self.find_credential();
        self.authorization = match challenge::find_bearer(challenges) {
            Some(bearer) => {
                let token = self.fetch_token(&bearer, credential.as_ref())?;
                Some(format!("Bearer {token}"))
            }
            None => basic_authorization(credential.as_ref()),
        };
        Ok(())
    }

    /// Looks for a stored login, and notes the outcome in case the registry refuses access.
    fn find_credential(&mut self) -> Option<DockerCredential> {
        let search = credentials::find(self.reference);
        let outcome = match search.credential {
            Some(_) => "the stored login was used",
            None => "no login is stored for it",
        };
        self.login_notes = vec![outcome.to_owned()];
        self.login_notes.extend(search.problems);
        search.credential
    }

    fn fetch_token(
        &self,
        challenge: &BearerChallenge,
        credential: Option<&DockerCredential>,
    ) -> Result<String, Failure> {
        let scope = format!("repository:{}:pull", self.reference.repository);
        let response = if let Some(DockerCredential::IdentityToken(refresh_token)) = credential {
            let form = [
                ("service", challenge.service.as_str()),
                ("scope", &scope),
                ("grant_type", "refresh_token"),
                ("client_id", "installplan"),
                ("refresh_token", refresh_token),
            ];
            self.client.post_form(&challenge.realm, &form)?
        } else {
            self.client.get(&Get {
                url: &token_url(challenge, &scope),
                accept: "*/*",
                authorization: basic_authorization(credential).as_deref(),
                body_timeout: TIMEOUT,
            })?
        };
        let body = response::read_body(self.label, response, MAX_TOKEN_RESPONSE_BYTES)?;
        Ok(token_in(&body))
    }
}

fn token_url(challenge: &BearerChallenge, scope: &str) -> String {
    let realm = &challenge.realm;
    let separator = if realm.contains('?') { '&' } else { '?' };
    let service = utf8_percent_encode(&challenge.service, NON_ALPHANUMERIC);
    let scope = utf8_percent_encode(scope, NON_ALPHANUMERIC);
    format!("{realm}{separator}service={service}&scope={scope}")
}

/// The token in a token service's answer. Without one it is empty, and the registry will refuse it.
fn token_in(body: &[u8]) -> String {
    let answer: Value = serde_json::from_slice(body).unwrap_or_default();
    // Docker's protocol calls it `token`, and OAuth 2 calls it `access_token`.
    match answer["token"].as_str() {
        Some(token) if !token.is_empty() => token.to_owned(),
        _ => answer["access_token"].text().to_owned(),
    }
}

fn basic_authorization(credential: Option<&DockerCredential>) -> Option<String> {
    let DockerCredential::UsernamePassword(user, password) = credential? else {
        return None;
    };
    let encoded = BASE64_STANDARD.encode(format!("{user}:{password}"));
    Some(format!("Basic {encoded}"))
}
