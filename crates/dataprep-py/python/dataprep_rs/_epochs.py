"""The epoch counter and resume state, which Python's samplers have and Rust's do not.

A *pass* is one iteration over a sampler or a loader. A *peek* is a pass that takes one step and is
dropped, as in `next(iter(loader))`. `Counter` decides where the next pass starts. `History` decides
which of several passes is the training loop's, and so the one to checkpoint.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Lock
from typing import Any, Generic, TypeVar

from ._handle import Handle
from ._native import Batches, CountingIterator, Plan, epoch_number, tick
from ._types import State, Steps

T_co = TypeVar("T_co", covariant=True)


@dataclass
class Counter:
    """Where the next pass starts. A sampler shares one with every sampler and loader around it.

    Three events change it: `set_epoch`, `resume`, and the `begin` of a pass.
    """

    epoch: int = 0
    # The resumed state. Passes of its epoch start from it, until one of them runs to the end.
    position: State | None = None
    # Whether `set_epoch(0)` was called after a later epoch was resumed. The next pass then raises.
    is_rewound: bool = False
    # The most recent pass that started from `position`, and the most recent pass of any kind.
    resumed_pass: Plan | None = None
    latest_pass: Plan | None = None
    # The `tick()` of the last `resume`, and of the last `resume` or `set_epoch`.
    resumed_at: int = 0
    set_at: int = 0
    lock: Lock = field(default_factory=Lock)

    def __reduce__(self) -> tuple[Any, ...]:
        return Counter, (self.epoch, self._unused_position(), self.is_rewound)

    def _unused_position(self) -> State | None:
        is_used = self.resumed_pass is not None and self.resumed_pass.is_finished
        return None if is_used else self.position

    def start(self) -> State | int:
        """Return the state that the next pass resumes from, or its epoch if it starts afresh."""
        position = self._unused_position()
        return position if position and position["epoch"] == self.epoch else self.epoch

    def set_epoch(self, epoch: int, *, on_purpose: bool = False) -> None:
        """Set the epoch of the next pass.

        Some frameworks call `set_epoch(0)` at startup, which would undo a resume. Going back to
        epoch 0 after a resume is therefore honored only `on_purpose`.
        """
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
        """Record the start of a pass. Return False if another thread has used `start` meanwhile."""
        with self.lock:
            if start != self.start():
                return False
            self._check_epoch_is_unambiguous(world_size)
            self.epoch, self.latest_pass = plan.epoch + 1, plan
            if not isinstance(start, int):
                self.resumed_pass = plan
            elif self.resumed_pass is None:
                self.position = None
            return True

    def _check_epoch_is_unambiguous(self, world_size: int) -> None:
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
        if last is self.resumed_pass and _training_score(last) < 2:
            raise RuntimeError(
                f"the pass that resumed epoch {last.epoch} stopped before its end: call "
                f"set_epoch({last.epoch}) to repeat it from the resumed position, or "
                f"set_epoch({last.epoch + 1}) to skip its remaining batches"
            )
        # If only some ranks had called `next(iter(loader))`, they would stay one epoch ahead of the
        # others.
        if world_size > 1 and last.has_batches_left:
            raise RuntimeError(
                "the last pass stopped before its end, so the ranks may disagree on the epoch: "
                "call set_epoch on every rank before starting another"
            )


def _training_score(plan: Plan) -> int:
    """Score from 0 to 2 how much a pass looks like a training loop rather than `next(iter(x))`.

    It gets a point for still being open, and a point for having taken more than one step.
    """
    return plan.is_open + (plan.steps_yielded > 1)


def _takes_over(later: Plan, earlier: Plan) -> bool:
    """Return whether the pass `later` replaces `earlier` as the one that the training loop uses."""
    return (earlier.is_finished and not earlier.is_open) or _training_score(
        later
    ) >= _training_score(earlier)


class History:
    """Records the recent passes (iterations) over one sampler or loader.

    It works out which of them belongs to the training loop, since that is the one to checkpoint.
    """

    def __init__(self, counter: Counter) -> None:
        self._counter = counter
        self._plans: list[Plan] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return History, (self._counter,)

    def add(self, plan: Plan) -> None:
        trained = self.trained()
        self._plans = [it for it in self._plans if it.is_open or it is trained] + [plan]

    def trained(self, *, before_set_epoch: bool = False) -> Plan | None:
        """Return the pass that the training loop is using, if there is one.

        That is the most recently used pass, unless it interrupted one that looks more like a
        training loop. A pass that ended before the last `set_epoch` counts only with
        `before_set_epoch`.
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
    """Plans, starts and checkpoints the passes (iterations) over a sampler.

    A loader uses the same `Passes` object as its batch sampler.
    """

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
        """Plan a pass from `start`. The plan is cached, so that `len` and `iter` share it."""
        upcoming, native = self._upcoming, self.batches.native
        if upcoming is None or upcoming[0] != start:
            plan = (
                native.plan(epoch_number(start)) if isinstance(start, int) else native.resume(start)
            )
            upcoming = self._upcoming = start, plan
        return upcoming[1]

    def begin(self) -> Plan:
        """Start the next pass, and return its plan."""
        while True:
            start = self.counter.start()
            plan = self._plan_from(start)
            if self.counter.begin(plan, start, self.batches.native.shard.world_size):
                self._upcoming = None
                return plan

    def checkpoint(self, steps: int) -> State:
        plan = self.history.trained(before_set_epoch=True)
        # Right after `set_epoch`, 0 steps means the start of the new epoch, not of the previous
        # one.
        if plan and steps == 0 and plan.last_used < self.counter.set_at:
            plan = None
        if not plan and self.counter.latest_pass:
            raise ValueError(
                "the latest pass was over another sampler or loader that shares this one's epoch: "
                "call checkpoint on that, or set_epoch first"
            )
        return (plan or self.upcoming()).checkpoint(steps)

    def state(self, plan: Plan | None) -> State:
        """Return the position of the pass over `plan`, or for None the start of the next pass."""
        plan = plan or self.upcoming()
        return plan.checkpoint(plan.steps_done)

    def resume(self, state: State) -> None:
        rest = self.batches.native.resume(state)
        self.counter.resume(rest)
        self._upcoming = rest.checkpoint(0), rest


class Counted:
    """The base of samplers and loaders, which move on to the next epoch with each iteration."""

    _counter: Counter
    _passes: Passes
    # The sampler that this one wraps. `set_epoch` goes through it, as a subclass may override that.
    _inner: "Counted | None" = None

    @property
    def epoch(self) -> int:
        """The epoch of the next iteration. It goes up by 1 at that iteration's first item."""
        return self._counter.epoch

    @epoch.setter
    def epoch(self, epoch: int) -> None:
        self._counter.set_epoch(epoch, on_purpose=True)

    def set_epoch(self, epoch: int) -> None:
        """Set the epoch of the next iteration. If that epoch was resumed, it keeps its position."""
        (self._counter if self._inner is None else self._inner).set_epoch(epoch)

    def seek(self, epoch: int, step: int) -> None:
        """Make the next iteration start at `step` of `epoch`, as if resuming from there."""
        self._passes.resume(self._passes.batches.native.plan(epoch_number(epoch)).state_at(step))


class Pass(CountingIterator, Generic[T_co]):
    """The iterator over one epoch. Unlike a generator, it can continue after a batch raises."""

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
        """Return this iterator's position. torchdata's `StatefulDataLoader` calls this."""
        return self._passes.state(self._plan)

    def load_state_dict(self, state: State) -> None:
        """Continue from a saved iterator's position. The sampler's next pass is the next epoch."""
        self._passes.resume(state)
        self._passes.counter.set_epoch(state["epoch"], on_purpose=True)
        self._begin()
