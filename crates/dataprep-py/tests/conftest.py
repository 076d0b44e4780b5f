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
    return ROOT / "crates/dataprep-cli/pictures"


@pytest.fixture
def cases():
    """Yields the settings and the arrays of each case in a file of `fixtures/`."""

    def read(name):
        with safe_open(ROOT / "fixtures" / name, "numpy") as file:
            names = [key.split(".") for key in file.keys()]  # noqa: SIM118 (it is no dict)
            for number, settings in enumerate(json.loads(file.metadata()["fixture"])["cases"]):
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
