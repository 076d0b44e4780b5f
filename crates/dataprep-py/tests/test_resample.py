import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import dataprep_rs as dp


def test_resize_image_gives_pillows_bytes(cases):
    for settings, arrays in cases("resample-ops/pillow.safetensors"):
        source, expected = arrays["source"], arrays["expected"]
        size = expected.shape[:2]
        assert_array_equal(dp.resize_image(source, size, **settings), expected, strict=True)
        planes = dp.resize_image(np.moveaxis(source, 2, 0), size, layout="chw", **settings)
        assert_array_equal(np.moveaxis(planes, 0, 2), expected)


def test_grid_sample_takes_arrays_however_they_are_stored(cases):
    for settings, arrays in cases("resample-ops/grid_sample.safetensors"):
        source, grid = arrays["source"].astype(">f4"), arrays["grid"]
        grid = np.frombuffer(b"\0" + grid.tobytes(), "f4", offset=1).reshape(grid.shape)
        options = {"padding_mode": settings["padding"], "align_corners": settings["align_corners"]}
        sampled = dp.grid_sample(source, grid, **options)
        assert_allclose(sampled, arrays["expected"], rtol=0, atol=settings["tolerance"])


def test_warp_image_is_within_a_level_of_opencv(cases):
    for settings, arrays in cases("resample-ops/warp.safetensors"):
        options = {name: settings[name] for name in ("fill", "inverse")}
        options |= {"size": arrays["expected"].shape[:2], "padding_mode": settings["padding"]}
        warped = dp.warp_image(arrays["source"], np.array(settings["matrix"]), **options)
        assert_allclose(warped.astype(int), arrays["expected"], rtol=0, atol=settings["tolerance"])


def test_out_is_filled_and_returned():
    memory = np.zeros((2, 8), np.uint8)
    memory[:, :2] = [0, 255]
    for out in (np.zeros((2, 4), np.uint8), np.zeros((2, 8), np.uint8)[:, ::-2], memory[:, 4:]):
        assert dp.resize_image(memory[:, :2], (2, 4), out=out) is out
        assert out.tolist() == [[0, 64, 191, 255]] * 2


IMAGE = np.ones((4, 4), np.uint8)
MEMORY = bytearray(16)


def over_memory():
    return np.frombuffer(memoryview(MEMORY), np.uint8).reshape(4, 4)


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        ({"x": IMAGE.astype(int)}, TypeError, "x must hold uint8, not int64"),
        ({"x": np.ones((1,) * 40, np.uint8)}, ValueError, "more than 32 axes"),
        ({"size": (2, -2)}, ValueError, r"size must be .* not \(2, -2\)"),
        ({"size": (2**24, 2**24)}, ValueError, "no memory"),
        ({"box": (0, 0, 5, 4)}, ValueError, "right 5"),
        ({"layout": "nhwc"}, ValueError, 'layout must be .* not "nhwc"'),
        ({"out": np.ones((4, 4))}, TypeError, "out must be a NumPy array of uint8"),
        ({"out": np.ones((2, 2), np.uint8)}, ValueError, r"\[2, 2\], but \[4, 4\]"),
        ({"out": np.frombuffer(bytes(16), np.uint8).reshape(4, 4)}, ValueError, "not writeable"),
        ({"out": np.broadcast_to(np.uint8(0), (4, 4))}, ValueError, "read-only"),
        ({"out": IMAGE.T}, ValueError, "overlaps"),
        ({"x": over_memory(), "out": over_memory()}, ValueError, "overlaps"),
    ],
)
def test_bad_arguments_are_named(arguments, kind, message):
    with pytest.raises(kind, match=message):
        dp.resize_image(**{"x": IMAGE, "size": (4, 4), **arguments})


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
