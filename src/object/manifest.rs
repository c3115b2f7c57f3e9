//! An object's content.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use super::{Digest, Fields, ObjectId, kinds, quantity_paths};
use crate::yaml::{Node, json};

/// An object without `status` and `metadata.creationTimestamp`.
///
/// Most bytes of a bundle are CRD schemas, which planning only copies. They are kept as canonical JSON, and parsed
/// when something asks for [`Manifest::value`].
#[derive(Clone, Debug)]
pub(crate) struct Manifest {
    outline: Value,
    crd_spec: Option<Arc<Vec<u8>>>,
    whole: OnceLock<Value>,
}

impl Manifest {
    pub fn new(mut value: Value) -> Self {
        value.remove("status");
        if let Some(metadata) = value.get_mut("metadata") {
            metadata.remove("creationTimestamp");
        }
        Self {
            outline: value,
            crd_spec: None,
            whole: OnceLock::new(),
        }
    }

    pub fn read(node: Node<'_>) -> Self {
        let is_crd = node.get("kind").and_then(Node::as_str) == Some(kinds::CRD);
        let Some(spec) = node.get("spec").filter(|_| is_crd) else {
            return Self::new(node.to_value());
        };
        let mut spec_json = Vec::new();
        spec.write_json(&mut spec_json);
        let outline = |key: &str, member: Node<'_>| match key {
            "spec" => member.to_value_without(&["schema", "validation"]),
            _ => member.to_value(),
        };
        let outline = node
            .entries()
            .map(|(key, member)| (key, outline(key, member)))
            .collect();
        Self {
            crd_spec: Some(Arc::new(spec_json)),
            ..Self::new(outline)
        }
    }

    /// The object, possibly without a CRD's schemas.
    pub fn outline(&self) -> &Value {
        &self.outline
    }

    /// For changes to anything but a CRD's `spec`.
    pub fn outline_mut(&mut self) -> &mut Value {
        self.whole.take();
        &mut self.outline
    }

    pub fn value(&self) -> &Value {
        match self.crd_spec {
            None => &self.outline,
            Some(_) => self.whole.get_or_init(|| json::read_back(&self.to_json())),
        }
    }

    pub fn id(&self) -> ObjectId {
        ObjectId::of(&self.outline)
    }

    pub fn api_version(&self) -> &str {
        self.outline["apiVersion"].text()
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.outline["metadata"]["annotations"][key].as_str()
    }

    pub fn to_json(&self) -> String {
        json::text_of(|out| self.write_json(out))
    }

    fn write_json(&self, out: &mut Vec<u8>) {
        out.reserve(self.crd_spec.as_ref().map_or(0, |spec| spec.len()) + 1024);
        json::write_map(self.outline.entries(), out, |key, member, out| {
            match (key, &self.crd_spec) {
                ("spec", Some(spec)) => out.extend_from_slice(spec),
                _ => json::write(member, out),
            }
        });
    }

    /// The object with every quantity in its one spelling.
    pub fn by_value(&self) -> Cow<'_, Value> {
        let mut value = Cow::Borrowed(self.value());
        if quantity_paths::may_hold_quantities(&value) {
            quantity_paths::normalise(value.to_mut());
        }
        value
    }

    /// Equal for manifests that are equal by value.
    pub fn digest(&self) -> Digest {
        let mut canonical = Vec::new();
        match self.crd_spec {
            Some(_) => self.write_json(&mut canonical),
            None => json::write(&self.by_value(), &mut canonical),
        }
        Digest::of(canonical)
    }
}
