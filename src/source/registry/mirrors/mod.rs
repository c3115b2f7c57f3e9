//! Decides where an image is pulled from, by the `[[registry]]` tables of `registries.conf`.
//!
//! The rules are Podman's. The table with the longest matching prefix applies. Its mirrors are
//! tried in order and its own location last, each in the place of the prefix.

mod file;

use std::collections::BTreeMap;

use super::{Reference, locations};
use crate::finding::{Code, Error, Finding};
use file::{Endpoint, Table};

/// One place from which an image may be pulled.
pub(super) struct PullSource {
    /// The image's whole name there.
    pub name: String,
    /// Whether any certificate will do, and so will plain HTTP.
    pub is_insecure: bool,
    /// The registry that a proxy for several is told to pull from.
    pub upstream: Option<String>,
    /// The error to give without asking it, if it is blocked.
    pub blocked: Option<Finding>,
}

#[derive(Default)]
pub(super) struct RegistriesConf {
    by_prefix: BTreeMap<String, Table>,
}

impl RegistriesConf {
    pub fn load() -> Result<Self, Error> {
        let mut conf = Self::default();
        for path in locations::registries_conf_files()? {
            conf.add(file::read(&path)?);
        }
        Ok(conf)
    }

    /// Within a file the first table of a prefix counts. It replaces that of an earlier file.
    fn add(&mut self, tables: Vec<Table>) {
        for table in tables.into_iter().rev() {
            self.by_prefix.insert(table.prefix.clone(), table);
        }
    }

    /// The places to try, in order. There is at least one.
    pub fn sources(&self, image: &Reference<'_>) -> Result<Vec<PullSource>, Error> {
        let name = image.to_string();
        let Some((table, matched)) = self.table_for(image) else {
            return Ok(vec![PullSource {
                name,
                is_insecure: false,
                upstream: None,
                blocked: None,
            }]);
        };
        let mut sources = Vec::new();
        for mirror in &table.mirrors {
            if mirror.serves(image) {
                sources.push(self.source(mirror, &name, matched)?);
            }
        }
        sources.push(self.source(&table.primary, &name, matched)?);
        Ok(sources)
    }

    /// The table that applies, and how many bytes of the image's name its prefix stands for.
    fn table_for(&self, image: &Reference<'_>) -> Option<(&Table, usize)> {
        let repository = format!("{}/{}", image.registry, image.repository);
        let mut best: Option<(&Table, usize)> = None;
        for (prefix, table) in &self.by_prefix {
            let is_longer = best.is_none_or(|(best, _)| prefix.len() > best.prefix.len());
            if is_longer && let Some(matched) = matched_length(&repository, prefix) {
                best = Some((table, matched));
            }
        }
        best
    }

    fn source(&self, endpoint: &Endpoint, name: &str, matched: usize) -> Result<PullSource, Error> {
        // Only a wildcard can lack a location, and then the name stays as it is.
        let rewritten = match endpoint.location.as_str() {
            "" => name.to_owned(),
            location => format!("{location}{}", &name[matched..]),
        };
        // A name that would be completed with Docker Hub's is not what the file meant.
        let parsed = Reference::parse(&rewritten).filter(|image| image.to_string() == rewritten);
        let Some(image) = parsed else {
            let message = format!("this turns {name} into {rewritten}, which is no whole name");
            let hint = "write the location as HOST[:PORT][/PATH], with a dot or a port in the host";
            let finding = Finding::new(Code::UnreadableInput, message, hint);
            return Err(endpoint.line.locate(finding).into());
        };
        let blocked = match self.table_for(&image) {
            Some((table, _)) if table.is_blocked => Some(blocked(table, &rewritten)),
            _ => None,
        };
        Ok(PullSource {
            name: rewritten,
            is_insecure: endpoint.is_insecure,
            upstream: endpoint.upstream.clone(),
            blocked,
        })
    }
}

/// How much of the name the prefix matches, if it ends where a part of the name does.
fn matched_length(name: &str, prefix: &str) -> Option<usize> {
    let length = match prefix.strip_prefix('*') {
        Some(domain) if domain.starts_with('.') => {
            let host = name.split('/').next()?;
            host.find(domain)? + domain.len()
        }
        _ if name.starts_with(prefix) => prefix.len(),
        _ => return None,
    };
    let rest = &name[length..];
    (rest.is_empty() || rest.starts_with([':', '/', '@'])).then_some(length)
}

fn blocked(table: &Table, name: &str) -> Finding {
    let message = format!("{name} is not pulled, because {} is blocked", table.prefix);
    let hint = "pull the image from another registry, or give this table a mirror that has it";
    let finding = Finding::new(Code::RegistryFailed, message, hint);
    table.primary.line.locate(finding)
}

#[cfg(test)]
mod tests;
