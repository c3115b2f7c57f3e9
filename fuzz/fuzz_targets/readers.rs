//! The fast YAML reader must decline, or agree with the full one. Neither may panic.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    installplan::readers_agree(bytes);
});
