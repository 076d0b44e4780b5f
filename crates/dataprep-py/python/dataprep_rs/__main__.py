"""The `dataprep` command."""

import signal
import sys

from ._native import run_command


def main() -> int:
    """Run the command, and return its exit status."""
    # Python's SIGINT handler would delay Ctrl-C until the native command had finished.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return run_command(["dataprep", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
