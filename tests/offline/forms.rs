//! Archives, layouts and standard input. `tests/registry` has what needs other programs.

use crate::reading::capped;
use crate::support::images::{digest, gzip, layout, tar};
use crate::support::{Scratch, command, files_of, finish, run};

type Files = Vec<(String, Vec<u8>)>;

fn vault_under(prefix: &str) -> Files {
    files_of("bundles/vault")
        .into_iter()
        .map(|(name, bytes)| (format!("{prefix}{name}"), bytes))
        .collect()
}

fn vault_and(name: &str, content: &str) -> Files {
    [vault_under(""), vec![(name.to_owned(), content.into())]].concat()
}

#[test]
fn every_form_has_the_directorys_fingerprint() {
    let (scratch, expected) = (Scratch::new(), run("fingerprint bundles/vault").ok());
    let stray = "kind: Stray";
    let whiteouts = [
        tar(&[
            ("manifests/old.yaml", stray),
            ("metadata/old.yaml", stray),
            ("metadata/annotations.yaml", "broken: ["),
        ]),
        tar(&[
            vault_under("/"),
            vec![
                ("manifests/.wh..wh..opq".into(), vec![]),
                ("metadata/.wh.old.yaml".into(), vec![]),
            ],
        ]
        .concat()),
    ];
    let linked = [
        vault_under("real/"),
        vec![
            ("manifests@".into(), "real/manifests".into()),
            ("metadata@".into(), "/real/metadata".into()),
        ],
    ];
    let list = run("plan bundles/vault --steps reference").ok();
    let sources = [
        scratch.write("plain.tar", tar(&vault_under("./"))),
        scratch.write("folder.tgz", gzip(&tar(&vault_under("vault/")))),
        scratch.write("plain.yaml", run("configmap bundles/vault").ok()),
        scratch.write("list.yaml", list),
        layout(&scratch, "layers", &whiteouts),
        format!(
            "oci:{}:v1",
            layout(&scratch, "linked", &[tar(&linked.concat())])
        ),
    ];
    for source in &sources {
        assert_eq!(
            run(&format!("fingerprint {source}")).ok(),
            expected,
            "{source}"
        );
    }
    for piped in &sources[..4] {
        assert_eq!(
            finish(command(["fingerprint", "-"]).stdin(std::fs::File::open(piped).unwrap())).ok(),
            expected
        );
    }
}

#[test]
fn a_damaged_archive_is_never_read_in_part() {
    let (scratch, whole) = (Scratch::new(), tar(&vault_under("")));
    let mut flipped = gzip(&whole);
    let checksum = flipped.len() - 6;
    flipped[checksum] ^= 1;
    let cuts = (1..whole.len() / 512 - 1).map(|blocks| whole[..blocks * 512].to_vec());
    for bytes in cuts.chain([whole[..700].to_vec(), gzip(&whole)[..600].to_vec(), flipped]) {
        run(&format!("plan {}", scratch.write("cut.tar", bytes)))
            .refuses(&["cut.tar", "cut short or corrupt"]);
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
        run(&format!(
            "plan {}",
            scratch.write("a.tar", tar(&vault_and(name, content)))
        ))
        .refuses(&["leaves the archive"]);
    }
}

#[test]
fn a_bad_image_says_what_is_wrong() {
    let (scratch, layer) = (Scratch::new(), tar(&vault_under("")));
    run(&format!(
        "plan {}",
        layout(&scratch, "program", &[tar(&[("bin/manager", "")])])
    ))
    .refuses(&["not a bundle"]);
    let image = layout(&scratch, "image", std::slice::from_ref(&layer));
    run(&format!("plan oci:{image}:v2")).refuses(&["tags are [v1]"]);
    let blob = scratch.write(
        &format!("image/blobs/{}", digest(&gzip(&layer)).replace(':', "/")),
        gzip(&tar(&vault_and("manifests/a", ""))),
    );
    run(&format!("plan {image}")).refuses(&["its digest is"]);
    std::fs::remove_file(blob).unwrap();
    run(&format!("plan {image}")).refuses(&["lacks `blobs/"]);
}

#[test]
fn a_decompression_bomb_is_refused_within_the_memory_cap() {
    let header = |name: &str, size: u64| {
        let mut header = tar::Header::new_ustar();
        header.set_path(name).unwrap();
        header.set_size(size);
        header.set_cksum();
        gzip(header.as_bytes())
    };
    let (scratch, zeros) = (Scratch::new(), gzip(&[0; 1 << 20]));
    capped(&scratch.write(
        "one.tgz",
        [header("manifests/a", 4 << 30), zeros.repeat(100)].concat(),
    ))
    .refuses(&["64 MiB"]);
    capped(
        &scratch.write(
            "many.tgz",
            [header("a", 60 << 20), zeros.repeat(60)]
                .concat()
                .repeat(50),
        ),
    )
    .refuses(&["256 MiB"]);
}
