//! Development tasks for this repository, run as `cargo xtask TASK`.

mod bench;
mod dist;
mod fixtures;
mod platforms;
mod python;
mod shell;
mod test;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use python::Environment;
use shell::{cargo, run};

/// Development tasks. Each creates the Python virtual environment that it needs, under target/.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run the Rust tests, the examples and the Python tests
    Test {
        /// Instead, run the Python tests with PyTorch, Paddle and PaddleOCR, which take several GB
        #[arg(long)]
        peers: bool,
        /// Instead, install the last commit in every way that users do, and run each installation
        #[arg(long, conflicts_with = "peers")]
        installs: bool,
        /// Instead, run the Rust tests for 64-bit ARM Linux under QEMU
        #[arg(long, conflicts_with_all = ["peers", "installs"])]
        arm: bool,
    },
    /// Run rustfmt, clippy, rustdoc, ruff and mypy, with warnings denied
    Lint {
        /// Instead, run clippy for Windows and macOS
        #[arg(long)]
        platforms: bool,
    },
    /// Build a wheel, a Python source package and the packaged crates into target/dist
    Dist,
    /// Regenerate the expected values in fixtures/ with Pillow, PyTorch and the other references
    Fixtures {
        /// Regenerate only this crate's fixtures
        group: Option<fixtures::Group>,
        /// Write nothing, and fail if any fixture is missing or stale
        #[arg(long)]
        check: bool,
    },
    /// Benchmark a release build against other libraries, and print docs/performance.md's tables
    Bench {
        /// Run only this suite of benchmarks
        suite: Option<bench::Suite>,
        /// Options for the suite: --only TEXT, --seed N, --threads N, --photos FOLDER or --words LIST
        #[arg(last = true)]
        options: Vec<OsString>,
    },
}

fn main() -> ExitCode {
    let result = match Task::parse() {
        Task::Test { peers: true, .. } => test::with_peers(),
        Task::Test { installs: true, .. } => test::installs(),
        Task::Test { arm: true, .. } => platforms::test_arm(),
        Task::Test { .. } => test::without_peers(),
        Task::Lint { platforms: true } => platforms::lint(),
        Task::Lint { .. } => lint(),
        Task::Dist => dist::build(),
        Task::Fixtures { group, check } => fixtures::update(group, check),
        Task::Bench { suite, options } => bench::race(suite, &options),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// Runs every formatter, linter and type checker, without changing any file.
fn lint() -> Result<()> {
    run(&mut cargo("fmt --all --check"))?;
    run(&mut cargo("clippy --workspace --all-targets --locked -- --deny warnings"))?;
    let mut rustdoc = cargo("doc --workspace --no-deps --document-private-items --locked");
    run(rustdoc.env("RUSTDOCFLAGS", "--deny warnings"))?;

    let python = Environment::with("lint", &["mypy", "numpy", "ruff"])?;
    run(&mut python.module("ruff check"))?;
    run(&mut python.module("ruff format --check"))?;
    run(&mut python.module("mypy"))
}
