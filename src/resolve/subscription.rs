//! A Subscription: what someone asks OLM to install and to keep up to date.

use serde::Serialize;
use serde_json::Value;

use crate::finding::{Code, Error, Finding, Place};
use crate::object::view::Expected;
use crate::object::{CsvName, FieldPath, Fields, NameRule, PackageName, closest, path};
use crate::plan::Approval;

const SPEC_FIELDS: [&str; 7] = [
    "channel",
    "config",
    "installPlanApproval",
    "name",
    "source",
    "sourceNamespace",
    "startingCSV",
];

/// A wish for a package of a catalog.
///
/// ```
/// use installplan::Subscription;
///
/// let object = serde_json::json!({
///     "kind": "Subscription",
///     "metadata": {"name": "cache"},
///     "spec": {"name": "memcached", "source": "example", "sourceNamespace": "olm"},
/// });
/// let from_cluster = Subscription::from_object(&object)?;
/// let by_hand = Subscription::new("memcached").starting_csv("memcached.v0.1.0");
/// assert_eq!(from_cluster.package(), by_hand.package());
/// # Ok::<(), installplan::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Subscription {
    pub(crate) name: String,
    pub(crate) namespace: Option<String>,
    pub(crate) package: PackageName,
    pub(crate) source: Option<String>,
    pub(crate) source_namespace: Option<String>,
    pub(super) channel: ChannelChoice,
    pub(super) starting_csv: Option<CsvName>,
    pub(super) approval: Approval,
    pub(super) status: Status,
    pub(super) place: Option<Place>,
    pub(super) warnings: Vec<Finding>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum ChannelChoice {
    Default,
    /// What OLM makes of a Subscription that names none: all, with the default one first.
    Any,
    Named(String),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Status {
    /// As written in git. It is taken to have the installed CSV of its package.
    Absent,
    NothingInstalled,
    Installed(CsvName),
}

impl Subscription {
    /// For the package's default channel, in the one catalog that has the package. It is named
    /// after the package, and has the package's installed CSV if there is one.
    pub fn new(package: impl Into<PackageName>) -> Self {
        let package = package.into();
        Self {
            name: package.to_string(),
            namespace: None,
            package,
            source: None,
            source_namespace: None,
            channel: ChannelChoice::Default,
            starting_csv: None,
            approval: Approval::Automatic,
            status: Status::Absent,
            place: None,
            warnings: Vec::new(),
        }
    }

    /// Reads the Kubernetes object, as a JSON value or as a type of the caller's.
    ///
    /// With a `status`, that says which CSV is installed. Without one, the Subscription has the
    /// installed CSV of its package.
    pub fn from_object(object: &impl Serialize) -> Result<Self, Error> {
        // What is no JSON reads as an empty object, whose errors say what is missing.
        let object = serde_json::to_value(object).unwrap_or_default();
        Self::read(&object, &Place::named("Subscription"))
    }

    /// The CatalogSource to look in.
    pub fn source(mut self, name: impl Into<String>, namespace: impl Into<String>) -> Self {
        self.source = Some(name.into());
        self.source_namespace = Some(namespace.into());
        self
    }

    /// The channel to follow.
    pub fn channel(mut self, channel: impl Into<String>) -> Self {
        self.channel = ChannelChoice::Named(channel.into());
        self
    }

    /// The CSV to install first, instead of the channel's head.
    pub fn starting_csv(mut self, csv: impl Into<CsvName>) -> Self {
        self.starting_csv = Some(csv.into());
        self
    }

    /// One manual Subscription makes the plan of its whole namespace manual.
    pub fn approval(mut self, approval: Approval) -> Self {
        self.approval = approval;
        self
    }

    /// The package that it asks for.
    pub fn package(&self) -> &PackageName {
        &self.package
    }

    /// Keys count only in their exact spelling, because the API server drops all others before OLM
    /// sees them.
    pub(crate) fn read(object: &Value, place: &Place) -> Result<Self, Error> {
        let mut reader = Reader {
            object,
            place,
            findings: Vec::new(),
        };
        let name = reader.required("metadata", "name");
        let package = reader.required("spec", "name");
        let subscription = Self {
            name,
            namespace: reader.optional("metadata", "namespace"),
            package: package.into(),
            source: Some(reader.name_in_spec("source", NameRule::Subdomain)),
            source_namespace: Some(reader.name_in_spec("sourceNamespace", NameRule::Label)),
            channel: match reader.optional("spec", "channel") {
                Some(channel) => ChannelChoice::Named(channel),
                None => ChannelChoice::Any,
            },
            starting_csv: reader.optional("spec", "startingCSV").map(CsvName::from),
            approval: reader.approval(),
            status: reader.status(),
            place: Some(place.clone()),
            warnings: reader.unknown_fields(),
        };
        if !reader.findings.is_empty() {
            reader.findings.extend(subscription.warnings);
            return Err(Error::new(reader.findings));
        }
        Ok(subscription)
    }

    /// Puts a finding at a field of the Subscription, if that was read from a file.
    pub(crate) fn locate(&self, at: &FieldPath, finding: Finding) -> Finding {
        match &self.place {
            Some(place) => place.locate(at, finding),
            None => finding,
        }
    }

    /// Whether it comes from a cluster.
    pub(crate) fn has_status(&self) -> bool {
        self.status != Status::Absent
    }

    /// Whether both ask for the same, wherever they were written.
    pub(super) fn has_spec_of(&self, other: &Self) -> bool {
        self.package == other.package
            && self.source == other.source
            && self.source_namespace == other.source_namespace
            && self.channel == other.channel
            && self.starting_csv == other.starting_csv
            && self.approval == other.approval
    }
}

struct Reader<'r> {
    object: &'r Value,
    place: &'r Place,
    findings: Vec<Finding>,
}

impl Reader<'_> {
    fn optional(&mut self, parent: &str, key: &str) -> Option<String> {
        match &self.object[parent][key] {
            Value::Null => None,
            Value::String(text) if text.is_empty() => None,
            Value::String(text) => Some(text.clone()),
            other => {
                let hint = Expected::Text.hint(other);
                self.refuse(parent, key, "is not a string", &hint);
                None
            }
        }
    }

    fn required(&mut self, parent: &str, key: &str) -> String {
        let value = &self.object[parent][key];
        if value.is_null() || *value == "" {
            let hint = "write `metadata.name`, and in `spec` the package as `name`, and the \
                        CatalogSource as `source` and `sourceNamespace`";
            self.refuse(parent, key, "is missing", hint);
        }
        self.optional(parent, key).unwrap_or_default()
    }

    /// A lone catalog takes any name, so a placeholder of a template would go unnoticed.
    fn name_in_spec(&mut self, key: &str, rule: NameRule) -> String {
        let name = self.required("spec", key);
        if !name.is_empty() && !rule.allows(&name) {
            let problem = format!("is `{name}`, which no CatalogSource can match");
            let hint = format!("use {}; render a template first", rule.description());
            self.refuse("spec", key, &problem, &hint);
        }
        name
    }

    fn approval(&mut self) -> Approval {
        match self.optional("spec", "installPlanApproval").as_deref() {
            None | Some("Automatic") => Approval::Automatic,
            Some("Manual") => Approval::Manual,
            Some(other) => {
                let problem = format!("is `{other}`, so OLM would install without any approval");
                let hint = "write `Manual` or `Automatic`, with the capital letter";
                self.refuse("spec", "installPlanApproval", &problem, hint);
                Approval::Automatic
            }
        }
    }

    fn status(&mut self) -> Status {
        if let Some(csv) = self.optional("status", "installedCSV") {
            return Status::Installed(csv.into());
        }
        // Generators write `status: {}` or `lastUpdated: null` into files that no cluster has seen.
        let mut fields = self.object["status"].entries();
        if fields.all(|(_, value)| value.is_blank()) {
            return Status::Absent;
        }
        Status::NothingInstalled
    }

    fn unknown_fields(&self) -> Vec<Finding> {
        let mut warnings = Vec::new();
        for (key, _) in self.object["spec"].entries() {
            if SPEC_FIELDS.contains(&key) {
                continue;
            }
            let message = format!("the Subscription's `spec.{key}` is unknown, and is dropped");
            let hint = match closest(key, SPEC_FIELDS) {
                Some(known) => format!("write `{known}`"),
                None => "remove it".to_owned(),
            };
            let finding = Finding::new(Code::UnknownField, message, hint);
            warnings.push(self.place.locate(&path!["spec", key], finding));
        }
        for key in SPEC_FIELDS {
            if !self.object[key].is_null() {
                let message =
                    format!("the Subscription's `{key}` is outside `spec`, and is dropped");
                let finding = Finding::new(Code::UnknownField, message, "indent it below `spec`");
                warnings.push(self.place.locate(&path![key], finding));
            }
        }
        warnings
    }

    fn refuse(&mut self, parent: &str, key: &str, problem: &str, hint: &str) {
        let message = format!("the Subscription's `{parent}.{key}` {problem}");
        let finding = Finding::new(Code::SubscriptionInvalid, message, hint);
        self.findings
            .push(self.place.locate(&path![parent, key], finding));
    }
}
