import subprocess
import sys

import pytest

SCRIPT = """
import resource
import dataprep_rs as dp

in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 2**30,) * 2)
draws = dp.WeightedSampler([1, 1], 10**9)
try:
    next(iter({}))
except MemoryError as error:
    print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it limits the address space")
@pytest.mark.parametrize(
    "sampler",
    [
        "dp.TokenBatchSampler(draws, [1, 2], 8)",
        "dp.TokenBatchSampler(dp.SubsetSampler(draws, [0, 1]), [1, 2], 8, shard=dp.Shard(0, 2))",
        "dp.MultiScaleSampler(draws, [8], 8, aspect_ratios=[1, 2])",
        "dp.SortedSampler(draws, 8, [1, 2])",
        "dp.BatchSampler(dp.RandomSampler(2**31, stream='numpy'), 8)",
    ],
)
def test_an_epoch_that_memory_cannot_hold_is_an_error(sampler):
    command = [sys.executable, "-c", SCRIPT.format(sampler)]
    assert subprocess.check_output(command, text=True).startswith("there is no memory for")
