//! `diff`.

use installplan::diff::{ChangeAction, Diff, ImageChange};
use installplan::{Code, Planner, Prune};
use serde_json::{Value, json};

use crate::support::draft::{CONTAINER, Draft, RULES, crd, object};
use crate::support::{Ran, Scratch, corpus, outcomes, run, set};

fn diff(old: &Draft, new: &Draft, options: &str) -> Ran {
    let scratch = Scratch::new();
    run(&format!(
        "diff {} {} {options}",
        old.write(&scratch, "old"),
        new.write(&scratch, "new")
    ))
}

fn with(field: &str, value: &str) -> Draft {
    Draft::new("diff", "1.0.0").csv(&format!("{CONTAINER}/{field}"), value)
}

#[test]
fn an_upgrade_reads_well_in_every_format() {
    for format in ["text", "markdown", "json"] {
        insta::assert_snapshot!(
            format,
            run(&format!(
                "diff bundles/memcached/0.1.0 bundles/memcached/0.2.0 -o {format}"
            ))
            .ok()
        );
    }
}

#[test]
fn a_respelled_quantity_is_no_change_but_a_respelled_variable_is() {
    for (old, new) in [("2000m", "2"), ("1024Gi", "1Ti"), ("0.5", "500m")] {
        assert_eq!(
            diff(
                &with("resources/limits/cpu", old),
                &with("resources/limits/cpu", new),
                "--exit-code"
            )
            .ok(),
            ""
        );
        let variable = |value| with("env", &format!("[{{name: A, value: '{value}'}}]"));
        let field = diff(&variable(old), &variable(new), "--exit-code -o json")
            .exits(1)
            .json()["changes"][0]["fields"]
            .take();
        let path = "spec.install.spec.deployments[name=manager].spec.template.spec.containers[name=main].env[name=A].value";
        assert_eq!(field, json!([{"path": path, "old": old, "new": new}]));
    }
}

#[test]
fn keyed_lists_are_matched_by_key_and_a_new_order_shows() {
    let paths = |old, new| {
        let fields =
            diff(&with("env", old), &with("env", new), "-o json").json()["changes"][0]["fields"]
                .take();
        fields
            .as_array()
            .unwrap()
            .iter()
            .map(|field| {
                field["path"]
                    .as_str()
                    .unwrap()
                    .rsplit('.')
                    .next()
                    .unwrap()
                    .to_owned()
            })
            .collect::<Vec<_>>()
    };
    assert_eq!(
        paths(
            "[{name: B}, {name: C}]",
            "[{name: A}, {name: B}, {name: C}]"
        ),
        ["env[name=A]"]
    );
    assert_eq!(
        paths("[{name: B}, {name: C}]", "[{name: C}, {name: B}]"),
        ["env (order)"]
    );
}

#[test]
fn permissions_are_compared_by_meaning() {
    let rule = |text: &str| {
        let [group, resource, verbs] = text.split(' ').collect::<Vec<_>>()[..] else {
            panic!()
        };
        format!("[{{apiGroups: ['{group}'], resources: [{resource}], verbs: [{verbs}]}}]")
    };
    let compared = |old: &str, new: &str| {
        let ran = diff(
            &Draft::new("a", "1.0.0").csv(RULES, &rule(old)),
            &Draft::new("a", "2.0.0").csv(RULES, &rule(new)),
            "-o json",
        )
        .json();
        assert_eq!(
            ran["changes"].as_array().unwrap().len(),
            1,
            "generated objects are not listed"
        );
        let line = |each: &Value| {
            format!(
                "{}{}{}",
                each["resource"],
                each["verbs"],
                if each["sensitive"].is_string() {
                    "!"
                } else {
                    ""
                }
            )
            .replace('"', "")
        };
        ["granted", "revoked"].map(|side| {
            ran["permissions"][side]
                .as_array()
                .unwrap()
                .iter()
                .map(line)
                .collect::<Vec<_>>()
                .join(" ")
        })
    };
    assert_eq!(
        compared(" pods,nodes get,list", " nodes,pods list,get"),
        ["", ""]
    );
    assert_eq!(compared("* '*' get", " secrets get"), ["", "*[get]"]);
    assert_eq!(compared(" pods get", " '*' get"), ["*[get]!", ""]);
    assert_eq!(
        compared("apps '*/scale' get", "apps deployments/scale get,update"),
        ["deployments/scale[update]", "*/scale[get]"]
    );
    assert_eq!(
        compared(" users get", " users get,impersonate"),
        ["users[impersonate]!", ""]
    );
    assert_eq!(
        compared(
            "rbac.authorization.k8s.io roles get",
            "rbac.authorization.k8s.io roles '*'"
        ),
        ["roles[*]!", ""]
    );

    let admin = "roleRef: {kind: ClusterRole, name: cluster-admin}, subjects: [{kind: ServiceAccount, name: a, namespace: operators}]";
    let bound = Draft::new("a", "2.0.0").ships("ClusterRoleBinding", "admin", admin);
    diff(&Draft::new("a", "1.0.0"), &bound, "")
        .says(&["a, cluster-wide", "ClusterRole cluster-admin"]);
}

#[test]
fn what_stays_behind_is_marked_and_findings_appear() {
    let old = Draft::new("a", "1.0.0")
        .with(crd("example.com"))
        .ships("Role", "left", "")
        .ships("ConfigMap", "collected", "");
    let new = Draft::new("a", "2.0.0").csv(
        "/spec/install/spec/deployments/0/spec/selector/matchLabels/b",
        "c",
    );
    let parts = [
        "retain CustomResourceDefinition/widgets",
        "prune Role/left: OLM alone",
        "prune ConfigMap/collected\n",
        "error[immutable-field]",
    ];
    diff(&old, &new, "").exits(0).says(&parts);
}

#[test]
fn a_large_change_to_a_crd_is_summed_up_unless_full() {
    let mut wide = crd("example.com");
    (0..40).for_each(|n| {
        set(
            &mut wide,
            &format!("/spec/versions/0/schema/openAPIV3Schema/properties/f{n:02}"),
            json!({"type": "string"}),
        )
    });
    let (old, new) = (
        Draft::new("a", "1.0.0").with(crd("example.com")),
        Draft::new("a", "1.0.0").with(wide),
    );
    diff(&old, &new, "")
        .says(&["40 fields added"])
        .never_says("f39");
    diff(&old, &new, "--full").says(&["f39"]);
}

#[test]
fn what_changes_alike_is_said_once() {
    let served_by = |name: &str| {
        let webhooks =
            ["a", "b"].map(|webhook| json!({"generateName": webhook, "deploymentName": name}));
        let draft =
            Draft::new("a", "1.0.0").csv("/spec/webhookdefinitions", &json!(webhooks).to_string());
        let labelled = format!("metadata: {{labels: {{app: {name}}}}}");
        draft
            .csv("/spec/install/spec/deployments/0/name", name)
            .ships("Role", "x", &labelled)
            .ships("Role", "y", &labelled)
    };
    let parts = [
        "[generateName=a, b].deploymentName",
        "update Role/x, y",
        r#"deployments[new].name: "old" -> "new""#,
    ];
    diff(&served_by("old"), &served_by("new"), "").says(&parts);
}

#[test]
fn a_key_that_looks_like_a_path_is_shown_as_written() {
    let config = |value: &str| {
        let data = format!("data: {{'spec.install.spec.x': {value}, 'y[name=z]': {value}}}");
        Draft::new("a", "1.0.0").ships("ConfigMap", "settings", &data)
    };
    diff(&config("old"), &config("new"), "").says(&[
        r#"data["spec.install.spec.x"]: "old" -> "new""#,
        r#"data["y[name=z]"]: "old" -> "new""#,
    ]);
}

#[test]
fn keys_with_an_equals_sign_are_not_joined_like_list_items() {
    let config = |value: &str| {
        let data = format!("data: {{'a=1': {value}, 'a=2': {value}}}");
        Draft::new("a", "1.0.0").ships("ConfigMap", "settings", &data)
    };
    diff(&config("old"), &config("new"), "").says(&[r#"data["a=1"]: "#, r#"data["a=2"]: "#]);
}

#[test]
fn list_items_with_a_bracket_in_their_name_are_joined() {
    let served_by = |name: &str| {
        let webhooks = json!([
            {"generateName": "a]1", "deploymentName": name},
            {"generateName": "b]2", "deploymentName": name},
        ]);
        Draft::new("a", "1.0.0").csv("/spec/webhookdefinitions", &webhooks.to_string())
    };
    diff(&served_by("old"), &served_by("new"), "")
        .says(&["[generateName=a]1, b]2].deploymentName"]);
}

#[test]
fn a_dotted_name_does_not_make_a_change_descriptive() {
    let annotated = |value: &str| {
        let annotations = format!("{{api.provider.example.com: {value}}}");
        Draft::new("a", "1.0.0").csv("/metadata/annotations", &annotations)
    };
    diff(&annotated("old"), &annotated("new"), "")
        .says(&[r#"["api.provider.example.com"]: "old" -> "new""#])
        .never_says("descriptive");
}

#[test]
fn a_new_schema_property_with_a_dot_in_its_name_is_a_field() {
    let with_properties = |properties: Value| {
        let mut definition = crd("example.com");
        let pointer = "/spec/versions/0/schema/openAPIV3Schema/properties";
        set(&mut definition, pointer, properties);
        Draft::new("a", "1.0.0").with(definition)
    };
    let text = json!({"type": "string"});
    let old = with_properties(json!({"plain": text}));
    let new = with_properties(json!({"plain": text, "tls.crt": text}));
    diff(&old, &new, "").says(&[r#"1 field added: v1 ["tls.crt"]"#]);
}

#[test]
fn secret_values_are_never_printed_and_text_stays_text() {
    let draft = |value: &str| {
        let applied = format!(
            "metadata: {{annotations: {{kubectl.kubernetes.io/last-applied-configuration: {value}}}}}"
        );
        Draft::new("a", "1.0.0").ships(
            "Secret",
            "key",
            &format!(
                "stringData: {{a: {value}, only{}: {value}}}, {applied}",
                value.len()
            ),
        )
    };
    for options in ["", "--full", "-o json", "-o markdown"] {
        diff(&draft("hunter2"), &draft("hunter33"), options)
            .says(&["stringData.a", "(hidden)"])
            .never_says("hunter")
            .never_says("sha256:");
    }
    let hostile = Draft::new("a", "1.0.0").ships("ConfigMap", "```\n# \u{1B}[31m", "");
    diff(&Draft::new("a", "1.0.0"), &hostile, "-o markdown")
        .says(&["````diff\n+ create ConfigMap/```\\n# \\u{1b}[31m\n````"]);
}

#[test]
fn every_recorded_upgrade_can_be_compared() {
    let recorded = outcomes().into_iter().filter_map(|each| {
        Some([
            corpus()?.join(each["from"].as_str()?),
            corpus()?.join(each["bundle"].as_str()?),
        ])
    });
    for [old, new] in recorded.chain([[
        "bundles/memcached/0.1.0".into(),
        "bundles/memcached/0.2.0".into(),
    ]]) {
        run(&format!(
            "diff {} {} --exit-code",
            old.display(),
            new.display()
        ))
        .exits(1)
        .says(&["update ClusterServiceVersion/"]);
    }
}

#[test]
fn an_object_that_another_installed_package_has_is_retained() {
    let scratch = Scratch::new();
    let other = Draft::new("other", "1.0.0").ships("ConfigMap", "shared", "");
    let installed = format!("--installed {}", other.write(&scratch, "other"));
    let old = Draft::new("a", "1.0.0").ships("ConfigMap", "shared", "");
    let new = Draft::new("a", "2.0.0");
    diff(&old, &new, "").says(&["prune ConfigMap/shared"]);
    diff(&old, &new, &installed)
        .says(&["retain ConfigMap/shared: it is handed over to the package other"]);
}

#[test]
fn pruning_follows_the_options_of_the_new_plan() {
    let old = Draft::new("a", "1.0.0")
        .with(crd("example.com"))
        .ships("ConfigMap", "settings", "");
    let old = Planner::new("operators").plan([&old.bundle()]).unwrap();
    for (level, expected) in [(Prune::None, 0), (Prune::Safe, 1), (Prune::All, 2)] {
        let planner = Planner::new("operators").installed_plan(&old).prune(level);
        let new = planner.plan([&Draft::new("a", "2.0.0").bundle()]).unwrap();
        let mut pruned = Diff::between(&old, &new).changes;
        pruned.retain(|change| change.action == ChangeAction::Prune);
        assert_eq!(pruned.len(), expected, "{level:?}");
        for change in pruned {
            assert!(new.graph().prune_order().any(|id| *id == change.object));
        }
    }
}

#[test]
fn a_renamed_package_is_an_upgrade_also_beside_other_packages() {
    let scratch = Scratch::new();
    let other = Draft::new("other", "1.0.0").write(&scratch, "other");
    let old = Draft::new("before", "1.0.0").ships("ConfigMap", "settings", "data: {a: b}");
    let kept = Draft::new("after", "2.0.0").ships("ConfigMap", "settings", "data: {a: c}");
    for options in [String::new(), format!("--installed {other}")] {
        diff(&old, &Draft::new("after", "2.0.0"), &options).says(&["prune ConfigMap/settings"]);
        diff(&old, &kept, &options).says(&["update ConfigMap/settings"]);
    }
}

#[test]
fn nothing_is_pruned_in_another_namespace() {
    let bundle = Draft::new("a", "1.0.0")
        .ships("ConfigMap", "settings", "")
        .bundle();
    let old = Planner::new("first").plan([&bundle]).unwrap();
    let new = Planner::new("second")
        .installed_plan(&old)
        .plan([&bundle])
        .unwrap();
    assert_eq!(new.graph().prune_order().count(), 0);
    let mut changes = Diff::between(&old, &new).changes;
    changes.retain(|change| change.object.kind == "ConfigMap");
    let actions: Vec<_> = changes.iter().map(|change| change.action).collect();
    assert_eq!(actions, [ChangeAction::Create, ChangeAction::Retain]);
}

#[test]
fn a_corrected_api_version_is_an_update_of_the_same_object() {
    let mut misplaced = object("Role", "reader", "");
    misplaced["apiVersion"] = json!("v1");
    let old = Draft::new("a", "1.0.0").with(misplaced);
    let new = Draft::new("a", "1.0.0").ships("Role", "reader", "");
    diff(&old, &new, "")
        .says(&["update Role/reader", r#"apiVersion: "v1" -> "#])
        .never_says("prune");
}

#[test]
fn rights_and_images_are_read_as_olm_reads_them() {
    let rules = "Rules: [{APIGroups: [''], Resources: [secrets], Verbs: [get]}]";
    let mut role = object("Role", "reader", rules);
    role["apiVersion"] = json!("v1");
    let binding = "RoleRef: {kind: Role, name: reader}, Subjects: [{kind: User, Name: eve}]";
    let new = Draft::new("a", "1.0.0")
        .csv(
            "/spec/RelatedImages",
            "[{name: db, Image: 'example.com/db:1'}]",
        )
        .with(role)
        .ships("RoleBinding", "reader", binding);
    let result = diff(&Draft::new("a", "1.0.0"), &new, "-o json").json();
    let grant = &result["permissions"]["granted"][0];
    assert_eq!(grant["account"], "User eve");
    assert_eq!(grant["resource"], "secrets");
    assert_eq!(result["images"][0]["new"], "example.com/db:1");
    assert_eq!(
        result["changes"][0]["fields"][0]["path"],
        "spec.RelatedImages"
    );
}

#[test]
fn only_the_command_names_flags() {
    let old = Draft::new("a", "1.0.0").with(crd("example.com"));
    let new = Draft::new("a", "2.0.0");
    diff(&old, &new, "").says(&["pruning is set to all (--prune all)"]);
    let old = Planner::new("operators").plan([&old.bundle()]).unwrap();
    let new = Planner::new("operators").plan([&new.bundle()]).unwrap();
    let retained = Diff::between(&old, &new).changes.pop().unwrap();
    assert!(retained.note.unwrap().ends_with("pruning is set to all"));

    run("explain unsafe-path").says(&["(--follow-symlinks)"]);
    for code in Code::all() {
        let names_flag = code
            .explanation()
            .split("--")
            .skip(1)
            .any(starts_with_letter);
        assert!(!names_flag, "{code}");
    }
}

fn starts_with_letter(text: &str) -> bool {
    text.starts_with(char::is_alphabetic)
}

#[test]
fn actions_images_and_codes_are_read_back_from_json() {
    let old = with("image", "example.com/a:1");
    let new = with("image", "example.com/a:2");
    let scratch = Scratch::new();
    let options = format!("-o json --installed {}", old.write(&scratch, "installed"));
    let mut result = diff(&old, &new, &options).json();
    let action: ChangeAction =
        serde_json::from_value(result["changes"][0]["action"].take()).unwrap();
    assert_eq!(action, ChangeAction::Update);
    let image: ImageChange = serde_json::from_value(result["images"][0].take()).unwrap();
    assert_eq!(image.new.as_deref(), Some("example.com/a:2"));
    let code: Code = serde_json::from_value(result["findings"][0]["code"].take()).unwrap();
    assert_eq!(code, Code::CsvNameReused);
    assert!(serde_json::from_value::<Code>(json!("no-such-code")).is_err());
}

#[test]
fn a_long_list_of_related_images_is_summed_up() {
    let scratch = Scratch::new();
    let write = |version: &str, last_registry: &str| {
        let mut related = Vec::new();
        for number in 1..=12 {
            let registry = if number == 12 {
                last_registry
            } else {
                "example.com"
            };
            related.push(format!(
                "{{name: r{number}, image: '{registry}/r{number}:{version}'}}"
            ));
        }
        Draft::new("a", version)
            .csv(
                &format!("{CONTAINER}/image"),
                &format!("example.com/a:{version}"),
            )
            .csv("/spec/relatedImages", &format!("[{}]", related.join(", ")))
            .write(&scratch, version)
    };
    let line = format!(
        "diff {} {}",
        write("1.0.0", "example.com"),
        write("2.0.0", "example.net")
    );
    run(&line)
        .says(&[
            "manager/main: example.com/a:1.0.0 -> :2.0.0",
            "related r12: example.com/r12:1.0.0 -> example.net/r12:2.0.0",
            "… and 7 more related images: 7 with another tag or digest; see --full",
        ])
        .never_says("r11");
    for whole in ["--full", "-o json"] {
        run(&format!("{line} {whole}"))
            .says(&["related r11"])
            .never_says("more related");
    }
}
