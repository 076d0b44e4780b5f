"""What is done to each image."""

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
    """What is done to each image, in the order below. Call it on one image to do the same.

    Args:
        size: (height, width), or one number for both. A multi-scale batch's own size overrides it.
        color: "rgb" by default.
        alpha: Lays transparency over "white" (the default) or "black", or is "drop" to ignore it.
        exif: Whether to apply EXIF orientation, as by default.
        max_pixels: Larger images are refused. By default 2**28.
        steps: Any of `dataprep_rs.steps`, in order. `fit`, `resize_to`, `area`, `ratio`, `rotate`
            and `flip` are a shorthand for the commonest, and cannot be given beside them.
        fit: How to reach the size. By default "center_crop".
        resize_to: The shorter side before the centre crop. By default the least that covers `size`.
        area: The random crop's share of the image. By default (0.08, 1).
        ratio: The random crop's width over its height. By default (3/4, 4/3).
        like: Whose pixels the resize gives. By default "pillow". "torch" is torchvision's, which
            are antialiased.
        filter: One of that library's, by default its bilinear one.
        rotate: Rotate by up to this many degrees either way.
        flip: The chance of a left-right mirror.
        targets: Whether a sample's "boxes", "box_labels" and "mask" follow its image, as by
            default. Otherwise they pass through, as other fields do.
        mask_fill: What a mask gets wherever its image gets a constant fill. By default 255.
        dtype: "float32" (the default), "float16" or "uint8".
        mean: Float pixels are (level / 255 - mean) / std. One number, or one for each channel.
        std: As `mean`.
        layout: "chw" by default.
        encoder: Encodes each sample's "label", which is a text, in a loader and in `apply`.
    """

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

    @staticmethod
    def from_json(text: str) -> "Transform":
        """Return the transform that `to_json` wrote."""
        settings = _native.read_recipe(text=text)
        if isinstance(settings, list):
            raise ValueError("the JSON is a list of views: read each of them by itself")
        return _from_settings(settings)

    @staticmethod
    def from_torchvision(compose: object, **settings: Any) -> "Transform":
        """Return what a v1 or v2 `Compose`, or timm's transform, does to Pillow images.

        `compose` may hold our steps too. Its output size becomes the transform's, and `settings`
        override any of the result's. Whatever has no exact equivalent is an error that names it.
        """
        return Transform(**read_compose(compose, settings))

    @staticmethod
    def from_huggingface(config: object, **settings: Any) -> "Transform":
        """Return what a ViT, DeiT, CLIP, SigLIP, ConvNeXt or BiT (DINOv2) image processor does.

        `config` is the processor, its dict, or the path of its `preprocessor_config.json` or of
        that file's folder. `settings` override any of the result's.
        """
        return Transform(**read_processor(config, settings))

    def to_json(self) -> str:
        """Return all the settings as JSON, which every later release reads."""
        return _native.transform_json(self)

    def __call__(self, image: object, seed: int | None = None) -> NDArray[Any]:
        """Return the pixels that a loader would. Without a `seed`, each call draws afresh.

        `image` is a path, a file's bytes, a Pillow image, or a uint8 array that is grey or already
        in `color`'s order.
        """
        pixels: NDArray[Any] = _native.apply_transform(self, plain_image(image), seed, None)
        return pixels

    def apply(self, sample: Mapping[str, Any], seed: int | None = None) -> dict[str, Any]:
        """Return `sample` with its image, boxes and mask transformed, and with what was done.

        "applied" lists the operations with the values drawn. "matrix" is the 3x3 map from the
        source's coordinates to the result's, or None if there is none.
        """
        image, fields = split_sample(sample)
        if self.encoder is not None and "label" in fields:
            fields |= self.encoder.encode(fields["label"])
        targets = NO_TARGETS if self.targets is False else take_targets(fields)
        pixels, moved, applied, matrix = _native.apply_transform(self, image, seed, targets)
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
    """Return a published recipe: a `Transform`, or a list of them for several views.

    `size` replaces the recipe's own, and small views keep their share of it.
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
