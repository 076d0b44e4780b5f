"""The last commit, installed outside the checkout in each way that users do.

Most of these are release builds, so `cargo xtask test --installs` takes about 10 minutes.
"""

import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
import tomllib

ROOT = Path(__file__).resolve().parents[4]
CRATES = [
    "image-size",
    "dataprep-sampling",
    "batch-structure",
    "resample-ops",
    "image-decode",
    "image-dataset",
    "dataprep-augment",
    "batch-loader",
]


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def readme_sample(language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)[1]


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    run("git", "clone", "--quiet", ROOT, ".", cwd=folder)
    return folder


@pytest.fixture
def home(pictures, tmp_path, tmp_path_factory, monkeypatch):
    """A user's folder, with photos."""
    shutil.copytree(pictures, tmp_path / "photos")
    # Other people's crates are then built only once.
    monkeypatch.setenv("CARGO_TARGET_DIR", str(tmp_path_factory.getbasetemp() / "target"))
    return tmp_path


def check_command(command, home):
    run(command, "batches", "photos", "--out", "batches", cwd=home)
    [batch] = home.glob("batches/*.safetensors")
    assert "image: float32 [5, 3, 224, 224]" in run(command, "inspect", batch, cwd=home)


def check_package(source, home):
    run(sys.executable, "-m", "venv", "env", cwd=home)
    run("env/bin/pip", "install", "--quiet", source, cwd=home)
    assert "(5, 3, 224, 224)" in run("env/bin/python", "-c", readme_sample("python"), cwd=home)
    check_command("env/bin/dataprep", home)


def test_the_readmes_first_command(clone, home):
    run("sh", "-c", readme_sample("sh").splitlines()[0], cwd=clone)
    assert (clone / "batches/preview.png").exists()


def test_a_wheel(clone, home):
    build = [sys.executable, "-m", "maturin", "build", "--release", "--out", home]
    run(*build, cwd=clone / "crates/dataprep-py")
    [wheel] = home.glob("dataprep_rs-*-cp310-abi3-*.whl")
    check_package(wheel, home)


def test_pip_from_git(clone, home):
    check_package(f"git+{clone.as_uri()}#subdirectory=crates/dataprep-py", home)


def test_cargo_from_git(clone, home):
    run("cargo", "install", "--git", clone.as_uri(), "--root", ".", "dataprep-cli", cwd=home)
    check_command("bin/dataprep", home)


@pytest.fixture(scope="module")
def packages(clone):
    """The folder of each crate, as a registry would serve it."""
    names = [*CRATES, "dataprep"]
    flags = [f"--package={name}" for name in names]
    run("cargo", "package", "--no-verify", "--target-dir=packed", *flags, cwd=clone)
    folder = clone.with_name("packages")
    for archive in clone.glob("packed/package/*.crate"):
        with tarfile.open(archive) as files:
            files.extractall(folder, filter="data")
    return {name: next(folder.glob(f"{name}-[0-9]*")) for name in names}


@pytest.mark.parametrize(
    ("crate", "example", "others", "line"),
    [
        ("dataprep", "readme", [], "(5, 3, 224, 224) ["),
        ("dataprep-sampling", "sample", [], "Eight ranks would finish"),
        ("batch-structure", "flatten", ["ndarray"], "with shape [2]"),
        ("resample-ops", "resample", ["ndarray"], "(224, 224, 3) at level 30"),
    ],
)
def test_a_new_project(crate, example, others, line, packages, home):
    run("cargo", "init", "--name=mine", "--vcs=none", cwd=home)
    shutil.copy(packages[crate] / f"examples/{example}.rs", home / "src/main.rs")
    with (home / "Cargo.toml").open("a") as manifest:
        manifest.writelines(f'{name} = "*"\n' for name in [crate, *others])
        manifest.write("[patch.crates-io]\n")
        manifest.writelines(f'{name} = {{ path = "{path}" }}\n' for name, path in packages.items())
    assert line in run("cargo", "run", "--quiet", cwd=home)

    built = {it["name"] for it in tomllib.loads((home / "Cargo.lock").read_text())["package"]}
    assert built & {*packages} == ({*packages} if crate == "dataprep" else {crate})
