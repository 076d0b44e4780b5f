"""Race dataprep against its peers, and print a row of a Markdown table for each job."""

import argparse
import importlib
import statistics
from pathlib import Path

from .stopwatch import Options, keep_freed_memory, time_each


def _duration(seconds: float) -> str:
    value, unit = (seconds * 1e6, "µs") if seconds < 0.9995e-3 else (seconds * 1e3, "ms")
    return f"{float(f'{value:.3g}'):,g} {unit}"


def _lead(ratio: float) -> str:
    return f"{ratio:.1f}" if ratio < 9.95 else f"{float(f'{ratio:.2g}'):,.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="cargo xtask bench", description=__doc__)
    parser.add_argument("suite")
    parser.add_argument("--only", default="", help="run the jobs whose name holds this")
    parser.add_argument("--seed", type=int, default=0, help="any but 0 moves sizes by up to 20%%")
    parser.add_argument("--threads", type=int, default=1, help="for the kernels")
    parser.add_argument("--photos", type=Path, help="a folder of JPEGs for the loader")
    parser.add_argument("--words", type=Path, help="a label list of text lines for the loader")
    arguments = vars(parser.parse_args())
    suite, only = importlib.import_module(f"bench.{arguments.pop('suite')}"), arguments.pop("only")
    keep_freed_memory()

    print("| Job | dataprep | Against |\n|---|---|---|")
    closest = []
    for name, prepare in suite.jobs(Options(**arguments)):
        if only in name:
            race = prepare()
            times = time_each({"": race.ours, **race.peers})
            ours = times.pop("")
            leads = sorted((time / ours, peer) for peer, time in times.items())
            against = ", ".join(
                f"{_lead(lead)}\N{MULTIPLICATION SIGN} {peer}" for lead, peer in leads
            )
            print(f"| {name} | {_duration(ours)} | {against} |", flush=True)
            closest.append(leads[0][0])
    if closest:
        mean = statistics.geometric_mean(closest)
        print(f"\nThe geometric mean over the fastest peers is {mean:.2f}.")


main()
