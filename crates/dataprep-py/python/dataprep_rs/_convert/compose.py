"""Converts a torchvision `Compose` to the settings of a `Transform`.

Type conversions and `Normalize` become output settings. All other transforms become steps.
"""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from .. import steps
from .foreign import class_name, filter_name, unsupported
from .sizes import flatten, size_and_steps
from .torchvision import PILLOW_IMAGE, Pixels, check_antialias, makes_one_channel, to_step, unpack

_TENSOR = "torch.Tensor"
_V2_IMAGE = "torchvision.Image"
# Transforms that change the image's type without changing its values, and the type each produces.
_TO_TYPE = {
    "torchvision.PILToTensor": _TENSOR,
    "torchvision.ToImage": _V2_IMAGE,
    "torchvision.ToPILImage": PILLOW_IMAGE,
    "timm.MaybePILToTensor": _TENSOR,
    "timm.ToNumpy": _TENSOR,
}
_TO_FLOAT_TENSOR = {"torchvision.ToTensor", "timm.MaybeToTensor"}
_TO_DTYPE = {"torchvision.ConvertImageDtype", "torchvision.ToDtype"}
# Our steps always run before normalizing, so only these may come after `Normalize` in a `Compose`.
# They give the same result in either order, except erasing, which we also apply afterwards.
_MAY_FOLLOW_NORMALIZE = (
    steps.RandomApply
    | steps.RandomChoice
    | steps.RandomErasing
    | steps.RandomHorizontalFlip
    | steps.RandomResizedCrop
    | steps.RandomVerticalFlip
    | steps.Resize
)


def read_compose(compose: object, overrides: dict[str, Any]) -> dict[str, Any]:
    """Return the settings of the `Transform` that does what `compose` does."""
    transforms = list(unpack(compose))
    reader = _Reader(Pixels(_input_type(transforms)))
    for transform in transforms:
        reader.read(transform)

    settings = {"dtype": reader.pixels.dtype, **reader.normalize}
    if reader.gray_index is not None and "color" not in overrides:
        if reader.gray_index > 0:
            raise ValueError(
                "cannot convert Grayscale with one channel after other steps: a one-channel "
                'transform decodes to grey first. Move it to the start, or pass color="gray" to '
                "accept that"
            )
        settings["color"] = "gray"
    if (fills := reader.pixels.mask_fills) and "mask_fill" not in overrides:
        if len(fills) > 1:
            raise ValueError(f"cannot convert several fills for masks, {fills}: pass a mask_fill")
        settings["mask_fill"] = int(fills.pop())
    _check_erasing_keeps_its_scale(reader, overrides.get("dtype"))
    if overrides.get("color") == "bgr":
        settings |= {name: values[::-1] for name, values in reader.normalize.items()}
        reader.steps = list(map(_for_bgr, reader.steps))
    settings |= size_and_steps(reader.steps, overrides)
    if reader.on_tensors:
        warnings.warn(
            f"torchvision runs {', '.join(reader.on_tensors)} on tensors here, whose pixels can "
            "differ from Pillow's. The transform gives Pillow's.",
            stacklevel=3,
        )
    return settings


def _for_bgr(step: steps.Step) -> steps.Step:
    """Reverse the channels of `RandomErasing` values in `step`, for BGR output.

    Erasing values are in the output's channel order, whereas `fill` colors are always RGB.
    """
    if isinstance(step, steps.RandomApply | steps.RandomChoice):
        return replace(step, transforms=list(map(_for_bgr, step.transforms)))
    if isinstance(step, steps.RandomErasing) and isinstance(step.value, tuple):
        return replace(step, value=step.value[::-1])
    return step


def _check_erasing_keeps_its_scale(reader: "_Reader", dtype: Any) -> None:
    """Refuse a `dtype` that would read erasing values on another scale: 0 to 1, or 0 to 255."""
    if dtype is None or (np.dtype(dtype) == np.uint8) == (reader.pixels.dtype == "uint8"):
        return
    for step in flatten(reader.steps):
        value = step.value if isinstance(step, steps.RandomErasing) else 0
        if value != "random" and np.any(value):
            raise ValueError(
                f"cannot convert RandomErasing to {np.dtype(dtype)}, since its value {value} is "
                f"for {reader.pixels.dtype} pixels: change the dtype in the Compose instead"
            )


def _input_type(transforms: list[Any]) -> str:
    """Infer the input type: a tensor if a transform needs one before any makes one, else Pillow."""
    for name in (class_name(type(transform)) for transform in transforms):
        if name in _TO_DTYPE or name == "torchvision.ToPILImage":
            return _V2_IMAGE
        if name in _TO_TYPE or name in _TO_FLOAT_TENSOR:
            break
    return PILLOW_IMAGE


class _Reader:
    """Reads transforms in order, tracking the type and dtype that the image has at each point."""

    def __init__(self, pixels: Pixels) -> None:
        self.pixels = pixels
        self.steps: list[steps.Step] = []
        self.normalize: dict[str, Any] = {}
        # The index of the step from which the image has one channel.
        self.gray_index: int | None = None
        # The names of the transforms that torchvision would run on tensors rather than Pillow
        # images.
        self.on_tensors: list[str] = []

    def read(self, transform: Any) -> None:
        name = class_name(type(transform))
        if name in _TO_TYPE:
            self._to_type(transform, _TO_TYPE[name])
        elif name in _TO_FLOAT_TENSOR:
            if self.pixels.is_tensor:
                raise unsupported(
                    transform, "it does not scale a tensor, so use ToDtype with scale"
                )
            self.pixels.image_type = _TENSOR
            self._to_dtype(transform, "float32")
        elif name in _TO_DTYPE:
            if not getattr(transform, "scale", True):
                raise unsupported(transform, "floats go from 0 to 1 here, so it needs scale=True")
            dtype = self.pixels.select(transform, "dtype") or self.pixels.dtype
            self._to_dtype(transform, str(dtype).removeprefix("torch."))
        elif name == "torchvision.Normalize":
            self._normalize(transform)
        elif name == "torchvision.ImageClassification":
            self._preset(transform)
        elif name == "torchvision.RGB":
            self.gray_index = None
        elif name != "torchvision.ToPureTensor":
            self._add(transform, to_step(transform, self.pixels))

    def _to_type(self, transform: Any, image_type: str) -> None:
        if image_type == PILLOW_IMAGE and (self.pixels.dtype != "uint8" or transform.mode):
            raise unsupported(transform, "it must come before any floats, and have no mode")
        self.pixels.image_type = image_type

    def _to_dtype(self, transform: Any, dtype: str) -> None:
        if dtype == self.pixels.dtype:
            return
        if dtype not in ("float32", "float16"):
            raise unsupported(transform, f"pixels can become float32 or float16, not {dtype}")
        if self.pixels.dtype == "uint8":
            self._check_not_erased(transform)
        self.pixels.dtype = dtype

    def _normalize(self, transform: Any) -> None:
        if self.pixels.dtype == "uint8":
            raise unsupported(transform, "it needs floats, so put ToTensor or ToDtype before it")
        if self.normalize:
            raise unsupported(transform, "it comes twice, so give one mean and std for both")
        self._check_not_erased(transform)
        for name in "mean", "std":
            self.normalize[name] = tuple(np.ravel(getattr(transform, name)).tolist())

    def _check_not_erased(self, transform: Any) -> None:
        if any(isinstance(step, steps.RandomErasing) for step in flatten(self.steps)):
            raise unsupported(transform, "it follows RandomErasing, which must come last")

    def _preset(self, preset: Any) -> None:
        """Convert the preset that `weights.transforms()` returns for a torchvision classifier."""
        check_antialias(preset, self.pixels)
        self._add(preset, steps.Resize(preset.resize_size, filter_name(preset.interpolation)))
        self._add(preset, steps.CenterCrop(preset.crop_size))
        self.pixels.image_type = _TENSOR
        self._to_dtype(preset, "float32")
        self._normalize(preset)

    def _add(self, transform: Any, step: steps.Step) -> None:
        parts = list(flatten([step]))
        if self.normalize and not all(isinstance(it, _MAY_FOLLOW_NORMALIZE) for it in parts):
            raise unsupported(
                transform, "it works on normalised values, so move it before Normalize"
            )
        is_foreign = step is not transform
        if self.pixels.is_tensor and is_foreign and not isinstance(step, steps.RandomErasing):
            self.on_tensors.append(type(transform).__name__)
        if is_foreign and isinstance(step, steps.Grayscale):
            if not makes_one_channel(transform):
                self.gray_index = None
            elif self.gray_index is None:
                self.gray_index = len(self.steps)
        self.steps.append(step)
