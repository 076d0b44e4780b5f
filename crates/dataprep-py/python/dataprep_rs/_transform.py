"""`Transform`, which describes how each image is decoded, augmented and normalized."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from numpy.typing import DTypeLike, NDArray

from . import _native
from ._convert.compose import read_compose
from ._convert.huggingface import read_processor
from ._sources import plain_image, split_sample
from ._step import Step, as_tuple, step_from_json
from ._targets import NO_TARGETS, take_targets
from ._text import TextEncoder
from ._types import Alpha, Color, Filter, Fit, Layout, Like, Size


@dataclass(frozen=True, repr=False, eq=False)
class Transform:
    """How each image is decoded, resized, augmented and normalized.

    Pass it to a `Loader`, or call it on one image. The settings apply in the order listed.

    Args:
        size: The output (height, width), or one number for both. A multi-scale batch overrides it.
        color: "rgb" (the default), "bgr" or "gray".
        alpha: The background for transparent pixels, "white" (the default) or "black", or "drop" to
            ignore the alpha channel.
        exif: Whether to apply EXIF orientation. By default True.
        max_pixels: An image with more pixels is an error. By default 2**28.
        steps: A list of steps from `dataprep_rs.steps`, applied in order. `fit`, `resize_to`,
            `area`, `ratio`, `rotate` and `flip` are a shorthand for the most common steps, and
            cannot be combined with `steps`.
        fit: How to reach `size`: "center_crop" (the default), "random_crop", "pad_width" or
            "stretch".
        resize_to: The length of the shorter side before the center crop. By default the smallest
            that covers `size`.
        area: The range of the random crop's fraction of the image area. By default (0.08, 1).
        ratio: The range of the random crop's width / height. By default (3/4, 4/3).
        like: The library whose resize is reproduced exactly. By default "pillow". "torch" is
            torchvision's, with antialiasing.
        filter: That library's resampling filter. By default its bilinear one.
        rotate: Rotate at random by up to this many degrees in either direction.
        flip: The probability of a horizontal flip.
        targets: Whether a sample's "boxes", "box_labels" and "mask" are transformed with its image.
            By default True. With False they pass through unchanged, as other fields do.
        mask_fill: The mask's value wherever the image is filled with a constant. By default 255.
        dtype: "float32" (the default), "float16" or "uint8".
        mean: Float pixels are (value / 255 - mean) / std. One number, or one for each channel.
        std: See `mean`.
        layout: "chw" (channels first, the default) or "hwc".
        encoder: A `TextEncoder` for each sample's text "label". It is used by a loader and by
            `apply`.
    """

    # The prepared transform is in a slot, so that `vars` shows only the settings.
    __slots__ = ("__dict__", "__weakref__", "_prepared")

    size: Size | None = None
    _: KW_ONLY
    color: Color | None = None
    alpha: Alpha | None = None
    exif: bool | None = None
    max_pixels: int | None = None
    steps: Sequence[Step] | None = None
    fit: Fit | None = None
    resize_to: int | None = None
    area: Sequence[float] | None = None
    ratio: Sequence[float] | None = None
    like: Like | None = None
    filter: Filter | None = None
    rotate: float | None = None
    flip: float | None = None
    targets: bool | None = None
    mask_fill: int | None = None
    dtype: DTypeLike | None = None
    mean: float | Sequence[float] | None = None
    std: float | Sequence[float] | None = None
    layout: Layout | None = None
    encoder: TextEncoder | None = None

    def __post_init__(self) -> None:
        if self.steps is not None:
            vars(self)["steps"] = as_tuple("steps", self.steps)
        _native.check_transform(self)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self)

    def _prepare(self) -> _native.PreparedTransform:
        """Return the native transform, which is cached because building it is slow."""
        prepared: _native.PreparedTransform | None = getattr(self, "_prepared", None)
        if prepared is None:
            prepared = _native.PreparedTransform(self)
            object.__setattr__(self, "_prepared", prepared)
        return prepared

    @staticmethod
    def from_json(text: str) -> "Transform":
        """Return the transform that `to_json` wrote."""
        settings = _native.read_recipe(text=text)
        if isinstance(settings, list):
            raise ValueError("the JSON is a list of views: read each of them by itself")
        return _from_settings(settings)

    @staticmethod
    def from_torchvision(compose: object, **settings: Any) -> "Transform":
        """Convert a torchvision `Compose` (v1 or v2) or a timm transform.

        The result does what the original does to Pillow images. `compose` may also contain our own
        steps. Its output size becomes the transform's `size`, and `settings` override the result's
        settings. A transform with no exact equivalent raises a `ValueError` that names it.
        """
        return Transform(**read_compose(compose, settings))

    @staticmethod
    def from_huggingface(config: object, **settings: Any) -> "Transform":
        """Convert a Hugging Face ViT, DeiT, CLIP, SigLIP, ConvNeXt or BiT (DINOv2) image processor.

        `config` is the processor, its dict, or the path of its `preprocessor_config.json` or of
        that file's folder. `settings` override the result's settings.
        """
        return Transform(**read_processor(config, settings))

    def to_json(self) -> str:
        """Return all the settings as JSON, which every later release reads."""
        return _native.transform_json(self)

    def __call__(self, image: object, seed: int | None = None) -> NDArray[Any]:
        """Transform one image as a loader would. Without a `seed`, every call is random anew.

        `image` is a path, a file's bytes, a Pillow image, or a uint8 array that is grayscale or
        already has its channels in the order of `color`.
        """
        pixels: NDArray[Any] = self._prepare().apply(plain_image(image), seed, None)
        return pixels

    def apply(self, sample: Mapping[str, Any], seed: int | None = None) -> dict[str, Any]:
        """Return a copy of `sample` with its "image", boxes and mask transformed.

        The result has two more keys. "applied" lists the operations with their random values.
        "matrix" is the 3x3 map from input to output coordinates, or None if there is no such map.
        """
        image, fields = split_sample(sample)
        if self.encoder is not None and "label" in fields:
            fields |= self.encoder.encode(fields["label"])
        exif = self.exif is not False
        targets = NO_TARGETS if self.targets is False else take_targets(fields, exif=exif)
        pixels, moved, applied, matrix = self._prepare().apply(image, seed, targets)
        return {"image": pixels, **fields, **moved, "applied": applied, "matrix": matrix}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Transform):
            return NotImplemented
        is_alike = _native.describe_transform(self) == _native.describe_transform(other)
        return is_alike and type(self) is type(other) and self.steps == other.steps

    def __hash__(self) -> int:
        return hash(_native.describe_transform(self))

    def __repr__(self) -> str:
        given = (f"{name}={value!r}" for name, value in vars(self).items() if value is not None)
        return f"Transform({', '.join(given)})"


def recipe(name: str, size: Size | None = None) -> Any:
    """Return a published augmentation recipe by name, such as "deit" or "ppocr-rec".

    The result is a `Transform`, or a list of them for a recipe with several views. `size` replaces
    the recipe's output size, and smaller views are scaled in proportion.
    """
    views = _native.read_recipe(name=name)
    changes = {} if size is None else {"size": size}
    if isinstance(views, list):
        return [_from_settings(view | changes) for view in views]
    return _from_settings(views | changes)


def _from_settings(settings: dict[str, Any]) -> Transform:
    settings = {name: tuple(it) if isinstance(it, list) else it for name, it in settings.items()}
    if settings["steps"] is not None:
        settings["steps"] = list(map(step_from_json, settings["steps"]))
    if "encoder" in settings:
        settings["encoder"] = TextEncoder(**settings["encoder"])
    return Transform(**settings)
