"""ONNX's Resize on float32."""

from functools import partial
from typing import Any

import cv2
import numpy as np
import torch
from torch.nn.functional import interpolate

import dataprep_rs as dp

from ..stopwatch import Benchmark, Options
from .peers import Array, Shape, checked, runtimes


def tensor(
    options: Options,
    planes: Shape,
    source: Shape,
    size: Shape | int,
    mode: str,
    *,
    antialias: bool = False,
    corners: bool = False,
    channels: Shape = (),
) -> Benchmark:
    """Resize from `source` to `size`, which is either a shape or a scale factor."""
    source = options.vary(*source)
    size = tuple(it * size for it in source) if isinstance(size, int) else options.vary(*size)
    x = options.rng.random(planes + source + channels, np.float32)
    settings: dict[str, Any] = {"sizes": planes + size + channels, "mode": mode}
    theirs: dict[str, Any] = {"mode": mode}
    if mode == "nearest":
        settings |= {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    else:
        name = ("", "bi", "tri")[len(source) - 1] + mode
        theirs = {"mode": name, "align_corners": corners, "antialias": antialias}
    if corners:
        settings |= {"coordinate_transformation_mode": "align_corners"}
    if antialias:
        settings |= {"antialias": True, "exclude_outside": True, "cubic_coeff_a": -0.5}

    peers = runtimes(options.threads, "Resize", {"x": x}, **settings)
    place = -1 if channels else 1
    first = torch.from_numpy(x).movedim(place, 1)
    peers["PyTorch"] = lambda: interpolate(first, size, **theirs).movedim(1, place).numpy()
    if len(source) == 2 and not (antialias or corners):
        out, flag = np.empty(settings["sizes"], np.float32), getattr(cv2, f"INTER_{mode.upper()}")
        pairs = list(
            zip(x.reshape(-1, *source, *channels), out.reshape(-1, *size, *channels), strict=True)
        )

        def with_opencv() -> Array:
            for plane, target in pairs:
                cv2.resize(plane, size[::-1], target, interpolation=flag)
            return out

        peers["OpenCV"] = with_opencv
    return checked(partial(dp.resize, x, **settings), peers, "PyTorch", 2e-3)
