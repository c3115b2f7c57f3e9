//! Sends requests for one image, with its timeouts, its certificates and the proxy for each URL.
//!
//! A registry sends its clients on to a token service and to storage on other hosts. `NO_PROXY`
//! may exempt only some of them, so redirects are followed here and not by ureq.

use std::cell::Cell;
use std::path::Path;
use std::time::Duration;

use http::{Response, Uri};
use ureq::{Agent, Body, Proxy};

use super::response::{Failure, describe, header, transport_failure};
use super::{Reference, Scheme, TIMEOUT, certificates, registry_failed};
use crate::finding::Error;
use crate::proxy::{InvalidProxy, Proxies};

const USER_AGENT: &str = concat!("installplan/", env!("CARGO_PKG_VERSION"));
const MAX_REDIRECTS: usize = 10;

pub(super) struct Client<'c> {
    /// What findings call the image.
    label: &'c str,
    agent: Agent,
    proxies: Proxies,
    has_got_an_answer: Cell<bool>,
}

pub(super) struct Get<'g> {
    pub url: &'g str,
    pub accept: &'g str,
    pub authorization: Option<&'g str>,
    pub body_timeout: Duration,
}

impl<'c> Client<'c> {
    pub fn new(
        label: &'c str,
        reference: &Reference<'_>,
        scheme: Scheme,
        ca_file: Option<&Path>,
    ) -> Result<Self, Error> {
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .https_only(scheme == Scheme::Https)
            .max_redirects(0)
            .proxy(None)
            .user_agent(USER_AGENT)
            .tls_config(certificates::tls_config(
                reference.registry,
                scheme,
                ca_file,
            )?)
            .timeout_resolve(Some(TIMEOUT))
            .timeout_connect(Some(TIMEOUT))
            .timeout_per_read(Some(TIMEOUT))
            .timeout_recv_response(Some(TIMEOUT));
        Ok(Self {
            label,
            agent: config.build().into(),
            proxies: Proxies::from_env(),
            has_got_an_answer: Cell::new(false),
        })
    }

    pub fn has_got_an_answer(&self) -> bool {
        self.has_got_an_answer.get()
    }

    /// Follows redirects. The authorization goes only to the scheme, host and port of `get.url`,
    /// and only a challenge from there is returned.
    pub fn get(&self, get: &Get<'_>) -> Result<Response<Body>, Failure> {
        let first = self.parse_url(get.url)?;
        let mut url = first.clone();
        for _ in 0..=MAX_REDIRECTS {
            let mut request = self
                .agent
                .get(&url)
                .config()
                .proxy(self.proxy_for(&url)?)
                .timeout_recv_body(Some(get.body_timeout))
                .build()
                .header("accept", get.accept);
            if let Some(authorization) = get.authorization
                && origin(&url) == origin(&first)
            {
                request = request.header("authorization", authorization);
            }
            let response = request.call().map_err(|error| self.failure(error))?;
            self.has_got_an_answer.set(true);
            match header(&response, "location") {
                Some(location) if response.status().is_redirection() => {
                    url = self.parse_url(&resolve(&url, location))?;
                }
                _ if is_refusal(&response) && origin(&url) != origin(&first) => {
                    return Err(self.refused_elsewhere(&first, &url, response));
                }
                _ => return Ok(response),
            }
        }
        Err(self.failure(ureq::Error::TooManyRedirects))
    }

    /// Answering this challenge would give the login to a token service that another host names,
    /// or send it without TLS to a registry that has just asked for TLS.
    fn refused_elsewhere(&self, first: &Uri, url: &Uri, mut response: Response<Body>) -> Failure {
        let scheme = url.scheme_str().unwrap_or_default();
        // The rest of the URL can hold a password or a signature.
        let mut host = url.host().unwrap_or_default().to_owned();
        if let Some(port) = url.port() {
            host = format!("{host}:{port}");
        }
        let message = format!(
            "the registry redirects to {scheme}://{host}, which answered {}; \
             no login follows a redirect",
            describe(&mut response)
        );
        let asks_for_tls = url.host() == first.host() && url.scheme() != first.scheme();
        let hint = if asks_for_tls && scheme == "https" {
            "do not use plain HTTP for all registries; give only those without TLS \
             `insecure = true` in registries.conf"
        } else {
            "if that host is a registry, name it in the image or as a mirror; otherwise tell \
             whoever runs the registry"
        };
        Failure::Permanent(registry_failed(self.label, message, hint).into())
    }

    pub fn post_form(&self, url: &str, form: &[(&str, &str)]) -> Result<Response<Body>, Failure> {
        let url = self.parse_url(url)?;
        let request = self
            .agent
            .post(&url)
            .config()
            .proxy(self.proxy_for(&url)?)
            .timeout_global(Some(TIMEOUT))
            .build();
        let response = request.send_form(form.iter().copied());
        response.map_err(|error| self.failure(error))
    }

    fn proxy_for(&self, url: &Uri) -> Result<Option<Proxy>, Failure> {
        let message = match self.proxies.for_url(url) {
            Ok(None) => return Ok(None),
            Ok(Some(proxy)) => match Proxy::new(&proxy.with_login()) {
                Ok(proxy) => return Ok(Some(proxy)),
                Err(_) => "the proxy's login is not valid UTF-8".to_owned(),
            },
            Err(error) => error.to_string(),
        };
        let finding = registry_failed(self.label, message, InvalidProxy::HINT);
        Err(Failure::Permanent(finding.into()))
    }

    fn parse_url(&self, url: &str) -> Result<Uri, Failure> {
        let parsed = url.parse::<Uri>();
        parsed.map_err(|error| self.failure(ureq::Error::BadUri(error.to_string())))
    }

    fn failure(&self, error: ureq::Error) -> Failure {
        transport_failure(self.label, error)
    }
}

fn is_refusal(response: &Response<Body>) -> bool {
    matches!(response.status().as_u16(), 401 | 403)
}

fn origin(url: &Uri) -> String {
    let scheme = url.scheme_str().unwrap_or_default();
    let authority = url.authority().map_or("", |authority| authority.as_str());
    format!("{scheme}://{authority}")
}

/// The URL that a `Location` header means, in the answer to a request for `base`.
fn resolve(base: &Uri, location: &str) -> String {
    let first_segment = location.split(['/', '?', '#']).next().unwrap_or_default();
    if first_segment.contains(':') {
        return location.to_owned();
    }
    if location.starts_with("//") {
        return format!("{}:{location}", base.scheme_str().unwrap_or_default());
    }
    if location.starts_with('/') {
        return format!("{}{location}", origin(base));
    }
    if location.starts_with('?') {
        return format!("{}{}{location}", origin(base), base.path());
    }
    let mut path: Vec<_> = base.path().split('/').skip(1).collect();
    path.pop();
    let mut rest = location.trim_start_matches("./");
    while let Some(after_parent) = rest.strip_prefix("../") {
        path.pop();
        rest = after_parent;
    }
    path.push(rest);
    format!("{}/{}", origin(base), path.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_location_may_be_relative() {
        let base = "https://a.test:5000/v2/x/blobs/1?q".parse().unwrap();
        for (location, expected) in [
            ("http://b.test/c", "http://b.test/c"),
            ("//b.test/c", "https://b.test/c"),
            ("/c?u=http://d", "https://a.test:5000/c?u=http://d"),
            ("?r", "https://a.test:5000/v2/x/blobs/1?r"),
            ("./2", "https://a.test:5000/v2/x/blobs/2"),
            ("../../y/2", "https://a.test:5000/v2/y/2"),
        ] {
            assert_eq!(resolve(&base, location), expected);
        }
    }
}
