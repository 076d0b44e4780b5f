import json
import pickle
from itertools import islice

import numpy as np
import pytest

import dataprep_rs as dp

N = 61
LENGTHS = np.arange(N) % 7 + 1
BATCHES = {
    "fixed": lambda **it: dp.BatchSampler(dp.RandomSampler(N), 4, **it),
    "tokens": lambda **it: dp.TokenBatchSampler(dp.RandomSampler(N), LENGTHS, 14, **it),
    "scales": lambda **it: dp.MultiScaleSampler(dp.RandomSampler(N), [8, 16], 4, **it),
    "groups": lambda **it: dp.MultiScaleSampler(
        dp.RandomSampler(N), [(8, 64)], 4, aspect_ratios=LENGTHS, **it
    ),
}
SAMPLERS = BATCHES | {
    "random": lambda: dp.RandomSampler(N, stream="torch"),
    "sorted": lambda: dp.SortedSampler(dp.WeightedSampler(LENGTHS), 8, LENGTHS),
}
each_sampler = pytest.mark.parametrize("make", SAMPLERS.values(), ids=SAMPLERS)


def epoch_of(make, epoch):
    sampler = make()
    sampler.set_epoch(epoch)
    return list(sampler)


def stopped(make, steps):
    """Return the state after `steps` of epoch 3, having read ahead to the end as a loader does."""
    sampler = make()
    sampler.set_epoch(3)
    list(sampler)
    return json.loads(json.dumps(sampler.checkpoint(steps), sort_keys=True))


@each_sampler
def test_the_next_pass_is_what_was_left(make):
    whole, sampler = epoch_of(make, 3), make()
    sampler.resume(stopped(make, 5))
    sampler = pickle.loads(pickle.dumps(sampler))
    sampler.set_epoch(3)
    assert (sampler.epoch, len(sampler), sampler.checkpoint(0)) == (3, len(whole), stopped(make, 5))
    assert list(sampler) == whole[5:]
    assert sampler.checkpoint(2) == stopped(make, 7)
    assert list(sampler) == epoch_of(make, 4)


@each_sampler
def test_a_finished_epoch_is_not_repeated(make):
    state, sampler = stopped(make, len(epoch_of(make, 3))), make()
    sampler.resume(state)
    assert sampler.epoch == 4
    assert list(sampler) == epoch_of(make, 4)
    sampler.resume(state)
    sampler.set_epoch(3)
    assert (list(sampler), sampler.epoch) == ([], 4)


@each_sampler
def test_another_epoch_starts_anew(make):
    sampler = make()
    sampler.resume(stopped(make, 5))
    sampler.set_epoch(2)
    sampler.set_epoch(3)
    assert list(sampler) == epoch_of(make, 3)


@each_sampler
def test_no_steps_after_set_epoch_are_the_start_of_that_epoch(make):
    sampler = make()
    list(sampler)
    sampler.set_epoch(3)
    assert sampler.checkpoint(0) == stopped(make, 0)
    assert sampler.checkpoint(1)["epoch"] == 0


@each_sampler
@pytest.mark.parametrize("steps", [0, 5, None])
def test_an_iterator_goes_on_as_the_saved_one(make, steps):
    sampler, other = make(), make()
    sampler.set_epoch(3)
    saved, restored = iter(sampler), iter(other)
    list(islice(saved, steps))
    next(restored)
    restored.load_state_dict(saved.state_dict())
    assert restored.state_dict() == saved.state_dict()
    assert list(restored) == list(saved)
    assert list(other) == epoch_of(make, 4)
    assert not hasattr(sampler, "state_dict")


@pytest.mark.parametrize("make", BATCHES.values(), ids=BATCHES)
def test_the_world_size_may_change_within_an_epoch(make):
    state, seen = make().checkpoint(0), []
    for world_size, steps in [(2, 2), (3, 1), (1, 2), (4, None)]:
        states = []
        for rank in range(world_size):
            sampler = make(shard=dp.Shard(rank, world_size))
            next(iter(sampler))
            sampler.resume(state)
            batches = list(islice(sampler, steps))
            seen += [index for batch in batches for index in batch]
            states.append(sampler.checkpoint(len(batches)))
        state = states[0]
        assert states == [state] * world_size
    assert sorted(seen) == list(range(N))


def test_a_resumed_order_passes_its_position_to_its_batches():
    order = dp.SequentialSampler(7)
    list(order)
    order.resume(order.checkpoint(3))
    assert list(dp.BatchSampler(order, 2)) == [[3, 4], [5, 6]]


def test_a_loader_follows_its_resumed_sampler(pictures):
    sampler = dp.BatchSampler(dp.SequentialSampler(5), 2)
    loader = dp.Loader(dp.ImageDataset(pictures), sampler, dp.Transform(8))
    next(iter(loader))
    sampler.resume(sampler.checkpoint(1))
    assert [batch["index"].tolist() for batch in loader] == [[2, 3], [4]]


STATE = stopped(BATCHES["fixed"], 5)


@pytest.mark.parametrize(
    ("state", "kind", "message"),
    [
        (json.dumps(STATE), TypeError, "state must be a dict"),
        ({}, ValueError, "cannot read the state: missing field"),
        (STATE | {"epoch": 2}, ValueError, "damaged"),
        (STATE | {"legs": [[1]]}, ValueError, "cannot read the state"),
        (STATE | {"epoch": object()}, ValueError, "cannot read the state"),
        (STATE | {"version": 2, "legs": "another format"}, ValueError, "format version 2"),
        (STATE | {"legs": [[1, 1, "\x1b[2J", 1]]}, ValueError, r"variant `\\u\{1b\}"),
        (dp.RandomSampler(N, seed=1).checkpoint(0), ValueError, "seed was 1 and is 0"),
    ],
)
def test_bad_states_are_refused_and_change_nothing(state, kind, message):
    sampler = BATCHES["fixed"]()
    with pytest.raises(kind, match=message):
        sampler.resume(state)
    assert list(sampler) == epoch_of(BATCHES["fixed"], 0)


def test_more_steps_than_were_yielded_are_refused():
    sampler = BATCHES["fixed"]()
    list(islice(sampler, 2))
    with pytest.raises(ValueError, match=r"only 2 steps .* not 3"):
        sampler.checkpoint(3)
    with pytest.raises(ValueError, match=r"steps must be .* not -1"):
        sampler.checkpoint(-1)


@pytest.mark.parametrize("steps", [0, 1])
def test_an_order_cannot_checkpoint_its_batch_samplers_pass(steps):
    order = dp.RandomSampler(N)
    next(iter(dp.BatchSampler(order, 4)))
    with pytest.raises(ValueError, match="call checkpoint on that"):
        order.checkpoint(steps)
    order.set_epoch(1)
    assert order.checkpoint(0)["epoch"] == 1


@each_sampler
def test_set_epoch_0_does_not_undo_a_resume(make):
    sampler = make()
    sampler.resume(stopped(make, 5))
    sampler.set_epoch(0)
    with pytest.raises(RuntimeError, match=r"set_epoch\(0\) would undo the resume of epoch 3"):
        list(sampler)
    sampler.set_epoch(3)
    assert list(sampler) == epoch_of(make, 3)[5:]
    sampler.resume(stopped(make, 5))
    sampler.epoch = 0
    assert list(sampler) == epoch_of(make, 0)


@each_sampler
@pytest.mark.parametrize("is_kept", [False, True])
def test_a_peek_does_not_lose_a_resumed_position(make, is_kept):
    sampler = make()
    sampler.resume(stopped(make, 5))
    peek = iter(sampler)
    next(peek)
    if not is_kept:
        del peek
    with pytest.raises(RuntimeError, match=r"call set_epoch\(3\)"):
        list(sampler)
    sampler.set_epoch(3)
    assert list(sampler) == epoch_of(make, 3)[5:]
    sampler.set_epoch(3)
    assert list(sampler) == epoch_of(make, 3)


@each_sampler
def test_seek_starts_at_a_step(make):
    sampler = make()
    sampler.seek(3, 5)
    assert [list(sampler), list(sampler)] == [epoch_of(make, 3)[5:], epoch_of(make, 4)]
    with pytest.raises(ValueError, match="step must be at most"):
        sampler.seek(3, 99)


def loader_over(sampler):
    return dp.Loader([{"image": np.zeros((1, 1), np.uint8)}] * N, sampler, dp.Transform(1))


def kept_peek(loader):
    next(peek := iter(loader))
    return peek


INTERRUPTIONS = {
    "a peek": lambda loader: next(iter(loader)),
    "a kept peek": kept_peek,
    "a whole pass": list,
    "set_epoch": lambda loader: loader.set_epoch(7),
    "a second loader": lambda loader: list(loader_over(loader.batch_sampler)),
}


@pytest.mark.parametrize("interrupt", INTERRUPTIONS.values(), ids=INTERRUPTIONS)
def test_a_state_describes_the_training_loops_pass(interrupt):
    loader, kept = loader_over(BATCHES["fixed"]()), []
    kept.append(kept_peek(loader))
    loader.set_epoch(3)
    for steps, _ in enumerate(loader, 1):
        if steps in (2, 5):
            kept.append(interrupt(loader))
        assert loader.state_dict() == stopped(BATCHES["fixed"], steps)
