import sys
import threading
from collections import Counter
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import dataprep_rs as dp

FIXTURES = [
    "onnx_node_tests",
    "onnx_resize",
    "torch_operators",
    "pillow",
    "opencv",
    "torch",
    "warp",
]


def swapped_and_unaligned(array):
    dtype = array.dtype.newbyteorder()
    return np.frombuffer(b"\0" + array.astype(dtype).tobytes(), dtype, offset=1).reshape(
        array.shape
    )


@pytest.mark.parametrize("name", FIXTURES)
def test_each_call_gives_the_originals_answer(cases, name):
    for settings, arrays in cases(f"resample-ops/{name}.safetensors"):
        call = partial(getattr(dp, settings["op"]), **settings["kwargs"])
        expected = arrays.pop("expected")
        result = call(**arrays)
        assert result.dtype == expected.dtype
        tolerance = settings.get("tolerance", 0)
        assert_allclose(result.astype(float), expected.astype(float), 0, tolerance, strict=True)

        out = np.zeros_like(expected)
        odd = {name: swapped_and_unaligned(array) for name, array in arrays.items()}
        assert call(**odd, out=out) is out
        assert_array_equal(out, result)


def test_nodes_of_older_opsets_match_onnxruntime(cases):
    input_types = {"roi": "f4", "scales": "f4", "sizes": "i8", "size": "i8"}

    def as_in_a_model_file(name, value):
        if name in input_types:
            return np.array(value, input_types[name])
        return value.encode() if isinstance(value, str) else value

    cases_by_opset = Counter()
    for settings, arrays in cases("resample-ops/onnxruntime.safetensors"):
        cases_by_opset[settings["opset"]] += 1
        node = {name: as_in_a_model_file(name, it) for name, it in settings["kwargs"].items()}
        expected = arrays.pop("expected")
        result = getattr(dp, settings["op"])(**arrays, **node)
        assert_allclose(result, expected, 0, settings.get("tolerance", 0), strict=True)
    assert cases_by_opset == {7: 6, 9: 6, 10: 14, 11: 28, 12: 28, 16: 6, 20: 6}


@pytest.mark.parametrize("dtype", "bBhHiIlLqQefdFD")
def test_every_numeric_type_is_kept(dtype):
    row, middle = np.array([[[10, 20]]], dtype), np.array([[[15]]], dtype)
    assert_array_equal(dp.resize(row, [1], axes=[-1], mode="linear"), middle, strict=True)
    assert_array_equal(dp.grid_sample(row, np.zeros((1, 1, 1), "f2")), middle, strict=True)
    halfway = [[1, 0, -0.5], [0, 1, 0]]
    assert_array_equal(dp.warp_image(row, halfway, 1, layout="chw"), middle, strict=True)


def test_onnxs_inputs_and_attributes_are_taken_as_they_stand():
    settings = {"scales": np.array([0.5], "f4"), "roi": np.array([]), "antialias": 1}
    assert dp.resize(np.arange(4.0), mode="linear", **settings).tolist() == [0.625, 2.375]
    assert dp.resize(np.array([True, False]), np.array([3])).tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        ({"sizes": None}, ValueError, "either sizes or scales"),
        ({"scales": [2]}, ValueError, "either sizes or scales"),
        ({"mode": b"area"}, ValueError, 'mode must be .* not "area"'),
        ({"mode": 1}, TypeError, "mode must be a string, not 1"),
        ({"sizes": [-1]}, ValueError, r"sizes must be .* not \[-1\]"),
        ({"sizes": 3}, TypeError, "sizes must be a list"),
        ({"antialias": 2}, ValueError, "antialias must be True or False, not 2"),
        ({"nearest_mode": "round"}, ValueError, 'nearest_mode must be .* not "round"'),
        ({"x": np.array(["a"])}, TypeError, "x must hold numbers, not <U1"),
        ({"x": np.zeros(2, "V0")}, TypeError, "x must hold numbers"),
    ],
)
def test_bad_arguments_of_resize_are_named(arguments, kind, message):
    with pytest.raises(kind, match=message):
        dp.resize(**{"x": np.ones(2), "sizes": [3], **arguments})


def test_out_may_not_overlap_a_grid():
    grid = np.zeros((1, 2, 1))
    with pytest.raises(ValueError, match="overlaps"):
        dp.grid_sample(np.ones((1, 1, 3)), grid, out=grid.reshape(1, 1, 2))


def test_other_threads_run_during_a_call():
    x, ticks, done = np.ones((1, 1, 300, 300)), [], threading.Event()
    grid, interval = np.zeros((1, 700, 700, 2)), sys.getswitchinterval()

    def tick():
        while not done.wait(0.0001):
            ticks.append(None)

    # With such a long switch interval, another thread gets the GIL only if its holder releases it.
    sys.setswitchinterval(1000)
    thread = threading.Thread(target=tick)
    try:
        thread.start()
        out, before = np.empty((1, 1, 700, 700)), len(ticks)
        for _ in range(200):
            dp.grid_sample(x, grid, mode="cubic", out=out)
            if len(ticks) > before:
                break
        assert len(ticks) > before
    finally:
        done.set()
        thread.join()
        sys.setswitchinterval(interval)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize("allowed", [1, 3])
def test_only_large_jobs_start_threads_and_as_many_as_allowed(run_python, allowed):
    output = run_python(f"""
        import os, numpy as np, dataprep_rs as dp
        os.environ["RAYON_NUM_THREADS"] = "{allowed}"
        before = len(os.listdir("/proc/self/task"))
        for side in (30, 3000):
            dp.resize(np.ones((30, 30), "f4"), [side, side], mode="cubic")
            print(len(os.listdir("/proc/self/task")) - before)
    """)
    assert output.split() == ["0", str(allowed)]


def test_out_is_filled_and_returned():
    memory = np.zeros((2, 8), np.uint8)
    memory[:, :2] = [0, 255]
    for out in (np.zeros((2, 4), np.uint8), np.zeros((2, 8), np.uint8)[:, ::-2], memory[:, 4:]):
        assert dp.resize_image(memory[:, :2], (2, 4), out=out) is out
        assert out.tolist() == [[0, 64, 191, 255]] * 2


def test_out_may_lie_between_the_rows_of_an_input():
    memory = np.arange(3.0)
    assert dp.resize(memory[::2], [1], mode="linear", out=memory[1:2]).tolist() == [1]


IMAGE = np.ones((4, 4), np.uint8)
MEMORY = bytearray(16)


def over_memory():
    return np.frombuffer(memoryview(MEMORY), np.uint8).reshape(4, 4)


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        ({"x": IMAGE.astype(int)}, ValueError, "takes u8 or f32 images, not i64"),
        ({"x": np.ones((1,) * 40, np.uint8)}, ValueError, "more than 32 axes"),
        ({"size": (2, -2)}, ValueError, r"size must be .* not \(2, -2\)"),
        ({"size": (2**24, 2**24)}, ValueError, "no memory"),
        ({"box": (0, 0, 5, 4)}, ValueError, "right 5"),
        ({"layout": "nhwc"}, ValueError, 'layout must be .* not "nhwc"'),
        ({"out": np.ones((4, 4))}, TypeError, "out must be a NumPy array of uint8"),
        ({"out": np.ones((2, 2), np.uint8)}, ValueError, r"\[2, 2\], but \[4, 4\]"),
        ({"out": np.frombuffer(bytes(16), np.uint8).reshape(4, 4)}, ValueError, "not writeable"),
        ({"out": np.broadcast_to(np.uint8(0), (4, 4))}, ValueError, "read-only"),
        ({"out": np.broadcast_to(np.uint8(0), (2**24, 2**24))}, ValueError, r"but \[4, 4\]"),
        ({"out": IMAGE.T}, ValueError, "overlaps"),
        ({"x": over_memory(), "out": over_memory()}, ValueError, "overlaps"),
    ],
)
def test_bad_arguments_are_named(arguments, kind, message):
    with pytest.raises(kind, match=message):
        dp.resize_image(**{"x": IMAGE, "size": (4, 4), **arguments})


def test_a_result_may_be_empty():
    assert dp.resize(np.zeros((2, 3)), [4, 0]).shape == (4, 0)
    out = np.empty((4, 0))
    assert dp.resize(np.zeros((2, 3)), [4, 0], out=out) is out


def test_an_empty_result_that_numpy_refuses_is_an_error():
    with pytest.raises(ValueError, match="no memory"):
        dp.warp_image(np.zeros((0, 2**14, 1, 1, 1), "f4"), np.eye(3), (2**24, 2**24))


def test_a_large_resize_works_after_a_fork(run_python):
    output = run_python("""
        import os, numpy as np, dataprep_rs as dp
        def resize():
            return dp.resize_image(np.full((2000, 2000, 3), 9, np.uint8), (900, 900)).mean()
        resize()
        if os.fork() == 0:
            os._exit(int(resize()))
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """)
    assert output == "9"


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda: dp.resize(np.ones(2), range(10**12)), ValueError, "sizes must be"),
        (lambda: dp.resize(np.ones(2), [2], axes=range(10**12)), ValueError, "axes must be"),
        (lambda: dp.resize(np.ma.masked_equal([1.0, 2.0], 2), [4]), TypeError, "x: its mask"),
        (lambda: dp.WeightedSampler(np.ma.masked_equal([1, 2], 2)), TypeError, "its mask"),
        (lambda: dp.ImageDataset(".", classes=range(10**12)), ValueError, "classes must be"),
        (lambda: dp.ImageDataset(range(10**12)), ValueError, "source must be"),
    ],
)
def test_odd_arguments_are_refused(call, kind, message):
    with pytest.raises(kind, match=message):
        call()


@pytest.mark.skipif(np.__version__ < "2", reason="NumPy 1 has at most 32 axes")
def test_an_out_of_too_many_axes_is_refused():
    with pytest.raises(ValueError, match="out has more than 32 axes"):
        dp.resize(np.ones(2), [2], out=np.ones((1,) * 33))


def test_paddles_bfloat16_is_not_read_as_integers():
    paddle = pytest.importorskip("paddle")
    with pytest.raises(TypeError, match="bfloat16"):
        dp.resize(paddle.to_tensor([0.0, 1.0]).astype("bfloat16"), [3])
