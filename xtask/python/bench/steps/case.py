"""What a step's benchmark consists of."""

from collections.abc import Callable
from typing import Any, NamedTuple

import kornia_rs
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from dataprep_rs.steps import Step

from ..stopwatch import Call


class Input:
    """A square image in the type that each library takes."""

    def __init__(self, array: NDArray[np.uint8]) -> None:
        self.array = array
        self.side = len(array)
        self.is_color = array.ndim == 3
        self.with_channels = np.atleast_3d(array)
        self.pillow = Image.fromarray(array)
        self.kornia = kornia_rs.image.Image.from_numpy(self.with_channels)

    def case(
        self,
        step: Step,
        *,
        pillow: Call | None = None,
        opencv: Call | None = None,
        kornia: Call | None = None,
        albumentations: Any = None,
    ) -> "Case":
        """Pair a step with the peers that have it. `albumentations` is a transform object."""
        peers = {"Pillow": pillow, "OpenCV": opencv, "kornia-rs": kornia}
        if albumentations is not None:
            # Albumentations' flips and crops return views, which would leave the work to whoever
            # reads them.
            peers["albumentations"] = lambda: np.ascontiguousarray(
                albumentations(image=self.with_channels)["image"]
            )
        return Case(step, {name: call for name, call in peers.items() if call})


class Case(NamedTuple):
    step: Step
    peers: dict[str, Call]


# Builds each step's case for an input, or returns None if the step does nothing to that input.
Cases = dict[str, Callable[[Input], Case | None]]
