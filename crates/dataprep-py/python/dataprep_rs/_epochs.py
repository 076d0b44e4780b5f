"""The epoch counter: the one thing that Python's samplers have and Rust's do not.

A *pass* is one iteration over a sampler or a loader. `Counter` decides where the next one starts,
and `History` which of those begun is the one being trained on.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Lock
from typing import Any, Generic, Protocol, TypeVar

from ._handle import Handle
from ._native import Batches, Plan, Relay, epoch_number, tick
from ._types import State

T_co = TypeVar("T_co", covariant=True)


class Steps(Protocol[T_co]):
    """A native iterator, whose length is what it has left."""

    def __len__(self) -> int: ...
    def __iter__(self) -> "Steps[T_co]": ...
    def __next__(self) -> T_co: ...


@dataclass
class Counter:
    """Where the next pass starts. A sampler shares it with all that wrap it.

    Three events change it: `set_epoch`, `resume`, and the `begin` of a pass.
    """

    epoch: int = 0
    # Where a pass of that state's own epoch starts, until one has run to its end.
    position: State | None = None
    # Whether `set_epoch(0)` came after a later epoch was resumed.
    is_rewound: bool = False
    # The last pass to begin from `position`, and the last to begin at all.
    resumed_pass: Plan | None = None
    latest_pass: Plan | None = None
    # The ticks of the last `resume`, and of that or the last `set_epoch`.
    resumed_at: int = 0
    set_at: int = 0
    lock: Lock = field(default_factory=Lock)

    def __reduce__(self) -> tuple[Any, ...]:
        return Counter, (self.epoch, self._unused_position(), self.is_rewound)

    def _unused_position(self) -> State | None:
        is_used = self.resumed_pass is not None and self.resumed_pass.is_finished
        return None if is_used else self.position

    def start(self) -> State | int:
        """Return the state that the next pass goes on from, or else its epoch."""
        position = self._unused_position()
        return position if position and position["epoch"] == self.epoch else self.epoch

    def set_epoch(self, epoch: int, *, on_purpose: bool = False) -> None:
        """Choose the next pass's epoch. Frameworks call this too, though never `on_purpose`."""
        epoch = epoch_number(epoch)
        self.is_rewound = epoch == 0 and not on_purpose and self._is_resuming_past_epoch_0()
        if self.is_rewound:
            return
        self.epoch, self.latest_pass, self.set_at = epoch, None, tick()
        if self.start() is not self.position:
            self.position = self.resumed_pass = None

    def _is_resuming_past_epoch_0(self) -> bool:
        if (position := self._unused_position()) is None:
            return False
        return (position["epoch"] if self.resumed_pass else self.epoch) > 0

    def resume(self, rest: Plan) -> None:
        self.epoch, self.position = rest.epoch + rest.is_over, rest.checkpoint(0)
        self.is_rewound, self.resumed_pass, self.latest_pass = False, None, None
        self.resumed_at = self.set_at = tick()

    def begin(self, plan: Plan, start: State | int, world_size: int) -> bool:
        """Start a pass over `plan`, unless another thread has taken its `start` meanwhile."""
        with self.lock:
            if start != self.start():
                return False
            self._check_epoch_is_clear(world_size)
            self.epoch, self.latest_pass = plan.epoch + 1, plan
            if not isinstance(start, int):
                self.resumed_pass = plan
            elif self.resumed_pass is None:
                self.position = None
            return True

    def _check_epoch_is_clear(self, world_size: int) -> None:
        if self.is_rewound:
            raise RuntimeError(
                f"set_epoch(0) would undo the resume of epoch {self.epoch}. Accelerate's prepare "
                "and Fabric's setup_dataloaders call it, since they count from 0: leave the "
                f"loader out of them, or call set_epoch({self.epoch}) on what prepare gave. To "
                "start again on purpose, assign 0 to .epoch"
            )
        last = self.latest_pass
        if last is None or last.is_finished:
            return
        if last is self.resumed_pass and _claim(last) < 2:
            raise RuntimeError(
                f"the pass that resumed epoch {last.epoch} left batches over: call "
                f"set_epoch({last.epoch}) to take that epoch from the resumed position again, or "
                f"set_epoch({last.epoch + 1}) to go on without them"
            )
        # A rank that only peeked at a batch would be an epoch ahead of the others for good.
        if world_size > 1 and last.has_batches_over:
            raise RuntimeError(
                "the last pass left batches over, so the ranks may disagree on the epoch: "
                "call set_epoch on every rank before starting another"
            )


def _claim(plan: Plan) -> int:
    """Return how many of the two signs of a training loop a pass shows. A peek takes one step."""
    return plan.is_open + (plan.handed_out > 1)


def _takes_over(later: Plan, earlier: Plan) -> bool:
    return (earlier.is_finished and not earlier.is_open) or _claim(later) >= _claim(earlier)


class History:
    """The passes of one sampler or loader."""

    def __init__(self, counter: Counter) -> None:
        self._counter = counter
        self._plans: list[Plan] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return History, (self._counter,)

    def add(self, plan: Plan) -> None:
        trained = self.trained()
        self._plans = [it for it in self._plans if it.is_open or it is trained] + [plan]

    def trained(self, *, before_set_epoch: bool = False) -> Plan | None:
        """Return the pass being trained on.

        That is the last one to be used, unless it interrupted one with a better claim. A pass that
        was left before the last `set_epoch` counts only if asked for.
        """
        counter, trained = self._counter, None
        for plan in sorted(self._plans, key=lambda plan: plan.last_used):
            since = counter.resumed_at if plan.is_open or before_set_epoch else counter.set_at
            if plan.last_used <= since:
                continue
            if trained is None or _takes_over(plan, trained):
                trained = plan
        return trained


class Passes:
    """The passes of one sampler. A loader shares them with its batch sampler."""

    def __init__(self, counter: Counter, batches: Handle[Batches]) -> None:
        self.counter, self.batches, self.history = counter, batches, History(counter)
        self._upcoming: tuple[State | int, Plan] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Passes, (self.counter, self.batches)

    def __len__(self) -> int:
        latest = self.counter.latest_pass
        is_under_way = latest is not None and latest.is_open and latest is self.history.trained()
        return (latest if latest and is_under_way else self.upcoming()).total_steps

    def upcoming(self) -> Plan:
        """Return the plan of the next pass."""
        return self._plan_from(self.counter.start())

    def _plan_from(self, start: State | int) -> Plan:
        """The plan is kept, so that `len` does not double the work."""
        upcoming, native = self._upcoming, self.batches.native
        if upcoming is None or upcoming[0] != start:
            plan = (
                native.plan(epoch_number(start)) if isinstance(start, int) else native.resume(start)
            )
            upcoming = self._upcoming = start, plan
        return upcoming[1]

    def begin(self) -> Plan:
        """Return the plan of the next pass, which starts now."""
        while True:
            start = self.counter.start()
            plan = self._plan_from(start)
            if self.counter.begin(plan, start, self.batches.native.shard.world_size):
                self._upcoming = None
                return plan

    def checkpoint(self, steps: int) -> State:
        plan = self.history.trained(before_set_epoch=True)
        # Just after `set_epoch`, no steps mean the start of that epoch, not of the one before.
        if plan and steps == 0 and plan.last_used < self.counter.set_at:
            plan = None
        if not plan and self.counter.latest_pass:
            raise ValueError(
                "the latest pass was of another sampler or a loader that shares this one's epochs: "
                "call checkpoint on that, or set_epoch first"
            )
        return (plan or self.upcoming()).checkpoint(steps)

    def state(self, plan: Plan | None) -> State:
        """Return where the pass over `plan` stands, or without one where the next will start."""
        plan = plan or self.upcoming()
        return plan.checkpoint(plan.steps_done)

    def resume(self, state: State) -> None:
        rest = self.batches.native.resume(state)
        self.counter.resume(rest)
        self._upcoming = rest.checkpoint(0), rest


class Counted:
    """Something that gives another epoch each time that it is iterated over."""

    _counter: Counter
    _passes: Passes
    # What this wraps, which may be of a subclass with a `set_epoch` of its own.
    _inner: "Counted | None" = None

    @property
    def epoch(self) -> int:
        """The epoch of the next pass. A pass takes it, and adds 1, at its first `next`."""
        return self._counter.epoch

    @epoch.setter
    def epoch(self, epoch: int) -> None:
        self._counter.set_epoch(epoch, on_purpose=True)

    def set_epoch(self, epoch: int) -> None:
        """Make `epoch` the epoch of the next pass. If it was resumed, it keeps its position."""
        (self._counter if self._inner is None else self._inner).set_epoch(epoch)

    def seek(self, epoch: int, step: int) -> None:
        """Make the next pass start at `step` of `epoch`, as if that had been resumed."""
        self._passes.resume(self._passes.batches.native.plan(epoch_number(epoch)).state_at(step))


class Pass(Relay, Generic[T_co]):
    """One epoch. Unlike a generator, it goes on after a batch has raised."""

    def __init__(
        self, passes: Passes, start: Callable[[Plan], Steps[T_co]], *histories: History
    ) -> None:
        self._passes, self._start, self._histories = passes, start, (passes.history, *histories)
        self._plan: Plan | None = None

    def _begin(self) -> None:
        self._plan = self._passes.begin()
        self._follow(self._plan, self._start(self._plan))
        for history in self._histories:
            history.add(self._plan)

    def state_dict(self) -> State:
        """Return where this iterator stands, as torchdata's `StatefulDataLoader` asks."""
        return self._passes.state(self._plan)

    def load_state_dict(self, state: State) -> None:
        """Go on as the saved iterator would have. The sampler's next pass is the epoch after."""
        self._passes.resume(state)
        self._passes.counter.set_epoch(state["epoch"], on_purpose=True)
        self._begin()
