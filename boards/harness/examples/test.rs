//! `boards/run test [CHECK | TARGET]...`

fn main() -> std::process::ExitCode {
    tinytd_harness::run(&std::env::args().skip(1).collect::<Vec<_>>())
}
