//! The `dataprep` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    dataprep_cli::run(std::env::args_os()).into()
}
