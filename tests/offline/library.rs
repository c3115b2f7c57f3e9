//! What an operator's author reads from bundles and plans, and the words of the library's messages.

use std::path::Path;

use installplan::{
    Approval, Bundle, BundleMeta, Code, Conflict, GroupVersionKind, ObjectId, Plan, Requirement,
    StepForm, Version,
};
use serde_json::{Value, json};

use crate::support::children;
use crate::support::draft::{Draft, crd};
use crate::{plan_of, planner};

#[test]
fn a_bundle_tells_its_version_channels_edges_and_apis() {
    let annotations = "annotations:
  operators.operatorframework.io.bundle.package.v1: p
  operators.operatorframework.io.bundle.channels.v1: stable,fast
  operators.operatorframework.io.bundle.channel.default.v1: stable";
    let dependencies = "dependencies:
- {type: olm.package, value: {packageName: q, version: '>=1.0.0 <2.0.0'}}
- {type: olm.constraint, value: {cel: {rule: 'true'}}}";
    let bundle = Draft::new("p", "2.0.0")
        .owning(crd("p.example.com"))
        .csv("/spec/replaces", "p.v1.9.0")
        .csv("/spec/skips", "[p.v0.5.0]")
        .csv("/metadata/annotations/olm.skipRange", "'>=1.0.0 <1.5.0'")
        .csv(
            "/spec/customresourcedefinitions/required",
            "[{name: queues.q.example.com, version: v2, kind: Queue}]",
        )
        .file("metadata/annotations.yaml", annotations)
        .file("metadata/dependencies.yaml", dependencies)
        .bundle();

    let meta = bundle.meta();
    assert_eq!(meta.version, Some(Version::new(2, 0, 0)));
    assert_eq!(meta.channels, ["stable", "fast"]);
    assert_eq!(meta.default_channel.as_deref(), Some("stable"));
    assert_eq!(
        meta.provides,
        [GroupVersionKind::new("p.example.com", "v1", "Widget")]
    );
    let [
        constraint,
        api,
        Requirement::Package {
            name,
            version_range,
            ..
        },
    ] = &meta.requires[..]
    else {
        panic!("{:?}", meta.requires);
    };
    assert_eq!(
        *constraint,
        Requirement::Constraint(json!({"cel": {"rule": "true"}}))
    );
    assert_eq!(
        *api,
        Requirement::Api(GroupVersionKind::new("q.example.com", "v2", "Queue"))
    );
    assert_eq!(name.as_str(), "q");
    assert_eq!(*version_range, ">=1.0.0 <2.0.0".parse().ok());

    for (package, version, expected) in [
        ("p", "1.9.0", true),
        ("p", "0.5.0", true),
        ("p", "1.4.9", true),
        ("p", "1.5.0", false),
        ("other", "1.4.9", false),
    ] {
        let older = Draft::new(package, version).bundle();
        assert_eq!(
            meta.upgrades_from(older.meta()),
            expected,
            "{package} {version}"
        );
    }
    assert_eq!(
        *meta,
        serde_json::from_value::<BundleMeta>(json!(meta)).unwrap()
    );
}

#[test]
fn a_plan_is_read_from_an_install_plan_in_memory() {
    let bundle = Bundle::from_dir("bundles/vault").unwrap();
    let plan = planner()
        .approval(Approval::Manual)
        .plan([&bundle])
        .unwrap();
    let no_config_maps: &[Value] = &[];

    let inline = plan.to_document(StepForm::Inline).unwrap();
    let read_back = Plan::from_install_plan(&inline, no_config_maps).unwrap();
    assert_eq!(read_back.to_yaml(), plan.to_yaml());

    let list = plan.to_document(StepForm::Reference).unwrap();
    let (install_plan, config_maps) = list["items"].as_array().unwrap().split_last().unwrap();
    let read_back = Plan::from_install_plan(install_plan, config_maps).unwrap();
    assert_eq!(read_back.to_yaml(), plan.to_yaml());
    let error = Plan::from_install_plan(install_plan, no_config_maps).unwrap_err();
    assert!(
        error.to_string().contains("which is not with the plan"),
        "{error}"
    );

    let mut edited = inline;
    edited["status"]["plan"].as_array_mut().unwrap().pop();
    let error = Plan::from_install_plan(&edited, no_config_maps).unwrap_err();
    assert_eq!(error.findings()[0].code, Code::SavedPlanInvalid);
}

#[test]
fn each_task_finds_its_step() {
    let plan = plan_of(&Bundle::from_dir("bundles/vault").unwrap());
    for object in plan.graph().apply_order() {
        assert_eq!(plan.step(object).unwrap().object(), object);
    }
    let absent = ObjectId::new("", "Secret", Some("elsewhere"), "vault-bootstrap");
    assert!(plan.step(&absent).is_none());
}

#[test]
fn a_conflict_can_be_stored() {
    let rival = |package| {
        let draft = Draft::new(package, "1.0.0");
        draft
            .ships("ConfigMap", "c", &format!("data: {{of: {package}}}"))
            .bundle()
    };
    let plan = planner().plan(&[rival("a"), rival("b")]).unwrap();
    let stored = json!({
        "object": {"group": "", "kind": "ConfigMap", "namespace": "operators", "name": "c"},
        "winner": {"namespace": "operators", "package": "a"},
        "losers": [{"namespace": "operators", "package": "b"}],
        "rule": "lowest-name",
    });
    assert_eq!(json!(plan.conflicts()), json!([stored]));
    assert_eq!(
        plan.conflicts(),
        [serde_json::from_value::<Conflict>(stored).unwrap()]
    );
}

/// Every line of code below the folder, with its file, leaving out the command's own.
fn library_lines(folder: &Path, lines: &mut Vec<(String, String)>) {
    for path in children(folder) {
        if path == Path::new("src/cli") {
            continue;
        }
        if path.is_dir() {
            library_lines(&path, lines);
            continue;
        }
        for line in std::fs::read_to_string(&path).unwrap().lines() {
            if !line.trim_start().starts_with("//") {
                lines.push((path.display().to_string(), line.to_owned()));
            }
        }
    }
}

#[test]
fn the_library_names_none_of_the_commands_flags() {
    let manual = crate::support::run("man").ok().replace("\\-", "-");
    let mut flags: Vec<&str> = manual
        .split(|c: char| !c.is_ascii_lowercase() && c != '-')
        .collect();
    flags.retain(|word| word.len() > 3 && word.starts_with("--") && !word.starts_with("---"));
    assert!(flags.contains(&"--installed") && flags.contains(&"--follow-symlinks"));

    let mut lines = Vec::new();
    library_lines(Path::new("src"), &mut lines);
    lines.retain(|(_, line)| flags.iter().any(|flag| line.contains(flag)));
    assert_eq!(lines, []);
}
