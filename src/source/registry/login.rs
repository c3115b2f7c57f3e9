//! Answers a registry's `WWW-Authenticate` challenge.
//!
//! A `Bearer` challenge names a token service, which trades the stored credentials, or none, for a
//! token. Any other challenge is answered with the stored user name and password themselves.

use base64::prelude::{BASE64_STANDARD, Engine};
use docker_credential::DockerCredential;
use serde_json::Value;

use super::response::{self, Failure};
use super::{Registry, TIMEOUT, credentials};
use crate::object::Fields;

const MAX_TOKEN_RESPONSE_BYTES: u64 = 1 << 20;

/// Where to ask for a token.
struct BearerChallenge<'c> {
    /// The URL of the token service.
    realm: &'c str,
    /// What the token service calls this registry.
    service: &'c str,
}

impl<'c> BearerChallenge<'c> {
    fn parse(challenge: &'c str) -> Option<Self> {
        if !challenge.to_lowercase().starts_with("bearer") {
            return None;
        }
        Some(Self {
            realm: quoted_parameter(challenge, "realm")?,
            service: quoted_parameter(challenge, "service").unwrap_or_default(),
        })
    }
}

/// Finds `name="value"` in a challenge, and returns the value.
fn quoted_parameter<'c>(challenge: &'c str, name: &str) -> Option<&'c str> {
    let (_, after_quote) = challenge.split_once(&format!("{name}=\""))?;
    after_quote.split('"').next()
}

impl Registry<'_> {
    /// Sets the `Authorization` header of later requests to what the challenge asks for.
    pub(super) fn log_in(&mut self, challenge: &str) -> Result<(), Failure> {
        let credential = self.find_credential();
        self.authorization = match BearerChallenge::parse(challenge) {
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
        let search = credentials::find(self.reference.credentials_key());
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
        challenge: &BearerChallenge<'_>,
        credential: Option<&DockerCredential>,
    ) -> Result<String, Failure> {
        let scope = format!("repository:{}:pull", self.reference.repository);
        let response = if let Some(DockerCredential::IdentityToken(refresh_token)) = credential {
            let request = self.agent.post(challenge.realm);
            let request = request.config().timeout_global(Some(TIMEOUT)).build();
            request.send_form([
                ("service", challenge.service),
                ("scope", &scope),
                ("grant_type", "refresh_token"),
                ("client_id", "installplan"),
                ("refresh_token", refresh_token),
            ])
        } else {
            let mut request = self
                .agent
                .get(challenge.realm)
                .query("service", challenge.service)
                .query("scope", &scope);
            if let Some(authorization) = basic_authorization(credential) {
                request = request.header("authorization", authorization);
            }
            let request = request.config().timeout_global(Some(TIMEOUT)).build();
            request.call()
        };
        let body = response::read_body(self.label, response, MAX_TOKEN_RESPONSE_BYTES)?;
        Ok(token_in(&body))
    }
}

/// The token in a token service's answer. Without one it is empty, and the registry will refuse it.
fn token_in(body: &[u8]) -> String {
    let answer: Value = serde_json::from_slice(body).unwrap_or_default();
    // Docker's protocol calls it `token`, and OAuth 2 calls it `access_token`.
    match answer["token"].as_str() {
        Some(token) => token.to_owned(),
        None => answer["access_token"].text().to_owned(),
    }
}

fn basic_authorization(credential: Option<&DockerCredential>) -> Option<String> {
    let DockerCredential::UsernamePassword(user, password) = credential? else {
        return None;
    };
    let encoded = BASE64_STANDARD.encode(format!("{user}:{password}"));
    Some(format!("Basic {encoded}"))
}
