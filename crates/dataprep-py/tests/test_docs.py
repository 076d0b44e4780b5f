"""The samples in the README and the manual run, and their assertions hold."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
BLOCKS = [
    (page.name, language, code)
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for language, code in re.findall(r"```(.*)\n((?s:.*?))```", page.read_text("utf-8"))
]


def samples(wanted):
    # Cargo's two commands are run by tests/installs and by .ci/run.
    found = [
        pytest.param(code, id=page)
        for page, language, code in BLOCKS
        if language == wanted and not code.startswith("cargo ")
    ]
    return pytest.mark.parametrize("code", found)


@pytest.fixture(autouse=True)
def _data(pictures, tmp_path):
    shutil.copytree(pictures, tmp_path / "photos")
    shutil.copytree(pictures / "gray", tmp_path / "words")
    (tmp_path / "words/labels.txt").write_text("brick.png\tbrick\ntext.png\ttext\n" * 3)


def test_no_sample_is_passed_over():
    # tests/peers applies the diff. Text and JSON are not programs.
    assert {language for _, language, _ in BLOCKS} == {
        "python",
        "sh",
        "rust",
        "diff",
        "text",
        "json",
    }


@samples("python")
def test_python(code, run_python):
    optional = "PIL|torch|timm|lightning|accelerate|transformers|datasets|lmdb|fsspec"
    for module in re.findall(rf"^(?:import|from) ({optional})", code, re.MULTILINE):
        pytest.importorskip(module)
    assert run_python(code + "print('reached the end')").endswith("reached the end")


@samples("sh")
def test_shell(code, tmp_path):
    if "torchrun" in code:
        pytest.importorskip("torch")
        shutil.copy(ROOT / "crates/dataprep-py/examples/train_ddp.py", tmp_path)
    programs = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": programs, "GLOO_SOCKET_IFNAME": "lo"}
    subprocess.run(["sh", "-e", "-c", code], cwd=tmp_path, env=environment, check=True, timeout=300)


@samples("rust")
def test_rust(code, tmp_path):
    """Each is an example, word for word."""
    [example] = (it for it in ROOT.glob("crates/*/examples/*.rs") if code in it.read_text("utf-8"))
    command = ["cargo", "run", "--quiet", "--locked", "--example", example.stem]
    subprocess.run([*command, "--manifest-path", ROOT / "Cargo.toml"], cwd=tmp_path, check=True)
