//! Reads `WWW-Authenticate` headers, whose schemes and parameter names have no letter case.

use std::collections::HashMap;

/// Where to ask for a token.
#[derive(Debug, PartialEq)]
pub(super) struct BearerChallenge {
    /// The URL of the token service.
    pub realm: String,
    /// What the token service calls this registry.
    pub service: String,
}

/// One way to log in. Its scheme and the names of its parameters are in small letters.
struct Challenge {
    scheme: String,
    parameters: HashMap<String, String>,
}

/// The first `Bearer` challenge that names a token service.
pub(super) fn find_bearer(headers: &[String]) -> Option<BearerChallenge> {
    for mut challenge in headers.iter().flat_map(|header| parse(header)) {
        if challenge.scheme == "bearer"
            && let Some(realm) = challenge.parameters.remove("realm")
        {
            let service = challenge.parameters.remove("service").unwrap_or_default();
            return Some(BearerChallenge { realm, service });
        }
    }
    None
}

/// A header is a list of words. One with a value is a parameter, and any other starts a challenge.
fn parse(header: &str) -> Vec<Challenge> {
    let mut challenges: Vec<Challenge> = Vec::new();
    let mut rest = header;
    loop {
        rest = rest.trim_start_matches([' ', '\t', ',']);
        if rest.is_empty() {
            return challenges;
        }
        let word = take_until(&mut rest, &[' ', '\t', ',', '=']).to_lowercase();
        let Some(after_sign) = rest.trim_start().strip_prefix('=') else {
            challenges.push(Challenge {
                scheme: word,
                parameters: HashMap::new(),
            });
            continue;
        };
        rest = after_sign.trim_start();
        let value = take_value(&mut rest);
        if let Some(challenge) = challenges.last_mut() {
            challenge.parameters.insert(word, value);
        }
    }
}

fn take_until<'t>(rest: &mut &'t str, ends: &[char]) -> &'t str {
    let (taken, after) = rest.split_at(rest.find(ends).unwrap_or(rest.len()));
    *rest = after;
    taken
}

/// Takes a bare value, or a quoted one in which a backslash escapes the next character.
fn take_value(rest: &mut &str) -> String {
    let Some(quoted) = rest.strip_prefix('"') else {
        return take_until(rest, &[' ', '\t', ',']).to_owned();
    };
    let mut value = String::new();
    let mut characters = quoted.chars();
    while let Some(character) = characters.next() {
        match character {
            '"' => break,
            '\\' => value.extend(characters.next()),
            _ => value.push(character),
        }
    }
    *rest = characters.as_str();
    value
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each line is one header.
    fn bearer(lines: &str) -> Option<BearerChallenge> {
        let headers: Vec<_> = lines.lines().map(str::to_owned).collect();
        find_bearer(&headers)
    }

    #[test]
    fn a_bearer_challenge_is_found_however_it_is_spelled() {
        for headers in [
            r#"Bearer realm="https://A/t",service="s""#,
            r#"BEARER Service=s , REALM = "https://A/t""#,
            r#"bearer xrealm="no",error="a, realm=\"no\"",realm="https://A/\t",service="s""#,
            r#"Basic realm="no", Bearer realm=https://A/t, service=s, Other service=no"#,
            "Negotiate abc==\nBearer realm=\"https://A/t\",service=\"s\"",
        ] {
            let expected = BearerChallenge {
                realm: "https://A/t".to_owned(),
                service: "s".to_owned(),
            };
            assert_eq!(bearer(headers), Some(expected), "{headers}");
        }
    }

    #[test]
    fn other_challenges_name_no_token_service() {
        for headers in [
            "",
            "==\"",
            "Bearer",
            "Bearers realm=a",
            "Basic realm=\"Bearer\"",
        ] {
            assert_eq!(bearer(headers), None, "{headers}");
        }
    }
}
