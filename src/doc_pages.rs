//! Has rustdoc compile the Rust blocks of the README and the docs.
//!
//! On a page that is listed here, every other block must name its language, because rustdoc takes
//! a block without one to be Rust.

#[cfg(all(doctest, feature = "cluster"))]
#[doc = include_str!("../docs/embed-in-an-operator.md")]
struct EmbedInAnOperator;

#[test]
fn every_page_with_a_rust_block_is_compiled() {
    let mut pages = vec!["README.md".to_owned()];
    for entry in std::fs::read_dir("docs").unwrap() {
        pages.push(format!("docs/{}", entry.unwrap().file_name().display()));
    }
    let mut blocks = 0;
    for page in pages {
        let text = std::fs::read_to_string(&page).unwrap();
        for fence in text.lines().filter(|line| line.contains("```rust")) {
            let attribute = format!("#[doc = include_str!(\"../{page}\")]");
            let is_listed = include_str!("doc_pages.rs").contains(&attribute);
            assert!(is_listed, "add {attribute} to src/doc_pages.rs");
            assert!(!fence.contains("ignore"), "{page} has an ignored block");
            blocks += 1;
        }
    }
    assert!(blocks > 0, "no page has a Rust block");
}
