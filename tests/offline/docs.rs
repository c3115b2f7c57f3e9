//! The README and the docs say what the product does.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{EXAMPLES, Scratch, children, finish, run};

fn pages() -> Vec<PathBuf> {
    [vec!["README.md".into()], children("docs")].concat()
}

/// In a `console` block, each `$` line is run, and must print the lines below it. A last line `...` allows more.
#[test]
fn every_offline_command_prints_what_its_page_shows() {
    let binary = Path::new(env!("CARGO_BIN_EXE_installplan"));
    let path = format!(
        "{}:{}",
        binary.parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let mut commands = 0;
    for page in pages() {
        let (text, scratch) = (std::fs::read_to_string(&page).unwrap(), Scratch::new());
        let cases = ["old", "new"]
            .map(|side| format!("tests/data/cases/deployment-selector-changed/{side}"));
        EXAMPLES
            .into_iter()
            .chain(cases.iter().map(String::as_str))
            .for_each(|bundle| drop(scratch.copy(bundle, bundle)));
        for block in text
            .split("```console")
            .skip(1)
            .map(|rest| rest.split("\n```\n").next().unwrap())
        {
            for (line, shown) in block
                .split("\n$ ")
                .skip(1)
                .map(|example| example.split_once('\n').unwrap_or((example, "")))
            {
                let script = format!(
                    "exec 2>&1; {}",
                    line.replace("cargo run -q --", "installplan")
                );
                let printed = finish(
                    Command::new("sh")
                        .args(["-c", &script])
                        .env("PATH", &path)
                        .current_dir(scratch.path("")),
                )
                .stdout;
                let fits = shown
                    .strip_suffix("...")
                    .map_or(printed.trim_end() == shown.trim_end(), |start| {
                        printed.starts_with(start)
                    });
                assert!(fits, "{}: `{line}` prints\n{printed}", page.display());
                commands += 1;
            }
        }
    }
    assert!(commands >= 10);
}

#[test]
fn the_page_of_findings_comes_from_the_table() {
    assert!(
        run("explain --markdown").ok() == std::fs::read_to_string("docs/findings.md").unwrap(),
        "run `installplan explain --markdown`"
    );
}

#[test]
fn every_link_leads_to_a_file() {
    for page in pages() {
        let text = std::fs::read_to_string(&page).unwrap();
        for target in text
            .split("](")
            .skip(1)
            .map(|rest| rest.split([')', '#']).next().unwrap())
            .filter(|target| !target.contains(':'))
        {
            assert!(
                page.parent().unwrap().join(target).exists() || target.is_empty(),
                "{}: {target}",
                page.display()
            );
        }
    }
}
