import enum
import pickle
from collections import OrderedDict, defaultdict
from dataclasses import dataclass

import numpy as np
import pytest
from containers import ForeignTensor, Pair
from numpy.testing import assert_array_equal

import dataprep_rs as dp


@dataclass
class Point:
    x: object
    y: object


class Color(enum.IntEnum):
    RED = 7


@pytest.mark.parametrize(
    ("samples", "dtype"),
    [
        ([True, False], bool),
        ([True, 2, Color.RED], np.int64),
        ([-(2**63), 2**63 - 1], np.int64),
        ([1, 0.5, True], np.float64),
        ([1, 2j], np.complex128),
        ([np.float16(0.1), np.float16(2)], np.float16),
        ([np.uint64(2**64 - 1), np.uint64(0)], np.uint64),
        ([np.complex64(1 + 2j)], np.complex64),
        ([np.bool_(True), False], bool),
        ([np.float32(0.1), 0.1], np.float64),
        ([np.int8(1), np.uint8(200)], np.int64),
        ([np.float32(1), np.array(2, np.float32)], np.float32),
        ([[1, 2], [3, 4.5]], np.float64),
        ([[[1], [2]], [[3], [4]]], np.int64),
        ([[np.int8(1)], [np.int8(2)]], np.int8),
        ([[1, 2], np.array([3, 4])], np.int64),
        ([[], []], np.int64),
    ],
)
def test_numbers_get_one_dtype_in_any_order(samples, dtype):
    for order in (samples, samples[::-1]):
        assert_array_equal(dp.collate(order), np.array(order, dtype), strict=True)


@pytest.mark.parametrize(
    "samples",
    [["a", None, b"b"], [["a"], [], None], [[(1, 2)], [(3, 4), (5, 6)]], [[1, "a"], {2}]],
)
def test_other_values_are_collated_into_lists(samples):
    batch = dp.collate(samples)
    assert batch == samples == dp.uncollate(batch)
    assert not any(a is b for a, b in zip(batch, samples, strict=True) if isinstance(a, list))


def test_containers_go_field_by_field():
    def sample(n):
        fields = [Pair(n, "a"), Point(n, (n,)), OrderedDict(x=n), defaultdict(list, x=n)]
        return {"fields": fields, 1: n, "1": "b"}

    numbers = np.array([1, 2])
    expected = sample(numbers) | {"1": ["b", "b"]}
    expected["fields"][0] = Pair(numbers, ["a", "a"])
    assert repr(dp.collate([sample(1), dict(reversed(sample(2).items()))])) == repr(expected)


def layouts(plain):
    """Yield arrays equal to `plain`, in each memory layout that NumPy allows."""
    yield plain
    yield np.array(plain, order="F")
    yield np.stack([plain, plain], -1)[..., 1]
    yield np.array(np.flip(plain), plain.dtype)[(..., *[slice(None, None, -1)] * plain.ndim)]
    yield plain.astype(plain.dtype.newbyteorder())
    unaligned = np.frombuffer(b"\0" + plain.tobytes(), plain.dtype, offset=1)  # Also read-only.
    yield unaligned.reshape(plain.shape)


@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (5,), (2, 3, 4)])
@pytest.mark.parametrize("dtype", [*"?bhiqBHIQefdgFD", "M8[s]", "U3", "i2,f8"])
def test_arrays_of_any_layout_are_stacked(dtype, shape):
    plain = np.arange(1, 1 + np.prod(shape, dtype=int)).astype(dtype).reshape(shape)
    expected = np.stack([plain, np.zeros_like(plain)])
    for array in layouts(plain):
        assert_array_equal(dp.collate([array, np.zeros_like(plain)]), expected, strict=True)
        assert_array_equal(dp.collate([array]), expected[:1], strict=True)
    assert_array_equal(dp.collate(dp.uncollate(expected)), expected, strict=True)


def test_large_broadcast_foreign_and_object_arrays_are_stacked():
    large = np.arange(2**19).reshape(4, -1)
    assert_array_equal(dp.collate(list(large)), large, strict=True)
    assert dp.collate([np.broadcast_to(7, 2), ForeignTensor(large[0, :2])]).tolist() == [
        [7, 7],
        [0, 1],
    ]
    assert dp.collate([np.array([None, "a"])] * 2).tolist() == [[None, "a"]] * 2
    assert [it.tolist() for it in dp.uncollate(ForeignTensor(large[:1, :2]))] == [[0, 1]]


def test_arrays_of_any_layout_are_padded():
    plain, wide = np.arange(1, 7, dtype=np.int16).reshape(3, 2), np.full((1, 3), 8, np.int16)
    expected = [[[1, 2, -1], [3, 4, -1], [5, 6, -1]], [[8, 8, 8], [-1] * 3, [-1] * 3]]
    for array in layouts(plain):
        data, shapes = dp.collate([array, wide], pad=-1)
        assert_array_equal(data, np.array(expected, np.int16), strict=True)
        assert_array_equal(shapes, np.array([[3, 2], [1, 3]], np.int64), strict=True)


def test_paths_are_padded_with_their_own_values():
    samples = [([1, 2, 3], {"boxes": np.ones((1, 2), "f")}, [5]), ([4], {"boxes": []}, [6])]
    ids, target, plain = dp.collate(samples, pad={0: -100, "1.boxes": np.inf}, pad_to_multiple=2)
    assert ids.data.tolist() == [[1, 2, 3, -100], [4, -100, -100, -100]]
    assert ids.lengths.tolist() == [3, 1]
    assert_array_equal(ids.mask, ids.data != -100, strict=True)
    boxes = pickle.loads(pickle.dumps(target["boxes"]))
    assert (boxes.data.dtype, boxes.shapes.tolist()) == (np.float32, [[1, 2], [0, 2]])
    assert boxes.data.tolist() == [[[1, 1], [np.inf] * 2], [[np.inf] * 2] * 2]
    assert plain.tolist() == [[5], [6]]


cycle = []
cycle.append(cycle)


@pytest.mark.parametrize(
    ("usual", "odd", "error", "message"),
    [
        (np.zeros(1), np.zeros(1, "f"), TypeError, "0 holds .*float64.* 2 holds .*float32"),
        (np.zeros(1), np.zeros((1, 1)), ValueError, r"0 holds .*\[1\].* 2 holds .*\[1, 1\]"),
        (np.zeros(1), np.zeros(2), ValueError, r"0 holds .*\[1\].* 2 holds .*\[2\].*pad"),
        (np.zeros(1), None, TypeError, "0 holds an array, but sample 2 holds None"),
        (np.zeros(1), np.ma.zeros(1), TypeError, "sample 2 .* its mask would be lost"),
        (1, "1", TypeError, "0 holds 1, but sample 2 holds '1'"),
        (1, 2**63, ValueError, "2 holds 9223372036854775808, which does not fit int64"),
        (0.5, -(10**40), ValueError, "2 holds an integer of more than 64 bits"),
        ([[1]], [[1], 2], ValueError, "2 holds inner lists of unequal"),
        ({"b": 1}, {"c": 1}, ValueError, '0 holds the key "b", but sample 2 holds no such'),
        ({"b": 1}, OrderedDict(b=1), TypeError, "0 holds .* dict, but sample 2 .* OrderedDict"),
        ((1, 2), Pair(1, 2), TypeError, "0 holds .* tuple, but sample 2 .* Pair"),
        ((1, 2), (1,), ValueError, "0 holds 2 item.*, but sample 2 holds 1 item"),
        ([], cycle, ValueError, "contains itself"),
    ],
)
def test_mismatched_samples_are_reported(usual, odd, error, message):
    with pytest.raises(error, match=message) as raised:
        dp.collate([{"a": usual}, {"a": usual}, {"a": odd}])
    assert 'at "a"' in str(raised.value)
    with pytest.raises(error):
        dp.collate([{"a": odd}, {"a": usual}])


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"samples": []}, ValueError, "no samples"),
        ({"samples": {"a": 1}}, TypeError, "samples must be a list of samples, not dict"),
        ({"pad": "0"}, TypeError, "pad must be a number"),
        ({"pad": {"a": None}}, TypeError, r'pad\["a"\] must be a number, not None'),
        ({"pad": {("a",): 0}}, TypeError, "a path in pad must be a string"),
        ({"pad": {"b": 0}}, ValueError, 'pad names "b"'),
        ({"pad": -1}, ValueError, 'at "a": uint8 cannot hold -1'),
        ({"pad": 0, "pad_to_multiple": -1}, ValueError, "pad_to_multiple must be"),
        ({"pad": 0, "pad_to_multiple": 2**60}, ValueError, 'at "a"'),
        ({"pad_to_multiple": 8}, ValueError, "needs pad"),
    ],
)
def test_bad_arguments_are_reported(settings, error, message):
    samples = [{"a": np.zeros(1, np.uint8)}, {"a": np.zeros(2, np.uint8)}]
    with pytest.raises(error, match=message):
        dp.collate(**{"samples": samples} | settings)


def test_fields_must_agree_on_the_number_of_samples():
    with pytest.raises(ValueError, match=r'2 sample\(s\) at "a", but 1 at "b\.0"'):
        dp.uncollate({"a": np.zeros(2), "b": (["x"],)})
