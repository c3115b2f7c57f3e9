//! The address of a proxy, which is never shown because it may hold a password.

use http::uri::Authority;
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, percent_encode};

/// A proxy's URL, with its scheme and port filled in.
pub(crate) struct ProxyUrl {
    scheme: Scheme,
    /// `user:password`, with both parts percent-encoded.
    login: Option<String>,
    host: String,
    port: u16,
}

#[derive(Clone, Copy, PartialEq)]
enum Scheme {
    Http,
    Https,
    Socks5,
}

/// A setting that names no usable proxy. It holds the setting's name, and not its value.
#[derive(Debug, thiserror::Error)]
#[error("{0} is not the URL of an HTTP, HTTPS or SOCKS5 proxy")]
pub(crate) struct InvalidProxy(String);

impl InvalidProxy {
    pub const HINT: &str =
        "write the proxy as http://USER:PASSWORD@HOST:PORT; the login is optional";
}

impl ProxyUrl {
    /// Reads `[SCHEME://][USER[:PASSWORD]@]HOST[:PORT]`, which is the value of `setting`.
    pub fn parse(text: &str, setting: &str) -> Result<Self, InvalidProxy> {
        Self::from_text(text).ok_or_else(|| InvalidProxy(setting.to_owned()))
    }

    fn from_text(text: &str) -> Option<Self> {
        let (scheme, rest) = text.split_once("://").unwrap_or(("http", text));
        let (scheme, default_port) = match scheme.to_lowercase().as_str() {
            "http" => (Scheme::Http, 80),
            "https" => (Scheme::Https, 443),
            "socks5" | "socks5h" => (Scheme::Socks5, 1080),
            _ => return None,
        };
        // The last `@` ends the login, so no part of a password can be taken for the host.
        let (login, address) = match rest.rsplit_once('@') {
            Some((login, address)) => (Some(encode_login(login)), address),
            None => (None, rest),
        };
        let authority: Authority = address.split('/').next()?.parse().ok()?;
        let host = authority.host();
        if host.is_empty() {
            return None;
        }
        let port = match authority.as_str().strip_prefix(host)? {
            "" | ":" => default_port,
            _ => authority.port_u16()?,
        };
        Some(Self {
            scheme,
            login,
            host: host.to_owned(),
            port,
        })
    }

    /// The whole URL, for an HTTP client and never for a message.
    pub fn with_login(&self) -> String {
        let scheme = match self.scheme {
            Scheme::Http => "http",
            Scheme::Https => "https",
            // Go leaves it to the proxy to resolve names, under either spelling.
            Scheme::Socks5 => "socks5h",
        };
        let Self { host, port, .. } = self;
        match &self.login {
            Some(login) => format!("{scheme}://{login}@{host}:{port}"),
            None => format!("{scheme}://{host}:{port}"),
        }
    }

    #[cfg(all(feature = "cli", feature = "cluster"))]
    pub fn is_socks_with_login(&self) -> bool {
        self.scheme == Scheme::Socks5 && self.login.is_some()
    }
}

fn encode_login(login: &str) -> String {
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    format!("{}:{}", encode_again(user), encode_again(password))
}

/// Escapes every special character, whether or not the user has done so.
fn encode_again(text: &str) -> String {
    let bytes: Vec<u8> = percent_decode_str(text).collect();
    percent_encode(&bytes, NON_ALPHANUMERIC).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scheme_port_and_escapes_are_filled_in() {
        for (text, expected) in [
            ("proxy.test", "http://proxy.test:80"),
            ("me:pw@proxy.test:3128", "http://me:pw@proxy.test:3128"),
            ("HTTPS://proxy.test/", "https://proxy.test:443"),
            ("socks5://[::1]", "socks5h://[::1]:1080"),
            ("http://me@proxy.test", "http://me:@proxy.test:80"),
            ("http://me:a@b/c%3Ad@p:1", "http://me:a%40b%2Fc%3Ad@p:1"),
        ] {
            assert_eq!(ProxyUrl::parse(text, "X").unwrap().with_login(), expected);
        }
    }

    #[test]
    fn an_invalid_url_is_not_quoted() {
        for text in [
            "ftp://me:secret@p",
            "me:secret",
            "http://me:secret@",
            "me:secret@p q",
        ] {
            let error = ProxyUrl::parse(text, "HTTPS_PROXY").err().unwrap();
            assert!(!format!("{error} {error:?}").contains("secret"));
        }
    }
}
