//! Measures the binary against serde_yaml in one run: `cargo bench --bench catalog -- CATALOG`.
//!
//! CATALOG is a folder of `PACKAGE/VERSION` bundles. Peak memory needs GNU time.

use std::fs;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use serde::Deserialize;

const BINARY: &str = env!("CARGO_BIN_EXE_installplan");
const ROUNDS: usize = 7;

fn files_under(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(path) else {
        return vec![path.to_owned()];
    };
    let mut files: Vec<_> = entries
        .flat_map(|entry| files_under(&entry.unwrap().path()))
        .collect();
    files.sort();
    files
}

fn megabytes(path: &Path) -> f64 {
    files_under(path)
        .iter()
        .map(|file| file.metadata().unwrap().len())
        .sum::<u64>() as f64
        / 1e6
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

fn time_command(rounds: usize, options: &str, path: &Path) -> f64 {
    let mut command = Command::new(BINARY);
    command
        .args(options.split(' '))
        .arg(path)
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    median(
        (0..rounds)
            .map(|_| seconds(|| assert!(command.status().unwrap().success(), "{options} fails"))),
    )
}

fn peak_memory(options: &str, path: &Path) -> String {
    let timed = Command::new("time")
        .args(["-f", "%M", BINARY])
        .args(options.split(' '))
        .arg(path)
        .stdout(Stdio::null())
        .output();
    let kibibytes = timed.ok().and_then(|output| {
        String::from_utf8_lossy(&output.stderr)
            .lines()
            .last()?
            .parse::<f64>()
            .ok()
    });
    kibibytes.map_or("unknown without GNU time".to_owned(), |size| {
        format!("{:.0} MB", size * 1024.0 / 1e6)
    })
}

/// Copies a tree, as hard links where it can.
fn mirror(from: &Path, to: &Path) {
    for file in files_under(from) {
        let copy = to.join(file.strip_prefix(from).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::hard_link(&file, &copy)
            .or_else(|_| fs::copy(&file, &copy).map(drop))
            .unwrap();
    }
}

fn throughput(catalog: &Path) {
    let size = megabytes(catalog);
    let texts: Vec<_> = files_under(catalog)
        .iter()
        .map(|file| fs::read(file).unwrap())
        .collect();
    let parse = |text: &Vec<u8>| {
        let documents =
            serde_yaml::Deserializer::from_slice(text).map(serde_yaml::Value::deserialize);
        documents
            .map_while(Result::ok)
            .for_each(|document| drop(black_box(document)));
    };
    // Each round times everything, so that a machine that speeds up or slows down moves both sides of a ratio.
    let commands = ["fingerprint --each", "plan --each -o json"];
    let round = |_| {
        let threaded = |command| {
            [1, 2].map(|jobs| time_command(1, &format!("{command} --jobs {jobs}"), catalog))
        };
        (
            seconds(|| texts.iter().for_each(parse)),
            commands.map(threaded),
        )
    };
    let rounds: Vec<_> = (0..ROUNDS).map(round).collect();
    let baseline = median(rounds.iter().map(|(baseline, _)| size / baseline));
    println!(
        "{size:.0} MB in {} files\nserde_yaml, parsing only, from memory: {baseline:.0} MB/s",
        texts.len()
    );
    for (index, command) in commands.iter().enumerate() {
        let over_rounds = |figure: &dyn Fn(f64, [f64; 2]) -> f64| {
            median(
                rounds
                    .iter()
                    .map(|(baseline, times)| figure(*baseline, times[index])),
            )
        };
        let speed = over_rounds(&|_, [one, _]| size / one);
        let ratio = over_rounds(&|baseline, [one, _]| baseline / one);
        let scaling = over_rounds(&|_, [one, two]| one / two);
        println!(
            "{command}: {speed:.0} MB/s, {ratio:.1} times serde_yaml; two threads {scaling:.2} times one"
        );
    }
}

fn memory(catalog: &Path, scratch: &Path) {
    (0..10).for_each(|copy| mirror(catalog, &scratch.join(copy.to_string())));
    let [single, tenfold] =
        [catalog, scratch].map(|path| peak_memory("plan --each -o json --jobs 2", path));
    println!("peak memory with two threads: {single}; on ten copies: {tenfold}");
}

fn single_bundles(catalog: &Path, scratch: &Path) {
    let annotations = files_under(catalog)
        .into_iter()
        .filter(|file| file.ends_with("metadata/annotations.yaml"));
    let roots = annotations.map(|file| file.ancestors().nth(2).unwrap().to_owned());
    let bundles: Vec<_> = roots.map(|root| (megabytes(&root), root)).collect();
    let (size, typical) = bundles
        .iter()
        .min_by(|a, b| (a.0 - 0.1).abs().total_cmp(&(b.0 - 0.1).abs()))
        .unwrap();
    println!(
        "a bundle of {:.0} KB, whole process: {:.1} ms",
        size * 1e3,
        time_command(101, "plan", typical) * 1e3
    );

    // Ten times the largest: its CRDs nine more times, under other names.
    let (size, largest) = bundles.iter().max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
    mirror(largest, scratch);
    for file in files_under(&largest.join("manifests")) {
        let text = fs::read_to_string(&file).unwrap_or_default();
        for copy in (1..10).filter(|_| text.contains("\nkind: CustomResourceDefinition")) {
            let name = format!("manifests/{copy}-{}", file.file_name().unwrap().display());
            fs::write(
                scratch.join(name),
                text.replacen("\n  name: ", &format!("\n  name: copy{copy}"), 1),
            )
            .unwrap();
        }
    }
    let [small, large] = [largest, scratch].map(|path| time_command(11, "plan -o json", path));
    println!(
        "{:.1} times the largest bundle ({size:.1} MB) takes {:.1} times as long",
        megabytes(scratch) / size,
        large / small
    );
}

fn main() {
    let catalog = PathBuf::from(
        std::env::args()
            .skip(1)
            .find(|argument| !argument.starts_with("--"))
            .unwrap_or("bundles".into()),
    );
    throughput(&catalog);
    memory(&catalog, tempfile::tempdir().unwrap().path());
    single_bundles(&catalog, tempfile::tempdir().unwrap().path());
}
