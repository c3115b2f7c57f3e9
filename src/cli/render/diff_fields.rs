//! The changed fields of one object, condensed unless `--full` is given.

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::diff::Line;
use crate::cli::terminal::count;
use crate::diff::{Change, FieldChange, ImageChange};
use crate::object::{Fields, shorten};
use crate::yaml::json;

const VALUE_WIDTH: usize = 160;
/// A CRD with more changes to its schema than this is summed up.
const SMALL_CRD: usize = 4;
const NAMES_SHOWN: usize = 6;
const TEXT_LINES: usize = 10;
const SCHEMA: &str = ".openAPIV3Schema";
/// What a CSV says only to people and consoles.
const PROSE: [&str; 17] = [
    "alm-examples",
    "capabilities",
    "categories",
    "containerImage",
    "createdAt",
    "description",
    "Descriptors",
    "displayName",
    "icon",
    "keywords",
    "links",
    "maintainers",
    "maturity",
    "provider",
    "repository",
    "support",
    "operatorframework.io/builder",
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Detail {
    Full,
    Brief,
    CountsForCrds,
}

pub(super) fn lines(change: &Change, images: &[ImageChange], detail: Detail) -> Vec<Line> {
    if detail == Detail::Full {
        return change
            .fields
            .iter()
            .flat_map(|field| spelled_out(&field.path, field, usize::MAX))
            .collect();
    }
    let (is_csv, is_crd) = (change.object.is_csv(), change.object.is_crd());
    let is_said_elsewhere = |field: &FieldChange| {
        let is_it = |image: &ImageChange| {
            image
                .new
                .as_deref()
                .is_some_and(|new| field.new == Some(new.into()))
        };
        field.path == "metadata.name"
            || field.path.starts_with("spec.relatedImages")
            || images.iter().any(is_it)
    };
    let (mut listed, mut schema, mut prose) = (Vec::new(), Vec::new(), IndexSet::new());
    for field in change
        .fields
        .iter()
        .filter(|field| !(is_csv && is_said_elsewhere(field)))
    {
        let topic = if is_csv {
            csv_prose(&field.path)
        } else {
            crd_prose(&field.path).filter(|_| is_crd)
        };
        match topic {
            _ if is_crd && field.path.contains(SCHEMA) => schema.push(field),
            Some(topic) => _ = prose.insert(topic),
            None => listed.push(field),
        }
    }
    let mut lines: Vec<_> = folded(&listed)
        .iter()
        .flat_map(brief)
        .chain(schema_lines(&schema, detail))
        .collect();
    lines.extend((!prose.is_empty()).then(|| {
        (
            ' ',
            format!("also descriptive: {}", Vec::from_iter(prose).join(", ")),
        )
    }));
    lines
}

fn crd_prose(path: &str) -> Option<&'static str> {
    let topics = [
        ("controller-gen.kubebuilder.io/version", "generator"),
        ("additionalPrinterColumns", "printer columns"),
    ];
    topics
        .into_iter()
        .find_map(|(part, topic)| path.contains(part).then_some(topic))
}

/// Joins the items of a keyed list that change alike. Of a CRD that a CSV starts or stops listing, the name is enough.
fn folded(fields: &[&FieldChange]) -> Vec<FieldChange> {
    let mut alike = IndexMap::<_, (Vec<&str>, FieldChange)>::new();
    for (position, &field) in fields.iter().enumerate() {
        let item = field
            .path
            .split_once(']')
            .and_then(|(start, rest)| Some((start.split_once('=')?, rest)));
        let ((list, label), rest) = item.unwrap_or(((&field.path, ""), ""));
        let mut field = field.clone();
        if list.starts_with("spec.customresourcedefinitions") && item.is_some() && rest.is_empty() {
            field
                .old
                .iter_mut()
                .chain(&mut field.new)
                .for_each(|entry| *entry = "…".into());
        }
        let values = [&field.old, &field.new].map(|side| side.as_ref().map(json::to_string));
        alike
            .entry((item.is_none().then_some(position), list, rest, values))
            .or_insert((Vec::new(), field))
            .0
            .push(label);
    }
    let joined =
        |((_, list, rest, _), (labels, field)): ((_, &str, &str, _), (Vec<&str>, FieldChange))| {
            match labels[..] {
                [_] => field,
                _ => FieldChange {
                    path: format!("{list}={}]{rest}", labels.join(", ")),
                    ..field
                },
            }
        };
    alike.into_iter().map(joined).collect()
}

fn csv_prose(path: &str) -> Option<&'static str> {
    if path.starts_with("spec.customresourcedefinitions") && path.contains("].resources") {
        return Some("Descriptors");
    }
    let runs = path.starts_with("spec.install") || path.starts_with("spec.webhookdefinitions");
    let is_field = |word: &&str| {
        path.split(['.', '[', ' ']).any(|part| part == *word)
            || (word.contains(['/', 'D']) && path.contains(word))
    };
    PROSE.into_iter().filter(|_| !runs).find(is_field)
}

fn brief(field: &FieldChange) -> Vec<Line> {
    let path = field
        .path
        .replace("spec.install.spec.", "")
        .replace("].spec.template.spec.", "].")
        .replace("[name=", "[");
    spelled_out(&path, field, VALUE_WIDTH)
}

fn spelled_out(path: &str, field: &FieldChange, width: usize) -> Vec<Line> {
    let shown = |value: &Value| shorten(&json::to_string(value), width.saturating_mul(2));
    let (old, new) = match (&field.old, &field.new) {
        (Some(old), Some(new)) => (old, new),
        (old, new) => {
            let sides = [('-', old), ('+', new)].into_iter();
            return sides
                .filter_map(|(sign, value)| {
                    Some((
                        sign,
                        format!("{path}: {}", shown(&without_schema(value.as_ref()?, width))),
                    ))
                })
                .collect();
        }
    };
    let members = match (old, new) {
        (Value::Array(_), Value::Array(_)) => Some(
            [old, new].map(|list| list.items().iter().map(json::to_string).collect::<Vec<_>>()),
        ),
        (Value::String(a), Value::String(b)) if a.contains('\n') || b.contains('\n') => {
            Some([a, b].map(|text| text.lines().map(str::to_owned).collect()))
        }
        _ => None,
    };
    if let Some(changed) = members.and_then(|[old, new]| changed_members(&old, &new, width)) {
        return std::iter::once((' ', format!("{path}:")))
            .chain(changed)
            .collect();
    }
    // Cutting both at the start could cut off the very difference.
    let (old, new) = (json::to_string(old), json::to_string(new));
    let same = old
        .bytes()
        .zip(new.bytes())
        .take_while(|(a, b)| a == b)
        .count();
    let start = if same > width / 2 {
        old.floor_char_boundary(same - 20)
    } else {
        0
    };
    let cut = |text: &str| {
        format!(
            "{}{}",
            if start > 0 { "…" } else { "" },
            shorten(&text[start..], width)
        )
    };
    vec![(' ', format!("{path}: {} -> {}", cut(&old), cut(&new)))]
}

/// A CRD's new version is mostly its schema, and a CSV's new CRD mostly descriptions.
fn without_schema(value: &Value, width: usize) -> Value {
    let is_bulk = |key: &str| {
        matches!(key, "schema" | "additionalPrinterColumns") || key.ends_with("Descriptors")
    };
    match value {
        Value::Object(_) if width < usize::MAX => value
            .entries()
            .map(|(key, member)| {
                (
                    key,
                    if is_bulk(key) {
                        "…".into()
                    } else {
                        member.clone()
                    },
                )
            })
            .collect(),
        _ => value.clone(),
    }
}

/// The items or lines that came and went. `None` if they only moved.
fn changed_members(old: &[String], new: &[String], width: usize) -> Option<Vec<Line>> {
    let only_in = |sign: char, these: &[String], those: &[String]| {
        let others: std::collections::HashSet<_> = those.iter().collect();
        let lines: Vec<Line> = these
            .iter()
            .filter(|each| !others.contains(each) && !each.trim().is_empty())
            .map(|each| (sign, format!("  {}", shorten(each, width))))
            .collect();
        let most = if width == usize::MAX {
            width
        } else {
            TEXT_LINES
        };
        let more = (lines.len() > most)
            .then(|| (sign, format!("  … {} more; see --full", lines.len() - most)));
        lines.into_iter().take(most).chain(more).collect::<Vec<_>>()
    };
    Some([only_in('-', old, new), only_in('+', new, old)].concat())
        .filter(|lines| !lines.is_empty())
}

fn schema_lines(fields: &[&FieldChange], detail: Detail) -> Vec<Line> {
    let name = |field: &FieldChange| {
        let (version, rest) = field.path.split_once(SCHEMA).unwrap_or_default();
        let version = version
            .split_once("name=")
            .and_then(|(_, rest)| rest.split(']').next())
            .unwrap_or_default();
        format!(
            "{version} {}",
            rest.replace(".properties.", ".")
                .replace(".items.", "[].")
                .trim_start_matches('.')
        )
    };
    let is_text = |field: &&FieldChange| {
        field.path.ends_with(".description")
            && field.old.iter().chain(&field.new).all(Value::is_string)
    };
    let (texts, rest): (Vec<&FieldChange>, Vec<_>) = fields.iter().copied().partition(is_text);
    let is_property = |field: &FieldChange| field.path.rsplit('.').nth(1) == Some("properties");
    let mut lines = Vec::new();
    for (sign, verb) in [('+', "added"), ('-', "removed"), (' ', "changed")] {
        let belongs = |field: &&&FieldChange| match (is_property(field), &field.old, &field.new) {
            (true, None, _) => sign == '+',
            (true, _, None) => sign == '-',
            _ => sign == ' ',
        };
        let group: Vec<_> = rest.iter().filter(belongs).collect();
        let heading = format!(
            "{} {verb}",
            count(
                group.len(),
                if sign == ' ' {
                    "schema keyword"
                } else {
                    "field"
                }
            )
        );
        if detail == Detail::CountsForCrds {
            lines.extend((!group.is_empty()).then_some((' ', heading)));
        } else if sign == ' ' && group.len() <= SMALL_CRD {
            lines.extend(
                group
                    .iter()
                    .flat_map(|field| spelled_out(&name(field), field, VALUE_WIDTH)),
            );
        } else if !group.is_empty() {
            let mut names: Vec<_> = group.iter().map(|field| name(field)).collect();
            // Shallow fields say most about an API.
            names.sort_by_key(|name| name.matches('.').count());
            let shown = shorten(
                &names[..names.len().min(NAMES_SHOWN)].join(", "),
                2 * VALUE_WIDTH,
            );
            let more = if names.len() > NAMES_SHOWN {
                ", …; see --full"
            } else {
                ""
            };
            lines.push((sign, format!("{heading}: {shown}{more}")));
        }
    }
    lines.extend((!texts.is_empty()).then(|| {
        (
            ' ',
            format!("{} changed", count(texts.len(), "description")),
        )
    }));
    if detail == Detail::CountsForCrds && !lines.is_empty() {
        return vec![(
            ' ',
            lines
                .into_iter()
                .map(|(_, counted)| counted)
                .collect::<Vec<_>>()
                .join(", "),
        )];
    }
    lines
}
