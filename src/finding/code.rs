//! The table of finding codes. `installplan explain` and docs/findings.md are made from it.

use std::fmt;
use std::str::FromStr;

use super::{Error, Finding, Severity};

macro_rules! codes {
    ($($topic:literal { $($variant:ident $name:literal $severity:ident $summary:literal $explanation:literal,)* })*) => {
        /// The stable name of a rule.
        ///
        /// ```
        /// let code: installplan::Code = "immutable-field".parse()?;
        /// assert_eq!(code.severity(), installplan::Severity::Error);
        /// # Ok::<(), installplan::Error>(())
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Code { $($(#[doc = $summary] $variant,)*)* }

        const TABLE: &[Row] = &[$($(Row {
            code: Code::$variant,
            name: $name,
            topic: $topic,
            severity: Severity::$severity,
            summary: $summary,
            explanation: $explanation,
        },)*)*];
    };
}

struct Row {
    code: Code,
    name: &'static str,
    topic: &'static str,
    severity: Severity,
    summary: &'static str,
    explanation: &'static str,
}

codes! {
    "Input" {
        UnreadableInput "unreadable-input" Error "A path cannot be read."
            "It does not exist, this user may not read it, or a link loops.",
        NotABundle "not-a-bundle" Error "The input is not a bundle."
            "A bundle is a directory, archive or image with `manifests/` and `metadata/`, or the ConfigMap that OLM \
             makes of one. Point at that, or pass `--each` to search a folder.",
        UnsafePath "unsafe-path" Error "A path leaves the bundle, or is no regular file."
            "Copy the file into the bundle. For a link that you trust, pass `--follow-symlinks`.",
        LimitExceeded "limit-exceeded" Error "The input is past a limit."
            "The limits are 64 MiB a file, also after aliases, 256 MiB and 10,000 files a bundle, and 200 levels of \
             nesting. Real bundles are far smaller.",
        CorruptArchive "corrupt-archive" Error "An archive, image or ConfigMap value is damaged."
            "It is cut short, or does not match its digest or checksum. Build or download it again.",
        RegistryFailed "registry-failed" Error "The registry did not hand over the image."
            "It refused the login, lacks the image, or kept failing or stalling through the retries.",
        InvalidOption "invalid-option" Error "An option has a value that cannot work."
            "The message names the value, and the hint says what is allowed.",
        SavedPlanInvalid "saved-plan-invalid" Error "A saved plan is incomplete or was edited."
            "Its fingerprint is computed again from its steps and must match. Steps by reference need their ConfigMaps \
             in the same file.",
    }
    "Reading" {
        YamlSyntax "yaml-syntax" Error "A file is not YAML that Kubernetes reads."
            "OLM skips such a file silently, so its objects go missing, or the bundle seems to have no CSV.",
        KeyCollision "key-collision" Error "Two file names become one ConfigMap key."
            "Keys have no folders, and odd characters become dashes. OLM would keep one file and lose the other.",
        CsvMissing "csv-missing" Error "The bundle has no CSV."
            "`manifests/` must hold exactly one ClusterServiceVersion.",
        CsvMultiple "csv-multiple" Error "The bundle has several CSVs."
            "Each version is a bundle of its own. A renamed CSV often leaves its old file behind.",
        CsvInvalid "csv-invalid" Error "OLM cannot build steps from the CSV."
            "OLM decodes the CSV into Go types, so every value needs the right type. It also needs an `apiVersion`, a \
             name, a version that parses, and the strategy `deployment`.",
        ObjectInvalid "object-invalid" Error "An object's `metadata` is not a map."
            "Its name cannot be told. The usual cause is a wrong indentation.",
        AnnotationsInvalid "annotations-invalid" Error "The bundle's annotations are missing, or name no package."
            "`metadata/annotations.yaml` must name the package, and its values must be strings.",
        MetadataInvalid "metadata-invalid" Error "A dependency or property has a value of the wrong type."
            "The catalog build fails on it. Quote versions such as 1.0.",
        MetadataIgnored "metadata-ignored" Warning "Dependencies or properties are silently ignored."
            "Only the first file with each is read, and only if it is a list of entries with a `type`.",
        FileSkipped "file-skipped" Warning "A file, folder or document holds no object, and is skipped."
            "An object needs a `kind`. OLM's unpacker fails on a folder, and its reader on a file of only comments.",
        FileLostByOlm "file-lost-by-olm" Warning "OLM's own reader would skip a file that is read here."
            "It cannot decode UTF-16, a `%YAML` line, or text after `---`. The file's steps stay inline.",
        MultipleDocuments "multiple-documents" Warning "A file holds several objects, or a List."
            "They are all planned here, but OLM reads only a file's first document and unpacks no List. Through a \
             catalog the others would be lost.",
        EmptyFirstDocument "empty-first-document" Warning "A file starts with an empty document."
            "A blank line or a comment above the first `---` counts as a document, and OLM fails on the whole bundle.",
        RepeatedKey "repeated-key" Warning "A map has the same key twice."
            "The last value wins, and the earlier one is lost without a word.",
        ImplicitType "implicit-type" Warning "YAML 1.1 reads text as a boolean or a number."
            "Bare `y`, `n`, `yes`, `no`, `on` and `off` are booleans, and `4.10` is the number 4.1. Quote them.",
        DuplicateObject "duplicate-object" Warning "An object is shipped twice with different content."
            "The copy under the lower ConfigMap key wins, as in OLM.",
        BundleAnnotation "bundle-annotation" Warning "A bundle annotation has a value that OLM does not expect."
            "The media type must be `registry+v1`, and OLM reads `manifests/` and `metadata/` whatever is stated.",
        ChannelInvalid "channel-invalid" Warning "The channel list will not give the channels that it seems to."
            "The list is split at commas and not trimmed, so a space becomes part of a name. A default channel that the \
             bundle is not in must come from another bundle.",
        VersionInvalid "version-invalid" Warning "A version is not strict semver."
            "OLM tolerates a leading `v` or a missing part in `spec.version`, but a catalog build does not. A \
             `minKubeVersion` without three parts leaves the CSV pending.",
        RangeInvalid "range-invalid" Warning "A version range does not parse."
            "`olm.skipRange` and dependencies take full versions, as in `>=1.0.0 <2.0.0`, `1.x`, or several joined \
             by `||`.",
        DependencyIncomplete "dependency-incomplete" Warning "A dependency lacks a part, and can never be met."
            "`olm.gvk` needs a group, kind and version, and `olm.package` a package name.",
    }
    "Planning" {
        PackageTwice "package-twice" Error "A plan has two different bundles of one package."
            "Plan one. To plan an upgrade, give the older one with `--installed`.",
        ResourceConflict "resource-conflict" Warning "Packages claim one object with different content."
            "The CRD's declared owner wins, then the package that holds the installed object, then the lowest \
             `namespace/package`. The losers run with content that they did not ship. `--strict` makes it an error.",
        SharedAccount "shared-account" Warning "Several operators use one ServiceAccount."
            "Their bindings add up, so each has the permissions of all.",
        DependencyMalformed "dependency-malformed" Error "A dependency annotation cannot be read."
            "This concerns `config.kubernetes.io/depends-on` and `config.kubernetes.io/apply-time-mutation`.",
        DependencyMissing "dependency-missing" Error "An object depends on one that is neither planned nor installed."
            "Namespaced objects move into the target namespace, and a dependency must name them there.",
        DependencyCycle "dependency-cycle" Error "Dependencies form a cycle."
            "No order satisfies them. The message gives the path.",
        DependencyOrder "dependency-order" Error "A CSV or CRD depends on something that must come after it."
            "Steps run in three tiers: CSVs, CRDs, and the rest.",
        InlinePlanTooLarge "inline-plan-too-large" Warning "With inline steps, the plan is too large for a cluster."
            "etcd stores about 1.5 MiB an object. Use `--steps reference`; `submit` does so by itself.",
        PlanTooLarge "plan-too-large" Error "The plan is too large for a cluster even by reference."
            "A step stays inline where OLM could not rebuild it from the bundle's ConfigMap.",
    }
    "OLM" {
        UnsupportedKind "unsupported-kind" Error "OLM does not run steps of this kind."
            "The plan fails at that step. Workloads belong in the CSV, and other objects are the operator's to create.",
        BundleTooLarge "bundle-too-large" Error "The bundle does not fit into its ConfigMap."
            "After gzip and base64, all files together may have 1,048,576 bytes.",
        OwnedCrdMissing "owned-crd-missing" Error "The CSV owns a CRD, version or kind that is not shipped and served."
            "A catalog build refuses the bundle, and OLM leaves the CSV pending.",
        AccountMissing "account-missing" Warning "A Deployment runs as an account that nothing creates."
            "No pod starts unless the account exists already. OLM creates those that the CSV's permissions name.",
        InstallModeInvalid "install-mode-invalid" Error "The install modes fit no OperatorGroup."
            "At least one mode must be supported, and none may be listed twice.",
        WebhookInvalid "webhook-invalid" Error "OLM or the API server refuses a webhook or API service of the CSV."
            "A webhook needs a Deployment of the CSV and a unique name, and may not intercept all groups, OLM's group \
             or webhook configurations. A conversion webhook needs owned CRDs, and AllNamespaces as the only mode.",
        CsvSchema "csv-schema" Error "The CSV does not pass its own schema."
            "The API server refuses the first step of the plan.",
        ShippedAndGenerated "shipped-and-generated" Warning "An object is both shipped and generated from the CSV."
            "The shipped one wins, and lacks the owner that OLM looks for, so an upgrade can hang.",
        SubjectNamespaceFixed "subject-namespace-fixed" Warning "A binding names an account in a fixed namespace."
            "OLM does not rewrite subjects, so installed anywhere else the account gets no rights from it.",
        ApiNotStandard "api-not-standard" Warning "The bundle needs an API that a standard cluster lacks."
            "The whole plan fails, or the CSV stays pending, unless something else has installed that API.",
        RequirementUnmet "requirement-unmet" Warning "A required API, package or Kubernetes version is not among what is given."
            "The operator does not start until the cluster has it. Name its bundle, or its plan with `--installed`.",
        ApiVersionIgnored "api-version-ignored" Warning "OLM installs an object under another API version than it states."
            "For its core kinds OLM goes by kind alone. So a removed version still works, but a custom resource of kind \
             `Secret`, `Service` or `Role` becomes the built-in one.",
        UnknownField "unknown-field" Warning "A field is unknown, and is silently dropped."
            "It is usually misspelled, or indented under the wrong key.",
        ApiOwnedTwice "api-owned-twice" Error "Two operators in one namespace own the same API."
            "OLM fails the second CSV with `OwnerConflict`. One of them should list the API as required.",
    }
    "The API server" {
        ApiRemoved "api-removed" Error "An object's API version is not served."
            "It is missing, unknown, or removed by the release that `--kube-version` names.",
        WrongType "wrong-type" Error "A value has the wrong type, or is no valid quantity."
            "The object cannot be decoded. A bare `true` or `8080` where a string is meant needs quotes.",
        ObjectTooLarge "object-too-large" Error "An object is too large for etcd."
            "As JSON it may have about 1.5 MiB. Descriptions are usually most of a large CRD.",
        NameInvalid "name-invalid" Error "An object's name is not allowed for its kind."
            "A CSV's name is also used as a label value, and so has at most 63 characters.",
        LabelInvalid "label-invalid" Error "A label or a selector is invalid."
            "A value has at most 63 letters, digits, dashes, underscores and dots. A key may have a domain before it.",
        AnnotationInvalid "annotation-invalid" Error "An annotation's key is invalid, or all together are too large."
            "An object's annotations may have 256 KiB.",
        ServiceInvalid "service-invalid" Error "A Service is invalid."
            "Its ports, type or cluster IP break a rule of the API server.",
        RbacInvalid "rbac-invalid" Error "A role or binding is invalid."
            "A rule needs verbs, and either groups and resources or URLs. An account in a ClusterRoleBinding needs a \
             namespace.",
        DataInvalid "data-invalid" Error "A ConfigMap or Secret is invalid."
            "A key is not allowed, the values pass 1 MiB, or a key that the Secret's type needs is missing.",
        PolicyInvalid "policy-invalid" Error "A PodDisruptionBudget, PriorityClass or NetworkPolicy is invalid."
            "The message names the field and the rule.",
        DeploymentInvalid "deployment-invalid" Error "A Deployment of the CSV is invalid."
            "The plan may complete, because Deployments are not steps, but the operator never starts.",
        CrdInvalid "crd-invalid" Error "A CRD's names, versions or conversion are invalid."
            "Its name must be `plural.group`, and exactly one version must be stored.",
        SchemaInvalid "schema-invalid" Error "A CRD's schema is not structural, or uses a keyword wrongly."
            "Every field needs a type, list types must fit their items, and patterns must suit Go's RE2.",
        DefaultInvalid "default-invalid" Error "A default in a CRD does not pass its own schema."
            "The API server validates defaults when the CRD is written.",
    }
    "Upgrades" {
        ImmutableField "immutable-field" Error "The upgrade changes a field that cannot change."
            "These are a Deployment's selector, a binding's `roleRef`, a CRD's scope and kind, a cluster IP, a \
             Secret's type, immutable data, and a PriorityClass's value. Keep the field, or rename the object.",
        StoredVersionDropped "stored-version-dropped" Error "The new CRD lacks the version that the old one stores."
            "OLM refuses the update. Keep the version, with `served: false` if need be, until data is migrated.",
        VersionDropped "version-dropped" Warning "The new CRD lacks or stops serving a version that the old one has."
            "Its clients break, and OLM refuses the update on a cluster that once stored that version.",
        SchemaTightened "schema-tightened" Warning "The new CRD refuses or drops what the old one took."
            "OLM refuses the update if an existing custom resource would not pass the new schema.",
        InstallModeDropped "install-mode-dropped" Warning "The new version drops an install mode."
            "The upgrade fails wherever the OperatorGroup uses that mode.",
        CrdDropped "crd-dropped" Warning "The new version no longer ships a CRD."
            "The CRD and its custom resources stay on the cluster, and nothing reconciles them.",
        CsvNameReused "csv-name-reused" Warning "The CSV has other content under the installed name."
            "OLM never updates a CSV: the plan completes and the operator stays as it was. For a build stamp, pass \
             `--drop-annotation`.",
        UpgradeEdgeMissing "upgrade-edge-missing" Warning "The new CSV neither replaces nor skips the old one."
            "A Subscription will not find the upgrade, unless the catalog supplies the edge.",
    }
}

impl Code {
    fn row(self) -> &'static Row {
        &TABLE[self as usize]
    }

    /// Every code, grouped by topic.
    pub fn all() -> impl Iterator<Item = Self> {
        TABLE.iter().map(|row| row.code)
    }

    /// Such as `immutable-field`.
    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// The severity of its findings, unless a caller raises it.
    pub fn severity(self) -> Severity {
        self.row().severity
    }

    /// What is wrong, in one sentence.
    pub fn summary(self) -> &'static str {
        self.row().summary
    }

    /// Why it matters.
    pub fn explanation(self) -> &'static str {
        self.row().explanation
    }

    #[cfg(feature = "cli")]
    pub(crate) fn topic(self) -> &'static str {
        self.row().topic
    }
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for Code {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let unknown = || {
            Finding::new(
                Self::InvalidOption,
                format!("no rule is called `{name}`"),
                "`installplan explain` lists them",
            )
        };
        Self::all()
            .find(|code| code.name() == name)
            .ok_or_else(|| unknown().into())
    }
}

impl serde::Serialize for Code {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
