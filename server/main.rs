//! The program. The library is split from it only so that the fuzzer can call it.

fn main() -> std::process::ExitCode {
    handoff_lsp::main()
}
