//! The bundle's annotations, versions and dependencies.

use crate::bundle::annotations::{CHANNELS, DEFAULT_CHANNEL, MANIFESTS, MEDIA_TYPE, METADATA};
use crate::bundle::version::tolerant_version;
use crate::bundle::{Encoding, config_map, properties};
use crate::check::ranges::Range;
use crate::check::{Edges, Subject};
use crate::finding::{Code, Finding};
use crate::object::{Fields, path};

const RANGE_HINT: &str = "write full versions without `v` or commas, as in `>=1.0.0 <2.0.0`";

fn report_annotation(subject: &Subject<'_>, code: Code, key: &str, message: String, hint: &str) {
    if let Some(place) = subject
        .bundle()
        .and_then(|bundle| bundle.data.annotations.place.as_ref())
    {
        subject.report(place.locate(&path![key], Finding::new(code, message, hint)));
    }
}

pub(super) fn annotations(subject: &Subject<'_>) {
    let Some(bundle) = subject.bundle() else {
        return;
    };
    for (key, expected) in [
        (MEDIA_TYPE, "registry+v1"),
        (MANIFESTS, "manifests/"),
        (METADATA, "metadata/"),
    ] {
        let stated = bundle.data.annotations.get(key);
        if stated.trim_start_matches("./").trim_matches('/') != expected.trim_matches('/') {
            let message = format!(
                "`{key}` is {}",
                if stated.is_empty() {
                    "missing".into()
                } else {
                    format!("`{stated}`")
                }
            );
            report_annotation(
                subject,
                Code::BundleAnnotation,
                key,
                message,
                &format!("set it to `{expected}`"),
            );
        }
    }
}

pub(super) fn channels(subject: &Subject<'_>) {
    let Some(annotations) = subject.bundle().map(|bundle| &bundle.data.annotations) else {
        return;
    };
    let report = |key, message: String, hint| {
        report_annotation(subject, Code::ChannelInvalid, key, message, hint)
    };
    let (listed, default) = (annotations.get(CHANNELS), annotations.get(DEFAULT_CHANNEL));
    if listed.is_empty() {
        report(
            CHANNELS,
            "the bundle is in no channel".to_owned(),
            "list its channels, such as `stable`",
        );
    } else if let Some(odd) = listed
        .split(',')
        .find(|channel| channel.is_empty() || channel.contains(char::is_whitespace))
    {
        report(
            CHANNELS,
            format!("the list gives a channel named `{odd}`"),
            "separate channels by single commas, without spaces",
        );
    }
    if default.contains(|c: char| c == ',' || c.is_whitespace()) {
        report(
            DEFAULT_CHANNEL,
            format!("the default channel is named `{default}`"),
            "name one channel, without spaces",
        );
    } else if !default.is_empty()
        && !listed.is_empty()
        && !listed.split(',').any(|channel| channel.trim() == default)
    {
        let message = format!(
            "the default channel `{default}` is not among this bundle's, so another bundle must be in it"
        );
        report(
            DEFAULT_CHANNEL,
            message,
            "name one of the bundle's channels, unless the package has this one already",
        );
    }
}

pub(super) fn versions(subject: &Subject<'_>) {
    let spec = subject.csv_spec(Code::VersionInvalid);
    let version = spec.get("version");
    version.required("add the operator's version, such as 1.0.0");
    if let Some(meant) = tolerant_version(version.text())
        .filter(|_| version.text().parse::<semver::Version>().is_err())
    {
        version.fail(
            format!("is `{}`, which a catalog build refuses", version.text()),
            format!("write `{meant}`"),
        );
    }
    let minimum = spec.get("minKubeVersion");
    match minimum
        .text()
        .trim_start_matches('v')
        .parse::<semver::Version>()
    {
        Ok(needed) if (needed.major, needed.minor) > (1, subject.kube_version.minor) => {
            let problem = format!(
                "is {needed}, so the CSV stays pending on Kubernetes {}",
                subject.kube_version
            );
            minimum
                .coded(Code::RequirementUnmet)
                .fail(problem, "lower it, or check against a newer --kube-version");
        }
        Err(_) if !minimum.text().is_empty() => {
            let meant = tolerant_version(minimum.text())
                .map_or("1.28.0".to_owned(), |version| version.to_string());
            let problem = format!(
                "is `{}`, which OLM cannot parse, so the CSV stays pending",
                minimum.text()
            );
            minimum.fail(problem, format!("write all three parts, as in `{meant}`"));
        }
        _ => {}
    }
    let skip_range = subject
        .at(spec.step, Code::RangeInvalid)
        .get("metadata")
        .get("annotations")
        .get("olm.skipRange");
    if !skip_range.text().is_empty() && Range::parse(skip_range.text()).is_none() {
        skip_range.fail(
            format!("is `{}`, which is no version range", skip_range.text()),
            RANGE_HINT,
        );
    }
}

pub(super) fn edge_to_itself(subject: &Subject<'_>) {
    let name = subject.new.release.name().as_str();
    if subject
        .bundle()
        .is_some_and(|bundle| Edges::of(&bundle.csv_object.manifest).lead_from(name, None))
    {
        let edges = subject.csv_spec(Code::UpgradeEdgeMissing).get("replaces");
        edges.fail(
            "or `spec.skips` names the CSV itself, which a catalog build refuses",
            "name the previous version's CSV",
        );
    }
}

pub(super) fn dependencies(subject: &Subject<'_>) {
    for property in subject
        .bundle()
        .into_iter()
        .flat_map(|bundle| &bundle.properties)
    {
        let report = |code, message: String, hint| {
            subject.report(
                property
                    .place
                    .locate(&path!["value"], Finding::new(code, message, hint)),
            );
        };
        let (kind, value) = (property.property.kind.as_str(), &property.property.value);
        let parts: &[&str] = match kind {
            properties::REQUIRED_API => &["group", "kind", "version"],
            properties::REQUIRED_PACKAGE => &["packageName"],
            _ => &[],
        };
        for part in parts.iter().filter(|part| value[**part].text().is_empty()) {
            report(
                Code::DependencyIncomplete,
                format!("this dependency has no {part}"),
                "add it; a CRD's name is PLURAL.GROUP",
            );
        }
        let range = value["versionRange"].text();
        if kind == properties::REQUIRED_PACKAGE && Range::parse(range).is_none() {
            let message = format!(
                "the dependency on {} has `{range}`, which is no version range",
                value["packageName"]
            );
            report(Code::RangeInvalid, message, RANGE_HINT);
        }
        // 4.10 and 4.20 are read as 4.1 and 4.2, releases that came before this property.
        if kind == "olm.maxOpenShiftVersion"
            && value
                .as_f64()
                .is_some_and(|release| [4.1, 4.2, 4.3].contains(&release))
        {
            report(
                Code::ImplicitType,
                format!("{kind} is not quoted, and is read as the number {value}"),
                "quote it",
            );
        }
    }
}

pub(super) fn size(subject: &Subject<'_>) {
    let Some(bundle) = subject.bundle() else {
        return;
    };
    if let Some(size) = config_map::oversize(&bundle.data, Encoding::Gzip) {
        subject.report(config_map::too_large(&bundle.data, size));
    }
}
