"""Training under `torchrun`, stopped and started again."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import torch

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/train_ddp.py"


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
def train(torchrun, words):
    """Runs the example for two epochs, of 7 steps on 2 ranks, and gives the samples of each."""

    def run(ranks, checkpoint, *flags):
        flags = ["--checkpoint", checkpoint, "--batch-size=4", "--save-every=3", *flags]
        epochs = [[], []]
        for step in map(json.loads, torchrun(ranks, EXAMPLE, words, *flags).splitlines()):
            epochs[step["epoch"]] += step["samples"]
        return epochs

    return run


def test_a_stopped_run_ends_with_the_weights_of_an_unbroken_one(train, tmp_path):
    unbroken, broken = tmp_path / "unbroken.pt", tmp_path / "broken.pt"
    assert list(map(sorted, train(2, unbroken))) == [list(range(53))] * 2
    # The work of steps 10 and 11 is lost.
    train(2, broken, "--stop-after=11")
    halfway = torch.load(broken)["model"]
    assert list(map(len, train(2, broken))) == [0, 53 - 2 * 8]

    expected, found = torch.load(unbroken)["model"], torch.load(broken)["model"]
    assert all(torch.equal(found[name], weights) for name, weights in expected.items())
    assert not any(torch.equal(halfway[name], weights) for name, weights in expected.items())


def test_three_ranks_see_what_two_had_left(train, tmp_path):
    before, _ = train(2, tmp_path / "run.pt", "--stop-after=3")
    after, next_epoch = train(3, tmp_path / "run.pt")
    assert len(before) == 3 * 8
    assert sorted(before + after) == sorted(next_epoch) == list(range(53))


def test_lightning_sets_the_epoch_and_resumes_the_loader(torchrun, words, tmp_path):
    def fit(*checkpoint):
        torchrun(2, Path(__file__).with_name("lightning_job.py"), words, *checkpoint)
        return [json.loads((tmp_path / f"rank-{rank}.json").read_text()) for rank in range(2)]

    unbroken = fit()
    for first, second in zip(*unbroken, strict=True):
        assert sorted(first + second) == list(range(53))
    assert fit("step=9.ckpt") == [[[], second_epoch[2 * 4 :]] for _, second_epoch in unbroken]
