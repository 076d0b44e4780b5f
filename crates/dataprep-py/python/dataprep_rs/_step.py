"""The base class of the steps. Their defaults and validation are in Rust."""

from collections.abc import Iterable
from typing import Any, ClassVar

from . import _native

_KINDS: dict[str, type["Step"]] = {}


class Step:
    """The base class of all steps. A step is immutable, with its defaults filled in."""

    _step_name: ClassVar[str]

    def __init_subclass__(cls) -> None:
        if cls.__module__ != "dataprep_rs.steps":
            raise TypeError("steps cannot be subclassed: wrap a function in steps.Lambda")
        cls._step_name = cls.__name__
        _KINDS[cls.__name__] = cls

    def __post_init__(self, *_ignored: object) -> None:
        settings = vars(self)
        if "transforms" in settings:
            settings["transforms"] = as_tuple("transforms", settings["transforms"])
        # torchvision's `InterpolationMode` is an enum whose value is the filter's name.
        if hasattr(settings.get("interpolation"), "value"):
            settings["interpolation"] = settings["interpolation"].value
        for name, value in _native.check_step(self).items():
            if name != "transforms":
                settings[name] = tuple(value) if isinstance(value, list) else value


def as_tuple(name: str, steps: Iterable[Step]) -> tuple[Step, ...]:
    """Copy a list of steps to a tuple, so that later changes to the list have no effect."""
    if not isinstance(steps, list | tuple):
        raise TypeError(
            f"{name} must be a list of steps, not {steps!r:.100} (for a Compose, use "
            "Transform.from_torchvision)"
        )
    return tuple(steps)


def step_from_json(stored: dict[str, dict[str, Any]]) -> Step:
    """Build a step from its JSON form, `{name: settings}`."""
    ((name, settings),) = stored.items()
    if "transforms" in settings:
        settings["transforms"] = list(map(step_from_json, settings["transforms"]))
    return _KINDS[name](**settings)
