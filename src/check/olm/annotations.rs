//! The rules for a bundle's `metadata/annotations.yaml`.

use crate::bundle::annotations::{CHANNELS, DEFAULT_CHANNEL, MANIFESTS, MEDIA_TYPE, METADATA};
use crate::check::Subject;
use crate::finding::{Code, Finding};
use crate::object::path;

/// Finds an annotation that does not describe the standard layout, by which tools read a bundle.
pub(super) fn layout_annotation_wrong(subject: &Subject<'_>) {
    let Some(bundle) = subject.bundle() else {
        return;
    };
    for (key, expected) in [
        (MEDIA_TYPE, "registry+v1"),
        (MANIFESTS, "manifests/"),
        (METADATA, "metadata/"),
    ] {
        let stated = bundle.data.annotations.get(key);
        if stated.trim_start_matches("./").trim_matches('/') == expected.trim_matches('/') {
            continue;
        }
        let message = if stated.is_empty() {
            format!("`{key}` is missing")
        } else {
            format!("`{key}` is `{stated}`")
        };
        let hint = format!("set it to `{expected}`");
        let finding = Finding::new(Code::BundleAnnotation, message, hint);
        report_at(subject, key, finding);
    }
}

/// Finds no channel, or one whose name is empty or has a blank. A catalog does not trim names, so
/// a subscription to the intended channel misses the bundle.
pub(super) fn channel_list_invalid(subject: &Subject<'_>) {
    let channels = &subject.new.release.meta.channels;
    if channels.is_empty() {
        let message = "the bundle is in no channel".to_owned();
        let hint = "list its channels, such as `stable`";
        let finding = Finding::new(Code::ChannelInvalid, message, hint);
        report_at(subject, CHANNELS, finding);
    }
    let odd_channel = channels
        .iter()
        .find(|channel| channel.is_empty() || channel.contains(char::is_whitespace));
    if let Some(channel) = odd_channel {
        let message = format!("the list gives a channel named `{channel}`");
        let hint = "separate channels by single commas, without spaces";
        let finding = Finding::new(Code::ChannelInvalid, message, hint);
        report_at(subject, CHANNELS, finding);
    }
}

/// Finds a default channel that may not exist. A catalog build fails if no bundle is in it.
pub(super) fn default_channel_invalid(subject: &Subject<'_>) {
    let meta = &subject.new.release.meta;
    let Some(default) = &meta.default_channel else {
        return;
    };
    let is_listed = meta.channels.iter().any(|each| each.trim() == default);
    let channel = (meta.package.clone(), default.clone());
    let is_supplied = subject.known_channels.contains(&channel);
    if default.contains(',') || default.contains(char::is_whitespace) {
        let message = format!("the default channel is named `{default}`");
        let hint = "name one channel, without spaces";
        let finding = Finding::new(Code::ChannelInvalid, message, hint);
        report_at(subject, DEFAULT_CHANNEL, finding);
    } else if !meta.channels.is_empty() && !is_listed && !is_supplied {
        let message = format!(
            "the default channel `{default}` is not among this bundle's, \
             and no other bundle is known to be in it"
        );
        let hint = "name one of the bundle's channels, unless the package has this one already";
        let finding = Finding::new(Code::ChannelInvalid, message, hint);
        report_at(subject, DEFAULT_CHANNEL, finding);
    }
}

/// A bundle without an annotations file, such as one from a ConfigMap, gets no such finding.
fn report_at(subject: &Subject<'_>, key: &str, finding: Finding) {
    if let Some(bundle) = subject.bundle()
        && let Some(place) = &bundle.data.annotations.place
    {
        subject.report(place.locate(&path![key], finding));
    }
}
