"""Pickling for native objects."""

from collections.abc import Callable
from functools import partial
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Handle(Generic[T]):
    """A native object that pickles as the call that built it. Arguments may be handles too."""

    def __init__(self, build: Callable[..., T], *arguments: object, **settings: object) -> None:
        self._call = partial(Handle, build, *arguments, **settings)
        natives = [it.native if isinstance(it, Handle) else it for it in arguments]
        self.native: T = build(*natives, **settings)

    def __reduce__(self) -> tuple[Any, ...]:
        # `copy.deepcopy` copies only the arguments here, and the call's own must be among them.
        return partial.__call__, (self._call,)
