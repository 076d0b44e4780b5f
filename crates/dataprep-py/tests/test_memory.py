"""Oversized input is rejected quickly, in a process whose memory is limited."""

import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it limits the address space")

SCRIPT = """
import itertools, resource
import numpy as np
import dataprep_rs as dp

in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 2**29,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
draws, order = dp.WeightedSampler([1, 1], 10**9), dp.RandomSampler(9)
state = order.checkpoint(0)
try:
    {}
except {} as error:
    print(error)
"""


@pytest.mark.parametrize(
    "sampler",
    [
        "dp.TokenBatchSampler(draws, [1, 2], 8)",
        "dp.TokenBatchSampler(dp.SubsetSampler(draws, [0, 1]), [1, 2], 8, shard=dp.Shard(0, 2))",
        "dp.MultiScaleSampler(draws, [8], 8, aspect_ratios=[1, 2])",
        "dp.SortedSampler(draws, 8, [1, 2])",
        "dp.BatchSampler(dp.RandomSampler(2**31, stream='numpy'), 8)",
        # The indices fit in memory, but sorting so large a pool does not.
        "dp.SortedSampler(dp.WeightedSampler([1, 1], 2**24), 2**24, [1, 2])",
        "dp.TokenBatchSampler(dp.WeightedSampler([1, 1], 2**24), [1, 2], 8, pool_size=2**24)",
    ],
)
def test_an_epoch_that_memory_cannot_hold_is_an_error(run_python, sampler):
    printed = run_python(SCRIPT.format(f"next(iter({sampler}))", "MemoryError"))
    assert printed.startswith("there is no memory for")


def test_a_batch_that_memory_cannot_hold_is_an_error(run_python):
    call = "dp.collate([{'x': np.broadcast_to(1.0, 2**26)}] * 8)"
    assert 'cannot collate at "x"' in run_python(SCRIPT.format(call, "MemoryError"))


@pytest.mark.parametrize(
    ("call", "limit"),
    [
        ("dp.RandomSampler(2**32, stream='numpy')", "a length of 4294967295"),
        ("dp.BatchSampler(draws, 2**24 + 1)", "from 1 to 16777216"),
        ("order.resume(state | {'legs': [[2, 1, 'pad', 1]] * 1001})", "1000 legs"),
        ("order.resume(state | {'legs': [[[0] * 10**5] * 10**5]})", "limit of 1048576 bytes"),
        ("loop = []; loop += [loop, loop]; dp.flatten(loop)", "more than 128 levels"),
        ("dp.collate(itertools.repeat(1))", "limit of 16777216"),
        ("dp.uncollate(np.empty((2**24 + 1, 0)))", "limit of 16777216"),
        ("dp.collate([np.ones((10**5, 1)), np.ones((1, 10**5))], pad=0)", "17179869184 bytes"),
        ("dp.save('batch', [bytes(10**6)] * 10**5)", "limit of 100000000 bytes"),
        ("dp.save('batch', {'k' * 10**6: [np.ones(1)] * 10**5})", "limit of 100000000 bytes"),
    ],
)
def test_input_past_a_limit_is_refused_by_name(run_python, call, limit):
    assert limit in run_python(SCRIPT.format(call, "ValueError"))


LOADING = """
import struct

photo = open({photo!r}, "rb").read()
def claiming(side):
    size = photo.index(b"\\xff\\xc0") + 5
    return photo[:size] + struct.pack(">HH", side, side) + photo[size + 4:]

def first_batch(image, size, samples=1, **settings):
    sampler = dp.BatchSampler(dp.SequentialSampler(samples), samples)
    data = [{{"image": image}}] * samples
    next(iter(dp.Loader(data, sampler, dp.Transform(size), threads=1, **settings)))
"""


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("dp.read_image(claiming(60_000))", "more than max_pixels (268435456)"),
        ("first_batch(claiming(60_000), 8)", "more than max_pixels (268435456)"),
        ("first_batch(claiming(16_000), 8)", "no memory for an image 16000 wide"),
        ("dp.Transform(100_000)(photo)", "more than the limit of 16 GiB"),
        ("first_batch(photo, 224, 10**6)", "more than the limit of 16 GiB"),
        ("first_batch(photo, 10_000)", "no memory for"),
        ("dp.ImageDataset('/dev/zero')", "longer than 16777216 bytes"),
    ],
)
def test_loading_names_the_limit_that_it_meets(pictures, run_python, call, cause):
    helpers = LOADING.format(photo=str(pictures / "color/coffee.jpg"))
    assert cause in run_python(helpers + SCRIPT.format(call, "(MemoryError, ValueError)"))


@pytest.mark.parametrize(
    "image", ["claiming(16_000)", "np.broadcast_to(np.uint8(0), (16_000, 16_000, 3))"]
)
def test_a_lack_of_memory_is_not_skipped_as_a_bad_sample(pictures, run_python, image):
    helpers = LOADING.format(photo=str(pictures / "color/coffee.jpg"))
    call = f"first_batch({image}, 8, on_error='skip')"
    assert "no memory for" in run_python(helpers + SCRIPT.format(call, "MemoryError"))
