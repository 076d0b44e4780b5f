"""The epoch counter: the one thing that Python's samplers have and Rust's do not."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol, TypeVar

from ._native import epoch_number

T_co = TypeVar("T_co", covariant=True)


class Steps(Protocol[T_co]):
    """A native iterator, whose length is what it has left."""

    def __len__(self) -> int: ...
    def __next__(self) -> T_co: ...


@dataclass
class Remainder:
    """What a pass on one of several ranks has not yet handed out."""

    steps: int


@dataclass
class Counter:
    """The epoch of the next pass. A sampler shares it with all that wrap it."""

    epoch: int = 0
    remainder: Remainder | None = None

    def take(self) -> int:
        """Return the epoch for a pass that starts now."""
        epoch = epoch_number(self.epoch)
        self.epoch += 1
        return epoch


class Counted:
    """Something that gives another epoch each time that it is iterated over."""

    _counter: Counter

    @property
    def epoch(self) -> int:
        """The epoch of the next pass. A pass takes it, and adds 1, at its first `next`."""
        return self._counter.epoch

    @epoch.setter
    def epoch(self, epoch: int) -> None:
        self.set_epoch(epoch)

    def set_epoch(self, epoch: int) -> None:
        """Make `epoch` the epoch of the next pass."""
        self._counter.epoch = epoch_number(epoch)
        self._counter.remainder = None


class Pass(Iterator[T_co]):
    """One epoch of batches. Unlike a generator, it goes on after a batch has raised."""

    def __init__(self, counter: Counter, start: Callable[[int], Steps[T_co]], ranks: int) -> None:
        self._counter, self._start, self._ranks = counter, start, ranks
        self._steps: Steps[T_co] | None = None
        self._remainder = Remainder(0)

    def __next__(self) -> T_co:
        if self._steps is None:
            self._steps = self._begin()
        try:
            return next(self._steps)
        finally:
            self._remainder.steps = len(self._steps)

    def _begin(self) -> Steps[T_co]:
        # A rank that only peeked at a batch would be an epoch ahead of the others for good.
        if self._ranks > 1:
            if (last := self._counter.remainder) and last.steps:
                raise RuntimeError(
                    f"the last pass left {last.steps} step(s) over, so the ranks may disagree on "
                    "the epoch: call set_epoch on every rank before starting another"
                )
            self._counter.remainder = self._remainder
        return self._start(self._counter.take())
