//! `cargo xtask dist`: builds the files that a release uploads, into `target/dist`.

use std::env::consts::ARCH;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::python::{Environment, PACKAGE};
use crate::shell::{cargo, output, root, run, target};

/// The minor version of the oldest glibc, 2.28, that the Linux wheel runs on. Red Hat Enterprise
/// Linux 8 has that version, and many clusters run it.
const GLIBC_MINOR: u32 = 28;

/// Builds the crates, the Python source package, and a wheel for this machine's platform.
pub(crate) fn build() -> Result<()> {
    let dist = target().join("dist");
    empty_folder(&dist)?;
    package_crates(&dist)?;

    let python = Environment::with("dist", &["auditwheel", "maturin", "ziglang"])?;
    let maturin = |arguments: &str| {
        let mut maturin = python.module(&format!("maturin {arguments}"));
        run(maturin.arg("--out").arg(&dist).current_dir(root().join(PACKAGE)))
    };
    maturin("sdist")?;
    if cfg!(target_os = "linux") {
        // Zig can link against an older glibc than the one that this machine has.
        let policy = format!("manylinux_2_{GLIBC_MINOR}");
        maturin(&format!("build --release --locked --zig --compatibility {policy}"))?;
        files_in(&dist, "whl")?.iter().try_for_each(|wheel| audit(&python, wheel))?;
    } else {
        maturin("build --release --locked")?;
    }
    eprintln!("The release files are in {}", dist.display());
    Ok(())
}

/// Packages every published crate into `dist`. Cargo's own check would compile each once more, so
/// it is left to `cargo xtask test --installs`, which builds programs from these files.
fn package_crates(dist: &Path) -> Result<()> {
    // Cargo leaves the packages of earlier versions in this folder.
    let packages = target().join("package");
    empty_folder(&packages)?;
    let mut package = cargo("package --workspace --exclude dataprep-py --exclude xtask");
    run(package.args(["--locked", "--no-verify"]))?;
    for file in files_in(&packages, "crate")? {
        fs::copy(&file, dist.join(file.strip_prefix(&packages)?))?;
    }
    Ok(())
}

/// Fails unless auditwheel finds that `wheel` needs only what the manylinux policy allows.
fn audit(python: &Environment, wheel: &Path) -> Result<()> {
    let report = output(python.module("auditwheel show --json").arg(wheel))?;
    let report: Value = serde_json::from_str(&report).context("cannot read auditwheel's report")?;
    let tag = report["overall_tag"].as_str().context("auditwheel's report has no platform tag")?;
    ensure!(
        (0..=GLIBC_MINOR).any(|minor| tag == format!("manylinux_2_{minor}_{ARCH}")),
        "{wheel:?} should need manylinux_2_{GLIBC_MINOR} at most, but auditwheel finds {tag}"
    );
    eprintln!("auditwheel finds that the wheel is consistent with {tag}");
    Ok(())
}

/// Creates `folder`, deleting anything that it held.
fn empty_folder(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder).with_context(|| format!("cannot delete {folder:?}"))?;
    }
    fs::create_dir_all(folder).with_context(|| format!("cannot create {folder:?}"))
}

/// The files in `folder` that have the `extension`. It is an error if there are none.
fn files_in(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut files = entries.collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|found| found == extension));
    ensure!(!files.is_empty(), "the build left no .{extension} file in {folder:?}");
    Ok(files)
}
