//! Catalogs in saved images.

use std::process::Command;
use std::{fs, io};

use installplan::{Code, Error, Loader};
use serde_json::{Value, json};

use crate::support::catalogs::package_named;
use crate::support::images::{catalog_labels, digest, gzip, labelled_layout, tar};
use crate::support::{Scratch, children, command, files_of, finish, run};

fn packages(source: &str) -> Result<Vec<String>, Error> {
    let catalog = Loader::new().catalog(source)?;
    Ok(catalog.packages().map(ToString::to_string).collect())
}

/// The packages of an image with these layers, and its catalog at `/configs`.
fn packages_in(layers: &[Vec<u8>]) -> Result<Vec<String>, Error> {
    let scratch = Scratch::new();
    packages(&labelled_layout(
        &scratch,
        "image",
        layers,
        &catalog_labels("/configs"),
    ))
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, Error>, part: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.contains(part), "{error}");
}

/// The configuration and the manifest that `docker save` writes for layers named `0.tar` and so on.
fn docker_documents(diff_ids: &[String], labels: &Value) -> Vec<(String, Vec<u8>)> {
    let config =
        json!({"config": {"Labels": labels}, "rootfs": {"diff_ids": diff_ids}}).to_string();
    let config_name = digest(config.as_bytes());
    let layers: Vec<String> = (0..diff_ids.len())
        .map(|index| format!("{index}.tar"))
        .collect();
    let manifest = json!([{"Config": config_name, "RepoTags": ["catalog:v1"], "Layers": layers}]);
    vec![
        (config_name, config.into()),
        ("manifest.json".into(), manifest.to_string().into()),
    ]
}

fn docker_save(layers: &[Vec<u8>], labels: &Value) -> Vec<u8> {
    let mut files = Vec::new();
    for (index, layer) in layers.iter().enumerate() {
        files.push((format!("{index}.tar"), layer.clone()));
    }
    let diff_ids: Vec<String> = layers.iter().map(|layer| digest(layer)).collect();
    files.extend(docker_documents(&diff_ids, labels));
    tar(&files)
}

fn archive_of(layout: &str) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    builder.append_dir_all(".", layout).unwrap();
    builder.into_inner().unwrap()
}

#[test]
fn every_saved_form_gives_the_labelled_folder_and_nothing_else() {
    let scratch = Scratch::new();
    let layers = [
        tar(&[("bin/opm", "no catalog"), ("var/configs-old/x.json", "{")]),
        tar(&[
            ("./var/configs/a/catalog.json", package_named("a").as_str()),
            ("/var/configs/b.json", &package_named("b")),
            ("var/configs/a/README.md", "[not YAML"),
            ("var/configs/.indexignore", "*.md"),
        ]),
    ];
    let labels = catalog_labels("/var/configs/");
    let layout = labelled_layout(&scratch, "layout", &layers, &labels);
    let docker = docker_save(&layers, &labels);
    let docker_path = scratch.write("docker.tar", &docker);
    for source in [
        format!("oci:{layout}:v1"),
        format!("docker-archive:{docker_path}:catalog:v1"),
        scratch.write("oci.tar", archive_of(&layout)),
        scratch.write("docker.tgz", gzip(&docker)),
        layout,
    ] {
        assert_eq!(packages(&source).unwrap(), ["a", "b"], "{source}");
        assert_refused(Loader::new().bundles(&source), "it is a catalog");
    }
    let mut piped = command(["resolve", "--catalog", "-", "--package", "b"]);
    piped.stdin(fs::File::open(&docker_path).unwrap());
    finish(&mut piped).exits(0).says(&["b.v1.0.0"]);
    run(&format!("plan {docker_path}")).refuses(&["it is a catalog", "--catalog"]);
}

#[test]
fn upper_layers_replace_and_delete_files() {
    let lower = tar(&[
        ("configs/a.json", package_named("a")),
        ("configs/b.json", package_named("b")),
        ("configs/c/catalog.json", package_named("c")),
        ("configs/d/catalog.json", package_named("d")),
    ]);
    let upper = tar(&[
        ("configs/a.json", package_named("new")),
        ("configs/.wh.b.json", String::new()),
        ("configs/.wh.c", String::new()),
        ("configs/d/other.json", package_named("other")),
        ("configs/d/.wh..wh..opq", String::new()),
    ]);
    assert_eq!(
        packages_in(&[lower.clone(), upper]).unwrap(),
        ["new", "other"]
    );
    assert_refused(
        packages_in(&[lower, tar(&[(".wh.configs", "")])]),
        "no folder in it",
    );
}

#[test]
fn links_lead_anywhere_in_the_image_and_never_out_of_it() {
    let scratch = Scratch::new();
    let lower = tar(&[
        ("shared/a.json", package_named("a").as_str()),
        ("shared/b.json", &package_named("b")),
        ("data/b.json=", "shared/b.json"),
        ("data/a.json@", "../shared/a.json"),
        ("data/c.json", &package_named("c")),
    ]);
    let upper = tar(&[("configs@", "/data"), ("shared/b.json", "replaced")]);
    assert_eq!(
        packages_in(&[lower.clone(), upper.clone()]).unwrap(),
        ["a", "b", "c"]
    );

    let on_this_machine = scratch.write("x.json", package_named("x"));
    for target in [on_this_machine.as_str(), "x.json", "/shared", "../../../x"] {
        let mut layers = vec![
            lower.clone(),
            upper.clone(),
            tar(&[("data/x.json@", target)]),
        ];
        assert_refused(
            packages_in(&layers),
            "image/configs/x.json: error[unsafe-path]",
        );
        layers.push(tar(&[("data/.indexignore", "x.json")]));
        assert_eq!(packages_in(&layers).unwrap().len(), 3);
    }
    assert_refused(
        packages_in(&[tar(&[("configs/../../x", "")])]),
        "leaves the archive",
    );
}

#[test]
fn a_fault_is_reported_at_its_line_in_the_image() {
    let layer = tar(&[(
        "configs/a/catalog.json",
        package_named("a") + "{\"name\": \"x\"}\n",
    )]);
    assert_refused(packages_in(&[layer]), "image/configs/a/catalog.json:4:");
}

#[test]
fn a_changed_or_cut_image_is_refused() {
    let scratch = Scratch::new();
    let labels = catalog_labels("/configs");
    let layers = [tar(&[("configs/a.json", package_named("a"))])];
    let whole = docker_save(&layers, &labels);
    let mut changed = whole.clone();
    changed[memchr::memmem::find(&whole, b"bundle:1").unwrap() + 7] = b'2';
    assert_refused(
        packages(&scratch.write("changed.tar", changed)),
        "its digest is",
    );
    assert_refused(
        packages(&scratch.write("cut.tar", &whole[..1500])),
        "cut short",
    );

    let layout = labelled_layout(&scratch, "layout", &layers, &labels);
    let blob = digest(&gzip(&layers[0])).replace("sha256:", "layout/blobs/sha256/");
    scratch.write(&blob, gzip(&tar(&[("configs/a.json", package_named("b"))])));
    assert_refused(packages(&layout), "its digest is");
}

#[test]
fn a_header_of_any_length_is_not_kept_in_memory() {
    let mut builder = tar::Builder::new(Vec::new());
    let mut header = tar::Header::new_gnu();
    header.set_size(0);
    builder
        .append_data(&mut header, "x".repeat(2 << 20), io::empty())
        .unwrap();
    let error = packages_in(&[builder.into_inner().unwrap()]).unwrap_err();
    assert_eq!(error.findings()[0].code, Code::LimitExceeded, "{error}");
}

#[test]
fn what_is_no_catalog_image_gets_told_what_to_do() {
    let scratch = Scratch::new();
    let layers = [tar(&files_of("bundles/minimal"))];
    for (label, advice) in [
        (
            "operators.operatorframework.io.index.database.v1",
            "opm render",
        ),
        (
            "operators.operatorframework.io.bundle.package.v1",
            "is a bundle, not a catalog",
        ),
        ("other", "lacks the label"),
    ] {
        let layout = labelled_layout(&scratch, label, &layers, &json!({label: "x"}));
        assert_refused(packages(&layout), advice);
    }
    assert_refused(
        packages(&scratch.write("files.tar", &layers[0])),
        "unpack it",
    );
    let compressed = gzip(package_named("a").as_bytes());
    assert_refused(
        packages(&scratch.write("catalog.json.gz", compressed)),
        "decompress it",
    );

    let advice = "write docker://registry.invalid/catalog:v1";
    assert_refused(packages("registry.invalid/catalog:v1"), advice);
    assert_refused(Loader::new().bundles("registry.invalid/catalog:v1"), advice);
}

#[test]
fn an_image_may_be_larger_than_the_memory_and_than_any_bundle() {
    let scratch = Scratch::new();
    let layers = [
        tar(&[("cache", vec![0; 260 << 20])]),
        tar(&[("configs/a.json", package_named("a"))]),
    ];
    let image = scratch.write(
        "large.tar",
        docker_save(&layers, &catalog_labels("/configs")),
    );
    drop(layers);

    let temporary = Scratch::new();
    let script = format!("ulimit -d 200000; exec \"$0\" resolve --package a --catalog {image}");
    let mut capped = Command::new("sh");
    capped.args(["-c", &script, env!("CARGO_BIN_EXE_installplan")]);
    capped.env("TMPDIR", temporary.path(""));
    finish(&mut capped).exits(0).says(&["a.v1.0.0"]);
    assert!(children(temporary.path("")).is_empty());

    assert_refused(Loader::new().bundles(&image), "it is a catalog");
}
