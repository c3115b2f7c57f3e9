//! Object metadata and label selectors.

use super::GoType::{self, Any, Bool, Int64, List, Map, Struct, Text, Time};

pub(super) const OBJECT_META: GoType = Struct(&[
    ("annotations", Map(&Text)),
    ("creationTimestamp", Time),
    ("deletionGracePeriodSeconds", Int64),
    ("deletionTimestamp", Time),
    ("finalizers", List(&Text)),
    ("generateName", Text),
    ("generation", Int64),
    ("labels", Map(&Text)),
    ("managedFields", List(&MANAGED_FIELDS_ENTRY)),
    ("name", Text),
    ("namespace", Text),
    ("ownerReferences", List(&OWNER_REFERENCE)),
    ("resourceVersion", Text),
    ("selfLink", Text),
    ("uid", Text),
]);

const MANAGED_FIELDS_ENTRY: GoType = Struct(&[
    ("apiVersion", Text),
    ("fieldsType", Text),
    ("fieldsV1", Any),
    ("manager", Text),
    ("operation", Text),
    ("subresource", Text),
    ("time", Time),
]);

const OWNER_REFERENCE: GoType = Struct(&[
    ("apiVersion", Text),
    ("blockOwnerDeletion", Bool),
    ("controller", Bool),
    ("kind", Text),
    ("name", Text),
    ("uid", Text),
]);

pub(super) const LABEL_SELECTOR: GoType = Struct(&[
    ("matchExpressions", List(&LABEL_SELECTOR_REQUIREMENT)),
    ("matchLabels", Map(&Text)),
]);

const LABEL_SELECTOR_REQUIREMENT: GoType =
    Struct(&[("key", Text), ("operator", Text), ("values", List(&Text))]);
