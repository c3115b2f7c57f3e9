//! What OLM needs of the CSV and of the objects beside it.

use std::collections::BTreeSet;

use crate::check::Subject;
use crate::finding::Code;
use crate::object::view::Problem;
use crate::object::{Fields, Segment, kinds, path};

pub(super) const INSTALL_MODES: [&str; 4] = [
    "OwnNamespace",
    "SingleNamespace",
    "MultiNamespace",
    "AllNamespaces",
];

/// Annotations for consoles, which authors often put under `spec` as well.
const DESCRIPTIVE: [&str; 7] = [
    "capabilities",
    "categories",
    "certified",
    "containerImage",
    "createdAt",
    "repository",
    "support",
];

pub(super) fn supported_kinds(subject: &Subject<'_>) {
    for step in subject
        .new
        .steps
        .iter()
        .filter(|step| kinds::olm_kind(&step.object().kind).is_none())
    {
        let hint = match step.object().kind.as_str() {
            "Deployment" => "move it into the CSV, under `spec.install.spec.deployments`",
            kind if kind.ends_with("WebhookConfiguration") => {
                "declare it in the CSV's `spec.webhookdefinitions`"
            }
            _ => "remove it from the bundle, and let the operator create it",
        };
        let message = format!(
            "{} cannot be installed: OLM runs no step of kind {}",
            step.object(),
            step.object().kind
        );
        subject.report(step.finding(Code::UnsupportedKind, &path!["kind"], message, hint));
    }
}

/// What the CSV's own CRD asks for, after OLM's Go types have filled in empty strings and dropped unknown fields.
pub(super) fn csv_schema(subject: &Subject<'_>) {
    let spec = subject.csv_spec(Code::CsvSchema);
    let (csv, install) = (
        subject.at(spec.step, Code::UnknownField),
        spec.get("install").get("spec"),
    );
    // Descriptions are for consoles, so a stray key there loses nothing that runs.
    let matters = |at: &[Segment]| match at {
        [Segment::Key(top), Segment::Key(section), rest @ ..] if top == "spec" => {
            let runs =
                ["install", "installModes", "webhookdefinitions"].contains(&section.as_str());
            runs || (rest.is_empty() && !DESCRIPTIVE.contains(&section.as_str()))
        }
        _ => false,
    };
    for misfit in spec.step.view().misfits() {
        let at = &misfit.path;
        let in_deployment =
            at.starts_with(&["spec", "install", "spec", "deployments", "*", "spec"]);
        if misfit.problem == (Problem::UnknownField { is_blank: false })
            && matters(&at.0)
            && !in_deployment
        {
            csv.fail_below(
                at,
                "is no field of a CSV, and OLM drops it",
                "check its spelling and indentation, or remove it",
            );
        }
    }
    if !install.get("deployments").exists() {
        install.get("deployments").fail(
            "is missing",
            "list the operator's Deployments, or write `deployments: []`",
        );
    }
    for entry in ["permissions", "clusterPermissions"]
        .into_iter()
        .flat_map(|section| install.get(section).items())
    {
        if !entry.get("rules").exists() {
            entry
                .get("rules")
                .fail("is missing", "list the rules, or write `rules: []`");
        }
    }
    let release = spec.get("release");
    if release.text().len() > 20 || semver::Prerelease::new(release.text()).is_err() {
        release.fail(
            "is not a valid release",
            "use at most 20 characters: letters, digits and dashes, in parts joined by dots",
        );
    }
    for deployment in subject.deployments(Code::CsvSchema) {
        let pod = deployment.get("spec").get("template").get("spec");
        pod.get("imagePullSecrets").unique("name");
        pod.get("hostAliases").unique("ip");
        for container in pod
            .get("containers")
            .items()
            .chain(pod.get("initContainers").items())
        {
            container.get("env").unique("name");
            container.get("ports").unique_by(|port| {
                Some(format!(
                    "{}/{}",
                    port["containerPort"],
                    port["protocol"].as_str().unwrap_or("TCP")
                ))
            });
        }
    }
}

pub(super) fn install_modes(subject: &Subject<'_>) {
    let modes = subject
        .csv_spec(Code::InstallModeInvalid)
        .get("installModes");
    modes.unique("type");
    if subject.new.install_modes().is_empty() {
        modes.fail(
            "supports no mode, so no OperatorGroup fits",
            format!("support one of {}", INSTALL_MODES.join(", ")),
        );
    }
}

impl crate::check::Version<'_> {
    pub(in crate::check) fn install_modes(&self) -> Vec<&'static str> {
        let supported = &self.release.csv_spec.supported_install_modes;
        let is_supported = |name: &&str| supported.iter().any(|mode| mode == name);
        INSTALL_MODES.into_iter().filter(is_supported).collect()
    }
}

fn created_accounts<'s>(subject: &Subject<'s>) -> BTreeSet<&'s str> {
    subject
        .new
        .of_kind("ServiceAccount")
        .map(|step| step.object().name.as_str())
        .collect()
}

pub(super) fn accounts(subject: &Subject<'_>) {
    let mut known = created_accounts(subject);
    known.extend(
        subject
            .neighbours
            .iter()
            .flat_map(|other| other.of_kind("ServiceAccount"))
            .map(|step| &*step.object().name),
    );
    for deployment in subject
        .deployments(Code::AccountMissing)
        .filter(|_| subject.is_complete())
    {
        let pod = deployment.get("spec").get("template").get("spec");
        let account = Some(pod.get("serviceAccountName"))
            .filter(|name| name.is_set())
            .unwrap_or(pod.get("serviceAccount"));
        if !matches!(account.text(), "" | "default") && !known.contains(account.text()) {
            let hint = "name it in the CSV's `permissions` or `clusterPermissions`, so that OLM creates it";
            account.fail(
                format!(
                    "is `{}`, a ServiceAccount that nothing in the bundle creates",
                    account.text()
                ),
                hint,
            );
        }
    }
}

pub(super) fn subject_namespaces(subject: &Subject<'_>) {
    let own = created_accounts(subject);
    let bindings = subject
        .new
        .of_kind("RoleBinding")
        .chain(subject.new.of_kind("ClusterRoleBinding"));
    for binding in bindings.filter(|step| !step.is_generated()) {
        for account in subject
            .at(binding, Code::SubjectNamespaceFixed)
            .get("subjects")
            .items()
        {
            let (name, namespace) = (account.value["name"].text(), account.get("namespace"));
            // Accounts of the platform, such as its Prometheus, really are in one place.
            let fixed = namespace.text();
            let of_platform = ["openshift", "kube-"]
                .iter()
                .any(|start| fixed.starts_with(start))
                || fixed.contains("monitoring");
            let is_elsewhere = !fixed.is_empty() && fixed != subject.namespace;
            if account.value["kind"] == "ServiceAccount"
                && is_elsewhere
                && (own.contains(name) || !of_platform)
            {
                let problem = format!(
                    "is fixed to `{fixed}`, so an account {name} in `{}` gets no rights from it",
                    subject.namespace
                );
                namespace.fail(
                    problem,
                    format!("grant the rules in the CSV's permissions, or install into `{fixed}`"),
                );
            }
        }
    }
}
