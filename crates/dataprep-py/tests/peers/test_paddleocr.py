"""Tests our sampler in PaddleOCR's own data set and loader, set up as the manual describes."""

import json
import re
import shutil
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import pytest

MANUAL = Path(__file__).resolve().parents[4] / "docs/recipes/text-recognition.md"
JOB = Path(__file__).with_name("paddleocr_job.py")


@pytest.fixture
def run_job(words, tmp_path):
    shutil.copytree(
        distribution("paddleocr").locate_file("paddleocr"), tmp_path, dirs_exist_ok=True
    )
    old, new = re.search(r"```diff\n-(.*)\n\+(.*)\n```", MANUAL.read_text("utf-8")).groups()
    imports = tmp_path / "ppocr/data/__init__.py"
    assert old in imports.read_text("utf-8")
    imports.write_text(imports.read_text("utf-8").replace(old, new), "utf-8")
    job = shutil.copy(JOB, tmp_path)

    def run(launcher, workers, ds_width):
        command = [sys.executable, *launcher, job, words, str(workers), str(ds_width)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stdout + done.stderr
        return [json.loads(file.read_text()) for file in sorted(tmp_path.glob("rank-*.json"))]

    return run


def check_epochs(ranks):
    """Check that each epoch is complete and the ranks agree, and return the image shapes seen."""
    for epoch in zip(*(rank["epochs"] for rank in ranks), strict=True):
        assert {len(batches) for batches in epoch} == {rank["len"] for rank in ranks}
        labels = [int(label) for batches in epoch for _, labels in batches for label in labels]
        assert sorted(labels) == list(range(53))
        for step in zip(*epoch, strict=True):
            assert len({tuple(shape[1:]) for shape, _ in step}) == 1
    first, second = ({frozenset(labels) for _, labels in epoch} for epoch in ranks[0]["epochs"])
    assert first != second
    return {tuple(shape[1:]) for shape, _ in ranks[0]["epochs"][0]}


@pytest.mark.parametrize("workers", [0, 2])
def test_every_sample_comes_once_at_the_scales(run_job, workers):
    assert check_epochs(run_job([], workers, False)) == {(3, 32, 320), (3, 48, 320), (3, 64, 320)}


def test_ranks_share_the_work_and_the_width_under_paddles_launcher(run_job, free_port):
    launcher = ["-m", "paddle.distributed.launch", "--nproc_per_node=2", "--host=127.0.0.1"]
    ranks = run_job([*launcher, f"--master=127.0.0.1:{free_port}"], 1, True)
    assert [rank["shard"] for rank in ranks] == [[0, 2], [1, 2]]
    assert [rank["paddle"] for rank in ranks] == [[0, 2], [1, 2]]
    widths = {width for _, _, width in check_epochs(ranks)}
    assert len(widths) > 3
    assert max(widths) <= 480
