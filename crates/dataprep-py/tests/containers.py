"""Kinds of container and array that several tests use."""

from collections import namedtuple
from collections.abc import MutableMapping
from dataclasses import dataclass, field

Pair = namedtuple("Pair", "left right")


@dataclass(frozen=True)
class Target:
    boxes: object
    area: int = field(init=False)

    def __post_init__(self):
        object.__setattr__(self, "area", self.boxes.size)


class Wrapper(MutableMapping):
    def __init__(self, items):
        self.inner = items

    def __getitem__(self, key):
        return self.inner[key]

    def __setitem__(self, key, value):
        self.inner[key] = value

    def __delitem__(self, key):
        del self.inner[key]

    def __iter__(self):
        return iter(self.inner)

    def __len__(self):
        return len(self.inner)


class ForeignTensor:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()
