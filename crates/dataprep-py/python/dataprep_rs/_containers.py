"""How to open the containers that are not a plain list, tuple or dict."""

import dataclasses
from collections.abc import Callable, MutableMapping
from functools import cached_property, lru_cache, partial
from inspect import getattr_static, isdatadescriptor
from typing import Any, Literal, NamedTuple, TypeAlias

from ._padded import Padded
from ._refill import Refill, attributes_of, dataclass_like, list_like, mapping_like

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
    if hasattr(kind, "__dlpack__"):
        return Form("array")
    if issubclass(kind, MutableMapping):
        return Form("record", _by_key, mapping_like)
    if issubclass(kind, list):
        return Form("list", _by_position, list_like)
    if issubclass(kind, tuple):
        if not (hasattr(kind, "_fields") and hasattr(kind, "_make")):
            return Form("tuple", _by_position, lambda _: partial(_tuple, kind))
        names, make = tuple(kind._fields), kind._make
        role: Literal["padded", "record"] = "padded" if issubclass(kind, Padded) else "record"
        return Form(role, lambda node: (names, tuple(node)), lambda _: make)
    if dataclasses.is_dataclass(kind):
        names = tuple(field.name for field in dataclasses.fields(kind))
        return Form("record", partial(_attributes, names), partial(_dataclass, names))
    return Form("value")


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
    for name, child in stored.items():
        is_cache = isinstance(getattr(type(node), name, None), cached_property)
        if not (is_cache or name == "__orig_class__"):  # `typing` leaves that on a generic.
            children[name] = child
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
