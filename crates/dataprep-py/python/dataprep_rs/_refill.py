"""Making the like of a user's mapping, list, tuple or dataclass around other children.

Any copy of a container may share its storage, which may even be files. So none is made, and none
of its own methods that write is called: a new object is put together from the built-in types.
"""

import copy
from collections import ChainMap, OrderedDict, defaultdict, deque
from collections.abc import Callable, MutableMapping, MutableSequence, MutableSet
from contextlib import suppress
from functools import cached_property, lru_cache
from types import MemberDescriptorType
from typing import Any, NamedTuple, TypeAlias

Refill: TypeAlias = Callable[[list[Any]], object]
Attributes: TypeAlias = dict[str, Any]

_DICTS = (dict, OrderedDict, defaultdict)
_BUILT_IN = (*_DICTS, list, set, deque, bytearray)


@lru_cache(maxsize=256)
def _slots(kind: Any) -> dict[str, Any]:
    members = (member for base in reversed(kind.__mro__) for member in vars(base).items())
    return {name: it for name, it in members if isinstance(it, MemberDescriptorType)}


@lru_cache(maxsize=256)
def _incidental(kind: Any) -> list[str]:
    """Return the names of the caches, and of what `typing` leaves on a generic."""
    caches = (it for it in dir(kind) if isinstance(getattr(kind, it, None), cached_property))
    return [*caches, "__orig_class__"]


def attributes_of(node: object) -> Attributes:
    """Return all that `node` stores by name, in slots too, but for what can be worked out again."""
    kind: Any = type(node)
    attributes = dict(getattr(node, "__dict__", ()))
    for name in _incidental(kind):
        attributes.pop(name, None)
    if not isinstance(node, tuple):  # The slots of one that is written in C are its items.
        for name, slot in _slots(kind).items():
            with suppress(AttributeError):  # It is not set.
                attributes[name] = slot.__get__(node)
    return attributes


def _new(base: Any, kind: Any, attributes: Attributes) -> Any:
    node, slots = base.__new__(kind), _slots(kind)
    for name, value in attributes.items():
        if name in slots:
            slots[name].__set__(node, value)
        else:
            vars(node)[name] = value
    return node


def _unshared(attributes: Attributes) -> Attributes:
    """Copy the collections among them, such as a list of keys."""
    return {name: copy.copy(it) if type(it) in _BUILT_IN else it for name, it in attributes.items()}


def _is_tied(kind: type, attributes: Attributes) -> bool:
    """Tell whether a second such object could change the first, when it is used or dropped."""
    mutable = (MutableMapping, MutableSequence, MutableSet)
    return hasattr(kind, "__del__") or any(
        isinstance(it, mutable) and type(it) not in _BUILT_IN for it in attributes.values()
    )


def _holds(store: dict[Any, Any], items: dict[Any, Any]) -> bool:
    return dict.__len__(store) == len(items) and all(
        dict.get(store, key, items) is child for key, child in items.items()
    )


class _Layout(NamedTuple):
    """A mapping's attributes, by what they have to do with its items."""

    # Its own, and the dicts among `stores`.
    others: Attributes
    # The names of the dicts that hold all the items.
    stores: list[str]
    # The names of the items that it also shows as attributes, which must not keep the old ones.
    mirrored: list[str]


def _layout(node: MutableMapping[Any, Any]) -> _Layout | None:
    """Return `None` unless it keeps its items in dicts, and its like is safe to make."""
    items, is_chain = {key: node[key] for key in node}, isinstance(node, ChainMap)
    others = {} if getattr(node, "__dict__", None) is node else attributes_of(node)
    mirrored = [name for name, it in others.items() if items.get(name, items) is it]
    for name in mirrored + ["maps"] * is_chain:
        del others[name]
    stores = [name for name, it in others.items() if type(it) in _DICTS and _holds(it, items)]
    is_stored = _holds(node, items) if isinstance(node, dict) else is_chain or bool(stores)
    is_safe = is_stored and not _is_tied(type(node), others)
    return _Layout(others, stores, mirrored) if is_safe else None


def mapping_attributes(node: MutableMapping[Any, Any]) -> Attributes:
    """Return the attributes that a mapping's like would take over as they are."""
    layout = _layout(node) if attributes_of(node) else None
    if layout is None:
        return {}
    return {name: it for name, it in layout.others.items() if name not in layout.stores}


def mapping_like(node: MutableMapping[Any, Any]) -> Refill | None:
    """Refill a mapping as its own type, if that is safe."""
    kind, keys = type(node), list(node)

    def plain(children: list[Any]) -> dict[Any, Any]:
        return dict(zip(keys, children, strict=True))

    if kind is OrderedDict and not vars(node):  # There is nothing else to carry over.
        return lambda children: OrderedDict(plain(children))

    if (layout := _layout(node)) is None:
        return None
    others, stores, mirrored = _unshared(layout.others), layout.stores, layout.mirrored
    for name in stores:
        others[name].clear()  # This is our own copy of a built-in dict.
    is_own_dict, is_chain = getattr(node, "__dict__", None) is node, isinstance(node, ChainMap)
    base: Any = next(it for it in (OrderedDict, dict, object) if isinstance(node, it))

    def refill(children: list[Any]) -> object:
        items, attributes = plain(children), _unshared(others)
        for name in stores:
            attributes[name].update(items)
        attributes |= {name: items[name] for name in mirrored}
        if is_chain:
            attributes["maps"] = [items]
        mapping = _new(base, kind, attributes)
        if base is not object:
            for key, child in items.items():
                base.__setitem__(mapping, key, child)
        if is_own_dict:
            object.__setattr__(mapping, "__dict__", mapping)
        return mapping

    return refill


def list_like(node: list[Any]) -> Refill | None:
    """Refill a subclass of `list` as its own type, if that is safe."""
    kind, attributes = type(node), _unshared(attributes_of(node))
    if _is_tied(kind, attributes) or list.__len__(node) != len(node):
        return None

    def refill(children: list[Any]) -> object:
        items = _new(list, kind, _unshared(attributes))
        list.extend(items, children)
        return items

    return refill


def tuple_like(make: Refill, node: tuple[Any, ...]) -> Refill:
    """Refill a subclass of `tuple`, which `make` makes without its attributes."""
    attributes = _unshared(attributes_of(node))

    def refill(children: list[Any]) -> object:
        items = make(children)
        vars(items).update(_unshared(attributes))
        return items

    return refill if attributes else make


def dataclass_like(kind: Any, names: tuple[str, ...], children: list[Any]) -> object:
    """Make a dataclass, frozen or not, without running `__post_init__` a second time."""
    return _new(object, kind, dict(zip(names, children, strict=True)))
