"""Opens and rebuilds the containers that are not exactly a dict, a list or a tuple.

These are rebuilt as their own type: `OrderedDict`, `defaultdict`, `UserDict`, named tuples,
dataclasses, and subclasses of any of them that leave the storing of items to their base class.
Any other mapping, list or tuple is rebuilt as a plain one.

A container is rebuilt with its base class's methods. Its own constructor is not called, since that
could take any arguments, and nor is `copy.copy`, whose result could share the original's storage.
"""

import dataclasses
from collections import OrderedDict, UserDict
from collections.abc import Callable, MutableMapping
from functools import lru_cache, partial
from inspect import getattr_static, isdatadescriptor
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from ._attributes import Attributes, get_attributes, set_attributes, unshared
from ._padded import Padded

# A container's keys, which are empty if its children go by position, and its children.
Contents: TypeAlias = tuple[tuple[Any, ...], tuple[Any, ...]]
# Builds a new container from a list of children.
Rebuild: TypeAlias = Callable[[list[Any]], object]


class Form(NamedTuple):
    """How the native code treats the objects of one type.

    Given a container, `contents` returns its keys and children, and `rebuilder` returns a function
    that builds another of its type. That function holds none of the old children. It is None if
    the container is to be rebuilt as a plain dict, list or tuple.
    """

    role: Literal["array", "value", "list", "tuple", "record", "padded"]
    contents: Callable[[Any], Contents] | None = None
    rebuilder: Callable[[Any], Rebuild | None] | None = None


@lru_cache(maxsize=256)
def form_of(kind: Any) -> Form:
    """Return how to treat the objects of type `kind`."""
    # Recent versions of NumPy give their scalars `__dlpack__` too.
    if hasattr(kind, "__dlpack__") and not issubclass(kind, np.generic):
        return Form("array")
    if issubclass(kind, MutableMapping):
        return Form("record", _mapping_contents, _mapping_rebuilder)
    if issubclass(kind, tuple) and hasattr(kind, "_fields"):
        role: Literal["padded", "record"] = "padded" if issubclass(kind, Padded) else "record"
        return Form(role, lambda node: (tuple(kind._fields), tuple(node)), _sequence_rebuilder)
    if issubclass(kind, list | tuple):
        sequence: Literal["list", "tuple"] = "list" if issubclass(kind, list) else "tuple"
        return Form(sequence, lambda node: ((), tuple(node)), _sequence_rebuilder)
    if dataclasses.is_dataclass(kind):
        contents = partial(_dataclass_contents, [it.name for it in dataclasses.fields(kind)])
        return Form("record", contents, lambda node: partial(_dataclass, kind, contents(node)[0]))
    return Form("value")


def extra_attributes(node: Any) -> Attributes:
    """Return the attributes that a rebuilt mapping, list or tuple copies from `node`."""
    kind: Any = type(node)
    base = _storage_class(kind)
    if base is None:
        return {}
    attributes = get_attributes(node)
    for name in _mirrored_keys(node, attributes) + ["data"] * (base is UserDict):
        attributes.pop(name, None)
    return attributes


def attributes_agree(nodes: list[Any]) -> bool:
    """Return whether the containers `nodes` all have equal extra attributes."""
    kind: Any = type(nodes[0])
    if issubclass(kind, tuple) and not kind.__dictoffset__:
        return True  # This is the fast path for named tuples, which cannot have attributes.
    first = extra_attributes(nodes[0])
    try:
        return all(extra_attributes(node) == first for node in nodes[1:])
    except (RuntimeError, ValueError):  # `==` on arrays has no single truth value.
        return False


@lru_cache(maxsize=256)
def _storage_class(kind: Any) -> Any:
    """Return the standard class that stores the items of `kind`, or None if it has its own way.

    A class that overrides `__iter__` or `__setitem__` may keep items elsewhere, and one with
    `__del__` may release something that a second instance would share.
    """
    bases = (OrderedDict, dict, UserDict, list, tuple)
    base: Any = next((it for it in bases if issubclass(kind, it)), None)
    if base is None or hasattr(kind, "__del__") or kind.__iter__ is not base.__iter__:
        return None
    # Hugging Face's `ModelOutput` is allowed to override `__setitem__`: it is a dataclass, and the
    # override only copies each item to the field of the same name.
    is_standard = getattr(kind, "__setitem__", None) is getattr(base, "__setitem__", None)
    try:
        base.__new__(kind)
    except TypeError:  # The class is written in C, as `torch.Size` is.
        return None
    return base if is_standard or dataclasses.is_dataclass(kind) else None


def _mapping_contents(node: Any) -> Contents:
    keys = tuple(node)
    return keys, tuple([node[key] for key in keys])


def _mirrored_keys(node: Any, attributes: Attributes) -> list[str]:
    """Return the keys whose items a mapping also has as attributes, as `ModelOutput` does."""
    if not isinstance(node, dict):
        return []
    return [name for name, it in attributes.items() if dict.get(node, name, node) is it]


def _mapping_rebuilder(node: Any) -> Rebuild | None:
    kind: Any = type(node)
    keys = list(node)
    base = _storage_class(kind)
    if base is None:
        return None
    get_stored = node.data.get if base is UserDict else partial(dict.get, node)
    mirrored = _mirrored_keys(node, get_attributes(node))
    # If `__getitem__` transforms the stored items, a rebuilt container would transform them twice.
    changes_items = any(node[key] is not get_stored(key) for key in keys)
    if changes_items or (mirrored and not dataclasses.is_dataclass(kind)):
        return None
    attributes = unshared(extra_attributes(node))

    def rebuild(children: list[Any]) -> object:
        items = dict(zip(keys, children, strict=True))
        mapping = base.__new__(kind)
        set_attributes(mapping, unshared(attributes) | {key: items[key] for key in mirrored})
        if base is UserDict:
            vars(mapping)["data"] = items
        else:
            for key, child in items.items():
                base.__setitem__(mapping, key, child)
        return mapping

    return rebuild


def _sequence_rebuilder(node: Any) -> Rebuild | None:
    kind: Any = type(node)
    base = _storage_class(kind)
    if base is None:
        return None
    attributes = unshared(get_attributes(node))

    def rebuild(children: list[Any]) -> object:
        sequence = base.__new__(kind, children)
        if base is list:
            list.extend(sequence, children)
        set_attributes(sequence, unshared(attributes))
        return sequence

    return rebuild if attributes or base is list else partial(base.__new__, kind)


def _dataclass_contents(fields: list[str], node: object) -> Contents:
    """Return a dataclass's fields, and then any other attributes, as `__post_init__` may set."""
    stored = get_attributes(node)
    children = {}
    for name in fields:
        if name in stored:
            children[name] = stored.pop(name)
        # A field that is not stored on the instance has its class's default. Descriptors are
        # skipped, because their values are stored under another name.
        elif hasattr(node, name) and not isdatadescriptor(getattr_static(node, name, None)):
            children[name] = getattr(node, name)
    children |= stored
    return tuple(children), tuple(children.values())


def _dataclass(kind: Any, names: tuple[str, ...], children: list[Any]) -> object:
    """Build a dataclass, frozen or not, without running `__post_init__` a second time."""
    node = object.__new__(kind)
    set_attributes(node, dict(zip(names, children, strict=True)))
    return node
