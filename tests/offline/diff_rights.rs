//! `diff` shows every new right, as Kubernetes' authorizer would decide it.

use std::collections::BTreeSet;

use installplan::diff::{Diff, Permission};
use installplan::{Plan, Planner};
use serde_json::{Value, json};

use crate::plan_of;
use crate::support::draft::{Draft, RULES, object};
use crate::support::{Dice, Scratch, run};

const EVERYTHING: &str = "rules: [{apiGroups: ['*'], resources: ['*'], verbs: ['*']}]";
const GET_JOBS: &str = "rules: [{apiGroups: [batch], resources: [jobs], verbs: [get]}]";
const AGGREGATE_TO: &str = "rbac.authorization.k8s.io/aggregate-to";

fn old() -> Draft {
    Draft::new("a", "1.0.0")
}

fn new() -> Draft {
    Draft::new("a", "2.0.0")
}

fn grants(old: &Draft, new: &Draft) -> Vec<Permission> {
    let diff = Diff::between(&plan_of(&old.bundle()), &plan_of(&new.bundle()));
    diff.permissions.granted
}

fn describe(permissions: &[Permission]) -> Vec<String> {
    let mut lines = Vec::new();
    for each in permissions {
        let verbs = each.verbs.join(",");
        lines.push(format!("{}: {verbs} {}", each.account, each.resource));
    }
    lines
}

fn binding_to(role: &str) -> String {
    format!("roleRef: {{kind: ClusterRole, name: {role}}}, subjects: [{{kind: User, name: eve}}]")
}

fn text_diff(old: &Draft, new: &Draft) -> String {
    let scratch = Scratch::new();
    let old = old.write(&scratch, "old");
    let new = new.write(&scratch, "new");
    run(&format!("diff {old} {new}")).ok()
}

#[test]
fn a_role_that_only_looks_generated_is_an_object_and_a_grant() {
    let labels = "metadata: {labels: {olm.owner: a.v1.0.0, olm.permissions.hash: x}}";
    let shipped = old().ships("ClusterRole", "view", &format!("{labels}, {EVERYTHING}"));
    let text = text_diff(&old(), &shipped);
    assert!(text.contains("create ClusterRole/view"), "{text}");
    assert_eq!(
        describe(&grants(&old(), &shipped)),
        ["holders of ClusterRole view: * *"]
    );
}

#[test]
fn rules_that_cover_each_other_are_shown_once() {
    let rules = "[{nonResourceURLs: ['/*', '/**', '*', '/a'], verbs: [get]}]";
    let entry = format!("[{{serviceAccountName: a, rules: {rules}}}]");
    let wide = new().csv("/spec/install/spec/clusterPermissions", &entry);
    assert_eq!(describe(&grants(&old(), &wide)), ["a: get /*"]);
    assert_eq!(grants(&old(), &new().csv(RULES, rules)), []);
}

#[test]
fn a_resource_that_is_spelled_like_a_url_allows_no_url() {
    let granting = |draft: Draft, rule: &str| {
        let entry = format!("[{{serviceAccountName: a, rules: [{{{rule}, verbs: [get]}}]}}]");
        draft.csv("/spec/install/spec/clusterPermissions", &entry)
    };
    let before = granting(old(), "apiGroups: ['*'], resources: ['/*', '*']");
    let after = granting(new(), "nonResourceURLs: [/metrics]");
    assert_eq!(describe(&grants(&before, &after)), ["a: get /metrics"]);
}

#[test]
fn a_binding_under_a_wrong_api_version_is_a_grant() {
    let mut binding = object("ClusterRoleBinding", "b", &binding_to("cluster-admin"));
    binding["apiVersion"] = json!("v1");
    assert_eq!(
        describe(&grants(&old(), &new().with(binding))),
        ["User eve: hold ClusterRole cluster-admin"]
    );
}

#[test]
fn a_role_that_aggregates_reaches_the_holders_of_the_wider_roles() {
    let labelled = |key: &str| {
        let fields = format!("metadata: {{labels: {{{key}: 'true'}}}}, {GET_JOBS}");
        new().ships("ClusterRole", "part", &fields)
    };
    let to_edit = labelled(&format!("{AGGREGATE_TO}-edit"));
    let expected = "  holders of ClusterRole admin, wherever they are bound:\n  \
                    holders of ClusterRole edit, wherever they are bound:\n\
                    +   get on jobs in batch\n";
    let text = text_diff(&old(), &to_edit);
    assert!(text.contains(expected), "{text}");
    assert_eq!(
        describe(&grants(&old(), &labelled("example.com/aggregate-to-x"))),
        ["holders of roles that aggregate example.com/aggregate-to-x=true: get jobs"]
    );
}

#[test]
fn a_wider_selector_is_a_grant_of_rules_that_only_the_cluster_knows() {
    let selecting = |draft: Draft, selector: &str| {
        let fields = format!("aggregationRule: {{clusterRoleSelectors: [{selector}]}}");
        draft.ships("ClusterRole", "all", &fields)
    };
    let narrow = selecting(old(), "{matchLabels: {a: b}}");
    assert_eq!(
        grants(&narrow, &selecting(new(), "{matchLabels: {a: b}}")),
        []
    );
    let granted = grants(&narrow, &selecting(new(), "{}"));
    let name = granted[0].resource_name.as_deref();
    assert_eq!(name, Some("selector of every role"));
    assert!(granted[0].sensitive.is_some());
}

#[test]
fn a_role_that_an_installed_package_binds_is_a_grant() {
    let other = Draft::new("other", "1.0.0").ships("RoleBinding", "b", &binding_to("shared"));
    let other = Planner::new("elsewhere").plan([&other.bundle()]).unwrap();
    let before = plan_of(&old().ships("ClusterRole", "shared", "").bundle());
    let after = Planner::new("operators")
        .installed_plan(&other)
        .installed_plan(&before)
        .plan([&new().ships("ClusterRole", "shared", GET_JOBS).bundle()])
        .unwrap();
    let granted = Diff::between(&before, &after).permissions.granted;
    assert_eq!(describe(&granted), ["User eve: get jobs"]);
    assert_eq!(granted[0].namespace.as_deref(), Some("elsewhere"));
}

#[test]
fn the_first_of_two_steps_for_a_role_hides_no_grant() {
    let mut first = object("ClusterRole", "r", GET_JOBS);
    first["apiVersion"] = json!("v1");
    let bound = |draft: Draft| draft.ships("ClusterRoleBinding", "b", &binding_to("r"));
    let overwritten = bound(old()).with(first).ships("ClusterRole", "r", "");
    let plain = bound(new()).ships("ClusterRole", "r", GET_JOBS);
    assert_eq!(
        describe(&grants(&overwritten, &plain)),
        ["User eve: get jobs"]
    );
}

fn numbered(count: usize) -> Vec<String> {
    (0..count).map(|index| format!("n{index:03}")).collect()
}

fn with_wide_rule(draft: Draft, names: usize) -> Draft {
    let rules = json!([{
        "apiGroups": numbered(300),
        "resources": numbered(300),
        "resourceNames": numbered(names),
        "verbs": ["get"],
    }]);
    draft.csv(RULES, &rules.to_string())
}

#[test]
fn a_wide_rule_is_compared_exactly_and_keeps_its_lists() {
    let before = with_wide_rule(old(), 299);
    let after = with_wide_rule(new(), 300);
    let granted = grants(&before, &after);
    assert_eq!(describe(&granted), ["a: get *"]);
    let summary = granted[0].summary.as_ref().unwrap();
    assert!(summary.exact);
    assert_eq!(summary.rules.len(), 1);
    assert_eq!(summary.rules[0].api_groups, numbered(300));
    assert_eq!(summary.rules[0].resources, numbered(300));
    assert_eq!(summary.rules[0].resource_names, ["n299"]);
    assert!(text_diff(&before, &after).contains("n298, n299 (n299) in each of n000, "));
    assert_eq!(grants(&after, &before), []);
}

/// Each account has a role of its own beside a large one that changes, so no two share the work.
#[test]
fn what_costs_too_much_to_compare_is_marked_and_never_left_out() {
    let accounts = numbered(400);
    let version = |draft: Draft, verb: &str| {
        let mut entries = Vec::new();
        let mut subjects = Vec::new();
        for account in &accounts {
            let rule = json!({"apiGroups": [""], "resources": [account], "verbs": ["get"]});
            entries.push(json!({"serviceAccountName": account, "rules": [rule]}));
            subjects.push(json!({"kind": "ServiceAccount", "name": account}));
        }
        let mut role = object("Role", "large", "");
        role["rules"] = json!([{"apiGroups": [""], "resources": numbered(2000), "verbs": [verb]}]);
        let mut binding = object("RoleBinding", "b", "roleRef: {kind: Role, name: large}");
        binding["subjects"] = json!(subjects);
        let mut draft = draft.with(role).with(binding);
        draft.csv["spec"]["install"]["spec"]["permissions"] = json!(entries);
        draft
    };
    let granted = grants(&version(old(), "list"), &version(new(), "watch"));
    let named: BTreeSet<&String> = granted.iter().map(|each| &each.account).collect();
    assert_eq!(named, BTreeSet::from_iter(&accounts));
    let inexact = granted
        .iter()
        .find(|each| each.summary.as_ref().is_some_and(|summary| !summary.exact));
    let inexact = inexact.unwrap();
    assert_eq!(inexact.verbs, ["*"]);
    assert!(inexact.sensitive.is_some());
}

// What follows is a second, plain authorizer, which is asked about every request in a small world.

const ROLE_NAMES: [&str; 6] = ["r0", "r1", "sum", "admin", "edit", "view"];

fn pick<'c>(dice: &mut Dice, choices: &[&'c str]) -> &'c str {
    choices[dice.below(choices.len())]
}

fn pick_some(dice: &mut Dice, choices: &[&str]) -> Value {
    let count = 1 + dice.below(2);
    (0..count).map(|_| pick(dice, choices)).collect()
}

fn random_rules(dice: &mut Dice) -> Value {
    let mut rules = Vec::new();
    for _ in 0..dice.below(4) {
        let mut rule = json!({"verbs": pick_some(dice, &["get", "list", "*"])});
        if dice.below(4) == 0 {
            let urls = ["*", "/*", "/a", "/a*", "/a**", "/a/*", "/a/b", "a"];
            rule["nonResourceURLs"] = pick_some(dice, &urls);
        } else {
            let resources = ["pods", "pods/log", "*/log", "pods/*", "*"];
            rule["apiGroups"] = pick_some(dice, &["", "apps", "*"]);
            rule["resources"] = pick_some(dice, &resources);
        }
        if dice.below(4) == 0 {
            rule["resourceNames"] = pick_some(dice, &["x", "*"]);
        }
        rules.push(rule);
    }
    rules.into()
}

fn random_subject(dice: &mut Dice) -> Value {
    let groups = [
        "system:authenticated",
        "system:serviceaccounts",
        "system:serviceaccounts:operators",
    ];
    let users = ["eve", "system:serviceaccount:operators:a"];
    match dice.below(4) {
        0 => json!({"kind": "Group", "name": pick(dice, &groups)}),
        1 => json!({"kind": "User", "name": pick(dice, &users)}),
        _ => {
            let namespace = pick(dice, &["", "operators", "other"]);
            json!({"kind": "ServiceAccount", "name": "a", "namespace": namespace})
        }
    }
}

fn random_bundle(dice: &mut Dice, mut draft: Draft) -> Draft {
    draft.csv["spec"]["install"]["spec"]["permissions"][0]["rules"] = random_rules(dice);
    let to_view = format!("{AGGREGATE_TO}-view");
    let to_admin = format!("{AGGREGATE_TO}-admin");
    let labels = ["tier", "none", &to_view, &to_admin];
    for name in ["r0", "r1"] {
        let mut role = object("ClusterRole", name, "");
        role["rules"] = random_rules(dice);
        role["metadata"]["labels"][pick(dice, &labels)] = json!(pick(dice, &["true", "true", "x"]));
        draft = draft.with(role);
    }
    let selectors = [
        "{}",
        "{matchLabels: {tier: 'true'}}",
        "{matchExpressions: [{key: tier, operator: Exists}]}",
        "{matchExpressions: [{key: tier, operator: DoesNotExist}]}",
        "{matchExpressions: [{key: tier, operator: NotIn, values: [x]}]}",
    ];
    let selector = pick(dice, &selectors);
    let fields = format!("aggregationRule: {{clusterRoleSelectors: [{selector}]}}");
    let mut sum = object("ClusterRole", "sum", &fields);
    sum["metadata"]["labels"][pick(dice, &labels)] = json!("true");
    draft = draft.with(sum);
    for index in 0..dice.below(4) {
        let kind = pick(dice, &["RoleBinding", "ClusterRoleBinding"]);
        let role = pick(dice, &ROLE_NAMES);
        let mut binding = object(kind, &format!("b{index}"), &binding_to(role));
        binding["subjects"] = json!([random_subject(dice), random_subject(dice)]);
        draft = draft.with(binding);
    }
    draft
}

#[derive(Debug)]
enum Request {
    Resource {
        verb: &'static str,
        group: &'static str,
        resource: &'static str,
        name: &'static str,
    },
    Url {
        verb: &'static str,
        path: &'static str,
    },
}

/// Each list has a value that no rule names, which only a wildcard matches.
fn all_requests() -> Vec<Request> {
    let resources = ["pods", "pods/log", "pods/*", "z", "z/log"];
    let mut requests = Vec::new();
    for verb in ["get", "list", "z"] {
        for path in ["/a", "/az", "/a/b", "/a/z", "/z"] {
            requests.push(Request::Url { verb, path });
        }
        for group in ["", "apps", "z"] {
            for resource in resources {
                for name in ["x", "*", "z"] {
                    requests.push(Request::Resource {
                        verb,
                        group,
                        resource,
                        name,
                    });
                }
            }
        }
    }
    requests
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn has(list: &Value, text: &str) -> bool {
    items(list).iter().any(|item| item == text)
}

fn allows(rule: &Value, request: &Request) -> bool {
    let matches = |key: &str, text: &str| has(&rule[key], "*") || has(&rule[key], text);
    match *request {
        Request::Resource {
            verb,
            group,
            resource,
            name,
        } => {
            let is_any_log = resource.ends_with("/log") && has(&rule["resources"], "*/log");
            let names = &rule["resourceNames"];
            matches("verbs", verb)
                && matches("apiGroups", group)
                && (matches("resources", resource) || is_any_log)
                && (items(names).is_empty() || has(names, name))
        }
        Request::Url { verb, path } => {
            let mut urls = items(&rule["nonResourceURLs"])
                .iter()
                .flat_map(Value::as_str);
            matches("verbs", verb)
                && urls.any(|url| {
                    url == path
                        || (url.ends_with('*') && path.starts_with(url.trim_end_matches('*')))
                })
        }
    }
}

/// Someone who makes requests.
#[derive(Debug)]
struct User {
    name: String,
    groups: Vec<String>,
    /// What a diff calls this user.
    account: String,
    /// The ClusterRole that the cluster binds this user to.
    holds: Option<&'static str>,
}

fn all_users() -> Vec<User> {
    let mut users = Vec::new();
    for namespace in ["operators", "other"] {
        for name in ["a", "z"] {
            let account = format!("{namespace}/{name}");
            users.push(User {
                name: format!("system:serviceaccount:{namespace}:{name}"),
                groups: vec![
                    "system:authenticated".to_owned(),
                    "system:serviceaccounts".to_owned(),
                    format!("system:serviceaccounts:{namespace}"),
                ],
                account: account.trim_start_matches("operators/").to_owned(),
                holds: None,
            });
        }
    }
    for name in ["eve", "z"] {
        users.push(User {
            name: name.to_owned(),
            groups: vec!["system:authenticated".to_owned()],
            account: format!("User {name}"),
            holds: None,
        });
    }
    for role in ["sum", "admin", "edit", "view"] {
        users.push(User {
            name: format!("holder of {role}"),
            groups: Vec::new(),
            account: format!("holders of ClusterRole {role}"),
            holds: Some(role),
        });
    }
    users
}

fn selects(selector: &Value, labels: &Value) -> bool {
    if let Some(required) = selector["matchLabels"].as_object() {
        return required.iter().all(|(key, value)| labels[key] == *value);
    }
    match selector["matchExpressions"][0]["operator"].as_str() {
        Some("Exists") => !labels["tier"].is_null(),
        Some("DoesNotExist") => labels["tier"].is_null(),
        Some("NotIn") => labels["tier"] != "x",
        _ => true,
    }
}

/// The plan's objects beside Kubernetes' own aggregated roles, once aggregation has settled.
fn cluster_after(plan: &Plan) -> Vec<Value> {
    let steps = plan.steps().iter();
    let mut objects: Vec<Value> = steps.map(|step| step.manifest().clone()).collect();
    for (name, part_of) in [("admin", "none"), ("edit", "admin"), ("view", "edit")] {
        let mut role = object("ClusterRole", name, "");
        role["metadata"]["labels"] = json!({format!("{AGGREGATE_TO}-{part_of}"): "true"});
        let selector = json!({"matchLabels": {format!("{AGGREGATE_TO}-{name}"): "true"}});
        role["aggregationRule"]["clusterRoleSelectors"] = json!([selector]);
        objects.push(role);
    }
    for _ in ROLE_NAMES {
        for index in 0..objects.len() {
            let selector = &objects[index]["aggregationRule"]["clusterRoleSelectors"][0];
            if selector.is_null() {
                continue;
            }
            let mut rules = Vec::new();
            for other in &objects {
                if other["kind"] == "ClusterRole" && selects(selector, &other["metadata"]["labels"])
                {
                    rules.extend_from_slice(items(&other["rules"]));
                }
            }
            rules.sort_by_cached_key(Value::to_string);
            rules.dedup();
            objects[index]["rules"] = rules.into();
        }
    }
    objects
}

fn applies_to(subject: &Value, binding: &Value, user: &User) -> bool {
    let name = subject["name"].as_str().unwrap();
    match subject["kind"].as_str().unwrap() {
        "User" => user.name == name,
        "Group" => user.groups.iter().any(|group| group == name),
        _ => {
            let mut namespace = subject["namespace"].as_str().unwrap_or_default();
            if namespace.is_empty() {
                namespace = binding["metadata"]["namespace"].as_str().unwrap_or("");
            }
            user.name == format!("system:serviceaccount:{namespace}:{name}")
        }
    }
}

/// The rules that count for a request in the namespace, which is empty for a request in none.
fn rules_for<'c>(cluster: &'c [Value], user: &User, namespace: &str) -> Vec<&'c Value> {
    let mut references = Vec::new();
    if let Some(name) = user.holds {
        references.push(json!({"kind": "ClusterRole", "name": name}));
    }
    for binding in cluster {
        let is_in_scope = binding["kind"] == "ClusterRoleBinding"
            || binding["metadata"]["namespace"] == namespace;
        let mut subjects = items(&binding["subjects"]).iter();
        if is_in_scope && subjects.any(|subject| applies_to(subject, binding, user)) {
            references.push(binding["roleRef"].clone());
        }
    }
    let mut rules = Vec::new();
    for reference in references {
        for role in cluster {
            if role["kind"] == reference["kind"] && role["metadata"]["name"] == reference["name"] {
                rules.extend(items(&role["rules"]));
            }
        }
    }
    rules
}

/// One verb of a reported permission.
struct Reported<'p> {
    permission: &'p Permission,
    rule: Value,
    is_needed: bool,
}

impl Reported<'_> {
    fn counts_for(&self, user: &User, namespace: &str) -> bool {
        let account = &self.permission.account;
        let group = account.strip_prefix("Group ");
        let is_in_group = user.groups.iter().any(|each| Some(each.as_str()) == group);
        let is_in_scope = self.permission.scope == "cluster" || namespace == "operators";
        is_in_scope && (*account == user.account || is_in_group)
    }
}

fn single_verbs(permissions: &[Permission]) -> Vec<Reported<'_>> {
    let mut reported = Vec::new();
    for permission in permissions {
        for verb in permission.verbs.iter().filter(|verb| *verb != "hold") {
            let names = Vec::from_iter(&permission.resource_name);
            let mut rule = json!({"verbs": [verb], "resourceNames": names});
            rule["apiGroups"] = json!([permission.api_group]);
            rule["resources"] = json!([permission.resource]);
            if permission.resource.starts_with('/') {
                rule = json!({"verbs": [verb], "nonResourceURLs": [permission.resource]});
            }
            reported.push(Reported {
                permission,
                rule,
                is_needed: false,
            });
        }
    }
    reported
}

/// Whatever only `after` allows is reported. Whatever is reported, `after` allows, and `before`
/// does not allow all of it. Returns how many requests only `after` allows.
fn assert_is_the_difference(permissions: &[Permission], before: &Plan, after: &Plan) -> usize {
    let before = cluster_after(before);
    let after = cluster_after(after);
    let requests = all_requests();
    let mut reported = single_verbs(permissions);
    let mut newly_allowed = 0;
    for user in all_users() {
        for namespace in ["", "operators"] {
            let old_rules = rules_for(&before, &user, namespace);
            let new_rules = rules_for(&after, &user, namespace);
            let mut own: Vec<_> = reported.iter_mut().collect();
            own.retain(|each| each.counts_for(&user, namespace));
            for request in &requests {
                if matches!(request, Request::Url { .. }) && !namespace.is_empty() {
                    continue;
                }
                let is_allowed = new_rules.iter().any(|rule| allows(rule, request));
                let is_new = is_allowed && !old_rules.iter().any(|rule| allows(rule, request));
                let mut is_reported = false;
                for each in &mut own {
                    if allows(&each.rule, request) {
                        is_reported = true;
                        each.is_needed |= is_new;
                    }
                }
                assert!(is_reported || !is_new, "missed: {user:?} {request:?}");
                assert!(is_allowed || !is_reported, "made up: {user:?} {request:?}");
                newly_allowed += usize::from(is_new);
            }
        }
    }
    for each in reported {
        assert!(each.is_needed, "not new: {:?}", each.permission);
    }
    newly_allowed
}

#[test]
fn the_reported_rights_equal_what_an_authorizer_decides() {
    let mut dice = Dice(10);
    let mut newly_allowed = 0;
    for _ in 0..60 {
        let before = plan_of(&random_bundle(&mut dice, old()).bundle());
        let after = plan_of(&random_bundle(&mut dice, new()).bundle());
        let permissions = Diff::between(&before, &after).permissions;
        newly_allowed += assert_is_the_difference(&permissions.granted, &before, &after);
        newly_allowed += assert_is_the_difference(&permissions.revoked, &after, &before);
    }
    assert!(newly_allowed > 1000, "{newly_allowed}");
}
