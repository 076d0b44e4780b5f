import copy
import pickle

import numpy as np
import pytest

import dataprep_rs as dp

# As in fixtures/sampling/pins/random_10.snap.
PINNED = [9, 5, 1, 4, 3, 7, 8, 2, 0, 6]


def test_orders_yield_plain_ints_in_the_pinned_order():
    sampler = dp.RandomSampler(range(10))
    first = sampler.indices()
    assert (first.dtype, sampler.epoch, len(sampler)) == (np.int64, 0, 10)
    assert [type(index) for index in dp.RandomSampler(3)] == [int] * 3
    assert list(sampler) == first.tolist() == PINNED
    assert list(sampler) == sampler.indices(1).tolist() != PINNED
    assert list(dp.SequentialSampler(np.int32(3))) == [0, 1, 2]
    assert list(dp.BatchSampler(dp.RandomSampler(0), 4)) == []


@pytest.mark.parametrize("wrap", [lambda order: order, lambda order: dp.BatchSampler(order, 2)])
def test_a_pass_takes_its_epoch_at_the_first_next(wrap):
    order = dp.RandomSampler(10)
    sampler = wrap(order)
    iter(sampler)
    steps = iter(sampler)
    assert sampler.epoch == 0
    order.set_epoch(5)
    assert np.ravel(next(steps))[0] == order.indices(5)[0]
    assert sampler.epoch == order.epoch == 6


def test_peeking_on_one_of_several_ranks_needs_set_epoch():
    sampler = dp.BatchSampler(dp.RandomSampler(12), 2, shard=dp.Shard(0, 2))
    next(iter(sampler))
    with pytest.raises(RuntimeError, match=r"left 2 step.*set_epoch"):
        next(iter(sampler))
    sampler.set_epoch(0)
    steps = iter(sampler)
    assert len([next(steps) for _ in range(len(sampler))]) == len(list(sampler)) == 3


def test_batches_tell_their_size_and_their_repeats():
    sampler = dp.MultiScaleSampler(
        dp.SequentialSampler(7), [(33, 64), 64], 4, constant_pixels=True, multiple_of=8, tail="pad"
    )
    batches = [pickle.loads(pickle.dumps(batch)) for batch in sampler]
    assert batches == [[0, 1, 2, 3], [4, 5], [6, 0, 1, 2]]
    assert [(it.size, it.repeats) for it in batches] == [
        ((32, 64), 0),
        ((64, 64), 0),
        ((32, 64), 3),
    ]


@pytest.mark.parametrize("duplicate", [lambda it: pickle.loads(pickle.dumps(it)), copy.deepcopy])
def test_a_copy_goes_on_as_the_original_does(duplicate):
    order = dp.RandomSampler(30, seed=2**64 - 1)
    sampler = dp.MultiScaleSampler(order, iter([8, 16]), 4, shard=dp.Shard(1, 2))
    list(sampler)
    other_order, other = duplicate((order, sampler))
    assert list(other) == list(sampler)
    assert other_order.epoch == order.epoch == 2


def test_repr_is_the_call():
    text = "BatchSampler(RandomSampler(5, seed=1), 2, shard=Shard(0, 2), tail='drop')"
    assert repr(eval(text, vars(dp))) == text


def test_shard_from_env(monkeypatch):
    monkeypatch.setenv("RANK", "3")
    monkeypatch.setenv("WORLD_SIZE", "4")
    assert dp.Shard.from_env() == dp.Shard(3, 4)


ORDER = dp.SequentialSampler(5)


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda: dp.RandomSampler(-1), ValueError, "n must be .* not -1"),
        (lambda: dp.RandomSampler("photos"), TypeError, "n must be .* not 'photos'"),
        (lambda: dp.RandomSampler(5, seed=2**64), ValueError, "seed must be .* not 1844"),
        (lambda: dp.RandomSampler(10**18).indices(), MemoryError, "no memory"),
        (lambda: ORDER.set_epoch(1.5), TypeError, "epoch must be .* not 1.5"),
        (lambda: dp.RandomSampler(2**63), ValueError, "n must be .* below 2"),
        (lambda: dp.BatchSampler(ORDER, 2, shard=(0, 2)), TypeError, "shard must be a Shard"),
        (lambda: dp.Shard(2, 2), ValueError, "rank 2 is out of range"),
        (lambda: dp.BatchSampler(range(5), 2), TypeError, "sampler must be"),
        (lambda: dp.BatchSampler(ORDER, 0), ValueError, "batch_size must be .* not 0"),
        (lambda: dp.BatchSampler(ORDER, 2, tail="full"), ValueError, 'tail must be .* not "full"'),
        (lambda: dp.BatchSampler(ORDER, 1, shard=dp.Shard(0, 2)), ValueError, '"uneven"'),
        (lambda: dp.MultiScaleSampler(ORDER, 224, 2), TypeError, "sizes must be a list"),
        (lambda: dp.MultiScaleSampler(ORDER, [8, (8, -8)], 2), ValueError, r"sizes\[1\]"),
    ],
)
def test_bad_arguments_are_named(call, kind, message):
    with pytest.raises(kind, match=message):
        call()
