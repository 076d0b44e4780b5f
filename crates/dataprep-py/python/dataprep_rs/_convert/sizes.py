"""Moves the output size from converted steps to `Transform.size`.

torchvision stores a size in each transform. Storing it once lets a user or a multi-scale batch
change it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..steps import CenterCrop, Pad, RandomCrop, RandomResizedCrop, Resize, ScaleJitter, Step

_Sized = CenterCrop | RandomCrop | RandomResizedCrop | Resize
_Scaling = RandomResizedCrop | Resize | ScaleJitter


def size_and_steps(steps: list[Step], overrides: dict[str, Any]) -> dict[str, Any]:
    """Return a `Transform`'s `size` and `steps` settings, updated with the user's `overrides`."""
    size = _final_size(steps)
    if size is not None:
        steps = _relative_to(size, steps)
    given = overrides.get("size")
    is_followed = any(getattr(step, "size", 0) is None for step in flatten(steps))
    if given is not None and not is_followed and _as_pair(given) != size:
        raise ValueError(
            f"size={given!r} would have no effect, since no step can follow it: set the sizes in "
            "the original"
        )
    return {"steps": steps, **overrides, "size": size if given is None else given}


def flatten(steps: Sequence[Step]) -> Iterator[Step]:
    """Yield every step, including nested ones."""
    for step in steps:
        yield step
        yield from flatten(getattr(step, "transforms", ()))


def _as_pair(size: Any) -> tuple[int, ...]:
    return tuple(size) if isinstance(size, Sequence) else (size, size)


def _changes_size(step: Step) -> bool:
    return any(
        isinstance(part, Pad | ScaleJitter)
        or hasattr(part, "size")
        or getattr(part, "expand", False)
        for part in flatten([step])
    )


def _final_size(steps: list[Step]) -> tuple[int, ...] | None:
    """Return the output size, or None if it depends on the input image."""
    last = next(filter(_changes_size, reversed(steps)), None)
    if not isinstance(last, _Sized) or last.size is None:
        return None
    keeps_proportions = isinstance(last, Resize) and isinstance(last.size, int)
    return None if keeps_proportions else _as_pair(last.size)


def _relative_to(size: tuple[int, ...], steps: list[Step]) -> list[Step]:
    """Make the last resize, and the crops after it, take their sizes from the transform's `size`.

    Either all of them change or none does. If only a crop followed the size, any other size would
    zoom in or add black margins.
    """
    changed = list(steps)
    for index, step in reversed(list(enumerate(steps))):
        if isinstance(step, ScaleJitter) and _as_pair(step.target_size)[::-1] == size:
            changed[index] = replace(step, target_size=None)
            break
        if not isinstance(step, _Sized):
            if any(isinstance(part, _Scaling) for part in flatten([step])):
                return steps
            continue
        shared = _as_fraction(size, step)
        if shared is None:
            return steps
        changed[index] = shared
        if isinstance(step, _Scaling):
            break
    return changed


def _as_fraction(size: tuple[int, ...], step: _Sized) -> Step | None:
    """Return `step` with its size as a fraction of `size`, or None if that changes its pixels."""
    if getattr(step, "max_size", None) is not None:
        return None
    if step.size is None:
        return step
    height, width = _as_pair(step.size)
    share = height / size[0]
    if height * size[1] != width * size[0]:
        return None
    keeps_aspect_ratio = isinstance(step, Resize) and isinstance(step.size, int)
    if share == 1 and not keeps_aspect_ratio:
        return replace(step, size=None)
    # A `Resize` with a `share` keeps the aspect ratio, whereas this one stretches the image.
    if isinstance(step, Resize) and not keeps_aspect_ratio:
        return None
    try:
        return replace(step, size=None, share=share)
    except ValueError:  # The share is outside the range that steps accept.
        return None
