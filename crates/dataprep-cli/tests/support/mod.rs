//! Helpers that run the `dataprep` binary in a temporary folder.

#![allow(dead_code, reason = "each test binary uses only some of these items")]

use std::process::{Command, Output};

use tempfile::TempDir;

pub(crate) const PICTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/pictures");
pub(crate) const PROGRAM: &str = env!("CARGO_BIN_EXE_dataprep");

pub(crate) fn command(folder: &TempDir, arguments: &str) -> Command {
    let mut command = Command::new(PROGRAM);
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
