//! The entry point. The rest is a library only so that the fuzzer can call it.

fn main() -> std::process::ExitCode {
    handoff_lsp::main()
}
