//! The words for the versions that a finding is about.

use crate::CsvName;
use crate::cli::reported::{Checked, Reported};

/// A longer list of starting versions is given by its two ends.
const MAX_STARTING_VERSIONS: usize = 4;

/// The CSV's name, or else the path.
pub(super) fn name(checked: &Checked) -> &str {
    checked
        .csv
        .as_ref()
        .map_or(&checked.source, CsvName::as_str)
}

/// Such as `from a.v2 to a.v3, on clusters that start at a.v1 or a.v2`.
pub(super) fn upgrade(reported: &Reported) -> Option<String> {
    let starts = &reported.starting_versions[..];
    let (Some(from), Some(bundle)) = (&reported.from, &reported.bundle) else {
        // A stranded version need not be named twice.
        if let [only] = starts
            && reported.finding.message.starts_with(&format!("{only} "))
        {
            return None;
        }
        return clusters(starts);
    };
    let hop = format!("from {} to {}", name(from), name(bundle));
    match clusters(starts) {
        Some(clusters) if starts != from.csv.as_slice() => Some(format!("{hop}, {clusters}")),
        _ => Some(hop),
    }
}

fn clusters(starts: &[CsvName]) -> Option<String> {
    let versions = match starts {
        [] => return None,
        [only] => only.to_string(),
        [oldest, .., newest] if starts.len() > MAX_STARTING_VERSIONS => {
            format!("one of {} versions from {oldest} to {newest}", starts.len())
        }
        [older @ .., newest] => {
            let older: Vec<&str> = older.iter().map(CsvName::as_str).collect();
            format!("{} or {newest}", older.join(", "))
        }
    };
    Some(format!("on clusters that start at {versions}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Code, Finding};

    fn upgrade_starting_at(starts: &[&str]) -> String {
        let [old, new] = ["e", "f"].map(|csv| Checked {
            source: format!("bundles/{csv}"),
            package: None,
            csv: Some(csv.into()),
        });
        let finding = Finding::new(Code::ImmutableField, "", "");
        let mut reported = Reported::about_upgrade(&old, &new, finding);
        reported.starting_versions = starts.iter().map(|&csv| csv.into()).collect();
        upgrade(&reported).unwrap()
    }

    #[test]
    fn a_version_that_is_stranded_alone_is_named_once() {
        let finding = Finding::new(Code::VersionStranded, "b cannot reach the head", "");
        let mut reported = Reported::from(finding);
        reported.starting_versions = vec!["b".into()];
        assert_eq!(upgrade(&reported), None);
        reported.starting_versions = vec!["a".into(), "b".into()];
        assert_eq!(
            upgrade(&reported).unwrap(),
            "on clusters that start at a or b"
        );
    }

    #[test]
    fn starting_versions_are_left_out_listed_or_shortened() {
        assert_eq!(upgrade_starting_at(&[]), "from e to f");
        assert_eq!(upgrade_starting_at(&["e"]), "from e to f");
        for (starts, words) in [
            (&["a"][..], "a"),
            (&["a", "b", "e"], "a, b or e"),
            (&["a", "b", "c", "d", "e"], "one of 5 versions from a to e"),
        ] {
            let expected = format!("from e to f, on clusters that start at {words}");
            assert_eq!(upgrade_starting_at(starts), expected);
        }
    }
}
