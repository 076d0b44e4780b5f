"""How to empty and refill the containers that are not a plain list, tuple or dict."""

import copy
import dataclasses
from collections import UserDict
from collections.abc import Callable, MutableMapping
from functools import cached_property, partial
from typing import Any, NamedTuple


class Parts(NamedTuple):
    """A container, taken apart. `keys` is None if its children go by position."""

    keys: list[Any] | None
    children: list[Any]
    rebuild: Callable[[list[Any]], object]


def take_apart(node: Any) -> Parts | None:
    """Return None if `node` is no container."""
    if isinstance(node, MutableMapping):
        return _mapping(node)
    if isinstance(node, list):
        return _list(node)
    if isinstance(node, tuple):
        kind: Any = type(node)
        if hasattr(kind, "_fields") and hasattr(kind, "_make"):
            return Parts(list(kind._fields), list(node), kind._make)
        return Parts(None, list(node), partial(_tuple, kind))
    if dataclasses.is_dataclass(node) and not isinstance(node, type):
        return _dataclass(node)
    return None


def _mapping(node: MutableMapping[Any, Any]) -> Parts:
    keys, children = list(node), list(node.values())
    if isinstance(node, dict | UserDict):
        duplicate: Callable[[Any], Any] = copy.copy
        empty = duplicate(node)
    else:
        # A shallow copy could share its storage, and emptying it would empty the original.
        duplicate = copy.deepcopy
        empty = copy.deepcopy(node, {id(child): child for child in children})
    empty.clear()

    # Some mappings also show their items as attributes, which must not keep the old ones.
    attributes = getattr(node, "__dict__", {})
    is_own_dict = attributes is node
    mirrored = {key for key in keys if key in attributes and attributes[key] is node[key]}
    for key in mirrored:
        vars(empty).pop(key, None)

    def rebuild(children: list[Any]) -> object:
        mapping = duplicate(empty)
        if is_own_dict:
            object.__setattr__(mapping, "__dict__", mapping)
        for key, child in zip(keys, children, strict=True):
            mapping[key] = child
            if key in mirrored:
                vars(mapping)[key] = child
        return mapping

    return Parts(keys, children, rebuild)


def _tuple(kind: Any, children: list[Any]) -> object:
    try:
        return tuple.__new__(kind, children)  # A subclass's own constructor could take anything.
    except TypeError:
        return kind(children)  # It is written in C, as `torch.Size` is.


def _list(node: list[Any]) -> Parts:
    empty = copy.copy(node)
    empty.clear()

    def rebuild(children: list[Any]) -> object:
        items = copy.copy(empty)
        items.extend(children)
        return items

    return Parts(None, list(node), rebuild)


def _dataclass(node: Any) -> Parts:
    names = [field.name for field in dataclasses.fields(node) if hasattr(node, field.name)]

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
    children = [getattr(node, name) for name in names]
    return Parts(names, children, lambda children: filled(empty, children))
