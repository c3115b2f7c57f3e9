use super::*;
use crate::finding::File;

const DIGEST: &str = "@sha256:0000000000000000000000000000000000000000000000000000000000000000";

fn conf(files: &[&str]) -> Result<RegistriesConf, Error> {
    let mut conf = RegistriesConf::default();
    for text in files {
        conf.add(file::parse(&File::new("conf".into(), (*text).into()))?);
    }
    Ok(conf)
}

/// The names that would be asked, each followed by what is special about it.
fn sources(files: &[&str], image: &str) -> Vec<String> {
    let image = Reference::parse(image).unwrap();
    let mut names = Vec::new();
    for source in conf(files).unwrap().sources(&image).unwrap() {
        let mut name = source.name.replace(DIGEST, "@D");
        if source.is_insecure {
            name.push_str(" insecure");
        }
        if source.blocked.is_some() {
            name.push_str(" blocked");
        }
        names.push(name);
    }
    names
}

#[test]
fn the_longest_prefix_that_ends_at_a_boundary_is_replaced() {
    let text = r#"
        [[registry]]
        location = "a.test"
        mirror = [{ location = "m.test/a/", insecure = true }]
        [[registry]]
        prefix = "a.test/team"
        location = "b.test/moved"
        [[registry]]
        prefix = "*.c.test"
        mirror = [{ location = "m.test/c" }]
        [[registry]]
        prefix = "docker.io/library"
        location = "hub.test"
    "#;
    for (image, expected) in [
        ("a.test/team/x:1", &["b.test/moved/x:1"][..]),
        ("a.test/team", &["b.test/moved:latest"]),
        (
            "a.test/teams:1",
            &["m.test/a/teams:1 insecure", "a.test/teams:1"],
        ),
        ("a.tester/x:1", &["a.tester/x:1"]),
        ("p.q.c.test/x:1", &["m.test/c/x:1", "p.q.c.test/x:1"]),
        ("c.test/x:1", &["c.test/x:1"]),
        ("d.test/p.c.test/x:1", &["d.test/p.c.test/x:1"]),
        ("widget:1", &["hub.test/widget:1"]),
        ("index.docker.io/widget:1", &["hub.test/widget:1"]),
    ] {
        assert_eq!(sources(&[text], image), expected, "{image}");
    }
}

#[test]
fn a_mirror_may_serve_only_digests_or_only_tags() {
    let text = r#"
        [[registry]]
        location = "a.test"
        [[registry.mirror]]
        location = "digests.test"
        pull-from-mirror = "digest-only"
        [[registry.mirror]]
        location = "tags.test"
        pull-from-mirror = "tag-only"
        [[registry]]
        location = "b.test"
        blocked = true
        mirror-by-digest-only = true
        mirror = [{ location = "m.test" }]
    "#;
    for (image, expected) in [
        ("a.test/x:1", &["tags.test/x:1", "a.test/x:1"][..]),
        ("a.test/x:1@D", &["digests.test/x@D", "a.test/x@D"]),
        ("b.test/x:1", &["b.test/x:1 blocked"]),
        ("b.test/x@D", &["m.test/x@D", "b.test/x@D blocked"]),
    ] {
        let image = image.replace("@D", DIGEST);
        assert_eq!(sources(&[text], &image), expected, "{image}");
    }
}

#[test]
fn the_first_table_of_the_last_file_counts() {
    let moved = |to| format!("[[registry]]\nprefix = 'a.test'\nlocation = '{to}.test'\n");
    let files = [moved("one"), moved("two") + &moved("three")];
    assert_eq!(
        sources(&[&files[0], &files[1]], "a.test/x:1"),
        ["two.test/x:1"]
    );
}

#[test]
fn the_first_format_and_a_file_saved_on_windows_are_read() {
    let text = "\u{feff}[registries.search]\r\nregistries = ['s.test']\r\n\
        [registries.insecure]\r\nregistries = ['a.test', 'b.test']\r\n\
        [registries.block]\r\nregistries = ['b.test']\r\n";
    assert_eq!(sources(&[text], "a.test/x:1"), ["a.test/x:1 insecure"]);
    assert_eq!(
        sources(&[text], "b.test/x:1"),
        ["b.test/x:1 insecure blocked"]
    );
}

#[test]
fn a_broken_file_is_refused_at_its_line() {
    let image = Reference::parse("a.test/x:1").unwrap();
    for (rest, line, cause) in [
        ("blocked = yes", 3, "no valid"),
        ("blocked = 'true'", 3, "boolean"),
        ("pull-from-mirror = 'all'", 1, "no mirror"),
        ("prefix = '*.a.test/x'", 1, "wildcard"),
        ("[[registry]]\nprefix = 'b.test'", 3, "no location"),
        (
            "[[registry]]\nlocation = 'a.test'\ninsecure = true",
            3,
            "`insecure`",
        ),
        ("[[registry.mirror]]", 3, "no location"),
        ("[[registry.mirror]]\nlocation = 'https://m.test'", 3, "URL"),
        (
            "[[registry.mirror]]\npull-from-mirror = 'digest'",
            3,
            "no value",
        ),
        (
            "[[registry.mirror]]\nlocation = 'mirror'",
            3,
            "no whole name",
        ),
        (
            "mirror-by-digest-only = true\nmirror = [{pull-from-mirror = 'all'}]",
            4,
            "both",
        ),
    ] {
        let text = format!("[[registry]]\nlocation = 'a.test'\n{rest}\n");
        let result = conf(&[&text]).and_then(|conf| conf.sources(&image));
        let error = result.err().expect(rest);
        assert_eq!(error.findings()[0].line, Some(line), "{error}");
        assert!(error.findings()[0].message.contains(cause), "{error}");
    }
}
