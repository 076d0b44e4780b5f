"""Whole training recipes, from files in the page cache to collated batches.

Each recipe is timed on one thread beside its original implementation, and beside the fastest
look-alike. The look-alikes do not antialias and produce other pixels, so they do less work.
"""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from .. import table
from ..stopwatch import Options, drain, time_each
from . import memory
from .datasets import write_datasets
from .jobs import JOBS, prepare


def report(options: Options) -> None:
    names = [name for name in JOBS if options.only in name]
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_datasets(folder, options)
        if options.memory:
            memory.report(names, folder)
        else:
            _report_speed(names, folder)


def _report_speed(names: list[str], folder: Path) -> None:
    table.print_header("Job", "dataprep", "Against", "Two threads over one")
    ratios = []
    for name in names:
        job = prepare(name, folder)
        loaders = {"one": job.ours(threads=1), "two": job.ours(threads=2)}
        # A first epoch fills the caches of the jobs that have one.
        for loader in loaders.values():
            drain(loader)
        ours = {key: partial(drain, loader) for key, loader in loaders.items()}
        times = time_each({**ours, **{peer: it.run_epoch for peer, it in job.peers.items()}})
        one, two = times.pop("one"), times.pop("two")
        gain = f"{one / two:.2f}{table.TIMES}"
        table.print_row(name, table.duration(one), table.speedups(one, times), gain)
        ratios.append(min(times.values()) / one)
    table.print_mean(ratios)
