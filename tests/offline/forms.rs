//! Archives, layouts and standard input. `tests/registry` has what needs other programs.

use crate::reading::capped;
use crate::support::images::{digest, gzip, layout, tar};
use crate::support::{Ran, Scratch, command, files_of, finish, run};

/// The paths and contents of an archive. A path that ends in `@` is a link to its content.
type Files = Vec<(String, Vec<u8>)>;

fn vault_under(prefix: &str) -> Files {
    files_of("bundles/vault")
        .into_iter()
        .map(|(name, bytes)| (format!("{prefix}{name}"), bytes))
        .collect()
}

fn vault_and(name: &str, content: &str) -> Files {
    let mut files = vault_under("");
    files.push((name.to_owned(), content.into()));
    files
}

/// Two layers, of which the upper one deletes or replaces everything in the lower one.
fn layers_with_whiteouts() -> [Vec<u8>; 2] {
    let lower = [
        ("manifests/old.yaml", "kind: Stray"),
        ("metadata/old.yaml", "kind: Stray"),
        ("metadata/annotations.yaml", "broken: ["),
    ];
    let mut upper = vault_under("/");
    upper.push(("manifests/.wh..wh..opq".into(), Vec::new()));
    upper.push(("metadata/.wh.old.yaml".into(), Vec::new()));
    [tar(&lower), tar(&upper)]
}

/// A layer whose two folders are a relative and an absolute link.
fn layer_with_links() -> Vec<u8> {
    let mut files = vault_under("real/");
    files.push(("manifests@".into(), "real/manifests".into()));
    files.push(("metadata@".into(), "/real/metadata".into()));
    tar(&files)
}

fn plan(source: &str) -> Ran {
    run(&format!("plan {source}"))
}

#[test]
fn every_form_has_the_directorys_fingerprint() {
    let scratch = Scratch::new();
    let expected = run("fingerprint bundles/vault").ok();
    let list = run("plan bundles/vault --steps reference").ok();
    let files = [
        scratch.write("plain.tar", tar(&vault_under("./"))),
        scratch.write("folder.tgz", gzip(&tar(&vault_under("vault/")))),
        scratch.write("plain.yaml", run("configmap bundles/vault").ok()),
        scratch.write("list.yaml", list),
    ];
    let layouts = [
        layout(&scratch, "layers", &layers_with_whiteouts()),
        format!(
            "oci:{}:v1",
            layout(&scratch, "linked", &[layer_with_links()])
        ),
    ];
    for source in files.iter().chain(&layouts) {
        let fingerprint = run(&format!("fingerprint {source}")).ok();
        assert_eq!(fingerprint, expected, "{source}");
    }
    for path in &files {
        let file = std::fs::File::open(path).unwrap();
        let fingerprint = finish(command(["fingerprint", "-"]).stdin(file)).ok();
        assert_eq!(fingerprint, expected, "{path} on standard input");
    }
}

#[test]
fn a_damaged_archive_is_never_read_in_part() {
    const BLOCK_SIZE: usize = 512;
    let whole = tar(&vault_under(""));
    let mut wrong_checksum = gzip(&whole);
    let checksum_at = wrong_checksum.len() - 6;
    wrong_checksum[checksum_at] ^= 1;

    let mut damaged = vec![
        whole[..700].to_vec(),
        gzip(&whole)[..600].to_vec(),
        wrong_checksum,
    ];
    for blocks in 1..whole.len() / BLOCK_SIZE - 1 {
        damaged.push(whole[..blocks * BLOCK_SIZE].to_vec());
    }
    let scratch = Scratch::new();
    for bytes in damaged {
        plan(&scratch.write("cut.tar", bytes)).refuses(&["cut.tar", "cut short or corrupt"]);
    }
}

#[test]
fn nothing_leaves_an_archive() {
    let scratch = Scratch::new();
    for (name, content) in [
        ("../up.yaml", ""),
        ("/etc/a.yaml", ""),
        ("manifests/a@", "../../up"),
        ("manifests/a@", "/etc/hostname"),
        ("manifests/a@", "a"),
    ] {
        let archive = scratch.write("a.tar", tar(&vault_and(name, content)));
        plan(&archive).refuses(&["leaves the archive"]);
    }
}

#[test]
fn a_bad_image_says_what_is_wrong() {
    let scratch = Scratch::new();
    let program = layout(&scratch, "program", &[tar(&[("bin/manager", "")])]);
    plan(&program).refuses(&["not a bundle"]);

    let layer = tar(&vault_under(""));
    let image = layout(&scratch, "image", std::slice::from_ref(&layer));
    plan(&format!("oci:{image}:v2")).refuses(&["tags are [v1]"]);

    let blob_name = format!("image/blobs/{}", digest(&gzip(&layer)).replace(':', "/"));
    let other_layer = tar(&vault_and("manifests/a", ""));
    let blob = scratch.write(&blob_name, gzip(&other_layer));
    plan(&image).refuses(&["its digest is"]);

    std::fs::remove_file(blob).unwrap();
    plan(&image).refuses(&["lacks `blobs/"]);
}

/// The gzipped header of a file that claims `size` bytes, and `mebibytes` of zeros after it.
fn gzipped_zeros(name: &str, size: u64, mebibytes: usize) -> Vec<u8> {
    let mut header = tar::Header::new_ustar();
    header.set_path(name).unwrap();
    header.set_size(size);
    header.set_cksum();
    let mut bytes = gzip(header.as_bytes());
    bytes.extend(gzip(&[0; 1 << 20]).repeat(mebibytes));
    bytes
}

#[test]
fn a_decompression_bomb_is_refused_within_the_memory_cap() {
    let scratch = Scratch::new();
    let one_huge_file = gzipped_zeros("manifests/a", 4 << 30, 100);
    capped(&scratch.write("one.tgz", one_huge_file)).refuses(&["64 MiB"]);
    let many_large_files = gzipped_zeros("a", 60 << 20, 60).repeat(50);
    capped(&scratch.write("many.tgz", many_large_files)).refuses(&["256 MiB"]);
}
