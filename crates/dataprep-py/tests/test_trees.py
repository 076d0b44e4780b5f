import json
import pickle
import time
from collections import OrderedDict, UserDict, defaultdict, namedtuple
from collections.abc import MutableMapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pytest
from safetensors.numpy import load_file

import dataprep_rs as dp

Pair = namedtuple("Pair", "left right")


@dataclass(frozen=True)
class Target:
    boxes: object
    area: int = field(init=False)

    def __post_init__(self):
        object.__setattr__(self, "area", self.boxes.size)


class Wrapper(MutableMapping):
    def __init__(self, items):
        self.inner = items

    def __getitem__(self, key):
        return self.inner[key]

    def __setitem__(self, key, value):
        self.inner[key] = value

    def __delitem__(self, key):
        del self.inner[key]

    def __iter__(self):
        return iter(self.inner)

    def __len__(self):
        return len(self.inner)


class ForeignTensor:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def nested():
    return {
        "z": [np.zeros(1), (np.zeros(2), "_paddle_field_0")],
        "pair": Pair(np.zeros(3), None),
        "ordered": OrderedDict(b=np.zeros(4), a=np.float32(1)),
        "default": defaultdict(list, {7: np.zeros(5)}),
        "target": Target(np.zeros(6)),
        "user": UserDict(x=np.zeros(7)),
        "wrapper": Wrapper({"x": np.zeros(8)}),
        "batch": dp.Batch([np.zeros(9)], (2, 2)),
    }


def test_containers_come_back_as_they_were():
    batch = nested()
    arrays, structure = dp.flatten(batch)
    assert [array.size for array in arrays] == list(range(1, 10))
    assert arrays[7] is batch["wrapper"]["x"]
    assert structure.paths() == [
        *("z.0", "z.1.0", "pair.left", "ordered.b", "default.7"),
        *("target.boxes", "user.x", "wrapper.x", "batch.0"),
    ]

    first, second = dp.restore("abcdefghi", structure), dp.map_arrays(len, batch)
    assert [type(it) for it in first.values()] == [type(it) for it in batch.values()]
    assert first["z"] == ["a", ("b", "_paddle_field_0")]
    assert list(first["ordered"].items()) == [("b", "d"), ("a", 1)]
    assert (first["target"].boxes, first["target"].area) == ("f", 6)
    assert (first["default"]["missing"], first["batch"].size) == ([], (2, 2))
    assert (first["wrapper"]["x"], second["wrapper"]["x"]) == ("h", 8)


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
    assert (attributes.x, attributes["x"], mirror.x, mirror["x"], cached.doubled) == (3, 3, 3, 3, 6)
    assert (type(spread), spread, native) == (Spread, (3, 3), time.gmtime(0))
    assert batch[0].x is array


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
    with pytest.raises(ValueError, match=r"takes 9 array\(s\), not 2"):
        dp.restore([1, 2], dp.flatten(nested())[1])
    cycle = {}
    cycle["again"] = cycle
    with pytest.raises(ValueError, match=r'128 levels deep, or holds itself, at "again\.again'):
        dp.flatten(cycle)


@pytest.mark.parametrize("dtype", [*"?bhiqBHIQefdF", ">i4", ">f8"])
def test_arrays_of_any_layout_are_saved(tmp_path, dtype):
    plain = np.arange(12).reshape(3, 4).astype(dtype)
    unaligned = np.frombuffer(b"\0" + plain.tobytes(), dtype, offset=1)
    batch = {"plain": plain, "turned": plain.T[::-2], "unaligned": unaligned}
    batch |= {"empty": plain[:0], "single": plain[1, 1, ...]}
    dp.save(tmp_path / "batch", batch)
    for loaded in (dp.load(tmp_path / "batch"), load_file(tmp_path / "batch")):
        for name, array in batch.items():
            expected = array.astype(array.dtype.newbyteorder("="))
            np.testing.assert_array_equal(loaded[name], expected, strict=True)


def test_values_and_containers_are_saved(tmp_path):
    values = [None, True, -(2**63), 2**64, 0.1, -float("inf"), "007", b"\0\xff"]
    others = [np.int8(3), np.bool_(True), Pair(1, (2,)), ForeignTensor(np.array([4]))]
    dp.save(tmp_path / "batch", {"values": values, 5: others})
    expected = {"values": values, 5: [3, True, {"left": 1, "right": (2,)}, np.array([4])]}
    assert repr(dp.load(tmp_path / "batch")) == repr(expected)


@pytest.mark.parametrize(
    ("field", "message"),
    [
        ({1, 2}, 'at "a.0": values must be'),
        (np.datetime64(1, "ns"), 'at "a.0": values must be'),
        ({(1, 2): 3}, 'at "a.0": keys must be'),
        (np.array(["text"]), 'the array at "a.0": safetensors has no <U4'),
        (np.ma.array([1], mask=[True]), 'the array at "a.0": its mask'),
    ],
)
def test_what_cannot_be_saved_is_named(tmp_path, field, message):
    with pytest.raises(TypeError, match=message):
        dp.save(tmp_path / "batch", {"a": [field]})
    assert not list(tmp_path.iterdir())


def test_bad_files_are_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="gone"):
        dp.load(tmp_path / "gone")
    with pytest.raises(FileNotFoundError, match="gone"):
        dp.save(tmp_path / "gone/batch", 1)
    (tmp_path / "junk").write_text("not a batch file")
    with pytest.raises(ValueError, match=r"junk.*damaged"):
        dp.load(tmp_path / "junk")


def test_a_shape_that_numpy_refuses_is_an_error(tmp_path):
    header = json.dumps({"a": {"dtype": "F64", "shape": [0, 2**62], "data_offsets": [0, 0]}})
    (tmp_path / "batch").write_bytes(len(header).to_bytes(8, "little") + header.encode())
    with pytest.raises(ValueError, match=r'NumPy cannot hold .* at "a"'):
        dp.load(tmp_path / "batch")
