"""Converts timm's transforms to steps."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import steps
from .foreign import USE_LAMBDA, class_name, filter_name, unsupported

_COMMON_OPERATIONS = ["AutoContrast", "Equalize", "Invert", "SolarizeAdd"]
_WARPS = ["Rotate", "ShearX", "ShearY", "TranslateXRel", "TranslateYRel"]
# timm's `inc1` option replaces each of these operations with one whose name ends in "Increasing".
_GRADED_OPERATIONS = ["Posterize", "Solarize", "Color", "Contrast", "Brightness", "Sharpness"]
_TRANSLATE_SHARE = 0.45
# In a timm config string, an `mstd` above this selects uniformly distributed magnitudes.
_MAX_DEVIATION = 100


def _crop(crop: Any) -> steps.Step:
    interpolation = filter_name(crop.interpolation)
    return steps.RandomResizedCrop(crop.size, crop.scale, crop.ratio, interpolation)


def _erasing(erasing: Any) -> steps.Step:
    if (erasing.min_count, erasing.max_count) != (1, 1):
        raise unsupported(erasing, f"its count of boxes must be 1, or else {USE_LAMBDA}")
    if erasing.rand_color:
        raise unsupported(erasing, f'its mode must be "const" or "pixel", or else {USE_LAMBDA}')
    scale = (erasing.min_area, erasing.max_area)
    # timm stores only the logarithms of the ratios. Rounding hides platform differences in `exp`.
    ratio = [round(math.exp(bound), 12) for bound in erasing.log_aspect_ratio]
    value: Any = "random" if erasing.per_pixel else 0
    return steps.RandomErasing(erasing.probability, scale, ratio, value)


def _rand_augment(policy: Any) -> steps.Step:
    """Convert timm's `RandAugment` by recovering its config string from its list of operations."""
    if policy.choice_weights is not None:
        raise unsupported(policy, f"weighted policies have no step, so {USE_LAMBDA}")
    names = sorted(op.name for op in policy.ops if class_name(type(op)) == "timm.AugmentOp")
    suffix = "Increasing" if "ColorIncreasing" in names else ""
    expected = _COMMON_OPERATIONS + _WARPS + [name + suffix for name in _GRADED_OPERATIONS]
    if names != sorted(expected) or len(names) != len(policy.ops):
        raise unsupported(policy, f"its operations are not the default ones, so {USE_LAMBDA}")
    first = policy.ops[0]
    for setting in "prob", "magnitude", "magnitude_std", "magnitude_max", "kwargs", "hparams":
        if any(getattr(op, setting) != getattr(first, setting) for op in policy.ops):
            raise unsupported(policy, f"its operations differ in {setting}, so {USE_LAMBDA}")
    if first.hparams.get("translate_pct", _TRANSLATE_SHARE) != _TRANSLATE_SHARE:
        raise unsupported(policy, f"translate_pct must be {_TRANSLATE_SHARE}, or else {USE_LAMBDA}")
    if _MAX_DEVIATION < first.magnitude_std < math.inf:
        raise unsupported(policy, f"magnitude_std is above {_MAX_DEVIATION}, so {USE_LAMBDA}")

    config = "rand"
    for key, value, default in [
        ("m", first.magnitude, None),
        ("n", policy.num_layers, 2),
        ("p", first.prob, 0.5),
        ("mstd", min(first.magnitude_std, _MAX_DEVIATION + 1), 0),
        ("mmax", first.magnitude_max or 10, 10),
        ("inc", bool(suffix), False),
    ]:
        if value != default:
            config += f"-{key}{np.format_float_positional(float(value), trim='-')}"
    fill = first.kwargs["fillcolor"]
    if isinstance(fill, int):
        # Pillow reads a single number as a packed RGB color, but a step would read it as a gray
        # level.
        raise unsupported(policy, "img_mean must be (red, green, blue)")
    return steps.TimmRandAugment(config, filter_name(first.kwargs["resample"]), fill)


TIMM_STEPS: dict[str, Callable[[Any], steps.Step]] = {
    "timm.RandAugment": _rand_augment,
    "timm.RandomErasing": _erasing,
    "timm.RandomResizedCropAndInterpolation": _crop,
}
