"""Timing that holds up on a noisy machine."""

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
TURN_SECONDS = 0.01
PATIENCE_SECONDS = 2.0


@dataclass
class Race:
    ours: Call
    peers: Mapping[str, Call]


# Each job's name, and how to set it up.
Jobs = Iterator[tuple[str, Callable[[], Race]]]


@dataclass
class Options:
    seed: int
    threads: int
    photos: Path | None
    words: Path | None

    @cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def vary(self, *sizes: int) -> tuple[int, ...]:
        """Sizes that nothing was tuned to, unless the seed is 0."""
        return tuple(round(it * self.rng.uniform(0.8, 1.2)) if self.seed else it for it in sizes)


def drain(items: Iterable[object]) -> None:
    deque(items, maxlen=0)


def keep_freed_memory() -> None:
    """Stop glibc giving large blocks back, so that no contender pays for page faults."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, most_mappings = -1, -4
        ctypes.CDLL(None).mallopt(trim_threshold, 2**31 - 1)
        ctypes.CDLL(None).mallopt(most_mappings, 0)


def _take_turn(call: Call) -> float:
    times: list[float] = []
    while sum(times) < (TURN_SECONDS if len(times) >= 3 else 10 * TURN_SECONDS):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def time_each(calls: Mapping[str, Call]) -> dict[str, float]:
    """Seconds a call. Contenders take turns, though a very slow one sits the later ones out."""
    turns: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(ROUNDS):
        for name, call in calls.items():
            if sum(turns[name]) < PATIENCE_SECONDS:
                turns[name].append(_take_turn(call))
    return {name: statistics.median(times) for name, times in turns.items()}
