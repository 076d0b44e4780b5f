"""The memory that each recipe's loader adds to a training process, with two threads or workers.

Memory is read as it is during a training step: the loop holds a batch, and the loader has filled
its prefetch queue. It is the proportional set size (PSS) of the anonymous pages of a process and
its children, so a page that forked workers share counts once. The machine's shared memory is added,
because no process maps a batch while it waits in `DataLoader`'s queue. This needs an idle Linux
machine.
"""

import multiprocessing
import os
import time
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from .. import table
from ..pipelines import in_worker_processes
from .jobs import prepare

WORKERS = 2
EPOCHS = (2, 20)
# A loader counts as idle once it has used no CPU time for this long.
IDLE_SECONDS = 0.05


def report(names: list[str], folder: Path) -> None:
    table.print_header("Job", *(f"Epoch {it}" for it in EPOCHS), "`DataLoader`", "Share")
    for name in names:
        ours = _in_new_process(name, folder, EPOCHS, is_ours=True)
        (theirs,) = _in_new_process(name, folder, EPOCHS[:1], is_ours=False)
        sizes = (f"{size / 1e6:,.0f} MB" for size in (*ours, theirs))
        table.print_row(name, *sizes, f"{max(ours) / theirs:.0%}")


def _in_new_process(name: str, folder: Path, epochs: tuple[int, ...], is_ours: bool) -> list[int]:
    """Measure in a new process, which has no freed memory that the loader could reuse unnoticed."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_measure, name, folder, epochs, is_ours).result()


def _measure(name: str, folder: Path, epochs: tuple[int, ...], is_ours: bool) -> list[int]:
    """Return the most bytes that the loader adds during each of `epochs`."""
    job = prepare(name, folder)
    before = _memory()
    if is_ours:
        loader = job.ours(threads=WORKERS)
    else:
        usual = next(iter(job.peers.values()))
        loader = in_worker_processes(usual.plans, usual.make_batch, WORKERS, "fork")
    peaks = [_train(loader) - before for _ in range(max(epochs))]
    return [peaks[epoch - 1] for epoch in epochs]


def _train(loader: Iterable[object]) -> int:
    """Run an epoch whose steps are slower than the loader, and return the most memory in use."""
    peak = 0
    for _batch in loader:
        _wait_until_idle()
        peak = max(peak, _memory())
    return peak


def _wait_until_idle() -> None:
    before, now = None, _cpu_ticks()
    while now != before:
        time.sleep(IDLE_SECONDS)
        before, now = now, _cpu_ticks()


def _processes() -> list[Path]:
    children = (child.pid for child in multiprocessing.active_children())
    return [Path(f"/proc/{pid}") for pid in (os.getpid(), *children)]


def _cpu_ticks() -> int:
    # The user time and the system time are the 12th and 13th fields after the process's name.
    fields = ((it / "stat").read_text().rpartition(")")[2].split() for it in _processes())
    return sum(int(it[11]) + int(it[12]) for it in fields)


def _memory() -> int:
    private = sum(_bytes(it / "smaps_rollup", "Pss_Anon:") for it in _processes())
    return private + _bytes(Path("/proc/meminfo"), "Shmem:")


def _bytes(report: Path, field: str) -> int:
    words = report.read_text().split()
    return 1024 * int(words[words.index(field) + 1])
