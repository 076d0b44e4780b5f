//! Running the command as a user does.

#![allow(dead_code, reason = "each test uses its own share of it")]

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

/// The exit status, the standard output and the standard error.
pub(crate) fn outcome(command: &mut Command) -> (i32, String, String) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    (status.code().unwrap(), String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
}

/// The exit status, and the standard output if that is 0 or else the standard error.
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
