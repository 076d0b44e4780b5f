"""How to empty and refill the containers that are not a plain list, tuple or dict."""

import copy
import dataclasses
from collections import ChainMap, OrderedDict, UserDict
from collections.abc import Callable, MutableMapping
from functools import cached_property, lru_cache, partial
from typing import Any, Literal, NamedTuple, TypeAlias

from ._padded import Padded

# The keys, or none if the children go by position, and the children.
Contents: TypeAlias = tuple[tuple[Any, ...], tuple[Any, ...]]
Refill: TypeAlias = Callable[[list[Any]], object]


class Form(NamedTuple):
    """What the objects of one type are in a batch.

    For a container, `refiller` gives a function that makes its like around other children. That
    function keeps none of the old ones.
    """

    role: Literal["array", "value", "list", "tuple", "record", "padded"]
    contents: Callable[[Any], Contents] | None = None
    refiller: Callable[[Any], Refill] | None = None


@lru_cache(maxsize=256)
def form_of(kind: Any) -> Form:
    """Tell how to treat the objects of type `kind`."""
    if hasattr(kind, "__dlpack__"):
        return Form("array")
    if issubclass(kind, MutableMapping):
        return Form("record", lambda node: (tuple(node), tuple(node.values())), _mapping)
    if issubclass(kind, list):
        return Form("list", _by_position, _list)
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


def _attributes(names: tuple[str, ...], node: object) -> Contents:
    try:
        return names, tuple([getattr(node, name) for name in names])
    except AttributeError:  # A field that `__init__` leaves out may not be set yet.
        return _attributes(tuple(name for name in names if hasattr(node, name)), node)


def _mapping(node: MutableMapping[Any, Any]) -> Refill:
    keys = list(node)
    if type(node) is OrderedDict and not vars(node):  # There is nothing else to copy.
        return lambda children: OrderedDict(zip(keys, children, strict=True))
    if isinstance(node, dict | UserDict):
        duplicate: Callable[[Any], Any] = copy.copy
        empty = duplicate(node)
    else:
        # A shallow copy could share its storage, and emptying it would empty the original.
        duplicate = copy.deepcopy
        empty = copy.deepcopy(node, {id(child): child for child in node.values()})
    empty.clear()
    if isinstance(empty, ChainMap):
        del empty.maps[1:]  # Only the first was cleared.

    # Some mappings also show their items as attributes, which must not keep the old ones.
    attributes = getattr(node, "__dict__", {})
    is_own_dict = attributes is node
    mirrored = {key for key in keys if key in attributes and attributes[key] is node[key]}
    for key in mirrored:
        vars(empty).pop(key, None)

    def refill(children: list[Any]) -> object:
        mapping = duplicate(empty)
        if is_own_dict:
            object.__setattr__(mapping, "__dict__", mapping)
        for key, child in zip(keys, children, strict=True):
            mapping[key] = child
            if key in mirrored:
                vars(mapping)[key] = child
        return mapping

    return refill


def _tuple(kind: Any, children: list[Any]) -> object:
    try:
        return tuple.__new__(kind, children)  # A subclass's own constructor could take anything.
    except TypeError:
        pass
    try:
        return kind(children)  # It is written in C.
    except TypeError:
        return tuple(children)  # `torch.Size` cannot hold the arrays that its numbers collate to.


def _list(node: list[Any]) -> Refill:
    empty = copy.copy(node)
    empty.clear()

    def refill(children: list[Any]) -> object:
        items = copy.copy(empty)
        items.extend(children)
        return items

    return refill


def _dataclass(fields: tuple[str, ...], node: object) -> Refill:
    names, _ = _attributes(fields, node)

    def filled(template: object, children: list[Any]) -> object:
        # This suits frozen classes too, and does not run `__post_init__` a second time.
        instance = copy.copy(template)
        for name, child in zip(names, children, strict=True):
            object.__setattr__(instance, name, child)
        return instance

    empty = filled(node, [None] * len(names))
    for name in list(getattr(empty, "__dict__", ())):
        if isinstance(getattr(type(node), name, None), cached_property):
            del vars(empty)[name]
    return partial(filled, empty)
