"""The thread pool that fetches a data set's items, for `Loader(fetch_threads=...)`."""

import os
import weakref
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread

from ._native import Ticket

Fetch = Callable[[int], object]
# `None` tells a thread to end.
Tasks = SimpleQueue[tuple[Fetch, Ticket] | None]


class Fetchers:
    """A pool of threads that runs from the first `submit` until this object is garbage-collected.

    They are daemon threads and are never joined, so a read that hangs blocks neither `break` nor
    the interpreter's exit.
    """

    def __init__(self, count: int) -> None:
        self._count = count
        self._tasks: Tasks = SimpleQueue()
        self._process: int | None = None

    def submit(self, fetch: Fetch, ticket: Ticket) -> None:
        # A forked child has none of its parent's threads.
        if self._process != os.getpid():
            self._start()
        self._tasks.put((fetch, ticket))

    def _start(self) -> None:
        tasks: Tasks = SimpleQueue()
        weakref.finalize(self, _stop, tasks, self._count, os.getpid()).atexit = False
        for number in range(self._count):
            Thread(target=_serve, args=(tasks,), name=f"fetch-{number}", daemon=True).start()
        self._tasks, self._process = tasks, os.getpid()


def _serve(tasks: Tasks) -> None:
    while task := tasks.get():
        _fill(*task)
        del task  # An idle thread must not keep the data set alive.


def _fill(fetch: Fetch, ticket: Ticket) -> None:
    try:
        item = fetch(ticket.index)
    except BaseException as error:
        ticket.fail(error)
    else:
        ticket.fill(item)


def _stop(tasks: Tasks, threads: int, process: int) -> None:
    """Drop the tasks that have not begun, and end the threads."""
    if process != os.getpid():
        return
    with suppress(Empty):
        while True:
            tasks.get_nowait()
    for _ in range(threads):
        tasks.put(None)
