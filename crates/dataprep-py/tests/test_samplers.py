import copy
import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
import pytest

import dataprep_rs as dp

# The shuffled order of 10 samples that fixtures/sampling/pins/random_10.snap records.
PINNED = [5, 1, 3, 8, 7, 4, 6, 9, 2, 0]


def test_a_mixture_takes_a_fresh_share_of_each_part_and_resumes():
    order = dp.MixtureSampler([100, 3], [0.2, 2], seed=1)
    first, second = sorted(order), sorted(order)
    assert len(order) == 26
    assert first[20:] == second[20:] == [100, 100, 101, 101, 102, 102]
    assert len(set(first)) == 23
    assert first != second
    whole = list(order)
    copy = pickle.loads(pickle.dumps(order))
    copy.resume(order.checkpoint(5))
    assert list(copy) == whole[5:]
    with pytest.raises(ValueError, match="2 sizes, but 1 ratios"):
        dp.MixtureSampler([1, 2], [1])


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
    with pytest.raises(RuntimeError, match=r"stopped before its end.*set_epoch"):
        next(iter(sampler))
    sampler.set_epoch(0)
    steps = iter(sampler)
    assert len([next(steps) for _ in range(len(sampler))]) == len(list(sampler)) == 3


@pytest.mark.parametrize("rank", [0, 1])
def test_a_peek_is_caught_on_a_rank_that_stops_early_too(rank):
    sampler = dp.BatchSampler(dp.RandomSampler(5), 2, shard=dp.Shard(rank, 2), tail="uneven")
    assert [len(list(sampler)) for _ in range(2)] == [2 - rank] * 2
    next(iter(sampler))
    with pytest.raises(RuntimeError, match="stopped before its end"):
        list(sampler)


@pytest.mark.parametrize("rank", [0, 1])
def test_a_rank_that_stops_early_may_stop_at_its_length(rank):
    sampler = dp.BatchSampler(dp.RandomSampler(9), 2, shard=dp.Shard(rank, 2), tail="uneven")
    assert [len(list(islice(sampler, len(sampler)))) for _ in range(2)] == [3 - rank] * 2


def test_batches_report_their_size_and_their_repeats():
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
def test_a_copy_continues_as_the_original_does(duplicate):
    order = dp.RandomSampler(30, seed=2**64 - 1)
    sampler = dp.MultiScaleSampler(order, iter([8, 16]), 4, shard=dp.Shard(1, 2))
    list(sampler)
    other_order, other = duplicate((order, sampler))
    assert list(other) == list(sampler)
    assert other_order.epoch == order.epoch == 2


def test_a_pickle_ignores_later_changes_to_the_callers_array():
    weights = np.array([1.0, 0.0])
    sampler = dp.WeightedSampler(weights, 5)
    weights[:] = [0.0, 1.0]
    assert list(pickle.loads(pickle.dumps(sampler))) == list(sampler) == [0] * 5


@pytest.mark.parametrize("dtype", [None, "u1", "u8", ">i4", "f2", "f8", object])
def test_sequences_may_be_of_any_suitable_dtype(dtype):
    values = [3, 0, 2, 1] if dtype is None else np.array([1, 9, 2, 9, 0, 9, 3], dtype)[::-2]
    order = dp.SequentialSampler(4)
    assert list(dp.SortedSampler(order, 3, values)) == [1, 2, 0, 3]
    assert list(dp.SubsetSampler(order, values)) == [3, 0, 2, 1]
    assert list(dp.TokenBatchSampler(order, values, 4)) == [[1, 3], [2], [0]]
    assert sorted(dp.WeightedSampler(values, 3, replacement=False)) == [0, 2, 3]


def test_large_integer_keys_are_sorted_exactly():
    for top in (2**63 - 1, 2**64 - 1, 2**128):
        assert list(dp.SortedSampler(dp.SequentialSampler(2), 2, [top, top - 1])) == [1, 0]


@pytest.mark.parametrize("values", [[2**63 + 1, 2**63, -1], [2**53 + 1, 2**53, 0.5]])
def test_large_integers_stay_distinct_in_a_list_with_floats(values):
    assert list(dp.SortedSampler(dp.SequentialSampler(3), 3, values)) == [2, 1, 0]
    expected = dp.WeightedSampler.balanced([0, 1, 2], 50)
    assert list(dp.WeightedSampler.balanced(values, 50)) == list(expected)


def test_a_step_is_as_wide_as_pad_width_makes_its_image():
    sampler = dp.MultiScaleSampler(dp.SequentialSampler(1), [(50, 99)], 1, aspect_ratios=[55 / 50])
    assert next(iter(sampler)).size == (50, math.ceil(50 * (55 / 50))) == (50, 56)


@pytest.mark.parametrize("labels", [[7, -1, 7, 7], list("abaa"), [None, "b", None, None]])
def test_balanced_weighs_by_class(labels):
    expected = dp.WeightedSampler([1 / 3, 1, 1 / 3, 1 / 3], 50, seed=2)
    assert list(dp.WeightedSampler.balanced(labels, 50, seed=2)) == list(expected)


def test_wrappers_share_the_counter():
    order = dp.RandomSampler(6)
    subset = dp.SubsetSampler(dp.SortedSampler(order, 1, range(6)), range(10, 16))
    subset.set_epoch(3)
    assert list(subset) == (order.indices(3) + 10).tolist()
    assert order.epoch == 4


def test_token_batches_list_what_they_skip():
    sampler = dp.TokenBatchSampler(dp.SequentialSampler(3), [2, 9, 2], 8, oversize="skip")
    assert (list(sampler), sampler.skipped) == ([[0, 2]], [1])


def test_len_is_of_the_epoch_in_progress_or_else_the_next():
    lengths = np.arange(200) % 40 + 1
    order = dp.RandomSampler(200)
    sampler = dp.TokenBatchSampler(order, lengths, 64, pool_size=10, fewest_steps=True)
    promised = []
    for _ in range(6):
        promised.append(len(sampler))
        assert [len(sampler) for _ in sampler] == [promised[-1]] * promised[-1]
    assert len(set(promised)) > 1
    for epoch in range(5):
        sampler.set_epoch(epoch)
        next(iter(sampler))
        assert len(sampler) == promised[epoch + 1]


def test_token_batches_have_one_len_by_default():
    lengths = np.arange(200) % 40 + 1
    sampler = dp.TokenBatchSampler(dp.RandomSampler(200), lengths, 64, pool_size=10)
    assert {len(list(sampler)) for _ in range(20)} == {len(sampler)}


def test_batch_samplers_have_pytorchs_attributes():
    order = dp.SequentialSampler(9)
    samplers = [
        dp.BatchSampler(order, 4),
        dp.MultiScaleSampler(order, [8, 16], 4, tail="drop"),
        dp.MultiScaleSampler(order, [8, 16], 4, constant_pixels=True),
        dp.TokenBatchSampler(order, [1] * 9, 4),
    ]
    found = [(it.batch_size, it.drop_last) for it in samplers]
    assert found == [(4, False), (4, True), (None, False), (None, False)]


def test_passes_on_several_threads_take_an_epoch_each():
    sampler = dp.SortedSampler(dp.RandomSampler(50_000), 100, np.zeros(50_000))
    with ThreadPoolExecutor(4) as threads:
        firsts = threads.map(lambda _: next(iter(sampler)), range(12))
    assert sorted(firsts) == sorted(sampler.indices(epoch)[0] for epoch in range(12))


def test_an_override_is_honoured_or_refused():
    class Backwards(dp.SequentialSampler):
        def __iter__(self):
            return reversed(range(len(self)))

    class Cyclic(dp.RandomSampler):
        def set_epoch(self, epoch):
            super().set_epoch(epoch % 2)

    with pytest.raises(TypeError, match="Backwards overrides __iter__"):
        dp.BatchSampler(Backwards(4), 2)
    batches = dp.BatchSampler(Cyclic(4), 2)
    batches.set_epoch(5)
    assert batches.epoch == 1


def test_with_size_asks_for_each_sample_at_its_batchs_size():
    sampler = dp.MultiScaleSampler(dp.SequentialSampler(2), [(8, 64)], 2, aspect_ratios=[3, 1.1])
    data = dp.torch.WithSize({(0, (8, 24)): "wide", (1, (8, 24)): "narrow"})
    assert data.__getitems__(next(iter(sampler))) == ["narrow", "wide"]
    with pytest.raises(TypeError, match="needs a MultiScaleSampler"):
        data.__getitems__([0, 1])


def test_repr_is_the_call():
    text = "BatchSampler(RandomSampler(5, seed=1), 2, shard=Shard(0, 2), tail='drop')"
    assert repr(eval(text, vars(dp))) == text
    assert repr(dp.Batch([1, 2], (8, 9), 1)) == "Batch([1, 2], size=(8, 9), repeats=1)"
    assert repr(dp.Batch([1, 2])) == "[1, 2]"
    assert repr(dp.WeightedSampler([1, 2], seed=1)) == "WeightedSampler(<2 values>, seed=1)"


def test_shard_from_env(monkeypatch):
    monkeypatch.setenv("RANK", "3")
    monkeypatch.setenv("WORLD_SIZE", "4")
    assert dp.Shard.from_env() == dp.Shard(3, 4)


def test_a_shard_found_before_the_launch_is_refused_after_it(monkeypatch):
    sampler = dp.BatchSampler(dp.SequentialSampler(4), 2, shard=dp.Shard.from_env())
    monkeypatch.setenv("OMPI_COMM_WORLD_RANK", "1")
    monkeypatch.setenv("OMPI_COMM_WORLD_SIZE", "2")
    with pytest.raises(ValueError, match=r"one of 2 ranks.*no shard"):
        list(pickle.loads(pickle.dumps(sampler)))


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
        (lambda: dp.BatchSampler(ORDER, 2, tail=True), TypeError, "tail must be .* not True"),
        (lambda: dp.RandomSampler(5, stream="jax"), ValueError, 'stream must be .* not "jax"'),
        (lambda: dp.RandomSampler(5, stream="numpy").indices(2**32), ValueError, "seed . epoch"),
        (lambda: dp.WeightedSampler(5), TypeError, "weights must be a flat list or array, not 5"),
        (lambda: dp.WeightedSampler([[1, 2]]), ValueError, r"weights .* shape \(1, 2\)"),
        (lambda: dp.WeightedSampler([1, [2]]), ValueError, "weights must be a flat list"),
        (lambda: dp.WeightedSampler([1, None]), TypeError, r"weights\[1\] must be .* not None"),
        (lambda: dp.WeightedSampler([1, "2"]), TypeError, r"weights\[1\] must be .* not '2'"),
        (lambda: dp.WeightedSampler([1], 2**63), ValueError, "num_samples must be"),
        (lambda: dp.WeightedSampler.balanced([1, np.nan]), ValueError, r"labels\[1\] .* nan"),
        (lambda: dp.SortedSampler([0], 1, [1]), TypeError, "sampler must be"),
        (lambda: dp.SubsetSampler(ORDER, [0, -1]), ValueError, r"indices\[1\] .* not -1"),
        (lambda: dp.SubsetSampler(ORDER, [True] * 5), TypeError, "indices must hold .* not bool"),
        (lambda: dp.TokenBatchSampler(ORDER, [1, 2.5], 8), ValueError, r"lengths\[1\] .* 2.5"),
        (lambda: dp.TokenBatchSampler(ORDER, [2**63], 8), ValueError, r"lengths\[0\] .* 9223"),
    ],
)
def test_bad_arguments_are_reported(call, kind, message):
    with pytest.raises(kind, match=message):
        call()


def test_a_repeated_order_shares_its_epochs_and_pickles():
    order = dp.RandomSampler(10, seed=3)
    repeated = dp.RepeatedSampler(order, 3)
    for epoch in range(2):
        assert list(repeated) == order.indices(epoch).repeat(3)[:10].tolist()
    assert list(pickle.loads(pickle.dumps(repeated))) == list(repeated)
    with pytest.raises(ValueError, match="times must be at least 1"):
        dp.RepeatedSampler(order, 0)


def test_packed_token_batches_add_their_lengths_up():
    sampler = dp.TokenBatchSampler(dp.SequentialSampler(5), [3, 9, 7, 1, 2], 10, packed=True)
    assert list(sampler) == [[1, 3], [2, 0], [4]]
