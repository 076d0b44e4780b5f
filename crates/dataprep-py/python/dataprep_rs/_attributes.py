"""Reads and writes an object's stored attributes directly, without running any of its code."""

import copy
from collections import OrderedDict, defaultdict, deque
from contextlib import suppress
from functools import cached_property, lru_cache
from types import MemberDescriptorType
from typing import Any, TypeAlias

Attributes: TypeAlias = dict[str, Any]

_MUTABLE_BUILT_INS = (dict, OrderedDict, defaultdict, list, set, deque, bytearray)


def get_attributes(node: object) -> Attributes:
    """Return what `node` stores in its `__dict__` and its slots, except cached values."""
    kind: Any = type(node)
    attributes = dict(getattr(node, "__dict__", ()))
    for name in _derived_names(kind):
        attributes.pop(name, None)
    for name, slot in _slots(kind).items():
        with suppress(AttributeError):  # The slot is not set.
            attributes[name] = slot.__get__(node)
    return attributes


def set_attributes(node: Any, attributes: Attributes) -> None:
    """Store attributes that `get_attributes` returned, even on a frozen object."""
    kind: Any = type(node)
    slots = _slots(kind)
    for name, value in attributes.items():
        if name in slots:
            slots[name].__set__(node, value)
        else:
            vars(node)[name] = value


def unshared(attributes: Attributes) -> Attributes:
    """Return `attributes` with a shallow copy of each built-in list, dict, set and the like."""
    return {
        name: copy.copy(it) if type(it) in _MUTABLE_BUILT_INS else it
        for name, it in attributes.items()
    }


@lru_cache(maxsize=256)
def _slots(kind: Any) -> dict[str, Any]:
    """Return the descriptor of each slot. A `defaultdict` keeps its factory in one."""
    members = (member for base in reversed(kind.__mro__) for member in vars(base).items())
    return {name: it for name, it in members if isinstance(it, MemberDescriptorType)}


@lru_cache(maxsize=256)
def _derived_names(kind: Any) -> list[str]:
    """Return the names of each `cached_property`, and of what `typing` stores on a generic."""
    caches = (it for it in dir(kind) if isinstance(getattr(kind, it, None), cached_property))
    return [*caches, "__orig_class__"]
