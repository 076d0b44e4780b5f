import json
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from safetensors import safe_open

ROOT = Path(__file__).resolve().parents[3]


@pytest.fixture
def pictures():
    """A folder of two classes: three colour JPEGs and two grey PNGs."""
    folder = ROOT / "crates/dataprep-cli/pictures"
    # Tests pick these files by pattern, and would pass unnoticed if there were none.
    assert [len(list(folder.glob(it))) for it in ("color/*.jpg", "gray/*.png", "*/*")] == [3, 2, 5]
    return folder


@pytest.fixture
def cases():
    """Yields the settings and the arrays of each case in a file of `fixtures/`."""

    def read(name):
        with safe_open(ROOT / "fixtures" / name, "numpy") as file:
            names = [key.split(".") for key in file.keys()]  # noqa: SIM118 (it is no dict)
            listed = json.loads(file.metadata()["fixture"])["cases"]
            assert listed, f"{name} has no cases"
            for number, settings in enumerate(listed):
                own = [key for case, key in names if case == str(number)]
                yield settings, {key: file.get_tensor(f"{number}.{key}") for key in own}

    return read


@pytest.fixture
def run_python(tmp_path):
    """Run a program in a new process, check that it succeeds in time, and return its output."""

    def run(program):
        command = [sys.executable, "-c", textwrap.dedent(program)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run
