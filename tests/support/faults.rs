//! Reads the tables of faulty objects and their near misses, which `check` and a real server are both held to.

use installplan::check::Checker;
use installplan::{Code, Finding, Planner};
use serde_json::{Value, json};

use super::draft::{DEPLOYMENT, Draft, crd, object, workload_spec};
use super::{set, yaml};

pub struct Row {
    pub label: String,
    pub code: Code,
    /// The object with each of the row's values.
    pub objects: Vec<Value>,
}

fn base(kind: &str) -> Value {
    let fields = match kind {
        "CustomResourceDefinition" => return crd("faults.example.com"),
        "Deployment" => format!("spec: {}", workload_spec()),
        "Service" => "spec: {ports: [{port: 80}]}".into(),
        "Role" | "ClusterRole" => "rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]".into(),
        "RoleBinding" | "ClusterRoleBinding" => "roleRef: {kind: ClusterRole, name: view}, subjects: [{kind: User, name: a}]".into(),
        "PriorityClass" => "value: 1".into(),
        "NetworkPolicy" => "spec: {podSelector: {}}".into(),
        "ValidatingWebhookConfiguration" => "webhooks: [{name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], \
            clientConfig: {url: 'https://127.0.0.1:1'}, rules: [{apiGroups: [none.example.com], apiVersions: [v1], resources: [a], operations: [CREATE]}]}]"
            .into(),
        _ => String::new(),
    };
    let mut base = object(kind, "subject", &fields);
    if kind == "ValidatingWebhookConfiguration" {
        base["apiVersion"] = json!("admissionregistration.k8s.io/v1");
    }
    base
}

/// `[Kind code /prefix]` starts a section. A row is `pointer | value | value ...`, where `/.` is the prefix itself
/// and `x{N}` stands for N times that letter.
pub fn table(text: &str) -> Vec<Row> {
    let (mut section, mut rows) = (Vec::new(), Vec::new());
    for line in text
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
    {
        if let Some(heading) = line.strip_prefix('[') {
            section = heading
                .trim_end_matches(']')
                .split(' ')
                .chain([""])
                .collect();
            continue;
        }
        let mut cells = line.split(" | ");
        let pointer = format!(
            "{}{}",
            section[2],
            cells.next().unwrap().trim_end_matches("/.")
        );
        let with = |cell: &str| {
            let mut parts = cell.split("x{");
            let start = parts.next().unwrap().to_owned();
            let expanded = parts
                .map(|part| part.split_once('}').unwrap())
                .fold(start, |text, (count, rest)| {
                    text + &"x".repeat(count.parse().unwrap()) + rest
                });
            let (mut object, value) = (base(section[0]), yaml(&expanded));
            match pointer.as_str() {
                "" => object
                    .as_object_mut()
                    .unwrap()
                    .extend(value.as_object().unwrap().clone()),
                _ => set(&mut object, &pointer, value),
            }
            object
        };
        rows.push(Row {
            label: format!("{} {line}", section[0]),
            code: section[1].parse().unwrap(),
            objects: cells.map(with).collect(),
        });
    }
    rows
}

/// Each row has a faulty object and a near miss.
pub fn on_create() -> Vec<Row> {
    table(include_str!("../data/faults/create.txt"))
}

/// Each row has an installed object, a refused update and an allowed one.
pub fn on_update() -> Vec<Row> {
    table(include_str!("../data/faults/update.txt"))
}

/// Deployments and webhooks go into the CSV, and anything else beside it.
fn bundle_with(object: &Value, version: &str) -> installplan::Bundle {
    let draft = Draft::new("faults", version);
    let draft = match object["kind"].as_str().unwrap() {
        "Deployment" => draft.csv(
            DEPLOYMENT,
            &json!({"name": object["metadata"]["name"], "spec": object["spec"]}).to_string(),
        ),
        "ValidatingWebhookConfiguration" => {
            let mut webhook = object["webhooks"][0].clone();
            (webhook["generateName"], webhook["type"]) =
                (webhook["name"].take(), json!("ValidatingAdmissionWebhook"));
            (webhook["deploymentName"], webhook["clientConfig"]) = (json!("manager"), Value::Null);
            draft.csv("/spec/webhookdefinitions", &json!([webhook]).to_string())
        }
        _ => draft.with(object.clone()),
    };
    draft.bundle()
}

pub fn errors(object: &Value, installed: Option<&Value>) -> Vec<Finding> {
    let planner = installed
        .iter()
        .fold(Planner::new("default"), |planner, old| {
            planner.installed_bundle(&bundle_with(old, "1.0.0"))
        });
    Checker::new(planner)
        .check([&bundle_with(object, "2.0.0")])
        .into_iter()
        .filter(Finding::is_error)
        .collect()
}
