//! Python virtual environments under `target/python`, in which the tasks run their Python tools.
//! Packages are installed at the versions pinned in `xtask/python/constraints.txt`.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::shell::{command, root, run, target};

/// The folder of the Python package.
pub(crate) const PACKAGE: &str = "crates/dataprep-py";
const CONSTRAINTS: &str = "--constraint=xtask/python/constraints.txt";
/// The folder within a virtual environment that holds its executables.
const PROGRAMS: &str = if cfg!(windows) { "Scripts" } else { "bin" };
const SYSTEM_PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };

/// A Python virtual environment.
pub(crate) struct Environment {
    folder: PathBuf,
}

impl Environment {
    /// Creates the environment called `name` if it is missing, and installs `packages` in it.
    pub(crate) fn with(name: &str, packages: &[&str]) -> Result<Self> {
        let environment = Self { folder: target().join("python").join(name) };
        let uv = environment.folder.join(PROGRAMS).join("uv");
        if !uv.with_extension(std::env::consts::EXE_EXTENSION).exists() {
            run(command(SYSTEM_PYTHON).args(["-m", "venv"]).arg(&environment.folder))?;
            run(environment.module("pip install --quiet uv").arg(CONSTRAINTS))?;
        }
        run(environment.module("uv pip install --quiet").arg(CONSTRAINTS).args(packages))?;
        Ok(environment)
    }

    /// Installs `packages` without their dependencies.
    pub(crate) fn add_bare(&self, packages: &[&str]) -> Result<()> {
        run(self.module("uv pip install --quiet --no-deps").arg(CONSTRAINTS).args(packages))
    }

    /// Builds `dataprep_rs` with the Cargo `profile`, and installs it in editable mode. The
    /// environment must have maturin.
    pub(crate) fn add_dataprep(&self, profile: &str) -> Result<()> {
        let mut develop = self.module("maturin develop --uv --locked --profile");
        run(develop.arg(profile).current_dir(root().join(PACKAGE)))
    }

    /// A command that runs `python -m` in this environment. `arguments` are split at spaces.
    pub(crate) fn module(&self, arguments: &str) -> Command {
        let mut python = self.program("python");
        python.arg("-m").args(arguments.split(' '));
        python
    }

    /// A command that runs one of this environment's executables.
    pub(crate) fn program(&self, name: &str) -> Command {
        let programs = self.folder.join(PROGRAMS);
        let mut program = command(programs.join(name));
        // maturin refuses to run when both a virtual environment and a conda one are active.
        program.env("VIRTUAL_ENV", &self.folder).env_remove("CONDA_PREFIX");
        // maturin and cargo-zigbuild look for the `ziglang` package with this interpreter.
        program.env("CARGO_ZIGBUILD_PYTHON_PATH", programs.join("python"));
        program
    }
}
