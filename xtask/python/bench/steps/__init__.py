"""Each step alone, through `Transform.__call__`, on one thread and on 8-bit images.

Every contender gets the image in its own type, and allocates its result. Pillow, OpenCV and
kornia-rs are given tables and matrices that were computed in advance, and need not match Pillow's
pixels.
"""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import cv2

import dataprep_rs as dp

from .. import images, table
from ..pipelines import read_with_opencv, use_one_thread
from ..stopwatch import Options, time_each
from . import color, geometry
from .case import Case, Input

SIDES = (32, 224, 1024)
TURN_SECONDS = 0.002
# A step meets its speed target if it is this many times as fast as the fastest peer.
MIN_SPEEDUP = 2
# A step also meets its target if it takes at most this many times as long as copying its result.
MAX_OVER_COPY = 1.25


class Timing(NamedTuple):
    ours: float
    copy: float
    peer: float
    peer_name: str

    @property
    def is_like_copy(self) -> bool:
        return self.ours <= MAX_OVER_COPY * self.copy

    @property
    def is_on_target(self) -> bool:
        return self.is_like_copy or self.peer >= MIN_SPEEDUP * self.ours

    def __str__(self) -> str:
        return table.speedup(self.peer / self.ours) + ("*" if self.is_like_copy else "")


def time_case(case: Case, image: Input) -> Timing:
    transform = dp.Transform(
        steps=[case.step], color="rgb" if image.is_color else "gray", dtype="uint8", layout="hwc"
    )
    ours = partial(transform, image.array, 0)
    times = time_each({"ours": ours, "copy": ours().copy, **case.peers}, TURN_SECONDS)
    own, copy = times.pop("ours"), times.pop("copy")
    fastest = min(times, key=times.__getitem__)
    return Timing(own, copy, times[fastest], fastest)


def inputs(options: Options) -> list[Input]:
    """One photo at each of `SIDES`, first in colour and then in grey."""
    with TemporaryDirectory() as folder:
        photo = read_with_opencv(images.photos(Path(folder) / "photos", options)[0])
    sides = options.vary(*SIDES)
    arrays = [cv2.resize(photo, (side, side), interpolation=cv2.INTER_AREA) for side in sides]
    arrays += [cv2.cvtColor(array, cv2.COLOR_RGB2GRAY) for array in arrays]
    return list(map(Input, arrays))


def report(options: Options) -> None:
    use_one_thread()
    columns = inputs(options)
    typical = columns[1]
    titles = [f"{it.side:,}" if it.is_color else f"Grey {it.side:,}" for it in columns]
    table.print_header("Step", f"Time at {typical.side}", "Fastest peer there", *titles)
    timings: list[Timing] = []
    for name, build in (geometry.CASES | color.CASES).items():
        if options.only in name:
            row = {it: time_case(case, it) for it in columns if (case := build(it))}
            cells = (str(row.get(it, "")) for it in columns)
            table.print_row(name, table.duration(row[typical].ours), row[typical].peer_name, *cells)
            timings += row.values()
    print("\nEach ratio is how many times as fast dataprep is as the fastest peer at that side.")
    print(f"A star marks a time within {MAX_OVER_COPY}{table.TIMES} of a copy of the result.")
    on_target = sum(it.is_on_target for it in timings)
    print(f"{on_target} of {len(timings)} have a star or a ratio of at least {MIN_SPEEDUP}.")
    table.print_mean([it.peer / it.ours for it in timings])
