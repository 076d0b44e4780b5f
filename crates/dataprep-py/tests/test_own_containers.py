"""Rebuilding a container never changes the original, and never mixes up samples' attributes."""

import dbm.dumb
import gc
import os
import pickle
import shelve
import subprocess
import sys
from collections import ChainMap, OrderedDict, UserDict, defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pytest
from containers import Pair, Wrapper

import dataprep_rs as dp


def negated(node):
    """Pass `node` through every function that rebuilds it, and return it negated."""
    dp.flatten(node)
    dp.uncollate(dp.collate([node, node]))
    result = dp.map_arrays(np.negative, node)
    gc.collect()
    return result


class Folder(Wrapper):
    def __getitem__(self, key):
        return np.load(self.inner / f"{key}.npy")

    def __setitem__(self, key, value):
        np.save(self.inner / f"{key}.npy", value)

    def __delitem__(self, key):
        (self.inner / f"{key}.npy").unlink()

    def __iter__(self):
        return (file.stem for file in sorted(self.inner.iterdir()))


@pytest.mark.parametrize("wrap", [lambda it: it, Wrapper, ChainMap])
def test_a_mapping_over_a_folder_keeps_its_files(tmp_path, wrap):
    folder = Folder(tmp_path)
    folder["a"] = np.array([1])
    assert negated(wrap(folder))["a"] == -1
    assert dict(folder) == {"a": 1}


@pytest.mark.parametrize("writeback", [False, True])
def test_a_shelf_keeps_its_items(tmp_path, writeback):
    path = str(tmp_path / "shelf")
    with shelve.Shelf(dbm.dumb.open(path, "n"), writeback=writeback) as shelf:
        shelf["a"] = np.array([1])
        result = negated(shelf)
        assert (type(result), result) == (dict, {"a": -1})
    with shelve.Shelf(dbm.dumb.open(path, "r")) as shelf:
        assert dict(shelf) == {"a": 1}


def test_the_environment_stays_set(monkeypatch):
    monkeypatch.setenv("DATAPREP_TEST", "kept")
    dp.flatten(os.environ)
    child = [sys.executable, "-c", "import os; print(os.environ['DATAPREP_TEST'])"]
    assert subprocess.check_output(child, text=True).strip() == "kept"


@pytest.mark.parametrize("plain", [{"a": 1}, [1]])
def test_a_container_with_a_finalizer_becomes_a_plain_one(plain):
    class Closing(type(plain)):
        def __del__(self):
            pass

    structure = dp.flatten(Closing(plain))[1]
    assert pickle.loads(pickle.dumps(structure)) == structure == dp.flatten(plain)[1]
    sample = Closing({"a": np.ones(1)} if "a" in plain else [np.ones(1)])
    assert type(dp.collate([sample])) is type(plain)


class Keyed(dict):
    def __init__(self):
        self.order = []

    def __setitem__(self, key, value):
        super().__setitem__(key, value)
        self.order.insert(0, key)

    def __iter__(self):
        return iter(self.order)

    def clear(self):
        super().clear()
        self.order.clear()


def test_a_dict_that_stores_items_its_own_way_becomes_a_plain_one():
    keyed = Keyed()
    keyed["a"], keyed["b"] = np.array([1]), np.array([2])
    result = negated(keyed)
    result["c"] = 3
    assert (type(result), list(result), result) == (dict, list("bac"), {"a": -1, "b": -2, "c": 3})
    assert (list(keyed), keyed) == (["b", "a"], {"a": 1, "b": 2})


@pytest.mark.parametrize("base", [dict, UserDict, list])
def test_no_method_that_writes_is_called(base):
    class Watched(base):
        pass

    key = 0 if base is list else "a"
    node, calls = Watched([np.array([1])] if base is list else {"a": np.array([1])}), []
    for name in ("clear", "append", "extend", "update", "__delitem__", "__copy__"):
        setattr(Watched, name, lambda *_, name=name: calls.append(name))
    result = negated(node)
    assert (type(result), result[key], node[key], calls) == (Watched, -1, 1, [])


@dataclass
class Counted:
    ids: object

    def __post_init__(self):
        self.n = len(self.ids)

    def __copy__(self):
        return self


class Slot:
    __slots__ = ("n",)


@dataclass(slots=True)
class Slotted(Slot):
    ids: object
    __post_init__ = Counted.__post_init__


@pytest.mark.parametrize("kind", [Counted, Slotted])
def test_each_dataclass_keeps_its_own_attributes(kind):
    samples = [kind([1, 2, 3]), kind([4])]
    batch = dp.collate(samples, pad=0)
    assert batch.n.tolist() == [3, 1]
    assert [it.n for it in dp.uncollate(batch)] == [3, 1]
    assert [(it.ids, it.n) for it in samples] == [([1, 2, 3], 3), ([4], 1)]
    del samples[1].n
    with pytest.raises(ValueError, match='the key "n"'):
        dp.collate(samples, pad=0)


@pytest.mark.parametrize("base", [dict, OrderedDict, UserDict, list, tuple, Pair])
def test_no_sample_gets_another_samples_attributes(base):
    class Noted(base):
        @cached_property
        def cache(self):
            return id(self)

    def sample(**attributes):
        arrays = [np.ones(1), np.ones(1)]
        node = Noted(*arrays) if base is Pair else Noted(enumerate(arrays))
        vars(node).update(attributes)
        assert node.cache
        return {"x": node}

    batch = dp.collate([sample(source="a", scale=[1, 1]) for _ in range(2)])
    assert (type(batch["x"]), batch["x"].source) == (Noted, "a")
    assert batch["x"].cache == id(batch["x"])
    plain = base if base in (list, tuple) else dict
    for odd in [
        sample(source="b", scale=[1, 1]),
        sample(source="a", scale=np.ones(3)),
        sample(),
    ]:
        batch = dp.collate([*(sample(source="a", scale=[1, 1]) for _ in range(2)), odd])
        assert (type(batch["x"]), len(batch["x"])) == (plain, 2)


def test_a_defaultdict_keeps_a_factory_that_all_samples_share():
    assert dp.collate([defaultdict(list, a=1), defaultdict(list, a=2)])["missing"] == []
    assert type(dp.collate([defaultdict(list, a=1), defaultdict(set, a=2)])) is dict


@pytest.mark.parametrize("base", [dict, UserDict])
def test_a_mapping_that_converts_items_as_it_gives_them_becomes_a_plain_one(base):
    class Doubling(base):
        def __getitem__(self, key):
            return super().__getitem__(key) * 2

    result = negated(Doubling(a=np.array([1])))
    assert (type(result), result) == (dict, {"a": -2})


@pytest.mark.parametrize("base", [dict, UserDict, list, tuple])
def test_a_rebuilt_container_has_its_own_copy_of_a_list_attribute(base):
    class Noted(base):
        pass

    node = Noted()
    node.notes = ["first"]
    structure = dp.flatten(node)[1]
    dp.restore([], structure).notes.append("second")
    assert node.notes == dp.restore([], structure).notes == ["first"]
