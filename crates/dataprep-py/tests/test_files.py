import json

import numpy as np
import pytest
from containers import ForeignTensor, Pair
from safetensors.numpy import load_file

import dataprep_rs as dp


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
    values = [None, True, -(2**63), 2**64, 2**127, -(7**999), 0.1, -float("inf"), "007", b"\0\xff"]
    others = [np.int8(3), np.bool_(True), Pair(1, (2,)), ForeignTensor(np.array([4]))]
    dp.save(tmp_path / "batch", {"values": values, 5: others})
    expected = {"values": values, 5: [3, True, {"left": 1, "right": (2,)}, np.array([4])]}
    assert repr(dp.load(tmp_path / "batch")) == repr(expected)


@pytest.mark.parametrize(
    ("field", "message"),
    [
        ({1, 2}, 'at "a.0": values must be'),
        (np.datetime64(1, "ns"), 'at "a.0": values must be'),
        (np.complex64(1), 'at "a.0": values must be'),
        ("\udcff", 'at "a.0": values must be'),
        (np.array([1j]), '"a.0" holds complex128'),
        ({(1, 2): 3}, 'at "a.0": keys must be'),
        (np.array(["text"]), 'the array at "a.0": safetensors has no <U4'),
        (np.ma.array([1], mask=[True]), 'the array at "a.0": its mask'),
    ],
)
def test_what_cannot_be_saved_is_reported(tmp_path, field, message):
    with pytest.raises(TypeError, match=message):
        dp.save(tmp_path / "batch", {"a": [field]})
    assert not list(tmp_path.iterdir())


def test_bad_files_are_reported(tmp_path):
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
    with pytest.raises(ValueError, match=r'batch" at "a": NumPy cannot hold'):
        dp.load(tmp_path / "batch")


def test_padded_fields_come_back_and_open_in_safetensors(tmp_path):
    dp.save(tmp_path / "batch", dp.collate([{"ids": [1, 2]}, {"ids": [3]}], pad=-1))
    ids = dp.load(tmp_path / "batch")["ids"]
    assert (type(ids), ids.lengths.tolist()) == (dp.Padded, [2, 1])
    plain = {name: array.tolist() for name, array in load_file(tmp_path / "batch").items()}
    assert plain == {"ids.data": [[1, 2], [3, -1]], "ids.shapes": [[2], [1]]}


def test_a_write_that_fails_midway_leaves_the_old_file(tmp_path, run_python):
    pytest.importorskip("resource")
    dp.save(tmp_path / "batch", "old")
    program = """
        import resource, numpy as np, dataprep_rs as dp
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
        try:
            dp.save("batch", np.zeros(100_000))
        except OSError as error:
            print(error.filename, error.strerror)
    """
    assert run_python(program) == "batch File too large"
    assert [dp.load(file) for file in tmp_path.iterdir()] == ["old"]
