//! One entry of an InstallPlan's `status.plan` becomes a step.
//!
//! Reading normalises a manifest, so that its fingerprint does not depend on spelling. Whatever is
//! lost on the way and would matter to OLM is reported to the [`Reader`] as a finding.

use std::sync::Arc;

use serde_json::{Value, json};

use super::json_text::{self, KeyNames};
use super::reference::{Rebuilder, Reference};
use super::{caveat, invalid, misleading, old_olm, properties_text, steps};
use crate::bundle::properties;
use crate::finding::{Code, Error, Finding, Place, Severity};
use crate::object::view::Problem;
use crate::object::{Fields, View, kinds, path};
use crate::plan::{CatalogSource, Step};
use crate::yaml::json;

pub(super) struct Reader<'r> {
    pub namespace: &'r str,
    pub rebuilder: Rebuilder<'r>,
    pub findings: Vec<Finding>,
}

pub(super) struct Entry<'e> {
    pub value: &'e Value,
    pub place: Place,
}

impl Reader<'_> {
    pub fn read_step(&mut self, entry: &Entry<'_>) -> Result<Step, Error> {
        let manifest = entry.manifest()?;
        self.findings.extend(entry.misread_text());
        let mut step = match Reference::read(&manifest) {
            Some(reference) => self.rebuilt_step(entry, &reference)?,
            None => self.inline_step(entry, manifest)?,
        };
        step.handling.copies_pull_secret = entry.is_pull_secret();
        step.handling.is_optional = entry.value["optional"] == true;
        Ok(step)
    }

    fn rebuilt_step(
        &mut self,
        entry: &Entry<'_>,
        reference: &Reference<'_>,
    ) -> Result<Step, Error> {
        let resolving = entry.value["resolving"].text();
        let steps = self
            .rebuilder
            .steps(resolving, reference, entry, &mut self.findings)?;
        let found = steps.iter().find(|step| {
            entry.names(step) && step.rebuildable && step.resolving().as_str() == resolving
        });
        let Some(mut step) = found.cloned() else {
            return Err(entry.not_rebuilt());
        };
        step.source = Arc::new(entry.source());
        if may_store_status(&step) {
            let status = self.rebuilder.shipped_status(&step);
            self.findings.extend(entry.stored_status(&status));
        }
        Ok(step)
    }

    fn inline_step(&mut self, entry: &Entry<'_>, manifest: Value) -> Result<Step, Error> {
        if let Some(cause) = entry.what_reading_loses(&manifest) {
            self.findings.push(entry.misleading(&cause));
        }
        let status = manifest["status"].clone();
        let step = steps::saved_step(
            entry.with_kind(manifest),
            entry.value["resolving"].text(),
            Arc::new(entry.source()),
            self.namespace,
            &entry.place,
        );
        if !entry.names(&step) {
            return Err(entry.broken("holds another object"));
        }
        if may_store_status(&step) {
            self.findings.extend(entry.stored_status(&status));
        }
        Ok(step)
    }
}

/// The server drops the `status` of Kubernetes' and OLM's own kinds when an object is written. For
/// the other kinds that OLM runs, that depends on their CRD.
fn may_store_status(step: &Step) -> bool {
    let kind = step.object().kind.as_str();
    let is_built_in = matches!(
        kind,
        "NetworkPolicy" | "PodDisruptionBudget" | "PriorityClass"
    );
    kinds::olm_kind(kind).is_some_and(|known| !known.typed) && !is_built_in
}

impl Entry<'_> {
    pub fn source(&self) -> CatalogSource {
        CatalogSource {
            name: self.resource("sourceName").to_owned(),
            namespace: self.resource("sourceNamespace").to_owned(),
        }
    }

    fn resource(&self, field: &str) -> &str {
        self.value["resource"][field].text()
    }

    fn is_pull_secret(&self) -> bool {
        self.resource("kind") == "Secret"
    }

    /// The kind of the object, which differs from that of the step for a bundle's Secret.
    fn object_kind(&self) -> &str {
        match self.resource("kind") {
            "BundleSecret" => "Secret",
            kind => kind,
        }
    }

    fn api_version(&self) -> String {
        match self.resource("group") {
            "" => self.resource("version").to_owned(),
            group => format!("{group}/{}", self.resource("version")),
        }
    }

    fn manifest(&self) -> Result<Value, Error> {
        let text = self.resource("manifest");
        // OLM's step for a pull secret has no manifest.
        if self.is_pull_secret() && text.is_empty() {
            return Ok(json!({"metadata": {"name": self.resource("name")}}));
        }
        json::read_object(text)
            .ok_or_else(|| self.broken("is cut short, or its manifest is not a JSON object"))
    }

    /// Reports a manifest whose text OLM would ignore, or read in another way.
    fn misread_text(&self) -> Option<Finding> {
        let text = self.resource("manifest");
        if text.is_empty() {
            return None;
        }
        if self.is_pull_secret() {
            return Some(self.misleading(
                "has the kind Secret, so OLM ignores its manifest \
                 and copies a pull secret from its own namespace",
            ));
        }
        let names = match self.object_kind() {
            "Secret" => KeyNames::Hidden,
            _ => KeyNames::Shown,
        };
        let quirk = json_text::first_quirk(text)?;
        Some(self.misleading(&format!("has a manifest that {}", quirk.describe(names))))
    }

    /// What OLM would act on in the parts of an inline manifest that are filled in, overwritten or
    /// dropped before it is hashed.
    fn what_reading_loses(&self, manifest: &Value) -> Option<String> {
        let kind = self.object_kind();
        if manifest["kind"].is_null() {
            if !kinds::has_go_type(kind) || kind == kinds::CRD {
                return Some("has a manifest without `kind`, which OLM cannot run".to_owned());
            }
            let stated = &manifest["apiVersion"];
            if !stated.is_null() && *stated != self.api_version() {
                return Some("has a manifest with another `apiVersion`".to_owned());
            }
        }
        if let Some(field) = undecodable_field(kind, manifest) {
            return Some(format!("has a `{field}` that OLM cannot decode"));
        }
        let annotation = manifest["metadata"]["annotations"][properties::ANNOTATION].text();
        // An annotation in which we find no property is hashed as it is.
        if kind == kinds::CSV && !properties::from_annotation(annotation).is_empty() {
            return properties_text::fault(annotation);
        }
        None
    }

    fn stored_status(&self, status: &Value) -> Option<Finding> {
        if status.is_blank() {
            return None;
        }
        let cause = "has a `status`, which the cluster may store and no fingerprint covers";
        Some(caveat(&self.place, self.sentence(cause)))
    }

    /// OLM leaves `apiVersion` and `kind` out of the manifests that it generates.
    fn with_kind(&self, mut manifest: Value) -> Value {
        if manifest["kind"].is_null() {
            manifest["kind"] = self.object_kind().into();
            manifest["apiVersion"] = self.api_version().into();
        }
        manifest
    }

    /// Whether the entry's group, version, kind and name are those of the step.
    fn names(&self, step: &Step) -> bool {
        let id = step.object();
        let kind = self.resource("kind");
        id.group == self.resource("group")
            && step.version() == self.resource("version")
            && (id.step_kind() == kind || id.kind == kind)
            && id.name == self.resource("name")
    }

    /// A sentence about this entry, of which `cause` is the end.
    pub fn sentence(&self, cause: &str) -> String {
        let kind = self.resource("kind");
        let name = self.resource("name");
        format!("the step {kind}/{name} {cause}")
    }

    pub fn misleading(&self, cause: &str) -> Finding {
        misleading(&self.place, self.sentence(cause))
    }

    /// The error for a step by reference whose object the ConfigMap does not give.
    fn not_rebuilt(&self) -> Error {
        let name = self.resource("name");
        if old_olm::has_named(self.resource("group"), name, self.value["resolving"].text()) {
            let mut finding = old_olm::finding(name, &self.place);
            finding.severity = Severity::Error;
            return finding.into();
        }
        if self.resource("kind").ends_with("List") {
            let message = self.sentence("is a List, which OLM neither unpacks nor can run");
            let hint = "put each object of the bundle in a file of its own";
            let finding = Finding::new(Code::SavedPlanInvalid, message, hint);
            return self.place.locate(&path![], finding).into();
        }
        self.broken("is not among those that OLM builds from its ConfigMap")
    }

    fn broken(&self, cause: &str) -> Error {
        let place = self.place.below(&path!["resource", "manifest"]);
        invalid(&place, self.sentence(cause))
    }
}

/// OLM decodes these fields before it, or the server, overwrites them.
fn undecodable_field(kind: &str, manifest: &Value) -> Option<&'static str> {
    if !View::has_decodable_status(kind, manifest) {
        return Some("status");
    }
    for field in ["namespace", "creationTimestamp"] {
        // Every kind has the same metadata, so any kind with a Go type can judge it.
        let alone = json!({"kind": "ConfigMap", "metadata": {field: manifest["metadata"][field]}});
        for misfit in View::of(&alone).misfits() {
            if matches!(misfit.problem, Problem::WrongType(_)) {
                return Some(field);
            }
        }
    }
    None
}
