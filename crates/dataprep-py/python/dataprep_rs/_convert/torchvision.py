"""Converts single torchvision transforms to steps."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from .. import steps
from .foreign import USE_LAMBDA, class_name, filter_name, unsupported
from .timm import TIMM_STEPS

PILLOW_IMAGE = "PIL.Image"
_SEQUENCES = {"torchvision.Compose", "torch.Sequential"}
_IDENTITIES = {"torchvision.Identity", "torch.Identity"}
# Our steps by torchvision's class name. A step with the same name also takes the same arguments.
_STEPS_BY_NAME = {
    f"torchvision.{name}": getattr(steps, name)
    for name in steps.__all__
    if name not in ("Lambda", "Step")
}


@dataclass
class Pixels:
    """The type and dtype that the image would have at one point in a torchvision `Compose`."""

    image_type: str
    dtype: str = "uint8"
    # The fill values that the transforms so far have specified for masks.
    mask_fills: set[float] = field(default_factory=set)

    @property
    def is_tensor(self) -> bool:
        return self.image_type != PILLOW_IMAGE

    def select(self, transform: object, setting: str) -> Any:
        """Return a transform's setting for the image. In v2 it may be a dict by input type."""
        given = getattr(transform, setting)
        if not isinstance(given, dict):
            return given
        named = {class_name(key) if isinstance(key, type) else key: given[key] for key in given}
        for key in self.image_type, "others":
            if key in named:
                return named[key]
        raise unsupported(
            transform, f'its {setting} has no entry for {self.image_type} or "others"'
        )

    def levels(self, values: Any) -> Any:
        """Convert pixel values of the current dtype to the range 0 to 255."""
        if self.dtype == "uint8":
            return values
        # Rounding removes floating-point error, so that 128 / 255 comes back as exactly 128.
        return np.round(np.multiply(values, 255), 4).tolist()


def unpack(transform: Any) -> Iterator[Any]:
    """Yield the transforms that `transform` runs in turn."""
    name = class_name(type(transform))
    if name in _SEQUENCES or isinstance(transform, list | tuple):
        for part in getattr(transform, "transforms", transform):
            yield from unpack(part)
    elif name not in _IDENTITIES:
        yield transform


def to_step(transform: Any, pixels: Pixels) -> steps.Step:
    """Return the step that does what `transform` does to `pixels`."""
    if isinstance(transform, steps.Step):
        return transform
    name = class_name(type(transform))
    if name in TIMM_STEPS:
        return TIMM_STEPS[name](transform)
    if name in ("torchvision.MixUp", "torchvision.CutMix"):
        raise unsupported(transform, "it mixes whole batches, so give the loader a dataprep_rs.Mix")
    if name not in _STEPS_BY_NAME:
        # A v2 transform returns a NumPy array unchanged, so the advice shows the conversion.
        wrapper = "lambda pixels, rng: np.asarray(transform(PIL.Image.fromarray(pixels)))"
        raise unsupported(transform, f"no step does the same, so {USE_LAMBDA}({wrapper})")
    kind = _STEPS_BY_NAME[name]
    arguments = {it.name: getattr(transform, it.name) for it in fields(kind) if not it.kw_only}
    if "interpolation" in arguments:
        arguments["interpolation"] = filter_name(transform.interpolation)
        check_antialias(transform, pixels)
    if "fill" in arguments:
        arguments["fill"] = _fill(transform, pixels)

    match kind:
        case steps.RandomApply:
            arguments["transforms"] = _nested(list(transform.transforms), pixels)
        case steps.RandomChoice:
            options = (_nested(option, pixels) for option in transform.transforms)
            arguments["transforms"] = list(map(_as_one, options))
        case steps.RandomCrop if transform.padding:
            return _padded_crop(transform, arguments)
        case steps.RandomErasing if transform.value is None:
            arguments["value"] = "random"
        case steps.RandomSolarize:
            arguments["threshold"] = pixels.levels(transform.threshold)
    step: steps.Step = kind(**arguments)
    return step


def check_antialias(transform: Any, pixels: Pixels) -> None:
    """Refuse a resize of tensors with no antialiasing. Pillow images always get it."""
    is_smooth = filter_name(transform.interpolation) in ("bilinear", "bicubic")
    if pixels.is_tensor and is_smooth and not getattr(transform, "antialias", True):
        reason = f"antialias={transform.antialias} on tensors has no step"
        raise unsupported(transform, f"{reason}, so set it to True, or {USE_LAMBDA}")


def _fill(transform: Any, pixels: Pixels) -> Any:
    for kind, value in transform.fill.items() if isinstance(transform.fill, dict) else ():
        if isinstance(kind, type) and class_name(kind) == "torchvision.Mask":
            pixels.mask_fills.update(np.ravel(0 if value is None else value).tolist())
    fill = pixels.select(transform, "fill")
    if fill is None:
        return None
    # torchvision truncates the fill of a uint8 image. For a float image we take the nearest level.
    to_whole = np.trunc if pixels.dtype == "uint8" else np.round
    return to_whole(pixels.levels(fill)).tolist()


def _nested(transform: Any, pixels: Pixels) -> list[steps.Step]:
    parts = list(unpack(transform))
    for part in filter(makes_one_channel, parts):
        raise unsupported(part, "the number of channels would be random, so use Grayscale(3)")
    return [to_step(part, pixels) for part in parts]


def makes_one_channel(transform: Any) -> bool:
    """Return whether `transform` is torchvision's `Grayscale(1)`."""
    is_grayscale = class_name(type(transform)) == "torchvision.Grayscale"
    return is_grayscale and transform.num_output_channels == 1


def _as_one(parts: list[steps.Step]) -> steps.Step:
    return parts[0] if len(parts) == 1 else steps.RandomApply(parts, p=1)


def _padded_crop(crop: Any, arguments: dict[str, Any]) -> steps.Step:
    if ".v2." in type(crop).__module__:
        left, right, top, bottom = crop.padding
        is_even = left == right == top == bottom
        arguments["padding"] = left if is_even else (left, top, right, bottom)
    elif crop.pad_if_needed and crop.padding_mode in ("reflect", "symmetric"):
        raise unsupported(
            crop, "with pad_if_needed, v1 mirrors its own padding, so put a Pad before it"
        )
    return steps.RandomCrop(**arguments)
