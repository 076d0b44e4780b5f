"""Side-by-side timing that is robust to noise from other processes."""

import ctypes
import platform
import statistics
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

Call = Callable[[], object]

ROUNDS = 5
# In each round, a contender is called repeatedly for at least this long.
TURN_SECONDS = 0.01
# A contender whose rounds have taken this long in total skips the remaining ones.
BUDGET_SECONDS = 2.0


@dataclass
class Benchmark:
    ours: Call
    peers: Mapping[str, Call]


# Each job's name, and a function that sets it up.
Jobs = Iterator[tuple[str, Callable[[], Benchmark]]]


@dataclass
class Options:
    """The command line options. `--help` describes them."""

    only: str
    seed: int
    threads: int
    photos: Path | None
    words: Path | None
    memory: bool

    @cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def vary(self, *sizes: int) -> tuple[int, ...]:
        """Change each size by up to 20% unless the seed is 0, to expose tuning to round sizes."""
        return tuple(round(it * self.rng.uniform(0.8, 1.2)) if self.seed else it for it in sizes)


def drain(items: Iterable[object]) -> None:
    deque(items, maxlen=0)


def keep_freed_memory() -> None:
    """Stop glibc returning freed memory to the OS, so that no contender pays for page faults."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max = -1, -4
        ctypes.CDLL(None).mallopt(trim_threshold, 2**31 - 1)
        ctypes.CDLL(None).mallopt(mmap_max, 0)


def _take_turn(call: Call, seconds: float) -> float:
    """Return the median time of repeated calls. There are at least three, unless they are slow."""
    times: list[float] = []
    total = 0.0
    while total < (seconds if len(times) >= 3 else 10 * seconds):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
        total += times[-1]
    return statistics.median(times)


def time_each(calls: Mapping[str, Call], turn_seconds: float = TURN_SECONDS) -> dict[str, float]:
    """Return the median seconds per call. Contenders take turns, so noise affects all alike."""
    turns: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(ROUNDS):
        for name, call in calls.items():
            if sum(turns[name]) < BUDGET_SECONDS:
                turns[name].append(_take_turn(call, turn_seconds))
    return {name: statistics.median(times) for name, times in turns.items()}
