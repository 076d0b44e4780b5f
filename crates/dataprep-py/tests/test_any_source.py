"""Tests that `Loader` accepts what PyTorch's `DataLoader` does.

That includes pairs, text, ragged fields, other libraries' samplers and slow sources.
"""

import copy
import errno
import gc
import pickle
import threading
import weakref

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from test_sources import GRAY, Items, load

import dataprep_rs as dp

TEXTS = [{"ids": list(range(length)), "name": str(length)} for length in (3, 1, 5, 2, 4)]


def in_order(data, batch_size=2, **settings):
    return dp.BatchSampler(dp.SequentialSampler(data), batch_size, **settings)


def indices(batches):
    return [batch["index"].tolist() for batch in batches]


def test_a_pair_is_an_image_and_a_label():
    data = [(GRAY, 3), [GRAY, 5]]
    [batch] = loader = load(data)
    assert (list(batch), batch["label"].tolist()) == (["image", "label", "index"], [3, 5])
    assert loader.dataset is data


@pytest.mark.parametrize("fetch_threads", [None, 3])
def test_without_a_transform_items_are_collated_padded_sharded_and_resumed(fetch_threads):
    def rank(number):
        sampler = in_order(TEXTS, shard=dp.Shard(number, 2), tail="pad")
        return dp.Loader(TEXTS, sampler, pad=-1, pad_to_multiple=4, fetch_threads=fetch_threads)

    first, last = rank(1)
    assert (list(first), first["name"]) == (["ids", "name", "index", "repeated"], ["1", "2"])
    assert first["ids"].data.tolist() == [[0, -1, -1, -1], [0, 1, -1, -1]]
    assert last["repeated"].tolist() == [True, True]
    stopped, resumed = rank(0), rank(0)
    next(iter(stopped))
    resumed.load_state_dict(stopped.state_dict())
    assert indices(pickle.loads(pickle.dumps(resumed))) == [[4, 1]]


@pytest.mark.parametrize("fetch_threads", [None, 3])
def test_a_deep_copy_of_a_loader_reads_its_own_data(fetch_threads):
    loader = copy.deepcopy(dp.Loader([5, 6], in_order(2), fetch_threads=fetch_threads))
    loader.dataset[0] = 7
    assert [batch.tolist() for batch in loader] == [[7, 6]]


def test_without_a_transform_items_keep_their_own_form():
    pairs = [([1, 2], "a"), ([3], "b")]
    [(ids, names)] = dp.Loader(pairs, in_order(2), None, pad={0: 0})
    assert (ids.data.tolist(), names) == ([[1, 2], [3, 0]], ["a", "b"])
    assert list(dp.Loader(["a", "b", "c"], [[2, 0]])) == [["c", "a"]]
    [batch] = loader = dp.Loader([{"image": GRAY}], in_order(1))
    assert_array_equal(batch["image"], GRAY[None], strict=True)
    with pytest.raises(ValueError, match="no images to show"):
        loader.preview()


def test_fields_beside_an_image_are_padded_even_in_an_empty_batch():
    data = [{"image": image, "ids": [7] * n} for n, image in enumerate([GRAY, GRAY, b""], 1)]
    with pytest.warns(UserWarning, match="skipped sample 2"):
        full, empty = load(data, pad={"ids": 0}, on_error="skip")
    assert (full["ids"].data.tolist(), len(empty["ids"].data)) == ([[7, 0], [7, 7]], 0)


def test_settings_that_cannot_apply_are_refused(pictures):
    with pytest.raises(ValueError, match="apply only to the items of a Python data set"):
        load(dp.ImageDataset(pictures), pad=0)
    with pytest.raises(TypeError, match="pad must be"):
        dp.Loader(TEXTS, in_order(5), pad="zero")
    with pytest.raises(ValueError, match="fetch_threads must be a whole number from 0 to 1024"):
        dp.Loader(TEXTS, in_order(5), fetch_threads=2000)
    with pytest.raises(ValueError, match="mix applies only with"):
        dp.Loader(TEXTS, in_order(5), mix=dp.Mix(2))


def test_any_iterable_of_indices_is_a_batch_sampler(pictures, monkeypatch):
    monkeypatch.setenv("RANK", "0")
    monkeypatch.setenv("WORLD_SIZE", "2")
    batches = [[4, 0], (1,), np.array([2, 2, 3]), range(2), []]
    loader = dp.Loader(dp.ImageDataset(pictures), batches, dp.Transform(8, fit="random_crop"))
    first, second = list(loader), list(loader)
    assert (indices(first), len(loader), loader.epoch) == ([list(it) for it in batches], 5, 2)
    assert first[2]["box"][0].tolist() != first[2]["box"][1].tolist()
    assert first[0]["box"].tolist() != second[0]["box"].tolist()
    loader.set_epoch(1)
    assert_array_equal(next(iter(loader))["image"], second[0]["image"])
    for call in (loader.state_dict, lambda: loader.load_state_dict({}), lambda: loader.seek(0, 1)):
        with pytest.raises(TypeError, match="__iter__ of a list, whose position the loader can"):
            call()


def test_a_subclass_gives_its_own_batches_with_their_sizes(pictures):
    class Reversed(dp.MultiScaleSampler):
        def __iter__(self):
            return reversed(list(super().__iter__()))

    sampler = Reversed(dp.SequentialSampler(5), [8, 16], 3)
    loader = dp.Loader(dp.ImageDataset(pictures), sampler, dp.Transform(), cache=1e8)
    loader.set_epoch(4)
    assert [it["image"].shape for it in loader] == [(2, 3, 16, 16), (3, 3, 8, 8)]
    assert sampler.epoch == 5


def test_a_samplers_errors_are_raised():
    def failing():
        yield [0]
        raise KeyError("mine")

    for batches, error, message in [
        (failing(), KeyError, "mine"),
        ([0, 1], TypeError, "each batch of batch_sampler must be a list of indices"),
        ([[-1]], ValueError, r"which count from 0, not \[-1\]"),
        ([[5]], IndexError, "only 5 samples"),
    ]:
        with pytest.raises(error, match=message):
            list(dp.Loader(TEXTS, batches, pad=0))


def test_fetching_threads_share_one_batch_and_do_not_change_the_output():
    barrier = threading.Barrier(4, timeout=30)

    def get(index):
        return GRAY + index, index % 3

    def get_together(index):
        barrier.wait()
        return get(index)

    settings = {"transform": dp.Transform(4, fit="random_crop"), "mix": dp.Mix(3, mixup=1)}
    threaded = load(Items(8, get_together), 4, fetch_threads=4, prefetch=1, threads=1, **settings)
    for found, expected in zip(threaded, load(Items(8, get), 4, **settings), strict=True):
        np.testing.assert_equal(found, expected)


def test_fetching_goes_on_beside_the_training_step_and_by_default_on_the_callers_thread():
    threads, has_begun, has_ended = set(), threading.Event(), threading.Event()

    def get(index):
        threads.add(threading.current_thread())
        if index == 3 and threading.current_thread() is not threading.main_thread():
            assert has_begun.wait(30)
            has_ended.set()
        return {"image": GRAY}

    list(load(Items(4, get)))
    assert threads == {threading.current_thread()}
    steps = iter(load(Items(4, get), fetch_threads=1))
    next(steps)
    has_begun.set()
    assert has_ended.wait(30)


def test_a_fetching_threads_exception_is_raised_or_skipped_in_order():
    faults = {1: KeyError("gone"), 2: OSError(errno.EIO, "the disk")}

    def get(index):
        if index in faults:
            raise faults[index]
        return GRAY, 0

    steps = iter(load(Items(6, get), fetch_threads=2, on_error="skip", mix=dp.Mix(2)))
    with pytest.warns(UserWarning, match="skipped sample 1: KeyError"):
        assert next(steps)["index"].tolist() == [0]
    with pytest.raises(OSError, match="the disk") as raised:
        next(steps)
    assert (raised.value is faults[2], indices(steps)) == (True, [[4, 5]])


def test_fetching_threads_end_with_their_pass_and_keep_nothing_alive():
    data = Items(99, lambda _: {"image": GRAY})
    data.loader, before = load(data, fetch_threads=3), set(threading.enumerate())
    steps, alive = iter(data.loader), weakref.ref(data)
    next(steps)
    threads = set(threading.enumerate()) - before
    del steps, data
    for thread in threads:
        thread.join(30)
    gc.collect()
    assert (len(threads), any(it.is_alive() for it in threads), alive()) == (3, False, None)


def test_ctrl_c_break_and_exit_do_not_wait_for_a_fetch(run_python):
    program = """
        import os, signal, threading, dataprep_rs as dp
        go_on = threading.Event()

        class Stuck:
            def __len__(self):
                return 4

            def __getitem__(self, index):
                if index == 1:
                    os.kill(os.getpid(), signal.SIGINT)
                    go_on.wait()
                if index == 2:
                    threading.Event().wait()
                return index

        signal.signal(signal.SIGINT, signal.default_int_handler)
        sampler = dp.BatchSampler(dp.SequentialSampler(4), 2)
        steps = iter(dp.Loader(Stuck(), sampler, fetch_threads=1, threads=1))
        try:
            next(steps)
        except KeyboardInterrupt:
            go_on.set()
            print(next(steps))
        del steps
    """
    assert run_python(program) == "[0 1]"
