"""Formatting of the results as Markdown tables."""

import statistics
from collections.abc import Mapping

from .stopwatch import Jobs, time_each

TIMES = "\N{MULTIPLICATION SIGN}"


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_header(*titles: str) -> None:
    print_row(*titles)
    print("|---" * len(titles) + "|")


def duration(seconds: float) -> str:
    value, unit = (seconds * 1e6, "µs") if seconds < 0.9995e-3 else (seconds * 1e3, "ms")
    return f"{float(f'{value:.3g}'):,g} {unit}"


def speedup(ratio: float) -> str:
    return (f"{ratio:.1f}" if ratio < 9.95 else f"{float(f'{ratio:.2g}'):,.0f}") + TIMES


def speedups(ours: float, peers: Mapping[str, float]) -> str:
    """List how many times as fast dataprep is as each peer, starting with the fastest peer."""
    ranked = sorted(peers, key=peers.__getitem__)
    return ", ".join(f"{speedup(peers[peer] / ours)} {peer}" for peer in ranked)


def print_mean(ratios: list[float]) -> None:
    if ratios:
        mean = statistics.geometric_mean(ratios)
        print(f"\nThe geometric mean over the fastest peers is {mean:.2f}.")


def print_jobs(jobs: Jobs, only: str) -> None:
    """Time each job whose name contains `only`, and print its row."""
    print_header("Job", "dataprep", "Against")
    ratios = []
    for name, prepare in jobs:
        if only in name:
            benchmark = prepare()
            times = time_each({"dataprep": benchmark.ours, **benchmark.peers})
            ours = times.pop("dataprep")
            print_row(name, duration(ours), speedups(ours, times))
            ratios.append(min(times.values()) / ours)
    print_mean(ratios)
