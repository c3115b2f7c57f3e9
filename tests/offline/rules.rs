//! `check`: each rule fires, and its near miss does not.

use std::collections::BTreeSet;

use installplan::check::Checker;
use installplan::{Code, Finding};
use serde_json::{Value, json};

use crate::planner;
use crate::support::draft::{CONTAINER, DEPLOYMENT, Draft, crd};
use crate::support::{Dice, Scratch, children, faults, run, set, yaml};

#[test]
fn each_case_gets_its_finding() {
    let cases: Vec<Value> = serde_json::from_str(include_str!("../data/cases/index.json")).unwrap();
    for case in cases {
        let folder = format!("tests/data/cases/{}", case["case"].as_str().unwrap());
        let sources: Vec<_> = children(&folder)
            .iter()
            .map(|path| path.display().to_string())
            .collect();
        let ran = run(&format!(
            "check -o json {}",
            sources.join(if sources[0].ends_with("/new") {
                " --from "
            } else {
                " "
            })
        ));
        let findings = ran.json()["findings"].as_array().unwrap().clone();
        let fits = |finding: &Value| {
            let text = finding.to_string().replace(&folder, "");
            let mentions = case["mentions"]
                .as_array()
                .unwrap()
                .iter()
                .all(|word| text.contains(word.as_str().unwrap()));
            mentions
                && (case["expect"] == "warning" || finding["severity"] == "error")
                && finding["line"].is_u64()
        };
        assert!(
            if case["expect"] == "none" {
                findings.is_empty()
            } else {
                findings.iter().any(fits)
            },
            "{case}: {}",
            ran.stdout
        );
        assert_eq!(
            ran.code == 1,
            findings
                .iter()
                .any(|finding| finding["severity"] == "error")
        );
    }
}

#[test]
fn the_api_servers_rules_fire_and_spare_their_near_misses() {
    for row in faults::on_create().into_iter().chain(faults::on_update()) {
        let ([installed @ .., faulty, near], label) = (&row.objects[..], &row.label) else {
            unreachable!()
        };
        let found = faults::errors(faulty, installed.first());
        assert!(
            found
                .iter()
                .any(|finding| finding.code == row.code && finding.line.is_some()),
            "{label:.300}: {found:?}"
        );
        assert_eq!(faults::errors(near, installed.first()), [], "{label:.300}");
    }
}

fn findings(installed: &[Draft], draft: &Draft) -> Vec<Finding> {
    let planner = installed.iter().fold(planner(), |planner, old| {
        planner.installed_bundle(&old.bundle())
    });
    draft.try_bundle().map_or_else(
        |error| error.findings().to_vec(),
        |bundle| Checker::new(planner).check([&bundle]),
    )
}

fn schema(spec: &str) -> Value {
    let mut widgets = crd("example.com");
    set(
        &mut widgets,
        "/spec/versions/0/schema/openAPIV3Schema/properties/spec",
        yaml(spec),
    );
    widgets
}

fn versions(listed: &[(&str, bool)]) -> Value {
    let mut widgets = crd("example.com");
    let version = |(index, (name, served))| json!({"name": name, "served": served, "storage": index == 0, "schema": {"openAPIV3Schema": {"type": "object"}}});
    widgets["spec"]["versions"] = listed.iter().copied().enumerate().map(version).collect();
    widgets
}

/// A code, what is installed, a bundle that gets the code and nothing else, and a near miss that gets nothing.
fn table() -> Vec<(Code, Vec<Draft>, Draft, Draft)> {
    let (old, new, other) = (
        || Draft::new("a", "1.0.0"),
        || Draft::new("a", "2.0.0"),
        || Draft::new("b", "1.5.0"),
    );
    let mut rows = Vec::new();
    let mut row = |code, installed: &[Draft], build: &dyn Fn(&str) -> Draft, faulty, near| {
        rows.push((code, installed.to_vec(), build(faulty), build(near)))
    };
    let csv = |pointer: &'static str| move |value: &str| new().csv(pointer, value);
    let file = |path: &'static str| move |text: &str| new().file(path, text);
    let annotated = |from: &'static str| {
        move |to: &str| {
            new().file(
                "metadata/annotations.yaml",
                &new().annotations().replace(from, to),
            )
        }
    };
    let manifest = |text: &str| {
        new().file(
            "manifests/a.yaml",
            &text.replace(
                '@',
                "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n",
            ),
        )
    };
    let depends = |value: &str| {
        new().file(
            "metadata/d.yaml",
            &format!("dependencies: [{{type: olm.package, value: {value}}}]"),
        )
    };
    let webhook = |edit: &str| {
        let mut webhook = yaml(
            "{type: ValidatingAdmissionWebhook, generateName: a.b.c, deploymentName: manager, sideEffects: None, admissionReviewVersions: [v1]}",
        );
        yaml(edit)
            .as_object()
            .unwrap()
            .iter()
            .for_each(|(key, value)| webhook[key] = value.clone());
        new()
            .owning(crd("example.com"))
            .csv("/spec/webhookdefinitions", &json!([webhook]).to_string())
    };
    let fitting = "name: widgets.example.com, kind: Widget, version: v1";
    let owned = |entry: &str| {
        new().with(versions(&[("v1", true), ("v2", false)])).csv(
            "/spec/customresourcedefinitions/owned",
            &format!("[{{{entry}}}]"),
        )
    };
    let subject = |subject: &str| {
        new().ships(
            "RoleBinding",
            "a",
            &format!(
                "roleRef: {{kind: Role, name: a}}, subjects: [{{kind: ServiceAccount, {subject}}}]"
            ),
        )
    };

    row(
        Code::YamlSyntax,
        &[],
        &manifest,
        "@data: {a: b",
        "@data: {a: b}",
    );
    row(
        Code::KeyCollision,
        &[],
        &|name| new().file("metadata/a-b", "a: 1").file(name, "a: 1"),
        "metadata/a b",
        "metadata/a_b",
    );
    row(
        Code::CsvMissing,
        &[],
        &csv("/kind"),
        "ConfigMap",
        "ClusterServiceVersion",
    );
    row(
        Code::CsvMultiple,
        &[],
        &manifest,
        "kind: ClusterServiceVersion",
        "@",
    );
    row(
        Code::CsvInvalid,
        &[],
        &csv("/spec/keywords"),
        "[1]",
        "['1']",
    );
    row(
        Code::ObjectInvalid,
        &[],
        &manifest,
        "kind: ConfigMap\nmetadata: a",
        "@",
    );
    row(
        Code::AnnotationsInvalid,
        &[],
        &annotated("package.v1"),
        "packet.v1",
        "package.v1",
    );
    row(
        Code::MetadataInvalid,
        &[other()],
        &depends,
        "{packageName: b, version: 1.5}",
        "{packageName: b, version: 1.5.0}",
    );
    row(
        Code::MetadataIgnored,
        &[],
        &csv("/metadata/annotations/olm.properties"),
        "'[{type: a}]'",
        r#"'[{"type": "a"}]'"#,
    );
    row(
        Code::FileSkipped,
        &[],
        &|path| new().file(path, "a: 1"),
        "manifests/a",
        "metadata/a",
    );
    row(
        Code::FileLostByOlm,
        &[],
        &manifest,
        "%YAML 1.1\n---\n@",
        "--- # a\n@",
    );
    row(Code::MultipleDocuments, &[], &manifest, "@---\n@", "@---\n");
    row(
        Code::EmptyFirstDocument,
        &[],
        &manifest,
        "# a\n---\n@",
        "# a\n@",
    );
    row(
        Code::RepeatedKey,
        &[],
        &manifest,
        "@data: {a: b, a: c}",
        "@data: {<<: {a: b}, a: c}",
    );
    row(
        Code::ImplicitType,
        &[],
        &manifest,
        "@data: {on: a}",
        "@data: {'on': a, 80: b}",
    );
    row(
        Code::ImplicitType,
        &[],
        &annotated("stable"),
        "4.10",
        "'4.10'",
    );
    row(
        Code::ImplicitType,
        &[],
        &|value| new().with(schema(&format!("{{type: string, enum: [{value}]}}"))),
        "1",
        "'1'",
    );
    row(
        Code::ImplicitType,
        &[],
        &file("metadata/p"),
        "properties: [{type: olm.maxOpenShiftVersion, value: 4.10}]",
        "properties: [{type: olm.maxOpenShiftVersion, value: 4.9}]",
    );
    row(
        Code::DuplicateObject,
        &[],
        &|data| {
            new()
                .ships("ConfigMap", "a", "")
                .ships("ConfigMap", "a", data)
        },
        "data: {a: b}",
        "",
    );
    row(
        Code::BundleAnnotation,
        &[],
        &annotated("manifests/"),
        "deploy/",
        "manifests",
    );
    row(
        Code::ChannelInvalid,
        &[],
        &|name| {
            annotated("stable")(&format!(
                "stable\n  operators.operatorframework.io.bundle.channel.default.v1: {name}"
            ))
        },
        "beta",
        "stable",
    );
    row(
        Code::UpgradeEdgeMissing,
        &[],
        &csv("/spec/replaces"),
        "a.v2.0.0",
        "a.v1.0.0",
    );
    row(
        Code::ApiVersionIgnored,
        &[],
        &|version| {
            manifest(&format!(
                "{{apiVersion: {version}, kind: Secret, metadata: {{name: a}}}}"
            ))
        },
        "example.com/v1",
        "v1",
    );
    row(
        Code::ObjectTooLarge,
        &[],
        &|size| {
            new().with(schema(&format!(
                "{{type: string, description: {}}}",
                "a".repeat(size.parse().unwrap())
            )))
        },
        "1600000",
        "1500000",
    );
    row(
        Code::ChannelInvalid,
        &[],
        &annotated("stable"),
        "a, b",
        "a,b",
    );
    row(
        Code::VersionInvalid,
        &[],
        &csv("/spec/version"),
        "'2.0'",
        "2.0.0-rc.1+a",
    );
    row(
        Code::VersionInvalid,
        &[],
        &csv("/spec/minKubeVersion"),
        "'1.28'",
        "v1.28.0",
    );
    row(
        Code::RangeInvalid,
        &[],
        &csv("/metadata/annotations/olm.skipRange"),
        "<2.0",
        "'>= 1.x <2.0.0'",
    );
    row(
        Code::DependencyIncomplete,
        &[other().owning(crd("example.com"))],
        &|version| {
            new().file(
                "metadata/d",
                &format!("dependencies: [{{type: olm.gvk, value: {{group: example.com, kind: Widget, {version}}}}}]"),
            )
        },
        "",
        "version: v1",
    );
    row(
        Code::ResourceConflict,
        &[other().ships("Role", "r", "")],
        &|fields| new().ships("Role", "r", fields),
        "rules: []",
        "",
    );
    row(
        Code::SharedAccount,
        &[other()],
        &csv("/spec/install/spec/permissions/0/serviceAccountName"),
        "b",
        "default",
    );
    row(
        Code::UnsupportedKind,
        &[],
        &|kind| new().ships(kind, "a", ""),
        "PodMonitor",
        "Secret",
    );
    row(
        Code::OwnedCrdMissing,
        &[],
        &owned,
        "name: gadgets.example.com, kind: Widget, version: v1",
        fitting,
    );
    row(
        Code::OwnedCrdMissing,
        &[],
        &owned,
        "name: widgets.example.com, kind: Widget, version: v2",
        fitting,
    );
    row(
        Code::OwnedCrdMissing,
        &[],
        &owned,
        "name: widgets.example.com, kind: Gadget, version: v1",
        fitting,
    );
    row(
        Code::AccountMissing,
        &[],
        &|name| {
            new().csv(
                &format!("{DEPLOYMENT}/spec/template/spec/serviceAccountName"),
                name,
            )
        },
        "b",
        "a",
    );
    row(
        Code::InstallModeInvalid,
        &[],
        &csv("/spec/installModes/0/supported"),
        "false",
        "true",
    );
    row(
        Code::InstallModeInvalid,
        &[],
        &csv("/spec/installModes/-"),
        "{type: AllNamespaces}",
        "{type: OwnNamespace}",
    );
    row(
        Code::WebhookInvalid,
        &[],
        &webhook,
        "deploymentName: other",
        "webhookPath: /a",
    );
    let rules = |group| {
        format!(
            "rules: [{{apiGroups: [{group}], apiVersions: [v1], resources: ['*'], operations: [CREATE]}}]"
        )
    };
    for group in [
        "'*'",
        "operators.coreos.com",
        "admissionregistration.k8s.io",
    ] {
        row(
            Code::WebhookInvalid,
            &[],
            &|group| webhook(&rules(group.to_owned())),
            group,
            "apps",
        );
    }
    row(
        Code::WebhookInvalid,
        &[],
        &webhook,
        "{type: ConversionWebhook, conversionCRDs: [a.b.c]}",
        "{type: ConversionWebhook, conversionCRDs: [widgets.example.com]}",
    );
    let converting = |supported: &str| {
        webhook("{type: ConversionWebhook, conversionCRDs: [widgets.example.com]}").csv(
            "/spec/installModes/-",
            &format!("{{type: OwnNamespace, supported: {supported}}}"),
        )
    };
    row(Code::WebhookInvalid, &[], &converting, "true", "false");
    row(
        Code::CsvSchema,
        &[],
        &webhook,
        "sideEffects: null",
        "containerPort: 443",
    );
    row(
        Code::CsvSchema,
        &[],
        &csv("/spec/install/spec/deployments"),
        "null",
        "[]",
    );
    row(
        Code::CsvSchema,
        &[],
        &|env| new().csv(&format!("{CONTAINER}/env"), env),
        "[{name: A}, {name: A}]",
        "[{name: A}, {name: B}]",
    );
    row(
        Code::ShippedAndGenerated,
        &[],
        &|name| new().ships("ServiceAccount", name, ""),
        "a",
        "b",
    );
    row(
        Code::SubjectNamespaceFixed,
        &[],
        &subject,
        "name: a, namespace: system",
        "name: prometheus, namespace: openshift-monitoring",
    );
    row(
        Code::ApiNotStandard,
        &[],
        &csv("/spec/nativeAPIs"),
        "[{group: route.openshift.io, kind: Route}]",
        "[{group: networking.k8s.io, kind: Ingress}]",
    );
    row(
        Code::RequirementUnmet,
        &[other()],
        &depends,
        "{packageName: b, version: '>1.5.0'}",
        "{packageName: b, version: '>=1.5.0'}",
    );
    row(
        Code::RequirementUnmet,
        &[other().owning(crd("example.com"))],
        &|version| {
            new().csv(
                "/spec/customresourcedefinitions/required",
                &format!("[{{name: widgets.example.com, kind: Widget, version: {version}}}]"),
            )
        },
        "v2",
        "v1",
    );
    row(
        Code::RequirementUnmet,
        &[],
        &csv("/spec/minKubeVersion"),
        "1.99.0",
        "1.37.0",
    );
    row(
        Code::UnknownField,
        &[],
        &|key| new().csv(&format!("{CONTAINER}/{key}"), "Always"),
        "pullPolicy",
        "imagePullPolicy",
    );
    row(
        Code::UnknownField,
        &[],
        &|key| new().csv(&format!("/spec/{key}"), "a"),
        "miniKubeVersion",
        "support",
    );
    row(
        Code::ApiOwnedTwice,
        &[other().owning(crd("example.com"))],
        &|owns| {
            if owns == "yes" {
                new().owning(crd("example.com"))
            } else {
                new().with(crd("example.com"))
            }
        },
        "yes",
        "no",
    );
    row(
        Code::NameInvalid,
        &[],
        &|length| new().csv("/metadata/name", &"a".repeat(length.parse().unwrap())),
        "64",
        "63",
    );
    row(
        Code::VersionDropped,
        &[old().with(versions(&[("v2", true), ("v1", true)]))],
        &|name| new().with(versions(&[("v2", true), (name, true)])),
        "v3",
        "v1",
    );
    row(
        Code::InstallModeDropped,
        &[old()],
        &csv("/spec/installModes/0/type"),
        "OwnNamespace",
        "AllNamespaces",
    );
    row(
        Code::CrdDropped,
        &[old().with(crd("a.example.com"))],
        &|group| new().with(crd(group)),
        "b.example.com",
        "a.example.com",
    );
    row(
        Code::CsvNameReused,
        &[new()],
        &csv("/spec/displayName"),
        "other",
        "a",
    );
    row(
        Code::UpgradeEdgeMissing,
        &[old()],
        &|skipped| {
            new()
                .csv("/metadata/annotations", "null")
                .csv("/spec/skips", skipped)
        },
        "[a.v0.9.0]",
        "[a.v1.0.0]",
    );
    for (before, tighter, looser) in [
        (
            "{type: object, properties: {a: {type: string}}}",
            "{type: object, required: [a], properties: {a: {type: string}}}",
            "{type: object, required: [a], properties: {a: {type: string, default: b}}}",
        ),
        (
            "{type: object, properties: {a: {type: string}}}",
            "{type: object}",
            "{type: object, x-kubernetes-preserve-unknown-fields: true}",
        ),
        ("{type: integer}", "{type: string}", "{type: number}"),
        (
            "{type: string, enum: [a, b]}",
            "{type: string, enum: [a]}",
            "{type: string, enum: [c, b, a]}",
        ),
        (
            "{type: integer, maximum: 5}",
            "{type: integer, maximum: 4}",
            "{type: integer, maximum: 6}",
        ),
        (
            "{type: array, items: {type: string}}",
            "{type: array, items: {type: string, minLength: 1}}",
            "{type: array, minItems: 0, items: {type: string}}",
        ),
        (
            "{type: string, pattern: a}",
            "{type: string, pattern: b}",
            "{type: string}",
        ),
    ] {
        row(
            Code::SchemaTightened,
            &[old().with(schema(before))],
            &|spec| new().with(schema(spec)),
            tighter,
            looser,
        );
    }
    rows
}

#[test]
fn the_other_rules_fire_and_spare_their_near_misses() {
    let mut wrong = Vec::new();
    for (code, installed, faulty, near) in table() {
        let (found, spared) = (findings(&installed, &faulty), findings(&installed, &near));
        if !found
            .iter()
            .any(|finding| finding.code == code && !finding.hint.is_empty())
            || !spared.is_empty()
        {
            wrong.push(format!("{code}: {found:?}\n  near miss: {spared:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_bundle_is_too_large_only_after_gzip() {
    let mut dice = Dice(1);
    let noise: String = (0..1_100_000)
        .map(|_| {
            char::from(
                b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"[dice.below(62)],
            )
        })
        .collect();
    let codes = |text: &str| {
        let draft = Draft::new("a", "1.0.0")
            .with(schema(&format!("{{type: string, description: a{text}}}")));
        findings(&[], &draft)
            .iter()
            .map(|finding| finding.code)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        (codes(&noise), codes(&"a".repeat(1_100_000))),
        (vec![Code::BundleTooLarge], vec![])
    );
}

#[test]
fn no_rule_lacks_a_test() {
    let server = faults::on_create()
        .into_iter()
        .chain(faults::on_update())
        .map(|row| row.code);
    let tested: BTreeSet<_> = table()
        .into_iter()
        .map(|row| row.0)
        .chain(server)
        .chain([Code::BundleTooLarge])
        .collect();
    // The codes of input and of planning are no rules of `check`, and are tested where they arise.
    let rules = Code::all().filter(|code| {
        (Code::YamlSyntax..Code::PackageTwice).contains(code) || *code >= Code::UnsupportedKind
    });
    assert_eq!(
        rules
            .filter(|code| !tested.contains(code))
            .collect::<Vec<_>>(),
        []
    );
}

#[test]
fn all_rules_report_in_one_run_even_beside_a_broken_file() {
    let scratch = Scratch::new();
    let draft = Draft::new("a", "1.0.0")
        .csv("/metadata/annotations/a", "true")
        .ships("Service", "A", "")
        .file("manifests/crd.yaml", "a: [");
    let bundle = draft
        .csv(
            "/spec/customresourcedefinitions/owned",
            "[{name: widgets.example.com}]",
        )
        .write(&scratch, "b");
    run(&format!("check {bundle}"))
        .exits(1)
        .says(&[
            "yaml-syntax",
            "csv-invalid",
            "name-invalid",
            "service-invalid",
        ])
        .never_says("owned-crd-missing");
}

#[test]
fn options_tune_the_findings() {
    let (warned, removed) = (
        "tests/data/cases/channel-list-space/bundle",
        "tests/data/cases/crd-v1beta1/bundle",
    );
    for (options, code) in [
        ("", 0),
        ("--deny warnings", 1),
        ("--deny channel-invalid", 1),
        ("--deny warnings --allow channel-invalid", 0),
        ("--allow typo", 2),
    ] {
        run(&format!("check {warned} {options}")).exits(code);
    }
    run(&format!("check {removed} --kube-version 1.21")).exits(0);
    run(&format!("check {removed} --kube-version 1.22")).exits(1);
    assert_eq!(
        run("check absent -o json").exits(2).json()["findings"][0]["code"],
        "unreadable-input"
    );
    run("explain api-removed")
        .exits(0)
        .says(&[Code::ApiRemoved.explanation()]);
}
