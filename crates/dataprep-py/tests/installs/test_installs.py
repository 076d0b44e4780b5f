"""Installs the last commit outside the checkout in each way that users do, and runs it.

`cargo xtask test --installs` runs these tests. They clone the repository, so they do not see
uncommitted changes.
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
LIBRARIES = {
    "batch-loader",
    "batch-structure",
    "dataprep",
    "dataprep-augment",
    "dataprep-sampling",
    "image-dataset",
    "image-decode",
    "image-size",
    "resample-ops",
}
PYTHON_PROGRAM = """
import dataprep_rs as dp

data = dp.ImageDataset("photos")
batches = dp.BatchSampler(dp.RandomSampler(data), 64)
for batch in dp.Loader(data, batches, dp.recipe("deit")):
    print(batch["image"].shape)
"""


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(scope="module", autouse=True)
def target(tmp_path_factory):
    """One Cargo target folder for all tests, so that they share the compiled dependencies."""
    folder = tmp_path_factory.mktemp("target")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CARGO_TARGET_DIR", str(folder))
        # No crate is edited between builds, so incremental caches would only fill the disk.
        patch.setenv("CARGO_INCREMENTAL", "0")
        yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A fresh clone of the repository."""
    folder = tmp_path_factory.mktemp("clone")
    run("git", "clone", "--quiet", ROOT, ".", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def dist(clone, target):
    """The folder of the files that a release would upload."""
    run("cargo", "xtask", "dist", cwd=clone)
    return target / "dist"


@pytest.fixture(scope="module")
def crates(dist, tmp_path_factory):
    """The folder of each packaged crate by name, unpacked as Cargo would unpack a download."""
    folder = tmp_path_factory.mktemp("crates")
    for archive in dist.glob("*.crate"):
        with tarfile.open(archive) as files:
            files.extractall(folder, filter="data")
    found = {re.sub(r"-\d+\.\d+\..*", "", path.name): path for path in folder.iterdir()}
    assert found.keys() == {*LIBRARIES, "dataprep-cli"}
    return found


@pytest.fixture
def home(pictures, tmp_path, monkeypatch):
    """A user's working folder, with images in `photos`."""
    shutil.copytree(pictures, tmp_path / "photos")
    # An optimised build takes several minutes, and the wheel already tests one. Pytest sets up
    # module fixtures first, so these settings do not reach `dist`.
    monkeypatch.setenv("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0")
    monkeypatch.setenv("CARGO_PROFILE_RELEASE_LTO", "false")
    return tmp_path


def check_command(command, home):
    run(command, "batches", "photos", "--recipe", "imagenet-eval", "--out", "batches", cwd=home)
    [batch] = home.glob("batches/*.safetensors")
    assert "image: float32 [5, 3, 224, 224]" in run(command, "inspect", batch, cwd=home)


def check_python_package(source, home):
    """Install `source` with pip, and run a recipe from Python and from the command."""
    run(sys.executable, "-m", "venv", "env", cwd=home)
    run("env/bin/pip", "install", "--quiet", source, cwd=home)
    assert "(5, 3, 224, 224)" in run("env/bin/python", "-c", PYTHON_PROGRAM, cwd=home)
    check_command("env/bin/dataprep", home)


def run_new_project(example, dependencies, crates, home):
    """Run `example` as the main program of a new Cargo project, against the packaged crates.

    Returns its output, and the names of all the crates that the project depends on.
    """
    run("cargo", "init", "--name=mine", "--vcs=none", cwd=home)
    shutil.copy(example, home / "src/main.rs")
    patches = [f'{name} = {{ path = "{crates[name]}" }}' for name in sorted(LIBRARIES)]
    with (home / "Cargo.toml").open("a") as manifest:
        print(*dependencies, "[patch.crates-io]", *patches, sep="\n", file=manifest)
    output = run("cargo", "run", "--quiet", cwd=home)
    lock_file = tomllib.loads((home / "Cargo.lock").read_text())
    return output, {package["name"] for package in lock_file["package"]}


def test_the_wheel(dist, home):
    platform = "manylinux_2_28_" if sys.platform == "linux" else ""
    [wheel] = dist.glob(f"dataprep_rs-*-cp310-abi3-{platform}*.whl")
    check_python_package(wheel, home)


def test_the_source_package(dist, home):
    [source_package] = dist.glob("dataprep_rs-*.tar.gz")
    check_python_package(source_package, home)


def test_pip_install_from_git(clone, home):
    check_python_package(f"git+{clone.as_uri()}#subdirectory=crates/dataprep-py", home)


def test_cargo_install_from_git(clone, home):
    run("cargo", "install", "--git", clone.as_uri(), "--root", ".", "dataprep-cli", cwd=home)
    check_command("bin/dataprep", home)


@pytest.mark.usefixtures("home")
def test_the_readmes_cargo_run_command(clone):
    [command] = re.findall("^cargo run .*", (clone / "README.md").read_text("utf-8"), re.M)
    run("sh", "-c", command, cwd=clone)
    assert (clone / "batches/preview.png").exists()


@pytest.mark.parametrize(
    ("crate", "example", "others", "line", "expected_crates"),
    [
        ("dataprep", "load", [], "(5, 3, 224, 224) [", LIBRARIES),
        ("dataprep-sampling", "sample", [], "Eight ranks would finish", {"image-size"}),
        ("batch-structure", "flatten", ["ndarray"], "with shape [2]", set()),
        ("resample-ops", "resample", ["ndarray"], "(224, 224, 3) at level 30", {"image-size"}),
    ],
)
def test_a_project_that_uses_one_crate(crate, example, others, line, expected_crates, crates, home):
    dependencies = [f'{name} = "*"' for name in [crate, *others]]
    program = crates[crate] / f"examples/{example}.rs"
    output, used = run_new_project(program, dependencies, crates, home)
    assert line in output
    assert used & LIBRARIES == {crate, *expected_crates}


def test_a_project_without_a_c_compiler(crates, home, monkeypatch):
    monkeypatch.setenv("CC", "false")
    dependencies = ['dataprep = { version = "*", default-features = false }']
    program = crates["dataprep"] / "examples/load.rs"
    output, used = run_new_project(program, dependencies, crates, home)
    assert "(5, 3, 224, 224) [" in output
    assert "libwebp-sys" not in used


@pytest.mark.parametrize("framework", ["candle", "ort"])
def test_the_framework_examples_compile(framework, clone):
    run("cargo", "check", cwd=clone / "examples" / framework)
