//! A saved plan that OLM would read in another way than we do never passes for the original.

use installplan::{Plan, StepForm};
use serde_json::{Value, json};

use crate::plan_of;
use crate::support::draft::{Draft, object};

const NO_CONFIG_MAPS: &[Value] = &[];

fn draft() -> Draft {
    let mut monitor = object("ServiceMonitor", "metrics", "spec: {}");
    monitor["apiVersion"] = json!("monitoring.coreos.com/v1");
    Draft::new("a", "1.0.0")
        .ships("Secret", "login", "")
        .ships("ConfigMap", "both", "Data: {a: first}, data: {a: last}")
        .ships("Service", "web", "spec: {ports: [{port: 80}]}")
        .with(monitor)
}

fn waiting(draft: &Draft) -> Value {
    let plan = plan_of(&draft.bundle());
    let mut document = plan.to_document(StepForm::Inline).unwrap();
    document["status"]["phase"] = json!("RequiresApproval");
    document
}

fn steps(plan: &mut Value) -> &mut Vec<Value> {
    plan["status"]["plan"].as_array_mut().unwrap()
}

fn step_of_kind<'p>(plan: &'p mut Value, kind: &str) -> &'p mut Value {
    let mut steps = steps(plan).iter_mut();
    steps.find(|step| step["resource"]["kind"] == kind).unwrap()
}

fn replace(plan: &mut Value, kind: &str, old: &str, new: &str) {
    let manifest = &mut step_of_kind(plan, kind)["resource"]["manifest"];
    let text = manifest.as_str().unwrap();
    assert!(text.contains(old), "{text}");
    *manifest = json!(text.replacen(old, new, 1));
}

fn read(plan: &Value) -> Result<Plan, installplan::Error> {
    Plan::from_install_plan(plan, NO_CONFIG_MAPS)
}

#[test]
fn text_that_a_fingerprint_forgets_and_olm_acts_on_is_refused() {
    let csv = "ClusterServiceVersion";
    for (kind, old, new, cause) in [
        (
            "Service",
            r#"{"port""#,
            r#"{"port":1,"p\u006frt""#,
            "repeats the key `port`",
        ),
        ("Service", ":80", ":8e1", "as a fraction"),
        (
            "Service",
            "{",
            r#"{"status":1,"#,
            "`status` that OLM cannot",
        ),
        (
            "Service",
            "{",
            r#"{"status":{"LoadBalancer":{"ingress":[{"ip":1}]}},"#,
            "`status` that OLM cannot",
        ),
        (
            csv,
            "{",
            r#"{"status":{"phase":[]},"#,
            "`status` that OLM cannot",
        ),
        (
            "Service",
            r#""operators""#,
            "1",
            "`namespace` that OLM cannot",
        ),
        (
            "Service",
            r#""name""#,
            r#""creationTimestamp":"x","name""#,
            "`creationTimestamp`",
        ),
        (
            "Service",
            r#""v1","kind":"Service""#,
            "1",
            "another `apiVersion`",
        ),
        (
            "ServiceMonitor",
            r#""kind":"ServiceMonitor","#,
            "",
            "without `kind`",
        ),
        (
            "ConfigMap",
            r#""Data":{"a":"first"},"apiVersion":"v1","data":{"a":"last"}"#,
            r#""data":{"a":"last"},"apiVersion":"v1","Data":{"a":"first"}"#,
            "two letter cases",
        ),
        (
            csv,
            r#"}}]}""#,
            r#"}}],\"Properties\":[]}""#,
            "not a plain list",
        ),
        (
            csv,
            r#"{\"type\""#,
            r#"{\"Value\":1,\"type\""#,
            "not a plain list",
        ),
        (
            csv,
            r#"{\"type\""#,
            r#"{\"value\":1,\"type\""#,
            "repeats the key `value`",
        ),
    ] {
        let mut plan = waiting(&draft());
        replace(&mut plan, kind, old, new);
        let error = read(&plan).unwrap_err().to_string();
        assert!(error.contains(&format!("the step {kind}/")), "{error}");
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_finished_step_is_read_only_in_a_plan_that_has_begun() {
    let mut plan = waiting(&draft());
    step_of_kind(&mut plan, "Service")["status"] = json!("Present");
    assert!(read(&plan).unwrap_err().to_string().contains("skip it"));

    plan["status"]["phase"] = json!("Installing");
    assert!(
        read(&plan).unwrap().warnings()[0]
            .message
            .contains("skip it")
    );

    plan["metadata"]["uid"] = json!("1");
    for phase in ["Installing", "Complete", "Failed"] {
        plan["status"]["phase"] = json!(phase);
        assert!(read(&plan).unwrap().warnings().is_empty());
    }
}

#[test]
fn what_no_fingerprint_covers_is_written_back() {
    let mut plan = waiting(&draft());
    step_of_kind(&mut plan, "Role")["optional"] = json!(true);
    let secret = &mut step_of_kind(&mut plan, "BundleSecret")["resource"];
    secret["kind"] = json!("Secret");
    secret.as_object_mut().unwrap().remove("manifest");
    let mut repeat = steps(&mut plan).last().unwrap().clone();
    repeat["resolving"] = json!("other.v1");
    steps(&mut plan).push(repeat);

    let written = read(&plan).unwrap().to_document(StepForm::Inline).unwrap();
    assert_eq!(written["status"]["plan"], plan["status"]["plan"]);
}

#[test]
fn a_status_that_may_be_stored_is_a_warning() {
    let mut plan = waiting(&draft());
    replace(&mut plan, "ServiceMonitor", "{", r#"{"status":{"a":1},"#);
    assert!(
        read(&plan).unwrap().warnings()[0]
            .message
            .contains("`status`")
    );
}

#[test]
fn the_order_of_two_steps_for_one_object_counts() {
    let mut misplaced = object("ConfigMap", "same", "data: {a: second}");
    misplaced["apiVersion"] = json!("example.com/v1");
    let draft = Draft::new("a", "1.0.0").ships("ConfigMap", "same", "data: {a: first}");
    let mut plan = waiting(&draft);
    plan["metadata"] = json!({"name": "install-x7k2p", "namespace": "operators"});
    let mut second = step_of_kind(&mut plan, "ConfigMap").clone();
    second["resource"]["group"] = json!("example.com");
    second["resource"]["manifest"] = json!(misplaced.to_string());
    steps(&mut plan).insert(2, second);
    let in_order = read(&plan).unwrap();
    assert!(in_order.warnings().is_empty());

    steps(&mut plan).swap(1, 2);
    let swapped = read(&plan).unwrap();
    assert_eq!(swapped.fingerprint(), in_order.fingerprint());
    assert!(swapped.warnings()[0].message.contains("the same object"));
}

#[test]
fn a_reference_that_go_cannot_decode_is_not_followed() {
    let plan = plan_of(&draft().bundle());
    let list = plan.to_document(StepForm::Reference).unwrap();
    let config_maps = [&list["items"][0]];
    let mut edited = list["items"][1].clone();
    replace(&mut edited, "Role", r#""replaces":"""#, r#""replaces":1"#);
    let error = Plan::from_install_plan(&edited, &config_maps).unwrap_err();
    assert!(
        error.to_string().contains("holds another object"),
        "{error}"
    );
}
