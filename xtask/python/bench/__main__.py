"""Time dataprep against its peers, and print a Markdown table with a row for each job."""

import argparse
import importlib
from pathlib import Path

from . import table
from .stopwatch import Options, keep_freed_memory


def main() -> None:
    parser = argparse.ArgumentParser(prog="cargo xtask bench", description=__doc__)
    parser.add_argument("suite")
    parser.add_argument("--only", default="", help="run the jobs whose name contains this")
    parser.add_argument("--seed", type=int, default=0, help="if not 0, vary sizes by up to 20%%")
    parser.add_argument("--threads", type=int, default=1, help="threads for the kernels suite")
    parser.add_argument("--photos", type=Path, help="a folder of JPEGs to use")
    parser.add_argument("--words", type=Path, help="a label list of text images to use")
    parser.add_argument("--memory", action="store_true", help="measure recipes' memory (Linux)")
    arguments = vars(parser.parse_args())
    suite = importlib.import_module(f"bench.{arguments.pop('suite')}")
    options = Options(**arguments)
    keep_freed_memory()
    # A suite has either a `report` that prints its own table, or `jobs` for the standard one.
    if hasattr(suite, "report"):
        suite.report(options)
    else:
        table.print_jobs(suite.jobs(options), options.only)


if __name__ == "__main__":
    main()
