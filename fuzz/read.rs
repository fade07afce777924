#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| handoff_lsp::fuzzing::read(input));
