//! A user's text stays text: no output holds a workflow command or a bidirectional control.

use serde_json::{Value, json};

use crate::support::draft::Draft;
use crate::support::{Scratch, run, yaml};

const TEXTS: [&str; 6] = [
    "::error::made up",
    "first\n  ::add-mask::second\n",
    "a ##[error]b",
    "##vso[task.complete]",
    "safe\u{202E}efas",
    "\u{200F}\u{061C}\u{2066}",
];

fn assert_inert(command: &str, output: &str) {
    for line in output.lines() {
        let is_ours = command.ends_with("-o github") && line.contains(" title=");
        let is_ours = is_ours || (command.ends_with("-o github") && line.contains(",title="));
        assert!(
            is_ours || !line.trim_start().starts_with("::"),
            "{command}: {line}"
        );
        assert!(
            !line.contains("##[") && !line.contains("##vso["),
            "{command}: {line}"
        );
        let controls = ['\u{202E}', '\u{200F}', '\u{061C}', '\u{2066}'];
        assert!(!line.contains(controls), "{command}: {line}");
    }
}

#[test]
fn no_output_can_be_obeyed_or_shown_in_another_order() {
    let scratch = Scratch::new();
    let old = Draft::new("p", "1.0.0").ships("ConfigMap", "c", "data: {k: v}");
    let old = old.write(&scratch, "old");
    for text in TEXTS {
        let odd_kind = json!({"apiVersion": "v1", "kind": text, "metadata": {"name": text}});
        let odd_data = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}, "data": {"k": text, text: "v"}});
        let draft = Draft::new("p", "2.0.0").with(odd_kind).with(odd_data);
        let new = draft.write(&scratch, "new");
        let snapshot = scratch.path("s.yaml");
        for command in [
            format!("plan {new}"),
            format!("plan {new} -o json"),
            format!("plan {new} -o json --each"),
            format!("plan {new} -o table"),
            format!("configmap {new}"),
            format!("graph {new}"),
            format!("graph {new} -o dot"),
            format!("graph {new} -o mermaid"),
            format!("check {new}"),
            format!("check {new} -o json"),
            format!("check {new} -o sarif"),
            format!("check {new} -o github"),
            format!("diff {old} {new} --full"),
            format!("diff {old} {new} -o markdown"),
            format!("diff {old} {new} -o json"),
            format!("verify {new} --snapshot {snapshot} --update"),
        ] {
            let ran = run(&command);
            assert!(ran.code <= 1, "{command}: {ran:?}");
            assert_inert(&command, &(ran.stdout + &ran.stderr));
        }

        // Escaping changes no value.
        let saved = std::fs::read_to_string(&snapshot).unwrap();
        assert_inert("the snapshot", &saved);
        let steps = yaml(&saved)["steps"].take();
        let values: Vec<&Value> = steps
            .as_array()
            .unwrap()
            .iter()
            .map(|step| &step["manifest"]["data"]["k"])
            .collect();
        assert!(values.contains(&&json!(text)));
        let as_yaml = yaml(&run(&format!("plan {new}")).ok());
        assert_eq!(as_yaml, run(&format!("plan {new} -o json")).json());
        let fingerprint = as_yaml["metadata"]["annotations"]["installplan.fingerprint"].as_str();
        let file = scratch.write("plan.json", as_yaml.to_string());
        let read_back = installplan::Loader::new().plans(file).unwrap();
        assert_eq!(fingerprint, Some(&*read_back[0].fingerprint().to_string()));
    }
}
