"""Pickling for native objects."""

from collections.abc import Callable
from functools import partial
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Handle(Generic[T]):
    """Holds a native object, and pickles as the call that built it.

    Positional arguments that are handles are replaced by their native objects in that call.
    """

    def __init__(self, build: Callable[..., T], *arguments: object, **settings: object) -> None:
        self._call = partial(Handle, build, *arguments, **settings)
        natives = [it.native if isinstance(it, Handle) else it for it in arguments]
        self.native: T = build(*natives, **settings)

    def __reduce__(self) -> tuple[Any, ...]:
        # `copy.deepcopy` copies only the arguments in this tuple, not the callable. The stored call
        # is therefore passed as an argument, so that what it holds is copied too.
        return partial.__call__, (self._call,)
