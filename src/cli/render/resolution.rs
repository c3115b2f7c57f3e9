//! A resolution as a tree of who needs what, or as JSON; and the explanation that there is none.

use serde_json::json;

use crate::cli::terminal::{BOLD, DIM, RED, YELLOW, count, safe, styled};
use crate::resolve::Member;
use crate::yaml::json;
use crate::{Code, Explanation, Resolution};

/// Deeper levels are not indented further, so that a long chain does not grow quadratically.
const MAX_INDENT: usize = 20;
const NOTHING_TO_DO: &str = "OLM has nothing to do, and makes no plan";

pub(in crate::cli) fn to_json(resolution: &Resolution) -> String {
    let mut subscriptions = Vec::new();
    for chosen in resolution.bundles() {
        if chosen.is_subscription_new {
            subscriptions.push(&chosen.subscription);
        }
    }
    let mut unchanged = Vec::new();
    for member in resolution
        .members
        .iter()
        .filter(|each| each.chosen.is_none())
    {
        unchanged.push(json!({
            "csv": member.csv,
            "subscription": member.subscription,
            "heldBack": member.held_back,
        }));
    }
    json::to_pretty(&json!({
        "bundles": resolution.bundles(),
        "subscriptions": subscriptions,
        "unchanged": unchanged,
    }))
}

/// One line of the tree, and the lines below it.
struct Branch {
    member: usize,
    /// The requirements that lead to it. There are none for a root.
    needed_for: Vec<String>,
    /// For each level above it and its own, whether more branches follow there.
    has_more: Vec<bool>,
}

pub(in crate::cli) fn tree(resolution: &Resolution) -> String {
    let members = &resolution.members;
    let mut out = String::new();
    let mut is_drawn = vec![false; members.len()];
    // Each member is chosen for an earlier one or for its own sake, so all are reached.
    for root in 0..members.len() {
        if !is_root(&members[root]) {
            continue;
        }
        let mut stack = vec![Branch {
            member: root,
            needed_for: Vec::new(),
            has_more: Vec::new(),
        }];
        while let Some(branch) = stack.pop() {
            let member = &members[branch.member];
            let is_drawn_elsewhere =
                is_drawn[branch.member] || (is_root(member) && !branch.has_more.is_empty());
            if is_drawn_elsewhere {
                out += &branch.lines(&safe(member.csv.as_str()), &branch.reason(), false);
                continue;
            }
            is_drawn[branch.member] = true;
            let children = branch.children(member);
            let mut details = branch.reason();
            details.extend(describe(resolution, member));
            out += &branch.lines(
                &headline(resolution, member),
                &details,
                !children.is_empty(),
            );
            stack.extend(children.into_iter().rev());
        }
    }
    format!("{out}\n{}\n", summary(resolution))
}

/// It is there for its own sake: it has a Subscription that was given, or is installed.
fn is_root(member: &Member) -> bool {
    member.subscription.is_some() || member.chosen.is_none()
}

impl Branch {
    /// One for each operator that the member needs.
    fn children(&self, member: &Member) -> Vec<Self> {
        let mut children = Vec::<Self>::new();
        for (requirement, needed) in member
            .needs
            .iter()
            .filter(|(_, needed)| *needed != self.member)
        {
            match children.iter_mut().find(|child| child.member == *needed) {
                Some(child) => child.needed_for.push(requirement.clone()),
                None => {
                    let mut has_more = self.has_more.clone();
                    has_more.truncate(MAX_INDENT);
                    has_more.push(true);
                    children.push(Self {
                        member: *needed,
                        needed_for: vec![requirement.clone()],
                        has_more,
                    });
                }
            }
        }
        if let Some(level) = children
            .last_mut()
            .and_then(|last| last.has_more.last_mut())
        {
            *level = false;
        }
        children
    }

    fn reason(&self) -> Vec<String> {
        let text = match &self.needed_for[..] {
            [] => return Vec::new(),
            [only] => format!("meets the need for {only}"),
            [first, others @ ..] => {
                format!("meets the need for {first}, and {} more", others.len())
            }
        };
        vec![styled(DIM, &text)]
    }

    fn lines(&self, headline: &str, details: &[String], has_children: bool) -> String {
        let mut first = String::new();
        let mut rest = String::new();
        for &has_more in &self.has_more {
            first = format!("{rest}{}", if has_more { "├── " } else { "└── " });
            rest += if has_more { "│   " } else { "    " };
        }
        rest += if has_children { "│ " } else { "  " };
        let mut lines = format!("{first}{headline}\n");
        for detail in details {
            lines += &format!("{rest}{detail}\n");
        }
        lines
    }
}

fn headline(resolution: &Resolution, member: &Member) -> String {
    let csv = styled(BOLD, member.csv.as_str());
    let Some(position) = member.chosen else {
        return format!("{csv}: stays installed");
    };
    let chosen = &resolution.bundles()[position];
    let action = match &chosen.replaces {
        Some(old) if chosen.is_upgrade => format!("upgrade of {old},"),
        _ => "install".to_owned(),
    };
    let catalog = format!("{}/{}", chosen.source_namespace, chosen.source);
    let text = format!("{action} from the channel {} of {catalog}", chosen.channel);
    format!("{csv}: {}", safe(&text))
}

fn describe(resolution: &Resolution, member: &Member) -> Vec<String> {
    let subscription = match (&member.subscription, member.chosen) {
        (Some(name), _) => format!("for the Subscription {name}"),
        (None, Some(position)) => {
            format!(
                "gets the new Subscription {}",
                resolution.bundles()[position].subscription
            )
        }
        (None, None) => "has no Subscription".to_owned(),
    };
    let mut details = vec![styled(DIM, &subscription)];
    if let Some(held_back) = &member.held_back {
        details.push(styled(YELLOW, &format!("{} is held back:", held_back.csv)));
        for reason in &held_back.reasons {
            details.push(format!("  {}", safe(reason)));
        }
    }
    details
}

fn summary(resolution: &Resolution) -> String {
    let bundles = resolution.bundles();
    if bundles.is_empty() {
        return NOTHING_TO_DO.to_owned();
    }
    let upgrades = bundles.iter().filter(|chosen| chosen.is_upgrade).count();
    format!(
        "{}, {} in the namespace {}",
        count(bundles.len() - upgrades, "install"),
        count(upgrades, "upgrade"),
        safe(&resolution.planner.options().target.namespace)
    )
}

/// For the commands that would have printed a plan.
pub(in crate::cli) fn nothing_to_do(resolution: &Resolution) -> String {
    let mut members = resolution.members.iter();
    if members.any(|member| member.held_back.is_some()) {
        return tree(resolution);
    }
    format!("{NOTHING_TO_DO}\n")
}

pub(in crate::cli) fn no_solution(explanation: &Explanation) -> String {
    let label = styled(RED.bold(), &format!("error[{}]", Code::NoSolution));
    let mut out = format!("{label}: {}\n", Explanation::HEADLINE);
    for fact in &explanation.facts {
        out += &format!("  - {}\n", safe(fact));
    }
    for hint in &explanation.hints {
        out += &format!("  = {}: {}\n", styled(BOLD, "hint"), safe(hint));
    }
    out
}
