"""Training under `torchrun`, stopped and started again."""

import json
from pathlib import Path

import pytest
import torch

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/train_ddp.py"


@pytest.fixture
def train(torchrun, words):
    """Return a function that runs the training example and returns each epoch's samples.

    The example trains for two epochs, each of 7 steps on 2 ranks.
    """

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
    # The last checkpoint is at step 9, so steps 10 and 11 are repeated on resuming.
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
