"""Tests that seeded random batches survive round trips unchanged, and that calls leak nothing."""

import dataclasses
import pickle
import sys
from collections import OrderedDict, UserDict, defaultdict
from collections.abc import Mapping
from random import Random

import numpy as np
import pytest
from containers import Pair
from safetensors.numpy import load_file

import dataprep_rs as dp

SEEDS = range(300)
KEYS = ["a", "b", "a.b", "0", 0, -1, "", "__metadata__", "é"]
VALUES = [None, True, -5, 2**200, 0.1, -0.0, float("nan"), "_paddle_field_0", "", b"\xff"]
MAPPINGS = [dict, OrderedDict, UserDict, lambda items: defaultdict(list, items)]


@dataclasses.dataclass(frozen=True)
class Record:
    first: object
    second: object


def random_tree(form, leaf, depth=0):
    """Build a random tree. The generator `form` picks the containers, and `leaf` makes leaves."""

    def children(count):
        return [random_tree(form, leaf, depth + 1) for _ in range(count)]

    kind, count = form.randrange(8 if depth else 4), form.randrange(4)
    if depth == 4 or kind > 3:
        return leaf()
    if kind == 0:
        return form.choice(MAPPINGS)(
            dict(zip(form.sample(KEYS, count), children(count), strict=True))
        )
    if kind == 1:
        return form.choice([Pair, Record])(*children(2))
    # Ending the list with an array makes `collate` treat it as a container.
    return tuple(children(count)) if kind == 2 else [*children(count), np.array(count)]


def random_array(random, dtype, rank):
    shape = [random.randrange(4) for _ in range(rank)]
    return np.random.default_rng(random.randrange(99)).integers(0, 99, shape).astype(dtype).T


def random_batch(seed):
    random = Random(seed)

    def leaf():
        array = random_array(random, random.choice("?bHiQefdF"), random.randrange(4))
        return random.choice([array, random.choice(VALUES)])

    return random_tree(random, leaf)


def random_sample(seed, number):
    """Return a random sample, and the same sample with its numbers and number lists as arrays."""

    def build(convert):
        form, random = Random(seed), Random(f"{seed} {number}")

        def leaf():
            kind, dtype, rank = form.randrange(5), form.choice("?bHiQefdFD"), form.randrange(4)
            return [
                random_array(random, dtype, rank),
                convert(random.random(), np.float64),
                convert(np.dtype(dtype).type(random.randrange(99)), dtype),
                convert(random.sample(range(99), random.randrange(4)), np.int64),
                random.choice([None, "text", ["a", "b"], b""]),
            ][kind]

        return random_tree(form, leaf), convert(number, np.int64)

    return build(lambda numbers, _: numbers), build(np.array)


def spelled_out(node, *, as_saved=False):
    """Convert a tree to plain data that is equal only for the same types, order and bytes."""
    if isinstance(node, np.ndarray | np.generic):
        return str(node.dtype), node.shape, node.tobytes()
    if isinstance(node, Mapping):
        items = node.items()
    elif isinstance(node, Pair | Record):
        items = (node._asdict() if isinstance(node, Pair) else vars(node)).items()
    elif isinstance(node, list | tuple):
        return type(node), [spelled_out(child, as_saved=as_saved) for child in node]
    else:
        return repr(node)
    children = [(key, spelled_out(child, as_saved=as_saved)) for key, child in items]
    return dict if as_saved else type(node), children


def test_flatten_then_restore():
    for seed in SEEDS:
        batch = random_batch(seed)
        arrays, structure = dp.flatten(batch)
        for it in (structure, pickle.loads(pickle.dumps(structure))):
            assert it == structure, seed
            assert spelled_out(dp.restore(arrays, it)) == spelled_out(random_batch(seed)), seed
        assert spelled_out(batch) == spelled_out(random_batch(seed)), seed


def test_save_then_load(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    for seed in SEEDS:
        batch = random_batch(seed)
        dp.save(first, batch)
        assert spelled_out(dp.load(first)) == spelled_out(batch, as_saved=True), seed
        dp.save(second, dp.load(first))
        assert first.read_bytes() == second.read_bytes(), seed
        theirs, ours = load_file(first).values(), dp.flatten(batch)[0]
        assert sorted(map(spelled_out, theirs)) == sorted(map(spelled_out, ours)), seed


def test_collate_then_uncollate():
    for seed in SEEDS:
        samples, expected = zip(
            *(random_sample(seed, it) for it in range(1 + seed % 4)), strict=True
        )
        settings = {"pad": 1, "pad_to_multiple": 1 + seed % 3}
        batch = dp.collate(samples, **settings)
        assert spelled_out(dp.uncollate(batch)) == spelled_out(list(expected)), seed
        assert spelled_out(dp.collate(dp.uncollate(batch), **settings)) == spelled_out(batch), seed
        backwards = dp.uncollate(dp.collate(samples[::-1], **settings))
        assert spelled_out(backwards[::-1]) == spelled_out(list(expected)), seed


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the process's size from /proc")
def test_a_million_calls_leak_no_memory_or_references(run_python):
    program = """
        import collections, contextlib, gc, sys
        import numpy as np, dataprep_rs as dp

        Pair = collections.namedtuple("Pair", "left right")
        array, key, number = np.ones(2), "".join("key"), 10**10
        sample = {key: Pair(array, [number]), "rest": (array[::-1], key, None)}
        dp.save("batch", sample)
        watched = [array, array.dtype, key, number, sample, sample[key], Pair, dp.Padded, ...]

        def measure(rounds):
            for _ in range(rounds):
                for _ in range(3):
                    dp.restore(*dp.flatten(sample))
                dp.uncollate(dp.collate([sample], pad=0))
                dp.load("batch")
                with contextlib.suppress(TypeError):
                    dp.collate([sample, {key: ..., "rest": ...}])
            gc.collect()
            with open("/proc/self/statm") as file:
                return int(file.read().split()[1]), [sys.getrefcount(it) for it in watched]

        (pages_before, before), (pages, after) = measure(1000), measure(100_000)
        assert before == after, (before, after)
        print(pages - pages_before)
    """
    assert int(run_python(program)) < 100
