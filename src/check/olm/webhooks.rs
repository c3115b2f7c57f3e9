//! Webhooks and API services, which OLM sets up after the plan has completed.

use crate::check::Subject;
use crate::check::cursor::Cursor;
use crate::check::server::{metadata, ports};
use crate::finding::Code;
use crate::object::{Fields, NameRule, kinds};

pub(super) fn webhooks(subject: &Subject<'_>) {
    let listed = subject
        .csv_spec(Code::WebhookInvalid)
        .get("webhookdefinitions");
    listed.unique_by(|webhook| Some(webhook["generateName"].text()));
    for webhook in listed.items() {
        let webhook = webhook.within(format!(
            "the webhook {}",
            webhook.get("generateName").text()
        ));
        let by_schema = webhook.coded(Code::CsvSchema);
        by_schema.get("type").required_one_of(&[
            "ValidatingAdmissionWebhook",
            "MutatingAdmissionWebhook",
            "ConversionWebhook",
        ]);
        by_schema
            .get("sideEffects")
            .required("write `sideEffects: None`");
        by_schema
            .get("admissionReviewVersions")
            .required("write `admissionReviewVersions: [v1]`");
        if webhook.value["containerPort"] != 0 {
            by_schema.get("containerPort").in_range(1..=65535);
        }
        ports::target(&webhook.get("targetPort"));
        served_by_a_deployment(subject, &webhook);
        webhook
            .get("rules")
            .items()
            .for_each(|rule| spares_olm(&rule));
        let versions = webhook.get("admissionReviewVersions");
        if versions.is_set()
            && !versions
                .value
                .texts()
                .any(|version| matches!(version, "v1" | "v1beta1"))
        {
            versions.fail("has no version that the API server speaks", "add `v1`");
        }
        let path = webhook.get("webhookPath");
        if path.is_set() && (!path.text().starts_with('/') || path.text().contains("//")) {
            path.fail(
                format!("is `{}`, which is no absolute path", path.text()),
                "start it with one `/`",
            );
        }
        if webhook.value["type"] == "ConversionWebhook" {
            conversion(subject, &webhook)
        } else {
            admission(&webhook)
        }
    }
}

pub(super) fn api_services(subject: &Subject<'_>) {
    for service in subject
        .csv_spec(Code::WebhookInvalid)
        .get("apiservicedefinitions")
        .get("owned")
        .items()
    {
        served_by_a_deployment(subject, &service);
    }
}

fn served_by_a_deployment(subject: &Subject<'_>, served: &Cursor<'_>) {
    let name = served.get("deploymentName");
    let known: Vec<_> = subject
        .deployments(Code::WebhookInvalid)
        .map(|deployment| deployment.get("name").text())
        .collect();
    if known.contains(&name.text()) {
        let service = format!("{}-service", name.text().replace('.', "-"));
        name.judge_name("makes OLM name a Service", &service, NameRule::LetterLabel);
    } else {
        name.fail(
            format!("is `{}`, which is no Deployment of the CSV", name.text()),
            format!("use one of: {}", known.join(", ")),
        );
    }
}

fn spares_olm(rule: &Cursor<'_>) {
    let is_configuration = |resource| {
        matches!(
            resource,
            "*" | "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration"
        )
    };
    for group in rule.get("apiGroups").items() {
        let intercepted = match group.text() {
            "*" => "all groups",
            kinds::OLM => "OLM's own group operators.coreos.com",
            "admissionregistration.k8s.io"
                if rule.value["resources"].texts().any(is_configuration) =>
            {
                "webhook configurations"
            }
            _ => continue,
        };
        group.fail(
            format!("intercepts {intercepted}, which OLM refuses"),
            "list only the groups and resources that it needs",
        );
    }
}

fn conversion(subject: &Subject<'_>, webhook: &Cursor<'_>) {
    if subject.new.install_modes() != ["AllNamespaces"] {
        webhook.fail(
            "converts CRDs, but AllNamespaces is not the only install mode",
            "support AllNamespaces alone",
        );
    }
    let crds = webhook.get("conversionCRDs");
    for crd in crds.required("list the CRDs that it converts").items() {
        if !subject.new.release.csv_spec.owns_crd(crd.text()) {
            crd.fail(
                format!("is {}, which the CSV does not own", crd.text()),
                "list it under `customresourcedefinitions.owned`",
            );
        }
    }
}

fn admission(webhook: &Cursor<'_>) {
    let name = webhook.get("generateName");
    if name.text().split('.').count() < 3 || !NameRule::Subdomain.allows(name.text()) {
        name.fail(
            "is not a domain of at least three parts",
            "write it like `validate.example.com`, in lower case",
        );
    }
    webhook.get("sideEffects").one_of(&["None", "NoneOnDryRun"]);
    webhook.get("failurePolicy").one_of(&["Ignore", "Fail"]);
    webhook.get("matchPolicy").one_of(&["Exact", "Equivalent"]);
    webhook
        .get("reinvocationPolicy")
        .one_of(&["Never", "IfNeeded"]);
    webhook.get("timeoutSeconds").in_range(1..=30);
    metadata::selector(&webhook.get("objectSelector"));
    for rule in webhook.get("rules").items() {
        rule.get("scope").one_of(&["Cluster", "Namespaced", "*"]);
        rule.get("operations")
            .items()
            .for_each(|each| each.one_of(&["CREATE", "UPDATE", "DELETE", "CONNECT", "*"]));
        rule.get("resources").required("list the resources");
        for list in ["operations", "apiGroups", "apiVersions"].map(|key| rule.get(key)) {
            list.required("list at least one; the core group is \"\"");
            if list.value.items().len() > 1 && list.value.texts().any(|each| each == "*") {
                list.fail("has `*` beside other entries", "keep only `*`");
            }
        }
    }
}
