//! The sections "Permissions granted" and "Permissions revoked".
//!
//! Permissions are grouped by account. Below each account, the resources that have the same verbs
//! share a line, and the sensitive lines come first.

use indexmap::IndexMap;

use super::Detail;
use super::line::{Line, Sign};
use crate::cli::terminal::count;
use crate::diff::Permission;

/// Without `--full`, this many lines of what an account loses are spelled out.
const MAX_REVOKED_LINES: usize = 5;

/// Every grant is spelled out, because a reviewer must see them all.
pub(super) fn granted_lines(permissions: &[Permission]) -> Vec<Line> {
    let mut lines = Vec::new();
    for (account, rules) in rules_by_account(permissions) {
        lines.push(account.heading());
        lines.extend(rules.iter().map(|rule| rule.line(Sign::Added)));
    }
    lines
}

pub(super) fn revoked_lines(permissions: &[Permission], detail: Detail) -> Vec<Line> {
    let mut lines = Vec::new();
    for (account, rules) in rules_by_account(permissions) {
        let shown_count = match detail {
            Detail::Full => rules.len(),
            Detail::Brief => rules.len().min(MAX_REVOKED_LINES),
        };
        let (shown, only_counted) = rules.split_at(shown_count);
        lines.push(account.heading());
        lines.extend(shown.iter().map(|rule| rule.line(Sign::Removed)));
        if !only_counted.is_empty() {
            let resources = only_counted.iter().map(Rule::resource_count).sum();
            let more = count(resources, "more resource");
            let text = format!("  … and rights on {more}; see --full");
            lines.push(Line::new(Sign::Removed, text));
        }
    }
    lines
}

/// Who has a permission, and where.
#[derive(PartialEq, Eq, Hash)]
struct Account<'p> {
    name: &'p str,
    is_cluster_wide: bool,
}

impl Account<'_> {
    fn heading(&self) -> Line {
        let scope = if self.is_cluster_wide {
            "cluster-wide"
        } else {
            "in the namespace"
        };
        Line::plain(format!("{}, {scope}:", self.name))
    }
}

/// What the permissions that share a line have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Access<'p> {
    verbs: &'p [String],
    /// Why it is sensitive, if it is.
    sensitive: Option<&'p str>,
}

/// The resources to which one account has the same access.
struct Rule<'p> {
    access: Access<'p>,
    resources_by_group: IndexMap<&'p str, Vec<String>>,
}

impl<'p> Rule<'p> {
    fn new(access: Access<'p>) -> Self {
        Self {
            access,
            resources_by_group: IndexMap::new(),
        }
    }

    fn add(&mut self, permission: &'p Permission) {
        let resource = match &permission.resource_name {
            Some(name) => format!("{} ({name})", permission.resource),
            None => permission.resource.clone(),
        };
        let group = permission.api_group.as_str();
        let resources = self.resources_by_group.entry(group).or_default();
        resources.push(resource);
    }

    fn resource_count(&self) -> usize {
        self.resources_by_group.values().map(Vec::len).sum()
    }

    /// Such as `get,list on pods, nodes; deployments in apps`.
    fn line(&self, sign: Sign) -> Line {
        let mut groups = Vec::new();
        for (group, resources) in &self.resources_by_group {
            let resources = resources.join(", ");
            if group.is_empty() {
                groups.push(resources);
            } else {
                groups.push(format!("{resources} in {group}"));
            }
        }
        let text = format!("  {} on {}", self.access.verbs.join(","), groups.join("; "));
        match self.access.sensitive {
            Some(why) => Line::new(Sign::Alert, format!("{text}  << {why}")),
            None => Line::new(sign, text),
        }
    }
}

fn rules_by_account(permissions: &[Permission]) -> IndexMap<Account<'_>, Vec<Rule<'_>>> {
    let mut accounts: IndexMap<Account<'_>, Vec<&Permission>> = IndexMap::new();
    for permission in permissions {
        let account = Account {
            name: &permission.account,
            is_cluster_wide: permission.scope == "cluster",
        };
        accounts.entry(account).or_default().push(permission);
    }
    accounts
        .into_iter()
        .map(|(account, permissions)| (account, merge_into_rules(&permissions)))
        .collect()
}

/// The sensitive rules come first.
fn merge_into_rules<'p>(permissions: &[&'p Permission]) -> Vec<Rule<'p>> {
    let mut rules = IndexMap::new();
    for permission in permissions {
        let access = Access {
            verbs: &permission.verbs,
            sensitive: permission.sensitive,
        };
        let rule = rules.entry(access).or_insert_with(|| Rule::new(access));
        rule.add(permission);
    }
    let mut rules: Vec<Rule<'_>> = rules.into_values().collect();
    rules.sort_by_key(|rule| rule.access.sensitive.is_none());
    rules
}
