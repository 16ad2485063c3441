//! The `tinytd` command.

fn main() -> std::process::ExitCode {
    tinytd_runner::main()
}
