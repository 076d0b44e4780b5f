//! Helpers that run the `dataprep` binary in a temporary folder.

#![allow(dead_code, reason = "each test binary uses only some of these items")]

use std::env;
use std::process::{Command, Output};

use tempfile::TempDir;

pub(crate) const PICTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/pictures");

/// The command line that starts `dataprep`. In a cross-compiled test it begins with the emulator
/// that `cargo xtask test --arm` names in `DATAPREP_TEST_RUNNER`, because Cargo applies its own
/// runner to the test but not to the test's child processes.
fn program() -> Vec<String> {
    let runner = env::var("DATAPREP_TEST_RUNNER").unwrap_or_default();
    runner.split_whitespace().chain([env!("CARGO_BIN_EXE_dataprep")]).map(String::from).collect()
}

/// Runs `dataprep` from a shell `script`, in which `"$@"` stands for the program.
pub(crate) fn in_shell(folder: &TempDir, script: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", script, "sh"]).args(program()).current_dir(folder);
    shell
}

pub(crate) fn command(folder: &TempDir, arguments: &str) -> Command {
    let program = program();
    let mut command = Command::new(&program[0]);
    command.args(&program[1..]);
    command.args(arguments.split(' ').map(|word| word.replace("PICTURES", PICTURES)));
    command.current_dir(folder).env_clear();
    command
}

/// Runs `command`, and returns its exit status, standard output and standard error.
pub(crate) fn outcome(command: &mut Command) -> (i32, String, String) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    (status.code().unwrap(), String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
}

/// Runs the command, and returns its exit status with its standard output on success, or with its
/// standard error on failure. The other stream must be empty.
pub(crate) fn dataprep(
    folder: &TempDir,
    arguments: &str,
    variables: &[(&str, &str)],
) -> (i32, String) {
    let (status, output, errors) =
        outcome(command(folder, arguments).envs(variables.iter().copied()));
    let (used, unused) = if status == 0 { (output, errors) } else { (errors, output) };
    assert_eq!(unused, "");
    (status, used)
}
