//! Helpers that run external programs from the root of the workspace.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// The root folder of the workspace.
pub(crate) fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// Cargo's target folder.
pub(crate) fn target() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// A command that runs `program` in the root of the workspace.
pub(crate) fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(root());
    command
}

/// A Cargo command. `arguments` are split at spaces.
pub(crate) fn cargo(arguments: &str) -> Command {
    let mut command = command(env::var_os("CARGO").unwrap_or("cargo".into()));
    command.args(arguments.split(' '));
    command
}

/// Prints the command line, runs it, and fails unless it exits successfully.
pub(crate) fn run(command: &mut Command) -> Result<()> {
    execute(command.stdout(Stdio::inherit())).map(drop)
}

/// Like [`run`], but returns the standard output instead of showing it.
pub(crate) fn output(command: &mut Command) -> Result<String> {
    Ok(String::from_utf8(execute(command.stdout(Stdio::piped()))?)?)
}

/// Runs `command`, and returns its standard output if that is a pipe.
fn execute(command: &mut Command) -> Result<Vec<u8>> {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    let line = words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ");
    eprintln!("$ {line}");
    let child = command.spawn().with_context(|| format!("cannot start `{line}`"))?;
    let finished = child.wait_with_output()?;
    ensure!(finished.status.success(), "`{line}` failed with {}", finished.status);
    Ok(finished.stdout)
}
