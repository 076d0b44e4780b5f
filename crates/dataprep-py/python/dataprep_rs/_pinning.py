"""Copying batches into page-locked memory, beside the training step."""

import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ._epochs import Steps


def accelerator(torch: Any) -> Any:
    """Return PyTorch's module for a device that takes pinned memory, if there is one."""
    modules = (getattr(torch, name, None) for name in ("cuda", "xpu"))
    return next((module for module in modules if module and module.is_available()), None)


@dataclass
class _Step:
    # What the loader had left before it gave this step.
    steps_left: int
    batch: Any = None
    pinned: Future[Any] | None = None
    error: Exception | None = None


class Pinned:
    """Yields `pin(batch)` for each of `steps`, made on a thread one step ahead.

    The batches themselves are still taken on the caller's thread, which a data set may need.
    """

    def __init__(self, steps: Steps[Any], pin: Callable[[Any], Any], device: Any) -> None:
        self._steps, self._pin = steps, pin
        self._ahead: deque[_Step] = deque()
        # A new thread starts on device 0, where each rank would then take memory for a context.
        self._thread = ThreadPoolExecutor(1, "pin", device.set_device, (device.current_device(),))
        self._process = os.getpid()

    def __len__(self) -> int:
        return self._ahead[0].steps_left if self._ahead else len(self._steps)

    def __iter__(self) -> "Pinned":
        return self

    def __next__(self) -> Any:
        # A forked child has no thread, and may not use the accelerator either.
        is_forked = self._process != os.getpid()
        with suppress(StopIteration):
            while len(self._ahead) < 2:
                self._take(pins=not is_forked)
        if not self._ahead:
            self._thread.shutdown(wait=False)
            raise StopIteration
        # The step stays until the wait is over, so that Ctrl-C loses no batch.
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
        except Exception as error:  # It is raised in its turn.
            step.error = error
        self._ahead.append(step)
        if pins and not step.error:
            step.pinned = self._thread.submit(self._pin, step.batch)
