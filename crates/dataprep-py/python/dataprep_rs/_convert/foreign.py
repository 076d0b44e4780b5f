"""Recognizes other libraries' classes and resampling filters by name, without importing them."""

from typing import Any

from .._types import Interpolation

_PILLOW_FILTERS: dict[int, Interpolation] = {
    0: "nearest",
    1: "lanczos",
    2: "bilinear",
    3: "bicubic",
    4: "box",
    5: "hamming",
}
USE_LAMBDA = "do it in a dataprep_rs.steps.Lambda"


def class_name(kind: type) -> str:
    """Return a class's library and name, such as "torchvision.Resize".

    The v1 and v2 transforms get the same name, and a user's subclass gets a different one.
    """
    return f"{kind.__module__.partition('.')[0]}.{kind.__qualname__}"


def filter_name(given: Any) -> Any:
    """Return our name for a torchvision or Pillow filter, or any other value unchanged."""
    if isinstance(given, list | tuple):
        names = sorted(map(filter_name, given))
        return "random" if names == ["bicubic", "bilinear"] else names
    value = getattr(given, "value", given)
    return _PILLOW_FILTERS.get(value, value)


def unsupported(transform: object, reason: str) -> ValueError:
    """Return the error for a transform that has no exact equivalent."""
    name = getattr(transform, "__qualname__", None) or class_name(type(transform))
    return ValueError(f"cannot convert {name}: {reason}")
