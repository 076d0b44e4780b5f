"""Copies batches into pinned (page-locked) memory on a thread, overlapping the training step."""

import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ._types import Steps


def accelerator(torch: Any) -> Any:
    """Return `torch.cuda` or `torch.xpu`, whichever has a device, or None."""
    modules = (getattr(torch, name, None) for name in ("cuda", "xpu"))
    return next((module for module in modules if module and module.is_available()), None)


@dataclass
class _Step:
    # The number of steps that the loader had left before it yielded this one.
    steps_left: int
    batch: Any = None
    pinned: Future[Any] | None = None
    error: Exception | None = None


class Pinned:
    """Yields `pin(batch)` for each of `steps`, computed on a thread one step ahead.

    The batches themselves are still fetched on the caller's thread, since a data set may not be
    thread-safe.
    """

    def __init__(self, steps: Steps[Any], pin: Callable[[Any], Any], device: Any) -> None:
        self._steps, self._pin = steps, pin
        self._ahead: deque[_Step] = deque()
        # A new thread defaults to device 0, where every rank would then allocate a CUDA context.
        self._thread = ThreadPoolExecutor(1, "pin", device.set_device, (device.current_device(),))
        self._process = os.getpid()

    def __len__(self) -> int:
        return self._ahead[0].steps_left if self._ahead else len(self._steps)

    def __iter__(self) -> "Pinned":
        return self

    def __next__(self) -> Any:
        # A forked child does not inherit the thread and cannot use CUDA, so it skips pinning.
        is_forked = self._process != os.getpid()
        with suppress(StopIteration):
            while len(self._ahead) < 2:
                self._take(pins=not is_forked)
        if not self._ahead:
            self._thread.shutdown(wait=False)
            raise StopIteration
        # The step is removed only after the wait, so that Ctrl-C during the wait loses no batch.
        if (pinned := self._ahead[0].pinned) and not is_forked:
            pinned.exception()
        step = self._ahead.popleft()
        if step.error:
            raise step.error
        return pinned.result() if pinned and not is_forked else step.batch

    def _take(self, *, pins: bool) -> None:
        step = _Step(len(self._steps))
        try:
            step.batch = next(self._steps)
        except StopIteration:
            raise
        except Exception as error:  # The error is raised when the caller reaches this step.
            step.error = error
        self._ahead.append(step)
        if pins and not step.error:
            step.pinned = self._thread.submit(self._pin, step.batch)
