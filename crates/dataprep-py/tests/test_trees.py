import gc
import json
import pickle
import time
import weakref
from collections import ChainMap, OrderedDict, UserDict, defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pytest
from conftest import ROOT
from containers import Pair, Target, Wrapper

import dataprep_rs as dp


class Subclass(dict):
    pass


def nested():
    return {
        "z": [np.zeros(1), (np.zeros(2), "_paddle_field_0")],
        "pair": Pair(np.zeros(3), None),
        "ordered": OrderedDict(b=np.zeros(4), a=np.float32(1)),
        "default": defaultdict(list, {7: np.zeros(5)}),
        "target": Target(np.zeros(6)),
        "user": UserDict(x=np.zeros(7)),
        "subclass": Subclass({"x": np.zeros(8)}),
        "batch": dp.Batch([np.zeros(9)], (2, 2)),
    }


def test_containers_come_back_as_they_were():
    batch = nested()
    arrays, structure = dp.flatten(batch)
    assert [array.size for array in arrays] == list(range(1, 10))
    assert arrays[7] is batch["subclass"]["x"]
    assert structure.paths() == [
        *("z.0", "z.1.0", "pair.left", "ordered.b", "default.7"),
        *("target.boxes", "user.x", "subclass.x", "batch.0"),
    ]

    first, second = dp.restore("abcdefghi", structure), dp.map_arrays(len, batch)
    assert [type(it) for it in first.values()] == [type(it) for it in batch.values()]
    assert first["z"] == ["a", ("b", "_paddle_field_0")]
    assert list(first["ordered"].items()) == [("b", "d"), ("a", 1)]
    assert (first["target"].boxes, first["target"].area) == ("f", 6)
    assert (first["default"]["missing"], first["batch"].size) == ([], (2, 2))
    assert (first["subclass"]["x"], second["subclass"]["x"]) == ("h", 8)


class Attributes(dict):
    def __init__(self, **items):
        super().__init__(**items)
        self.__dict__ = self


class Mirror(OrderedDict):
    pass


class Spread(tuple):
    def __new__(cls, *items):
        return super().__new__(cls, items)


@dataclass
class Cached:
    array: object

    @cached_property
    def doubled(self):
        return self.array * 2


def test_no_container_keeps_an_old_array():
    array = np.ones(3)
    mirror, cached = Mirror(x=array), Cached(array)
    mirror.x = array
    assert cached.doubled[0] == 2
    batch = [Attributes(x=array), mirror, cached, Spread(array, array), time.gmtime(0)]
    attributes, mirror, cached, spread, native = dp.map_arrays(len, batch)
    assert [(type(it), it) for it in (attributes, mirror)] == [(dict, {"x": 3})] * 2
    assert (cached.doubled, type(native)) == (6, tuple)
    assert (type(spread), spread, native) == (Spread, (3, 3), time.gmtime(0))
    assert batch[0].x is array
    assert dp.map_arrays(len, ChainMap({}, {"x": array})) == {"x": 3}


def test_structures_compare_pickle_and_print():
    def structure(batch):
        return dp.flatten(batch)[1]

    assert pickle.loads(pickle.dumps(structure(nested()))) == structure(nested())
    array = np.zeros(1)
    others = [[array], (array,), [None], [[]], {"a": 1, "b": 2}, {"b": 2, "a": 1}, "text"]
    for a in others:
        assert [structure(a) == structure(b) for b in others] == [a is b for b in others]
    outline = "dict\n  a: Pair\n    left: array\n    right: 'x'"
    assert repr(structure({"a": Pair(array, "x")})) == outline


def test_a_wrong_count_and_a_cycle_are_errors():
    with pytest.raises(ValueError, match=r"needs 9 array\(s\), but 2 were given"):
        dp.restore([1, 2], dp.flatten(nested())[1])
    cycle = {}
    cycle["again"] = cycle
    with pytest.raises(ValueError, match=r'128 levels deep, or contains itself, at "again\.again'):
        dp.flatten(cycle)


def test_a_structure_with_nan_equals_its_pickled_copy():
    _, structure = dp.flatten([float("nan")])
    assert pickle.loads(pickle.dumps(structure)) == structure != dp.flatten([...])[1]


class Holder:
    pass


@pytest.mark.parametrize(
    "wrap", [lambda it: [it], lambda it: {it: 1}, lambda it: defaultdict(lambda: it)]
)
def test_a_cycle_through_a_structure_is_collected(wrap):
    holder = Holder()
    holder.structure = dp.flatten(wrap(holder))[1]
    alive = weakref.ref(holder)
    del holder
    gc.collect()
    assert alive() is None


def test_a_structure_keeps_no_array_alive():
    arrays, structure = dp.flatten(nested())
    alive = [weakref.ref(array) for array in arrays]
    del arrays
    assert [it() for it in alive] == [None] * len(structure.paths())


def test_a_numpy_scalar_is_a_value_even_with_dlpack():
    class Scalar(np.float32):
        __dlpack__ = np.ndarray.__dlpack__

    batch = {"loss": Scalar(2)}
    arrays, structure = dp.flatten(batch)
    assert (arrays, dp.restore([], structure)) == ([], batch)


def test_a_container_that_fails_is_reported():
    class Broken(Wrapper):
        def __iter__(self):
            raise OSError("closed")

    with pytest.raises(TypeError, match=r'open the container at "a\.0": closed'):
        dp.flatten({"a": [Broken({})]})


def paddle_cases(name):
    cases = json.loads((ROOT / "fixtures/batch-structure" / name).read_text())["cases"]
    assert cases, f"{name} has no cases"
    return cases


def untagged(node, *, array=np.array, tuples=tuple):
    """Build a batch from a fixture's JSON, in which each number represents an array."""
    if not isinstance(node, dict):
        return array(node) if isinstance(node, int) else node
    [(kind, items)] = node.items()
    if kind == "dict":
        return {key: untagged(child, array=array, tuples=tuples) for key, child in items}
    children = [untagged(child, array=array, tuples=tuples) for child in items]
    return children if kind == "list" else tuples(children)


@pytest.mark.parametrize("case", paddle_cases("paddle.json"))
def test_flatten_and_restore_match_paddle(case):
    assert dp.flatten(untagged(case["batch"]))[0] == case["arrays"]
    arrays, structure = dp.flatten(untagged(case["batch"], tuples=list))
    restored = dp.restore(range(len(arrays)), structure)
    assert repr(restored) == repr(untagged(case["restored"], array=int))


@pytest.mark.parametrize("case", paddle_cases("paddle_faults.json"), ids=lambda it: it["name"])
def test_batches_that_paddle_corrupts_round_trip(case):
    assert case["paddle"] != case["batch"]
    batch = untagged(case["batch"])
    arrays, structure = dp.flatten(batch)
    # Restoring twice checks that, unlike Paddle's `_restore_batch`, it keeps its arguments intact.
    for _ in range(2):
        assert repr(dp.restore(arrays, structure)) == repr(batch)


def test_no_control_code_reaches_an_outline_or_an_error():
    class Loud:
        def __repr__(self):
            return "\x1b[2J"

    batch = {"\x1b[2J": Loud(), "text": "\x1b[2J"}
    assert "\x1b" not in repr(dp.flatten(batch)[1])
    unlike = [batch, batch | {"\x1b[2J": 1}]
    for call in (
        lambda: dp.uncollate(batch),
        lambda: dp.collate(unlike),
        lambda: dp.save("no/file", batch),
    ):
        with pytest.raises((TypeError, ValueError)) as raised:
            call()
        assert "\x1b" not in str(raised.value)
