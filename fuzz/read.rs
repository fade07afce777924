#![no_main]

use std::{env, sync::LazyLock};

static PARSER: LazyLock<String> =
    LazyLock::new(|| env::var("FUZZ_PARSER").expect("fuzz/run sets FUZZ_PARSER"));

libfuzzer_sys::fuzz_target!(|input: &[u8]| handoff_lsp::fuzzing::read(&PARSER, input));
