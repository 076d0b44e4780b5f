"""Converts a Hugging Face image processor that resizes, crops and normalizes to a `Transform`."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from .. import steps
from .foreign import filter_name
from .sizes import size_and_steps

# Each processor's defaults, which apply to any setting that its config file leaves out.
_BASE = {
    "do_resize": True,
    "size": 224,
    "default_to_square": True,
    "resample": "bicubic",
    "do_center_crop": False,
    "crop_size": None,
    "do_rescale": True,
    "rescale_factor": 1 / 255,
    "do_normalize": True,
    "image_mean": 0.5,
    "image_std": 0.5,
}
_CLIP = _BASE | {
    "default_to_square": False,
    "do_center_crop": True,
    "crop_size": 224,
    "image_mean": (0.48145466, 0.4578275, 0.40821073),
    "image_std": (0.26862954, 0.26130258, 0.27577711),
}
_DEFAULTS: dict[str, dict[str, Any]] = {
    "Bit": _CLIP,
    "CLIP": _CLIP,
    "ConvNext": _BASE | {"size": 384, "default_to_square": False, "crop_pct": 224 / 256},
    "DeiT": _BASE | {"size": 256, "do_center_crop": True, "crop_size": 224},
    "Siglip": _BASE | {"size": (224, 224), "default_to_square": False},
    "ViT": _BASE | {"resample": "bilinear"},
}
# The config files of the original ViT checkpoints name no processor, and have exactly these keys.
_FIRST_VIT_SETTINGS = {"do_normalize", "do_resize", "image_mean", "image_std", "size"}
# At this size and above, ConvNeXt's processor stretches the image to a square and does not crop.
_CONVNEXT_STRETCH_SIZE = 384


def read_processor(source: object, overrides: dict[str, Any]) -> dict[str, Any]:
    """Return the settings of the `Transform` that does what an image processor does."""
    given = _load(source)
    kind = _kind(given)
    config = _DEFAULTS[kind] | {name: value for name, value in given.items() if value is not None}
    for name in "do_pad", "use_square_size":
        if config.get(name):
            raise ValueError(f"cannot convert a processor with {name}, for which there is no step")

    found = _resize(kind, config) if config["do_resize"] else []
    if config["do_center_crop"]:
        found.append(steps.CenterCrop(_size(config, "crop_size"), rounding="floor"))
    normalize = _normalize(config)
    if overrides.get("color") == "bgr":
        normalize = {name: values[::-1] for name, values in normalize.items()}
    return normalize | size_and_steps(found, overrides)


def _load(source: Any) -> Mapping[str, Any]:
    config = source
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        if path.is_dir():
            path /= "preprocessor_config.json"
        try:
            # Given bytes, the parser detects the encoding and any byte order mark.
            config = json.loads(path.read_bytes())
        except ValueError as cause:
            raise ValueError(f"{path} is not valid JSON: {cause}") from None
    elif hasattr(source, "to_dict"):
        config = getattr(source, "image_processor", source).to_dict()
    if not isinstance(config, Mapping):
        raise TypeError(
            "config must be an image processor, its dict, or the path of a JSON file that holds "
            f"that, not {config!r:.100}"
        )
    return config


def _kind(config: Mapping[str, Any]) -> str:
    name = config.get("image_processor_type") or config.get("feature_extractor_type")
    if name is None:
        if config.keys() == _FIRST_VIT_SETTINGS:
            return "ViT"
        raise ValueError('the config names no processor: add its "image_processor_type"')
    kind = re.sub(r"(ImageProcessor(Fast|Pil)?|FeatureExtractor)$", "", str(name))
    if kind not in _DEFAULTS:
        raise ValueError(f"cannot convert {name}: the processors known are {', '.join(_DEFAULTS)}")
    return kind


def _resize(kind: str, config: dict[str, Any]) -> list[steps.Step]:
    size = _size(config, "size")
    interpolation = filter_name(config["resample"])
    if kind != "ConvNext":
        return [steps.Resize(size, interpolation)]
    if not isinstance(size, int):
        raise ValueError(f"ConvNext's size must be a shortest_edge, not {config['size']}")
    if size >= _CONVNEXT_STRETCH_SIZE:
        return [steps.Resize((size, size), interpolation)]
    share = config["crop_pct"]
    if not isinstance(share, int | float) or not share > 0:
        raise ValueError(f"crop_pct must be a number above 0, not {share!r:.100}")
    resize = steps.Resize(int(size / share), interpolation)
    return [resize, steps.CenterCrop(size, rounding="floor")]


def _size(config: dict[str, Any], name: str) -> Any:
    """Return (height, width), or one number for the shorter side."""
    size = config[name]
    if isinstance(size, int):
        return (size, size) if config["default_to_square"] else size
    if isinstance(size, list | tuple):
        return size
    if isinstance(size, Mapping):
        sides = {key: side for key, side in size.items() if side is not None}
        if sides.keys() == {"height", "width"}:
            return sides["height"], sides["width"]
        if sides.keys() == {"shortest_edge"} and name == "size":
            return sides["shortest_edge"]
    raise ValueError(
        f"cannot convert the {name} {size!r:.100}: give a height and a width, or for a resize a "
        "shortest_edge alone"
    )


def _normalize(config: dict[str, Any]) -> dict[str, Any]:
    """Return `mean` and `std`, adjusted for `rescale_factor`, since we always divide by 255."""
    scale = 255 * (config["rescale_factor"] if config["do_rescale"] else 1)
    if not isinstance(scale, int | float) or not scale > 0:
        factor = config["rescale_factor"]
        raise ValueError(f"rescale_factor must be a number above 0, not {factor!r:.100}")
    mean, std = (config["image_mean"], config["image_std"]) if config["do_normalize"] else (0, 1)
    return {
        name: tuple((np.asarray(values, float).ravel() / scale).tolist())
        for name, values in (("mean", mean), ("std", std))
    }
