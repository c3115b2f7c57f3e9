//! A program written against release 1bad808, which uses every public item of that release.
//!
//! Later releases promise to keep it compiling and passing, so never edit it. New items get
//! their tests elsewhere.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use installplan::check::{Checker, KubeVersion};
use installplan::cluster::{
    self, ApplyReport, Cluster, DryRun, ObjectOutcome, ObjectReport, Review, Submission,
    SubmitState,
};
use installplan::diff::{
    Change, ChangeAction, Diff, FieldChange, ImageChange, Permission, Permissions,
};
use installplan::graph::{Action, Cause, Graph, Outcome, Reason, Retention, Run, Task, Verdict};
use installplan::{
    Approval, Bundle, Code, Conflict, ConflictRule, CsvName, Encoding, Error, Finding, Fingerprint,
    Holder, Loader, ObjectId, Origin, PackageName, Plan, Planner, Prune, Severity, Step, StepForm,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

const OLD: &str = "bundles/memcached/0.1.0";
const NEW: &str = "bundles/memcached/0.2.0";

/// Compiles only if each of the types has all of the traits.
macro_rules! implement {
    ([$($bounds:tt)+]: $($name:ty),+ $(,)?) => {
        const _: fn() = || {
            fn has<T: $($bounds)+>() {}
            $(has::<$name>();)+
        };
    };
}

implement!([Clone + Debug + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe]:
    Action, ApplyReport, Approval, Bundle, Cause, Change, ChangeAction, Checker, Code, Conflict,
    ConflictRule, CsvName, Diff, DryRun, Encoding, Error, FieldChange, Finding, Fingerprint, Graph,
    Holder, ImageChange, KubeVersion, Loader, ObjectId, ObjectOutcome, ObjectReport, Origin,
    Outcome, PackageName, Permission, Permissions, Plan, Planner, Prune, Reason, Retention,
    Severity, Step, StepForm, Submission, SubmitState, Task<'static>, Verdict,
);
implement!([Copy]:
    Approval, Cause, ChangeAction, Code, ConflictRule, DryRun, Encoding, Fingerprint, KubeVersion,
    ObjectOutcome, Prune, Reason, Severity, StepForm, SubmitState, Task<'static>,
);
implement!([PartialEq]: Change, Diff, FieldChange);
implement!([Eq]:
    Action, Approval, Cause, ChangeAction, Conflict, DryRun, Encoding, Finding, ImageChange,
    ObjectReport, Origin, Outcome, Permissions, Prune, Retention, StepForm, Submission,
    SubmitState, Task<'static>, Verdict,
);
implement!([Ord]: ConflictRule, KubeVersion, ObjectOutcome, Permission, Reason, Severity);
implement!([Ord + Hash]: Code, CsvName, Fingerprint, Holder, ObjectId, PackageName);
implement!([Default]: Approval, DryRun, Graph, KubeVersion, Loader, Permissions, Prune, StepForm);
implement!([Display]:
    Cause, Code, Conflict, CsvName, Finding, Fingerprint, Holder, KubeVersion, ObjectId,
    ObjectOutcome, Origin, PackageName, Reason, Retention, Severity, SubmitState,
);
implement!([Serialize]:
    ApplyReport, Change, ChangeAction, Code, Diff, FieldChange, Finding, ImageChange,
    ObjectOutcome, ObjectReport, Permission, Permissions, Severity, Submission, SubmitState,
);
implement!([Serialize + DeserializeOwned]: CsvName, Fingerprint, ObjectId, PackageName, Reason);
implement!([FromStr<Err = Error>]: Code, Fingerprint, KubeVersion);
implement!([From<String> + From<&'static str>]: CsvName, PackageName);
implement!([From<Finding> + std::error::Error]: Error);
implement!([From<Error> + std::error::Error + Send + Sync + Unpin]: cluster::Error);
implement!([Debug + Send + Sync + Unpin]: Review);
implement!([Clone + Send + Sync + Unpin]: Cluster);
implement!([Send + Sync + Unpin]: Run<'static>);

fn upgrade() -> (Plan, Plan) {
    let planner = Planner::new("operators");
    let old = planner.plan([&Bundle::from_dir(OLD).unwrap()]).unwrap();
    let new = Bundle::from_dir(NEW).unwrap();
    let new = planner.installed_plan(&old).plan([&new]).unwrap();
    (old, new)
}

/// A bundle of the package `name`, whose ConfigMap `shared` holds that name.
fn rival(name: &str) -> Bundle {
    let csv = json!({
        "apiVersion": "operators.coreos.com/v1alpha1",
        "kind": "ClusterServiceVersion",
        "metadata": {"name": format!("{name}.v1.0.0")},
        "spec": {"version": "1.0.0", "install": {"strategy": "deployment"}},
    });
    let shared = json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "shared"},
        "data": {"package": name},
    });
    let annotations =
        json!({"annotations": {"operators.operatorframework.io.bundle.package.v1": name}});
    let files = [
        ("manifests/csv.json", csv.to_string()),
        ("manifests/shared.json", shared.to_string()),
        ("metadata/annotations.yaml", annotations.to_string()),
    ];
    Bundle::from_files::<&str, String>(files).unwrap()
}

#[test]
fn bundles_are_read_in_every_form() {
    let bundle: Bundle = Bundle::from_dir(PathBuf::from(OLD)).unwrap();
    let package: &PackageName = bundle.package();
    let csv: &CsvName = bundle.csv_name();
    let warnings: &[Finding] = bundle.warnings();
    assert_eq!(package.as_str(), "memcached");
    assert_eq!(csv.as_str(), "memcached.v0.1.0");
    assert_eq!(warnings, []);

    for encoding in [Encoding::Plain, Encoding::Gzip] {
        let config_map: Value = bundle.to_config_map("olm", encoding);
        let read_back = Bundle::from_config_map(&config_map).unwrap();
        assert_eq!(read_back.csv_name(), csv);
    }

    let loader: Loader = Loader::new()
        .follow_symlinks(true)
        .plain_http(false)
        .ca_file("ca.pem");
    let bundles: Vec<Bundle> = loader.bundles(OLD).unwrap();
    assert_eq!(bundles[0].package(), package);
    let plans: Vec<Plan> = loader.plans("snapshots/minimal.snap").unwrap();
    assert_eq!(plans[0].steps().len(), 4);
}

#[test]
fn the_planner_takes_its_options() {
    let old = Bundle::from_dir(OLD).unwrap();
    let new = Bundle::from_dir(NEW).unwrap();
    let planner: Planner = Planner::new(String::from("operators"))
        .catalog("community", String::from("olm"))
        .approval(Approval::Manual)
        .drop_annotation("createdAt")
        .strict(true)
        .prune(Prune::All)
        .installed_bundle(&old);
    let replaced = |planner: Planner| {
        let plan: Plan = planner.plan([&new]).unwrap();
        plan.steps()[0].manifest()["spec"]["replaces"].clone()
    };
    assert_eq!(replaced(planner.clone()), "memcached.v0.1.0");
    assert_eq!(replaced(planner.clone().replaces("a")), "a");
    let by_package = planner.clone().package_replaces("memcached", "b");
    assert_eq!(replaced(by_package), "b");

    let removal = planner.remove("memcached");
    let pruned = |prune| {
        let plan = removal.clone().prune(prune).plan([]).unwrap();
        plan.graph().prune_order().count()
    };
    assert_eq!(pruned(Prune::None), 0);
    assert_eq!(pruned(Prune::Safe) + 1, pruned(Prune::All));
    assert_eq!(Approval::default(), Approval::Automatic);
}

#[test]
fn a_plan_tells_its_steps_and_is_written() {
    let bundle = Bundle::from_dir("bundles/minimal").unwrap();
    let plan = Planner::new("operators").plan(vec![&bundle]).unwrap();
    let fingerprint: Fingerprint = plan.fingerprint();
    let expected = "sha256:1127ccea2dae1eb43cf68d8fab7ffb282372c2d262e7f68321a0207b437a7b94";
    assert_eq!(fingerprint, expected.parse().unwrap());
    let name: String = plan.name();
    let namespace: &str = plan.namespace();
    let warnings: &[Finding] = plan.warnings();
    assert_eq!(name, "install-1127ccea2dae1eb43cf6");
    assert_eq!(namespace, "operators");
    assert_eq!(warnings, []);

    let steps: &[Step] = plan.steps();
    let object: &ObjectId = steps[3].object();
    let resolving: &CsvName = steps[3].resolving();
    let manifest: &Value = steps[3].manifest();
    let account = ObjectId::new("", "ServiceAccount", Some("operators"), "minimal");
    assert_eq!(*object, account);
    let parts: (&String, &String, &Option<String>, &String) =
        (&object.group, &object.kind, &object.namespace, &object.name);
    assert_eq!(manifest["kind"], *parts.1);
    assert_eq!(resolving, bundle.csv_name());
    let origins: Vec<_> = steps
        .iter()
        .map(|step| match step.origin() {
            Origin::Shipped { key, document, .. } => (String::clone(key), usize::clone(document)),
            Origin::Generated { field, .. } => (String::clone(field), 0),
            Origin::Saved => panic!("this plan was not read back"),
            _ => panic!("an unknown origin"),
        })
        .collect();
    assert_eq!(origins[0], ("minimal.clusterserviceversion.yaml".into(), 1));
    assert_eq!(origins[3], ("spec.install.spec.permissions[0]".into(), 0));

    let yaml: String = plan.to_yaml();
    let snapshot: String = plan.to_snapshot();
    assert!(yaml.contains(expected) && snapshot.contains(expected));
    let inline: Result<Value, Error> = plan.to_document(StepForm::Inline);
    assert_eq!(inline.unwrap()["kind"], "InstallPlan");
    let by_reference = plan.to_document(StepForm::Reference);
    assert_eq!(by_reference.unwrap()["kind"], "List");
}

#[test]
fn conflicts_name_their_winner() {
    let bundles = [rival("b"), rival("a")];
    let plan = Planner::new("operators").plan(&bundles).unwrap();
    let conflicts: &[Conflict] = plan.conflicts();
    let object: &ObjectId = &conflicts[0].object;
    let winner: &Holder = &conflicts[0].winner;
    let losers: &Vec<Holder> = &conflicts[0].losers;
    assert_eq!(object.to_string(), "ConfigMap/shared");
    assert_eq!(winner.namespace, String::from("operators"));
    assert_eq!(winner.package, PackageName::from("a"));
    assert_eq!(losers[0].to_string(), "operators/b");
    assert_eq!(conflicts[0].rule, ConflictRule::LowestName);
    assert!(ConflictRule::CrdOwner < ConflictRule::Incumbent);
}

#[test]
fn errors_hold_findings() {
    let error: Error = Bundle::from_files([("manifests/csv.yaml", "kind: [")]).unwrap_err();
    let findings: &[Finding] = error.findings();
    let finding = findings.last().unwrap();
    let place: (&Option<String>, Option<usize>) = (&finding.file, finding.line);
    let texts: [&String; 2] = [&finding.message, &finding.hint];
    let object: &Option<ObjectId> = &finding.object;
    assert_eq!(place, (&Some("manifests/csv.yaml".into()), Some(1)));
    assert!(texts.iter().all(|text| !text.is_empty()));
    assert_eq!(*object, None);
    assert_eq!(finding.code, Code::YamlSyntax);
    assert_eq!(finding.severity, Severity::Error);
    assert!(finding.is_error());
    assert!(Severity::Warning < Severity::Error);
    assert_eq!(keys(finding), "code file hint line message object severity");
}

/// The names of a value's JSON fields.
fn keys(value: impl Serialize) -> String {
    let mut keys: Vec<_> = json!(value).as_object().unwrap().keys().cloned().collect();
    let released = "account action apiGroup changes code fields file granted group hint images \
        kind line message name namespace new note object old path permissions resource revoked \
        scope sensitive severity verbs";
    keys.retain(|key| released.split(' ').any(|known| known == key));
    keys.sort();
    keys.join(" ")
}

#[test]
fn codes_keep_their_names() {
    let codes = [
        (Code::UnreadableInput, "unreadable-input"),
        (Code::NotABundle, "not-a-bundle"),
        (Code::UnsafePath, "unsafe-path"),
        (Code::LimitExceeded, "limit-exceeded"),
        (Code::CorruptArchive, "corrupt-archive"),
        (Code::RegistryFailed, "registry-failed"),
        (Code::InvalidOption, "invalid-option"),
        (Code::SavedPlanInvalid, "saved-plan-invalid"),
        (Code::YamlSyntax, "yaml-syntax"),
        (Code::KeyCollision, "key-collision"),
        (Code::CsvMissing, "csv-missing"),
        (Code::CsvMultiple, "csv-multiple"),
        (Code::CsvInvalid, "csv-invalid"),
        (Code::ObjectInvalid, "object-invalid"),
        (Code::AnnotationsInvalid, "annotations-invalid"),
        (Code::MetadataInvalid, "metadata-invalid"),
        (Code::MetadataIgnored, "metadata-ignored"),
        (Code::FileSkipped, "file-skipped"),
        (Code::FileLostByOlm, "file-lost-by-olm"),
        (Code::MultipleDocuments, "multiple-documents"),
        (Code::EmptyFirstDocument, "empty-first-document"),
        (Code::RepeatedKey, "repeated-key"),
        (Code::ImplicitType, "implicit-type"),
        (Code::DuplicateObject, "duplicate-object"),
        (Code::BundleAnnotation, "bundle-annotation"),
        (Code::ChannelInvalid, "channel-invalid"),
        (Code::VersionInvalid, "version-invalid"),
        (Code::RangeInvalid, "range-invalid"),
        (Code::DependencyIncomplete, "dependency-incomplete"),
        (Code::PackageTwice, "package-twice"),
        (Code::ResourceConflict, "resource-conflict"),
        (Code::SharedAccount, "shared-account"),
        (Code::DependencyMalformed, "dependency-malformed"),
        (Code::DependencyMissing, "dependency-missing"),
        (Code::DependencyCycle, "dependency-cycle"),
        (Code::DependencyOrder, "dependency-order"),
        (Code::InlinePlanTooLarge, "inline-plan-too-large"),
        (Code::PlanTooLarge, "plan-too-large"),
        (Code::UnsupportedKind, "unsupported-kind"),
        (Code::BundleTooLarge, "bundle-too-large"),
        (Code::OwnedCrdMissing, "owned-crd-missing"),
        (Code::AccountMissing, "account-missing"),
        (Code::InstallModeInvalid, "install-mode-invalid"),
        (Code::WebhookInvalid, "webhook-invalid"),
        (Code::CsvSchema, "csv-schema"),
        (Code::ShippedAndGenerated, "shipped-and-generated"),
        (Code::SubjectNamespaceFixed, "subject-namespace-fixed"),
        (Code::ApiNotStandard, "api-not-standard"),
        (Code::RequirementUnmet, "requirement-unmet"),
        (Code::ApiVersionIgnored, "api-version-ignored"),
        (Code::UnknownField, "unknown-field"),
        (Code::ApiOwnedTwice, "api-owned-twice"),
        (Code::ApiRemoved, "api-removed"),
        (Code::WrongType, "wrong-type"),
        (Code::ObjectTooLarge, "object-too-large"),
        (Code::NameInvalid, "name-invalid"),
        (Code::LabelInvalid, "label-invalid"),
        (Code::AnnotationInvalid, "annotation-invalid"),
        (Code::ServiceInvalid, "service-invalid"),
        (Code::RbacInvalid, "rbac-invalid"),
        (Code::DataInvalid, "data-invalid"),
        (Code::PolicyInvalid, "policy-invalid"),
        (Code::DeploymentInvalid, "deployment-invalid"),
        (Code::CrdInvalid, "crd-invalid"),
        (Code::SchemaInvalid, "schema-invalid"),
        (Code::DefaultInvalid, "default-invalid"),
        (Code::ImmutableField, "immutable-field"),
        (Code::StoredVersionDropped, "stored-version-dropped"),
        (Code::VersionDropped, "version-dropped"),
        (Code::SchemaTightened, "schema-tightened"),
        (Code::InstallModeDropped, "install-mode-dropped"),
        (Code::CrdDropped, "crd-dropped"),
        (Code::CsvNameReused, "csv-name-reused"),
        (Code::UpgradeEdgeMissing, "upgrade-edge-missing"),
    ];
    for (code, name) in codes {
        let told: [&'static str; 3] = [code.name(), code.summary(), code.explanation()];
        let severity: Severity = code.severity();
        assert_eq!(told[0], name);
        assert_eq!(name.parse::<Code>().unwrap(), code);
        assert!(Code::all().any(|listed| listed == code));
        assert!(matches!(severity, Severity::Warning | Severity::Error));
    }
}

#[test]
fn the_graph_orders_applying_and_pruning() {
    let (_, plan) = upgrade();
    let graph: &Graph = plan.graph();
    let applied: Vec<&ObjectId> = graph.apply_order().collect();
    let steps: Vec<&ObjectId> = plan.steps().iter().map(Step::object).collect();
    assert_eq!(applied, steps);
    assert_eq!(graph.action(applied[0]), Some(&Action::Apply));
    let pruned: &ObjectId = graph.prune_order().next().unwrap();
    assert_eq!(graph.action(pruned), Some(&Action::Prune));
    let mut backwards = graph.objects().rev();
    assert!(backwards.any(|(_, action)| *action == Action::Retain(Retention::Replaced)));
    assert!(graph.objects().all(|(_, action)| *action != Action::Leave));

    let (owned, reason): (&ObjectId, Reason) = graph.dependents(applied[0]).next().unwrap();
    assert_eq!(reason, Reason::Owner);
    assert!(graph.dependencies(owned).any(|(to, _)| to == applied[0]));
    let strong = [Reason::DependsOn, Reason::Mutation, Reason::Definition];
    let weak = [Reason::Namespace, Reason::Role, Reason::Account];
    assert!(strong.into_iter().all(Reason::needs_ready));
    assert!(!weak.into_iter().any(Reason::needs_ready));
    for retention in [
        Retention::UserData,
        Retention::Annotated,
        Retention::HandedOver(PackageName::from("other")),
        Retention::TargetNamespace,
        Retention::PruningOff,
    ] {
        assert!(!retention.to_string().is_empty());
    }
}

#[test]
fn a_run_turns_outcomes_into_verdicts() {
    let (_, plan) = upgrade();
    let csv = plan.steps()[0].object();
    for (outcome, expected, cause) in [
        (Outcome::Done, Verdict::Applied, None),
        (
            Outcome::Failed("no".into()),
            Verdict::Failed("no".into()),
            Some(Cause::Failed),
        ),
        (
            Outcome::Declined("no".into()),
            Verdict::Declined("no".into()),
            Some(Cause::Skipped),
        ),
        (Outcome::TimedOut, Verdict::TimedOut, Some(Cause::TimedOut)),
    ] {
        let mut run: Run<'_> = plan.graph().run();
        while let Some(task) = run.next_task() {
            match task {
                Task::Apply(object) if object == csv => run.report(task, outcome.clone()),
                Task::Apply(object) | Task::AwaitReady(object) | Task::Prune(object) => {
                    assert_eq!(task.object(), object);
                    run.report(task, Outcome::Done);
                }
                _ => panic!("an unknown task"),
            }
        }
        assert!(run.is_finished());
        let verdicts: Vec<(&ObjectId, &Verdict)> = run.verdicts().collect();
        let has = |wanted: Verdict| verdicts.iter().any(|(_, verdict)| **verdict == wanted);
        assert_eq!(verdicts[0], (csv, &expected));
        assert!(has(Verdict::Retained(Retention::Replaced)));
        assert!(has(match cause {
            Some(cause) => Verdict::Skipped(csv.clone(), cause),
            None => Verdict::Pruned,
        }));
    }
    assert_ne!(Cause::Kept.to_string(), Cause::StrategyMismatch.to_string());
}

#[test]
fn a_diff_has_changes_permissions_and_images() {
    let (old, new) = upgrade();
    let diff: Diff = Diff::between(&old, &new);
    assert!(!diff.is_empty() && Diff::between(&new, &new).is_empty());
    assert_eq!(keys(&diff), "changes images permissions");

    let changes: &Vec<Change> = &diff.changes;
    let change: (ChangeAction, &ObjectId, &Option<String>) =
        (changes[0].action, &changes[0].object, &changes[0].note);
    let csv = new.steps()[0].object();
    assert_eq!(change, (ChangeAction::Update, csv, &None));
    assert_eq!(keys(&changes[0]), "action fields group kind name namespace");
    let actions = [
        ChangeAction::Create,
        ChangeAction::Prune,
        ChangeAction::Retain,
    ];
    assert_eq!(json!(actions), json!(["create", "prune", "retain"]));

    let fields: &Vec<FieldChange> = &changes[0].fields;
    let path = String::from("spec.version");
    let version = fields.iter().find(|field| field.path == path).unwrap();
    assert_eq!(version.old, Some(json!("0.1.0")));
    assert_eq!(version.new, Some(json!("0.2.0")));
    assert_eq!(keys(version), "new old path");

    let images: &Vec<ImageChange> = &diff.images;
    let image: (&String, &Option<String>, &Option<String>) =
        (&images[0].name, &images[0].old, &images[0].new);
    assert_ne!(image.1, image.2);
    assert_eq!(keys(&images[0]), "name new old");

    let permissions: &Permissions = &diff.permissions;
    let sides: [&Vec<Permission>; 2] = [&permissions.granted, &permissions.revoked];
    assert!(!permissions.is_empty());
    assert_eq!(keys(permissions), "granted revoked");
    let grant = sides[0].iter().find(|each| each.sensitive.is_some());
    let grant = grant.unwrap();
    let texts: [&String; 3] = [&grant.account, &grant.api_group, &grant.resource];
    let marks: (&'static str, Option<&'static str>) = (grant.scope, grant.sensitive);
    let lists: (&Option<String>, &Vec<String>) = (&grant.resource_name, &grant.verbs);
    assert_eq!(texts[2], "secrets");
    assert!(["cluster", "namespace"].contains(&marks.0));
    assert!(lists.1.contains(&"get".to_owned()));
    let expected = "account apiGroup resource scope sensitive verbs";
    assert_eq!(keys(grant), expected);
}

#[test]
fn the_checker_finds_a_failing_upgrade() {
    let case = "tests/data/cases/deployment-selector-changed";
    let old = Bundle::from_dir(format!("{case}/old")).unwrap();
    let new = Bundle::from_dir(format!("{case}/new")).unwrap();
    let planner = Planner::new("operators");
    let version: KubeVersion = "1.34".parse().unwrap();
    let checker: Checker = Checker::new(planner.clone().installed_bundle(&old));
    let findings: Vec<Finding> = checker.kube_version(version).check([&new]);
    assert_eq!(findings[0].code, Code::ImmutableField);

    let [old, new] = [old, new].map(|bundle| planner.plan([&bundle]).unwrap());
    let findings: Vec<Finding> = Checker::check_upgrade(&old, &new);
    assert_eq!(findings[0].code, Code::ImmutableField);
}

/// Needs a cluster to run, so here it only has to compile.
async fn work_on_a_cluster(client: kube::Client, plan: &Plan) -> Result<(), cluster::Error> {
    let planner = Planner::new("operators");
    let bundles: Vec<Bundle> = vec![Bundle::from_dir(NEW)?];
    let cluster: Cluster = Cluster::new(client.clone())
        .dry_run(DryRun::None)
        .dry_run(DryRun::Client)
        .dry_run(DryRun::Server)
        .timeout(Duration::from_secs(1))
        .retry(true)
        .force(true);
    let _: Plan = cluster.plan(&planner, &bundles).await?;
    let _: Plan = cluster.live_plan("operators", "name").await?;
    let _: Submission = cluster::submit(&client, plan).await?;
    let submission: Submission = cluster.submit(plan).await?;
    let _: (SubmitState, String, Vec<String>) =
        (submission.state, submission.phase, submission.warnings);
    let review = cluster.approve("operators", "name", plan.fingerprint());
    let _: Option<Box<Plan>> = match review.await? {
        Review::Differs(live) => Some(live),
        Review::Approved | Review::AlreadyApproved => None,
        _ => unreachable!(),
    };
    let mut seen = Vec::new();
    let progress = |step: &str, status: &str| seen.push(format!("{step} {status}"));
    let () = cluster.wait("operators", "name", progress).await?;
    let progress = |object: &ObjectId| seen.push(object.to_string());
    let _: ApplyReport = cluster.apply(&planner, &bundles, progress).await?;
    let report: ApplyReport = cluster.apply_plan(&planner, plan, |_| {}).await?;
    let _: (Fingerprint, bool) = (report.fingerprint, report.complete);
    let _: (Vec<Finding>, Vec<String>) = (report.findings, report.warnings);
    let objects: Vec<ObjectReport> = report.objects;
    for line in objects {
        let _: (ObjectId, ObjectOutcome, Option<String>) = (line.object, line.outcome, line.reason);
    }
    Ok(())
}

#[test]
fn cluster_results_keep_their_variants() {
    let _ = work_on_a_cluster;
    let states = json!([
        SubmitState::Created,
        SubmitState::Finished,
        SubmitState::Replaced,
        SubmitState::Pending,
        SubmitState::Complete,
    ]);
    let expected = ["created", "finished", "replaced", "pending", "complete"];
    assert_eq!(states, json!(expected));
    for (outcome, name) in [
        (ObjectOutcome::Created, "created"),
        (ObjectOutcome::Updated, "updated"),
        (ObjectOutcome::Unchanged, "unchanged"),
        (ObjectOutcome::Pruned, "pruned"),
        (ObjectOutcome::Retained, "retained"),
        (ObjectOutcome::Skipped, "skipped"),
        (ObjectOutcome::Failed, "failed"),
        (ObjectOutcome::TimedOut, "timed-out"),
    ] {
        assert_eq!(json!(outcome), name);
    }

    for error in [
        cluster::Error::Plan(Bundle::from_dir("no such folder").unwrap_err()),
        cluster::Error::Unreachable(String::from("cause")),
        cluster::Error::Unauthorized(String::from("cause")),
        cluster::Error::Forbidden(String::from("cause")),
        cluster::Error::OlmMissing("InstallPlan"),
        cluster::Error::TimedOut(String::from("cause")),
    ] {
        let hint: &str = error.hint();
        assert!(!hint.is_empty());
        match error {
            cluster::Error::Rejected { code, message, .. } => {
                drop::<(u16, String)>((code, message))
            }
            cluster::Error::Refused { message, hint, .. } => drop::<[String; 2]>([message, hint]),
            _ => {}
        }
    }
}
