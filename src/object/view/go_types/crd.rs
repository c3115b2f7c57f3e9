//! CustomResourceDefinitions and their schemas.

use super::GoType::{
    self, Any, Bool, Bytes, Float, Int32, Int64, List, Map, OneOf, Pointer, Struct, Text,
};
use super::meta::OBJECT_META;

pub(super) const CUSTOM_RESOURCE_DEFINITION: GoType = Struct(&[
    ("apiVersion", Text),
    ("kind", Text),
    ("metadata", OBJECT_META),
    ("spec", CUSTOM_RESOURCE_DEFINITION_SPEC),
]);

const CUSTOM_RESOURCE_DEFINITION_SPEC: GoType = Struct(&[
    ("conversion", CUSTOM_RESOURCE_CONVERSION),
    ("group", Text),
    ("names", CUSTOM_RESOURCE_DEFINITION_NAMES),
    ("preserveUnknownFields", Bool),
    ("scope", Text),
    ("versions", List(&CUSTOM_RESOURCE_DEFINITION_VERSION)),
]);

const CUSTOM_RESOURCE_CONVERSION: GoType =
    Struct(&[("strategy", Text), ("webhook", WEBHOOK_CONVERSION)]);

const WEBHOOK_CONVERSION: GoType = Struct(&[
    ("clientConfig", WEBHOOK_CLIENT_CONFIG),
    ("conversionReviewVersions", List(&Text)),
]);

const WEBHOOK_CLIENT_CONFIG: GoType = Struct(&[
    ("caBundle", Bytes),
    ("service", SERVICE_REFERENCE),
    ("url", Text),
]);

const SERVICE_REFERENCE: GoType = Struct(&[
    ("name", Text),
    ("namespace", Text),
    ("path", Text),
    ("port", Int32),
]);

pub(super) const CUSTOM_RESOURCE_DEFINITION_NAMES: GoType = Struct(&[
    ("categories", List(&Text)),
    ("kind", Text),
    ("listKind", Text),
    ("plural", Text),
    ("shortNames", List(&Text)),
    ("singular", Text),
]);

const CUSTOM_RESOURCE_DEFINITION_VERSION: GoType = Struct(&[
    (
        "additionalPrinterColumns",
        List(&CUSTOM_RESOURCE_COLUMN_DEFINITION),
    ),
    ("deprecated", Bool),
    ("deprecationWarning", Text),
    ("name", Text),
    ("schema", CUSTOM_RESOURCE_VALIDATION),
    ("selectableFields", List(&SELECTABLE_FIELD)),
    ("served", Bool),
    ("storage", Bool),
    ("subresources", CUSTOM_RESOURCE_SUBRESOURCES),
]);

const CUSTOM_RESOURCE_COLUMN_DEFINITION: GoType = Struct(&[
    ("description", Text),
    ("format", Text),
    ("jsonPath", Text),
    ("name", Text),
    ("priority", Int32),
    ("type", Text),
]);

const CUSTOM_RESOURCE_VALIDATION: GoType = Struct(&[("openAPIV3Schema", SCHEMA)]);

const SELECTABLE_FIELD: GoType = Struct(&[("jsonPath", Text)]);

const CUSTOM_RESOURCE_SUBRESOURCES: GoType = Struct(&[
    ("scale", CUSTOM_RESOURCE_SUBRESOURCE_SCALE),
    ("status", Struct(&[])),
]);

const CUSTOM_RESOURCE_SUBRESOURCE_SCALE: GoType = Struct(&[
    ("labelSelectorPath", Text),
    ("specReplicasPath", Text),
    ("statusReplicasPath", Text),
]);

/// A schema holds schemas.
const SCHEMA: GoType = Pointer(|| JSON_SCHEMA_PROPS);

const JSON_SCHEMA_PROPS: GoType = Struct(&[
    ("$ref", Text),
    ("$schema", Text),
    ("additionalItems", OneOf(&[SCHEMA, Bool])),
    ("additionalProperties", OneOf(&[SCHEMA, Bool])),
    ("allOf", List(&SCHEMA)),
    ("anyOf", List(&SCHEMA)),
    ("default", Any),
    ("definitions", Map(&SCHEMA)),
    ("dependencies", Map(&OneOf(&[SCHEMA, List(&Text)]))),
    ("description", Text),
    ("enum", List(&Any)),
    ("example", Any),
    ("exclusiveMaximum", Bool),
    ("exclusiveMinimum", Bool),
    ("externalDocs", EXTERNAL_DOCUMENTATION),
    ("format", Text),
    ("id", Text),
    ("items", OneOf(&[SCHEMA, List(&SCHEMA)])),
    ("maxItems", Int64),
    ("maxLength", Int64),
    ("maxProperties", Int64),
    ("maximum", Float),
    ("minItems", Int64),
    ("minLength", Int64),
    ("minProperties", Int64),
    ("minimum", Float),
    ("multipleOf", Float),
    ("not", SCHEMA),
    ("nullable", Bool),
    ("oneOf", List(&SCHEMA)),
    ("pattern", Text),
    ("patternProperties", Map(&SCHEMA)),
    ("properties", Map(&SCHEMA)),
    ("required", List(&Text)),
    ("title", Text),
    ("type", Text),
    ("uniqueItems", Bool),
    ("x-kubernetes-embedded-resource", Bool),
    ("x-kubernetes-int-or-string", Bool),
    ("x-kubernetes-list-map-keys", List(&Text)),
    ("x-kubernetes-list-type", Text),
    ("x-kubernetes-map-type", Text),
    ("x-kubernetes-preserve-unknown-fields", Bool),
    ("x-kubernetes-validations", List(&VALIDATION_RULE)),
]);

const EXTERNAL_DOCUMENTATION: GoType = Struct(&[("description", Text), ("url", Text)]);

const VALIDATION_RULE: GoType = Struct(&[
    ("fieldPath", Text),
    ("message", Text),
    ("messageExpression", Text),
    ("optionalOldSelf", Bool),
    ("reason", Text),
    ("rule", Text),
]);

/// Kubernetes 1.22 removed this version, but OLM still sends it to older clusters.
pub(super) const CUSTOM_RESOURCE_DEFINITION_V1BETA1: GoType = Struct(&[
    ("apiVersion", Text),
    ("kind", Text),
    ("metadata", OBJECT_META),
    ("spec", SPEC_V1BETA1),
]);

const SPEC_V1BETA1: GoType = Struct(&[
    ("additionalPrinterColumns", List(&COLUMN_V1BETA1)),
    ("conversion", CONVERSION_V1BETA1),
    ("group", Text),
    ("names", CUSTOM_RESOURCE_DEFINITION_NAMES),
    ("preserveUnknownFields", Bool),
    ("scope", Text),
    ("selectableFields", List(&SELECTABLE_FIELD)),
    ("subresources", CUSTOM_RESOURCE_SUBRESOURCES),
    ("validation", CUSTOM_RESOURCE_VALIDATION),
    ("version", Text),
    ("versions", List(&VERSION_V1BETA1)),
]);

const CONVERSION_V1BETA1: GoType = Struct(&[
    ("conversionReviewVersions", List(&Text)),
    ("strategy", Text),
    ("webhookClientConfig", WEBHOOK_CLIENT_CONFIG),
]);

const VERSION_V1BETA1: GoType = Struct(&[
    ("additionalPrinterColumns", List(&COLUMN_V1BETA1)),
    ("deprecated", Bool),
    ("deprecationWarning", Text),
    ("name", Text),
    ("schema", CUSTOM_RESOURCE_VALIDATION),
    ("selectableFields", List(&SELECTABLE_FIELD)),
    ("served", Bool),
    ("storage", Bool),
    ("subresources", CUSTOM_RESOURCE_SUBRESOURCES),
]);

const COLUMN_V1BETA1: GoType = Struct(&[
    ("JSONPath", Text),
    ("description", Text),
    ("format", Text),
    ("name", Text),
    ("priority", Int32),
    ("type", Text),
]);
