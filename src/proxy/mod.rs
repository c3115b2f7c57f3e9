//! Chooses the proxy for a URL as Go's programs do, for clusters and registries alike.
//!
//! [`Proxies`] reads the environment. For each URL it picks the variable by the URL's scheme, lets
//! `no_proxy` exempt the host, and has `url` parse the proxy's address. kube and ureq each have
//! rules of their own, which differ from Go's and from each other.

mod no_proxy;
mod url;

use http::Uri;

use no_proxy::NoProxy;
pub(crate) use url::{InvalidProxy, ProxyUrl};

/// The proxy settings of the environment. They hold passwords, so there is no `Debug`.
pub(crate) struct Proxies {
    http: Option<Variable>,
    https: Option<Variable>,
    no_proxy: NoProxy,
}

struct Variable {
    name: String,
    value: String,
}

impl Proxies {
    pub fn from_env() -> Self {
        Self::from_variables(&|name| std::env::var(name).ok())
    }

    fn from_variables(value_of: &dyn Fn(&str) -> Option<String>) -> Self {
        let no_proxy = Variable::find("NO_PROXY", value_of);
        Self {
            http: Variable::find("HTTP_PROXY", value_of),
            https: Variable::find("HTTPS_PROXY", value_of),
            no_proxy: NoProxy::parse(no_proxy.as_ref().map_or("", |list| &list.value)),
        }
    }

    /// The proxy for this URL, or `None` if its host is reached directly.
    pub fn for_url(&self, url: &Uri) -> Result<Option<ProxyUrl>, InvalidProxy> {
        let (variable, default_port) = match url.scheme_str() {
            Some("https") => (&self.https, 443),
            Some("http") => (&self.http, 80),
            _ => return Ok(None),
        };
        let Some(variable) = variable else {
            return Ok(None);
        };
        let host = url.host().unwrap_or_default();
        let port = url.port_u16().unwrap_or(default_port);
        if self.no_proxy.exempts(host, port) {
            return Ok(None);
        }
        ProxyUrl::parse(&variable.value, &variable.name).map(Some)
    }
}

impl Variable {
    /// The name in capitals wins over the one in small letters. An empty value counts as unset.
    fn find(capitals: &str, value_of: &dyn Fn(&str) -> Option<String>) -> Option<Self> {
        for name in [capitals.to_owned(), capitals.to_lowercase()] {
            if let Some(value) = value_of(&name)
                && !value.is_empty()
            {
                return Some(Self { name, value });
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `environment` holds `NAME=value` pairs between blanks.
    fn chosen(environment: &str, url: &str) -> String {
        let proxies = Proxies::from_variables(&|wanted| {
            let mut pairs = environment
                .split(' ')
                .filter_map(|pair| pair.split_once('='));
            let (_, value) = pairs.find(|(name, _)| *name == wanted)?;
            Some(value.to_owned())
        });
        match proxies.for_url(&url.parse().unwrap()) {
            Ok(Some(proxy)) => proxy.with_login(),
            Ok(None) => "direct".to_owned(),
            Err(_) => "invalid".to_owned(),
        }
    }

    #[test]
    fn the_variable_is_chosen_by_scheme_and_letter_case() {
        for (environment, url, expected) in [
            ("HTTPS_PROXY=a:1", "https://x.test", "http://a:1"),
            ("https_proxy=b:1", "https://x.test", "http://b:1"),
            (
                "HTTPS_PROXY=a:1 https_proxy=b:1",
                "https://x.test",
                "http://a:1",
            ),
            (
                "HTTPS_PROXY= https_proxy=b:1",
                "https://x.test",
                "http://b:1",
            ),
            ("HTTPS_PROXY=a:1", "http://x.test", "direct"),
            ("HTTP_PROXY=a:1", "https://x.test", "direct"),
            ("http_proxy=a:1", "http://x.test", "http://a:1"),
            ("ALL_PROXY=a:1", "https://x.test", "direct"),
            (
                "HTTPS_PROXY=a:1 no_proxy=x.test:443",
                "https://x.test",
                "direct",
            ),
            (
                "HTTP_PROXY=a:1 NO_PROXY=x.test:443",
                "http://x.test",
                "http://a:1",
            ),
            (
                "HTTPS_PROXY=a:1 NO_PROXY=y no_proxy=*",
                "https://x.test",
                "http://a:1",
            ),
            ("HTTPS_PROXY=ftp://a", "https://x.test", "invalid"),
            ("HTTPS_PROXY=ftp://a", "https://[::1]:6443", "direct"),
        ] {
            assert_eq!(chosen(environment, url), expected, "{environment} {url}");
        }
    }
}
