//! A CRD's names, versions and conversion.

use super::schema;
use crate::check::cursor::Cursor;
use crate::finding::Code;
use crate::object::{Fields, NameRule};

pub(super) fn check(crd: &Cursor<'_>) {
    let spec = crd.get("spec");
    names(crd, &spec);
    spec.get("scope")
        .required_one_of(&["Namespaced", "Cluster"]);
    if spec.value["preserveUnknownFields"] == true {
        spec.get("preserveUnknownFields").fail(
            "cannot be true",
            "use `x-kubernetes-preserve-unknown-fields` in the schema",
        );
    }
    let versions = spec.get("versions");
    versions.unique("name");
    let stored = versions
        .items()
        .filter(|version| version.value["storage"] == true)
        .count();
    if stored != 1 {
        versions.fail(
            format!("has {stored} versions with `storage: true`"),
            "mark exactly one version as the storage version",
        );
    }
    versions.items().for_each(|each| version(&each));
    conversion(&spec.get("conversion"));
}

fn names(crd: &Cursor<'_>, spec: &Cursor<'_>) {
    let (group, names, name) = (
        spec.get("group"),
        spec.get("names"),
        crd.get("metadata").get("name"),
    );
    group.required_name(NameRule::Subdomain);
    if group.is_set() && !group.text().contains('.') {
        group.fail("has no dot", "use a domain, such as example.com");
    }
    let approval = crd.value["metadata"]["annotations"]["api-approved.kubernetes.io"].text();
    let is_protected = [".k8s.io", ".kubernetes.io"]
        .iter()
        .any(|domain| format!(".{}", group.text()).ends_with(domain));
    if is_protected && !approval.starts_with("unapproved") && !approval.contains("://") {
        let hint = "use your own domain, or set the annotation api-approved.kubernetes.io to the approval's URL";
        group.fail("belongs to the Kubernetes project", hint);
    }
    let expected = format!("{}.{}", names.value["plural"].text(), group.text());
    if name.text() != expected {
        name.fail(
            "is not the plural followed by the group",
            format!("name it `{expected}`"),
        );
    }
    names.get("plural").required_name(NameRule::LetterLabel);
    names.get("singular").named(NameRule::LetterLabel);
    names
        .get("shortNames")
        .items()
        .chain(names.get("categories").items())
        .for_each(|each| each.required_name(NameRule::LetterLabel));
    names.get("kind").required("name the kind, such as Widget");
    for kind in [names.get("kind"), names.get("listKind")]
        .into_iter()
        .filter(|kind| !kind.text().is_empty())
    {
        kind.judge_name(
            "is, in lower case,",
            &kind.text().to_lowercase(),
            NameRule::LetterLabel,
        );
    }
    if names.get("kind").is_set() && names.value["kind"] == names.value["listKind"] {
        names
            .get("listKind")
            .fail("is the same as `kind`", "append `List`, or leave it out");
    }
}

fn version(version: &Cursor<'_>) {
    version.get("name").required_name(NameRule::LetterLabel);
    let root = version.get("schema").get("openAPIV3Schema");
    if root.exists() {
        schema::root(
            &root.coded(Code::SchemaInvalid),
            version.value["name"].text(),
        );
    } else {
        root.fail(
            "is missing",
            "add a schema; `type: object` with `x-kubernetes-preserve-unknown-fields: true` takes anything",
        );
    }
    if version.value["deprecated"] != true {
        version
            .get("deprecationWarning")
            .forbid("unless the version is deprecated");
    }
    for column in version.get("additionalPrinterColumns").items() {
        column.get("name").required("name the column");
        column
            .get("type")
            .required_one_of(&["string", "integer", "number", "boolean", "date"]);
        column.get("format").one_of(&[
            "int32",
            "int64",
            "float",
            "double",
            "byte",
            "date",
            "date-time",
            "password",
        ]);
        json_path(&column.get("jsonPath"), &["."]);
    }
    let scale = version.get("subresources").get("scale");
    if scale.exists() {
        json_path(&scale.get("specReplicasPath"), &[".spec."]);
        json_path(&scale.get("statusReplicasPath"), &[".status."]);
        if scale.get("labelSelectorPath").is_set() {
            json_path(&scale.get("labelSelectorPath"), &[".spec.", ".status."]);
        }
    }
    for field in version
        .get("selectableFields")
        .items()
        .map(|field| field.get("jsonPath"))
    {
        let schema = field
            .text()
            .split('.')
            .skip(1)
            .fold(root.value, |schema, key| &schema["properties"][key]);
        if !field.text().contains('[')
            && !matches!(schema["type"].text(), "string" | "integer" | "boolean")
        {
            field.fail(
                "leads to no string, integer or boolean of the schema",
                "name such a field, as in `.spec.colour`",
            );
        }
    }
}

fn json_path(path: &Cursor<'_>, starts: &[&str]) {
    if !starts.iter().any(|start| path.text().starts_with(start)) {
        path.fail(
            format!("does not start with `{}`", starts.join("` or `")),
            "write a path such as `.spec.replicas`",
        );
    }
}

fn conversion(conversion: &Cursor<'_>) {
    let webhook = conversion.get("webhook");
    if conversion.exists() {
        conversion
            .get("strategy")
            .required_one_of(&["None", "Webhook"]);
    }
    let (client, versions) = (
        webhook.get("clientConfig"),
        webhook.get("conversionReviewVersions"),
    );
    if conversion.value["strategy"] != "Webhook" {
        if client.exists() || versions.is_set() {
            webhook.forbid("unless the strategy is Webhook");
        }
        return;
    }
    client.exactly_one_of(&["url", "service"]);
    if client.get("service").exists() {
        client
            .get("service")
            .get("name")
            .required("name any Service; OLM rewrites it");
        client
            .get("service")
            .get("namespace")
            .required("name any namespace; OLM rewrites it");
        client.get("service").get("port").in_range(1..=65535);
    }
    if client.get("url").exists() && !client.get("url").text().starts_with("https://") {
        client
            .get("url")
            .fail("is no https URL", "start it with https://");
    }
    if !versions
        .value
        .texts()
        .any(|version| matches!(version, "v1" | "v1beta1"))
    {
        versions.fail(
            "has no version that the API server speaks",
            "write `conversionReviewVersions: [v1]`",
        );
    }
}
