"""The memory that each recipe's loader adds to a process, with two threads or two workers.

Memory is the proportional set size (PSS) of anonymous and shared pages, summed over a process and
its children, so a page that forked workers share counts once. This needs Linux.
"""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from .. import table
from ..pipelines import in_worker_processes
from ..stopwatch import drain
from .jobs import prepare

WORKERS = 2
EPOCHS = (2, 20)


def report(names: list[str], folder: Path) -> None:
    loaders = ("dataprep", "`DataLoader`")
    table.print_header("Job", *(f"{it}, epoch {epoch}" for it in loaders for epoch in EPOCHS))
    for name in names:
        sizes = []
        for is_ours in (True, False):
            # A new process has no freed memory that the loader could reuse unnoticed.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                sizes += process.submit(_measure, name, folder, is_ours=is_ours).result()
        table.print_row(name, *(f"{size / 1e6:,.0f} MB" for size in sizes))


def _measure(name: str, folder: Path, *, is_ours: bool) -> list[int]:
    """Return how many bytes the loader has added after each of `EPOCHS`."""
    job = prepare(name, folder)
    before = _pss()
    if is_ours:
        loader = job.ours(threads=WORKERS)
    else:
        usual = next(iter(job.peers.values()))
        loader = in_worker_processes(usual.plans, usual.make_batch, WORKERS, "fork")
    sizes = []
    for epoch in range(1, max(EPOCHS) + 1):
        drain(loader)
        if epoch in EPOCHS:
            sizes.append(_pss() - before)
    return sizes


def _pss() -> int:
    total = 0
    for pid in (os.getpid(), *(child.pid for child in multiprocessing.active_children())):
        for line in Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines():
            if line.startswith(("Pss_Anon:", "Pss_Shmem:")):
                total += 1024 * int(line.split()[1])
    return total
