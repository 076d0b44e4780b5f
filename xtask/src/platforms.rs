//! Cross-compilation: `cargo xtask test --arm` and `cargo xtask lint --platforms`.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::python::Environment;
use crate::shell::{cargo, command, output, run};

const ARM: &str = "aarch64-unknown-linux-gnu";
const ARM_COMPILER: &str = "aarch64-linux-gnu-gcc";
const ARM_EMULATOR: &str = "qemu-aarch64";
/// The folder in which Debian and Ubuntu install the C library for ARM.
const ARM_LIBRARIES: &str = "/usr/aarch64-linux-gnu";

/// The targets that are linted but not run. Between them they cover every `cfg` that a build for
/// x86-64 Linux leaves out.
const LINTED_TARGETS: [&str; 2] = ["x86_64-pc-windows-gnu", "aarch64-apple-darwin"];

/// Runs the Rust tests for 64-bit ARM Linux under QEMU. This tests the NEON kernels, and that each
/// seed gives the same results as on x86-64.
pub(crate) fn test_arm() -> Result<()> {
    require_standard_library(ARM)?;
    let is_installed = |program| command(program).arg("--version").output().is_ok();
    ensure!(
        is_installed(ARM_COMPILER) && is_installed(ARM_EMULATOR),
        "the ARM tests need `{ARM_COMPILER}` and `{ARM_EMULATOR}` on PATH: on Debian or Ubuntu, \
         run `apt install gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user`"
    );

    let runner = format!("{ARM_EMULATOR} -L {ARM_LIBRARIES}");
    let mut tests = cargo("test --workspace --exclude dataprep-py --exclude xtask --locked");
    tests.args(["--no-fail-fast", "--target", ARM]);
    tests.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", ARM_COMPILER);
    tests.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER", &runner);
    // The tests that start the `dataprep` command as a child process read this variable.
    tests.env("DATAPREP_TEST_RUNNER", &runner);
    run(&mut tests)
}

/// Runs clippy for Windows and macOS. Zig compiles the dependencies' C code for those targets.
pub(crate) fn lint() -> Result<()> {
    LINTED_TARGETS.into_iter().try_for_each(require_standard_library)?;
    let python = Environment::with("dist", &["cargo-zigbuild", "ziglang"])?;
    for target in LINTED_TARGETS {
        let mut clippy = python.program("cargo-zigbuild");
        clippy.args(["clippy", "--workspace", "--all-targets", "--locked", "--target", target]);
        run(clippy.args(["--", "--deny", "warnings"]))?;
    }
    Ok(())
}

/// Fails with instructions unless Rust's standard library for `target` is installed.
fn require_standard_library(target: &str) -> Result<()> {
    let folder = output(command("rustc").args(["--print", "target-libdir", "--target", target]))?;
    ensure!(
        Path::new(folder.trim()).is_dir(),
        "Rust's standard library for {target} is not installed: run `rustup target add {target}`"
    );
    Ok(())
}
