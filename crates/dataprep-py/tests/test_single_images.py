"""Calling a transform on one image, which takes shortcuts that a loader does not."""

import copy
import dataclasses
import pickle

import numpy as np
import pytest

import dataprep_rs as dp
from dataprep_rs import steps

PIXELS = np.random.default_rng(0).integers(1, 256, (20, 30, 3), np.uint8)


@pytest.mark.parametrize("color", ["rgb", "gray"])
@pytest.mark.parametrize(
    "last", [steps.PadWidth((10, 40)), steps.RandomErasing(1, value=7), steps.Grayscale()]
)
def test_every_layout_and_dtype_gives_the_same_pixels(color, last):
    pixels = PIXELS if color == "rgb" else PIXELS[:, :, 0]
    chosen = [steps.RandomHorizontalFlip(1), last]
    interleaved = dp.Transform(steps=chosen, color=color, dtype="uint8", layout="hwc")
    expected = interleaved(pixels, seed=1)
    planar = dataclasses.replace(interleaved, layout="chw")(pixels, seed=1)
    np.testing.assert_array_equal(planar.transpose(1, 2, 0), expected)
    floats = dataclasses.replace(interleaved, dtype="float32", std=1 / 255)(pixels, seed=1)
    np.testing.assert_allclose(floats, expected, atol=1e-3)


def test_a_result_never_shares_memory_with_the_input():
    result = dp.Transform(steps=[], dtype="uint8", layout="hwc")(PIXELS)
    np.testing.assert_array_equal(result, PIXELS)
    assert not np.shares_memory(result, PIXELS)


def test_a_transform_is_still_plain_data_after_a_call():
    transform = dp.recipe("torchvision", 8)
    settings = dict(vars(transform))
    expected = transform(PIXELS, seed=1)
    assert vars(transform) == settings
    for twin in (
        copy.copy(transform),
        copy.deepcopy(transform),
        pickle.loads(pickle.dumps(transform)),
    ):
        np.testing.assert_array_equal(twin(PIXELS, seed=1), expected)
    assert dataclasses.replace(transform, size=4)(PIXELS).shape == (3, 4, 4)


def test_a_result_is_reused_only_after_its_last_view_is_dropped():
    invert = dp.Transform(steps=[steps.RandomInvert(1)], dtype="uint8", layout="hwc")
    row = invert(PIXELS)[3]
    for image in (PIXELS // 2, PIXELS[:5], np.tile(PIXELS, (2, 2, 1)), PIXELS // 3):
        np.testing.assert_array_equal(invert(image), 255 - image)
    np.testing.assert_array_equal(row, 255 - PIXELS[3])
