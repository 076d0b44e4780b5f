"""Distinguishes a signal handler's exception, such as a timeout, from a data set's own."""

from itertools import pairwise
from traceback import walk_tb
from types import TracebackType


def is_from_signal_handler(traceback: TracebackType | None) -> bool:
    """Return whether an exception was raised by a signal handler.

    Python passes a handler the frame that it interrupted, so a handler is a frame in the traceback
    that has its own caller's frame as an argument.
    """
    for (caller, _), (frame, _) in pairwise(walk_tb(traceback)):
        for value in frame.f_locals.values():
            if value is caller or (type(value) is tuple and any(it is caller for it in value)):
                return True
    return False
