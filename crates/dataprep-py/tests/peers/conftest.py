"""These tests need the real frameworks, which `cargo xtask test --peers` installs."""

import socket
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image


@pytest.fixture(autouse=True)
def _stay_on_this_machine(monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    monkeypatch.setenv("NO_ALBUMENTATIONS_UPDATE", "1")


@pytest.fixture
def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture
def torchrun(free_port, tmp_path):
    def run(ranks, *job):
        command = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={ranks}"]
        command += ["--master-addr=127.0.0.1", f"--master-port={free_port}", *job]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def words(tmp_path):
    """A list file of 53 noise images, giving each one's number as its label, and its size."""
    random = np.random.default_rng(0)
    lines = []
    for number in range(53):
        height, width = random.integers(20, 40), random.integers(20, 300)
        pixels = random.integers(0, 256, (height, width, 3), np.uint8)
        Image.fromarray(pixels).save(tmp_path / f"{number}.png")
        lines.append(f"{number}.png\t{number}\t{width}\t{height}\n")
    (tmp_path / "words.txt").write_text("".join(lines))
    return tmp_path / "words.txt"
