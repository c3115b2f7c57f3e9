//! The README and the docs say what the product does.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{EXAMPLES, Ran, Scratch, children, finish, run};

fn pages() -> Vec<PathBuf> {
    [vec!["README.md".into()], children("docs")].concat()
}

/// A `$` line of a `console` block, and the lines below it.
struct Example<'p> {
    command: &'p str,
    /// A last line `...` allows more.
    output: &'p str,
}

impl Example<'_> {
    /// A command must succeed, unless its line ends in a comment such as `# exits 1`.
    fn exit_code(&self) -> i32 {
        match self.command.rsplit_once("# exits ") {
            Some((_, code)) => code.parse().unwrap(),
            None => 0,
        }
    }

    fn shows(&self, printed: &str) -> bool {
        match self.output.strip_suffix("...") {
            Some(start) => printed.starts_with(start),
            None => printed.trim_end() == self.output.trim_end(),
        }
    }

    /// Runs it with stderr joined to stdout. A failure anywhere in a pipeline counts.
    fn run_in(&self, scratch: &Scratch) -> Ran {
        let binary = Path::new(env!("CARGO_BIN_EXE_installplan"));
        let folder = binary.parent().unwrap().display();
        let path = format!("{folder}:{}", std::env::var("PATH").unwrap());
        let command = self.command.replace("cargo run -q --", "installplan");
        let mut shell = Command::new("bash");
        shell.args(["-o", "pipefail", "-c", &format!("exec 2>&1; {command}")]);
        shell.env("PATH", path).env("KUBECONFIG", "/nonexistent");
        finish(shell.current_dir(scratch.path("")))
    }
}

fn examples(page: &str) -> Vec<Example<'_>> {
    let mut examples = Vec::new();
    for rest in page.split("```console").skip(1) {
        let (block, _) = rest.split_once("\n```").unwrap();
        assert!(block.starts_with("\n$ "), "no command starts {block}");
        for example in block.split("\n$ ").skip(1) {
            let (command, output) = example.split_once('\n').unwrap_or((example, ""));
            examples.push(Example { command, output });
        }
    }
    examples
}

/// A folder with the bundles that the pages use, at the same paths as in the repository.
fn scratch_with_bundles() -> Scratch {
    let scratch = Scratch::new();
    for bundle in EXAMPLES {
        scratch.copy(bundle, bundle);
    }
    for side in ["old", "new"] {
        let bundle = format!("tests/data/cases/deployment-selector-changed/{side}");
        scratch.copy(&bundle, &bundle);
    }
    let catalog = children("catalog").into_iter().flat_map(children);
    for file in catalog.chain(children("subscriptions")) {
        scratch.write(file.to_str().unwrap(), std::fs::read(&file).unwrap());
    }
    scratch
}

#[test]
fn every_offline_command_prints_and_exits_as_its_page_shows() {
    let mut commands = 0;
    for page in pages() {
        let text = std::fs::read_to_string(&page).unwrap();
        let scratch = scratch_with_bundles();
        for example in examples(&text) {
            let ran = example.run_in(&scratch);
            let label = format!("{}: `{}`", page.display(), example.command);
            assert!(example.shows(&ran.stdout), "{label} prints\n{}", ran.stdout);
            assert_eq!(ran.code, example.exit_code(), "the exit code of {label}");
            commands += 1;
        }
    }
    assert!(commands >= 10, "only {commands} commands were found");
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
    let mut links = 0;
    for page in pages() {
        let text = std::fs::read_to_string(&page).unwrap();
        for rest in text.split("](").skip(1) {
            let target = rest.split([')', '#']).next().unwrap();
            let is_url = target.contains(':');
            if is_url || target.is_empty() {
                continue;
            }
            let file = page.parent().unwrap().join(target);
            assert!(file.exists(), "{}: {target}", page.display());
            links += 1;
        }
    }
    assert!(links > 0);
}
