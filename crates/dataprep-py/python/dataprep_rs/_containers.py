"""How to open the containers that are not a plain list, tuple or dict."""

import dataclasses
from collections.abc import Callable, MutableMapping
from functools import lru_cache, partial
from inspect import getattr_static, isdatadescriptor
from types import FunctionType
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from ._padded import Padded
from ._refill import (
    Attributes,
    Refill,
    attributes_of,
    dataclass_like,
    list_like,
    mapping_attributes,
    mapping_like,
    tuple_like,
)

# The keys, or none if the children go by position, and the children.
Contents: TypeAlias = tuple[tuple[Any, ...], tuple[Any, ...]]


class Form(NamedTuple):
    """What the objects of one type are in a batch.

    For a container, `refiller` gives a function that makes its like around other children. That
    function keeps none of the old ones. It is `None` where a plain dict or list must stand in.
    """

    role: Literal["array", "value", "list", "tuple", "record", "padded"]
    contents: Callable[[Any], Contents] | None = None
    refiller: Callable[[Any], Refill | None] | None = None


@lru_cache(maxsize=256)
def form_of(kind: Any) -> Form:
    """Tell how to treat the objects of type `kind`."""
    # Newer releases of NumPy give it to their scalars too.
    if hasattr(kind, "__dlpack__") and not issubclass(kind, np.generic):
        return Form("array")
    if issubclass(kind, MutableMapping):
        return Form("record", _by_key, mapping_like)
    if issubclass(kind, list):
        return Form("list", _by_position, list_like)
    if issubclass(kind, tuple):
        if not (hasattr(kind, "_fields") and hasattr(kind, "_make")):
            return Form("tuple", _by_position, partial(tuple_like, partial(_tuple, kind)))
        names, make = tuple(kind._fields), kind._make
        role: Literal["padded", "record"] = "padded" if issubclass(kind, Padded) else "record"
        return Form(role, lambda node: (names, tuple(node)), partial(tuple_like, make))
    if dataclasses.is_dataclass(kind):
        names = tuple(field.name for field in dataclasses.fields(kind))
        return Form("record", partial(_attributes, names), partial(_dataclass, names))
    return Form("value")


def carried_attributes(node: Any) -> Attributes:
    """Return the attributes that a container's like takes over. A dataclass's are its fields."""
    if isinstance(node, MutableMapping):
        return mapping_attributes(node)
    return attributes_of(node) if isinstance(node, list | tuple) else {}


def attributes_agree(nodes: list[Any]) -> bool:
    """Tell whether one container can carry the attributes of all these, which are of one type."""
    kind: Any = type(nodes[0])
    if issubclass(kind, tuple) and not kind.__dictoffset__:
        return True  # A named tuple has none.
    first = carried_attributes(nodes[0])
    return all(
        other.keys() == first.keys() and all(_is_same(first[name], other[name]) for name in first)
        for other in map(carried_attributes, nodes[1:])
    )


def _is_same(ours: Any, theirs: Any) -> bool:
    if ours is theirs:
        return True
    if type(ours) is not type(theirs):
        return False
    if isinstance(ours, FunctionType):  # Each sample may have made its own from one `lambda`.
        parts = ("__code__", "__closure__", "__defaults__", "__kwdefaults__")
        return all(_is_same(getattr(ours, it), getattr(theirs, it)) for it in parts)
    try:
        if hasattr(ours, "__dlpack__"):
            return np.array_equal(ours, theirs)
        return bool(ours == theirs or (ours != ours and theirs != theirs))  # Both may be NaN.
    except (RuntimeError, TypeError, ValueError):
        return False


def _by_position(node: Any) -> Contents:
    return (), tuple(node)


def _by_key(node: Any) -> Contents:
    keys = tuple(node)  # A subclass of `dict` may have these in another order than its `values`.
    return keys, tuple([node[key] for key in keys])


def _attributes(fields: tuple[str, ...], node: object) -> Contents:
    """Return a dataclass's fields and then its other attributes, which are as much its own."""
    stored = attributes_of(node)
    children = {}
    for name in fields:
        if name in stored:
            children[name] = stored.pop(name)
        # It may have only its default, be unset, or be a descriptor that keeps it by another name.
        elif hasattr(node, name) and not isdatadescriptor(getattr_static(node, name, None)):
            children[name] = getattr(node, name)
    children |= stored
    return tuple(children), tuple(children.values())


def _dataclass(fields: tuple[str, ...], node: object) -> Refill:
    return partial(dataclass_like, type(node), _attributes(fields, node)[0])


def _tuple(kind: Any, children: list[Any]) -> object:
    try:
        return tuple.__new__(kind, children)  # A subclass's own constructor could take anything.
    except TypeError:
        pass
    try:
        return kind(children)  # It is written in C.
    except TypeError:
        return tuple(children)  # `torch.Size` cannot hold the arrays that its numbers collate to.
