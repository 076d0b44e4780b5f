"""The epoch counter: the one thing that Python's samplers have and Rust's do not."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from ._handle import Handle
from ._native import Batches, Plan, Relay, epoch_number
from ._types import State

T_co = TypeVar("T_co", covariant=True)


class Steps(Protocol[T_co]):
    """A native iterator, whose length is what it has left."""

    def __len__(self) -> int: ...
    def __next__(self) -> T_co: ...


@dataclass
class Counter:
    """Where the next pass starts. A sampler shares it with all that wrap it."""

    epoch: int = 0
    # Where a pass of the state's own epoch would start.
    resumed: State | None = None
    # The last pass to begin, unless `set_epoch` or `resume` has come since.
    latest: Plan | None = None

    def start(self) -> State | int:
        """Return the state that the next pass goes on from, or else its epoch."""
        state = self.resumed
        return state if state and state["epoch"] == self.epoch else self.epoch

    def set(self, epoch: int) -> None:
        self.epoch, self.latest = epoch_number(epoch), None
        if self.start() is not self.resumed:
            self.resumed = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Counter, (self.epoch, self.resumed)


class Passes:
    """The passes of one sampler. A loader shares them with its batch sampler."""

    def __init__(self, counter: Counter, batches: Handle[Batches]) -> None:
        self.counter, self.batches = counter, batches
        self._latest: Plan | None = None
        self._upcoming: tuple[State | int, Plan] | None = None
        # The most steps that the latest pass can be ahead of a loop that has asked for its length.
        self._lead: int | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Passes, (self.counter, self.batches)

    def __len__(self) -> int:
        plan = self._current()
        if plan and plan.is_held and not plan.stops:
            if self._lead is None:
                self._lead = plan.handed_out - 1
            elif self._lead:  # That first call may have come before the loop's first step.
                self._lead = plan.handed_out
        # A loader that reads ahead goes on asking for a step each time that its loop takes one.
        is_in_use = plan and plan.is_held and plan.stops <= (self._lead or 0)
        return (plan if plan and is_in_use else self.upcoming()).total_steps

    def _current(self) -> Plan | None:
        return self._latest if self._latest is self.counter.latest else None

    def upcoming(self) -> Plan:
        """Return the plan of the next pass. It is kept, so that `len` does not double the work."""
        start, native = self.counter.start(), self.batches.native
        if self._upcoming is None or self._upcoming[0] != start:
            if isinstance(start, int):
                self._upcoming = start, native.plan(epoch_number(start))
            else:
                self._upcoming = start, native.resume(start)
        return self._upcoming[1]

    def begin(self) -> Plan:
        """Return the plan of the next pass, which starts now."""
        # A rank that only peeked at a batch would be an epoch ahead of the others for good.
        last = self.counter.latest
        if last and last.has_batches_over and self.batches.native.shard.world_size > 1:
            raise RuntimeError(
                "the last pass left batches over, so the ranks may disagree on the epoch: "
                "call set_epoch on every rank before starting another"
            )
        plan = self.upcoming()
        self.counter.epoch, self.counter.resumed, self.counter.latest = plan.epoch + 1, None, plan
        self._latest, self._upcoming, self._lead = plan, None, None
        return plan

    def checkpoint(self, steps: int) -> State:
        # Just after `set_epoch`, no steps mean the start of that epoch, not of the one before.
        plan = self._current() if steps == 0 else self._latest
        if not plan and self.counter.latest:
            raise ValueError(
                "the latest pass was of another sampler or a loader that shares this one's epochs: "
                "call checkpoint on that, or set_epoch first"
            )
        return (plan or self.upcoming()).checkpoint(steps)

    def state(self) -> State:
        """Return where the latest pass stands, or else where the next will start."""
        plan = self._current() or self.upcoming()
        return plan.checkpoint(plan.handed_out)

    def resume(self, state: State) -> None:
        plan = self.batches.native.resume(state)
        self.counter.epoch = plan.epoch + plan.is_over
        self.counter.resumed, self.counter.latest = plan.checkpoint(0), None
        self._latest, self._upcoming = None, (self.counter.resumed, plan)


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
        """Make `epoch` the epoch of the next pass. If it was resumed, it keeps its position."""
        self._counter.set(epoch)


class Pass(Relay, Generic[T_co]):
    """One epoch. Unlike a generator, it goes on after a batch has raised."""

    def __init__(self, passes: Passes, start: Callable[[Plan], Steps[T_co]]) -> None:
        self._passes, self._start = passes, start
        self._plan: Plan | None = None

    def _begin(self) -> None:
        self._plan = self._passes.begin()
        self._follow(self._plan, self._start(self._plan))

    def state_dict(self) -> State:
        """Return where this iterator stands, as torchdata's `StatefulDataLoader` asks."""
        plan = self._plan or self._passes.upcoming()
        return plan.checkpoint(plan.handed_out)

    def load_state_dict(self, state: State) -> None:
        """Go on as the saved iterator would have. The sampler's next pass is the epoch after."""
        self._passes.resume(state)
        self._passes.counter.set(state["epoch"])
        self._begin()
