//! Reads one `registries.conf`, and refuses what Podman would. Like Podman, it ignores other keys.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use toml::Spanned;

use crate::finding::{Code, Error, File, Finding};
use crate::source::registry::Reference;
use crate::source::{MAX_FILE_BYTES, read_limited, unreadable};

/// A valid `[[registry]]`.
pub(super) struct Table {
    pub prefix: String,
    pub primary: Endpoint,
    pub mirrors: Vec<Endpoint>,
    pub is_blocked: bool,
}

/// A registry's own location, or one of its mirrors.
pub(super) struct Endpoint {
    pub location: String,
    pub is_insecure: bool,
    pub upstream: Option<String>,
    pub line: Line,
    pulls: Pulls,
}

/// Which references an endpoint is asked for.
#[derive(Clone, Copy)]
enum Pulls {
    All,
    DigestOnly,
    TagOnly,
}

impl Endpoint {
    pub fn serves(&self, image: &Reference<'_>) -> bool {
        match self.pulls {
            Pulls::All => true,
            Pulls::DigestOnly => image.digest.is_some(),
            Pulls::TagOnly => image.digest.is_none(),
        }
    }
}

/// Where a table starts.
pub(super) struct Line {
    file: Arc<File>,
    offset: usize,
}

impl Line {
    fn of<T>(file: &Arc<File>, value: &Spanned<T>) -> Self {
        Self {
            file: file.clone(),
            offset: value.span().start,
        }
    }

    pub fn locate(&self, finding: Finding) -> Finding {
        self.file.at(self.offset, finding)
    }

    fn invalid(&self, message: impl Into<String>, hint: &str) -> Error {
        let finding = Finding::new(Code::UnreadableInput, message, hint);
        self.locate(finding).into()
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WrittenFile {
    registry: Vec<Spanned<WrittenTable>>,
    registries: FirstFormat,
}

/// A `[[registry]]` or a `[[registry.mirror]]`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", expecting = "a table")]
struct WrittenTable {
    prefix: String,
    location: String,
    insecure: bool,
    blocked: bool,
    mirror_by_digest_only: bool,
    pull_from_mirror: String,
    namespace_proxy: Option<String>,
    mirror: Vec<Spanned<WrittenTable>>,
}

/// The format without mirrors, which machines with an older Podman may still have.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "a table")]
struct FirstFormat {
    insecure: Hosts,
    block: Hosts,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a table")]
struct Hosts {
    registries: Vec<Spanned<String>>,
}

pub(super) fn read(path: &Path) -> Result<Vec<Table>, Error> {
    let label = path.display().to_string();
    let file = fs::File::open(path).map_err(|error| {
        let mut finding = unreadable(&label, &error);
        finding.hint = "it configures registries; make it readable, \
            or name another file in CONTAINERS_REGISTRIES_CONF"
            .to_owned();
        finding
    })?;
    let bytes = read_limited(&label, file, MAX_FILE_BYTES)?;
    parse(&File::new(label, bytes))
}

pub(super) fn parse(file: &Arc<File>) -> Result<Vec<Table>, Error> {
    let written: WrittenFile = toml::from_str(file.text()).map_err(|error| {
        let line = Line {
            file: file.clone(),
            offset: error.span().map_or(0, |span| span.start),
        };
        let message = format!("this is no valid registries.conf: {}", error.message());
        line.invalid(
            message,
            "write TOML, as `man containers-registries.conf` shows",
        )
    })?;
    let mut tables = Vec::new();
    for registry in written.registry.iter().chain(&written.registries.tables()) {
        tables.push(table(file, registry)?);
    }
    refuse_contradictions(&tables)?;
    Ok(tables)
}

impl FirstFormat {
    fn tables(&self) -> Vec<Spanned<WrittenTable>> {
        let insecure = &self.insecure.registries;
        let blocked = &self.block.registries;
        let mut tables = Vec::new();
        for host in blocked.iter().chain(insecure) {
            let table = WrittenTable {
                location: host.get_ref().clone(),
                insecure: insecure.contains(host),
                blocked: blocked.contains(host),
                ..WrittenTable::default()
            };
            tables.push(Spanned::new(host.span(), table));
        }
        tables
    }
}

fn table(file: &Arc<File>, spanned: &Spanned<WrittenTable>) -> Result<Table, Error> {
    let written = spanned.get_ref();
    let primary = endpoint(file, spanned, Pulls::All)?;
    let line = &primary.line;
    let prefix = match written.prefix.as_str() {
        "" => primary.location.clone(),
        prefix => without_scheme(prefix, line)?,
    };
    let is_wildcard = prefix.starts_with("*.");
    if primary.location.is_empty() && !is_wildcard {
        let hint = "add `location = \"HOST\"`; only a prefix such as *.example.com needs none";
        return Err(line.invalid("this registry has no location", hint));
    }
    if is_wildcard && prefix.contains(['/', '@', ':']) {
        let message = format!("the wildcard `{prefix}` has a port or a path");
        return Err(line.invalid(message, "write only a domain, as in *.example.com"));
    }
    if !written.pull_from_mirror.is_empty() {
        let message = "`pull-from-mirror` is set for a registry that is no mirror";
        return Err(line.invalid(message, "move it below [[registry.mirror]]"));
    }
    let mut mirrors = Vec::new();
    for listed in &written.mirror {
        mirrors.push(mirror(file, listed, written)?);
    }
    Ok(Table {
        prefix,
        primary,
        mirrors,
        is_blocked: written.blocked,
    })
}

fn mirror(
    file: &Arc<File>,
    spanned: &Spanned<WrittenTable>,
    registry: &WrittenTable,
) -> Result<Endpoint, Error> {
    let line = Line::of(file, spanned);
    let pulls = match spanned.get_ref().pull_from_mirror.as_str() {
        "" if registry.mirror_by_digest_only => Pulls::DigestOnly,
        _ if registry.mirror_by_digest_only => {
            let message = "both `pull-from-mirror` and `mirror-by-digest-only` are set";
            return Err(line.invalid(message, "remove one of them"));
        }
        "" | "all" => Pulls::All,
        "digest-only" => Pulls::DigestOnly,
        "tag-only" => Pulls::TagOnly,
        other => {
            let message = format!("`{other}` is no value of `pull-from-mirror`");
            return Err(line.invalid(message, "write all, digest-only or tag-only"));
        }
    };
    let mirror = endpoint(file, spanned, pulls)?;
    if mirror.location.is_empty() {
        return Err(line.invalid("this mirror has no location", "add `location = \"HOST\"`"));
    }
    Ok(mirror)
}

fn endpoint(
    file: &Arc<File>,
    spanned: &Spanned<WrittenTable>,
    pulls: Pulls,
) -> Result<Endpoint, Error> {
    let written = spanned.get_ref();
    let line = Line::of(file, spanned);
    Ok(Endpoint {
        location: without_scheme(&written.location, &line)?,
        is_insecure: written.insecure,
        upstream: written.namespace_proxy.clone(),
        line,
        pulls,
    })
}

fn without_scheme(location: &str, line: &Line) -> Result<String, Error> {
    if location.contains("://") {
        let hint = "write HOST[:PORT][/PATH], and `insecure = true` for a registry without TLS";
        return Err(line.invalid("a location or prefix of this table is a URL", hint));
    }
    Ok(location.trim_end_matches('/').to_owned())
}

/// Several prefixes may lead to one location, if they agree about it.
fn refuse_contradictions(tables: &[Table]) -> Result<(), Error> {
    let mut first_tables: HashMap<&str, &Table> = HashMap::new();
    for table in tables {
        let location = match table.primary.location.as_str() {
            "" => &table.prefix,
            location => location,
        };
        let first = *first_tables.entry(location).or_insert(table);
        let key = if first.primary.is_insecure != table.primary.is_insecure {
            "insecure"
        } else if first.is_blocked != table.is_blocked {
            "blocked"
        } else {
            continue;
        };
        let message = format!("an earlier table gives {location} another value of `{key}`");
        return Err(table.primary.line.invalid(message, "make the two agree"));
    }
    Ok(())
}
