"""The list of recipes, by the names that the tables show."""

import logging
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..pipelines import use_one_thread
from . import classification, detection, text, views
from .job import Job

JOBS: dict[str, Callable[[Path], Job]] = {
    "`torchvision`, with mixup and cutmix": classification.torchvision,
    "`torchvision`, from the cache in memory": partial(classification.torchvision, cache=2**30),
    "`deit`, with mixup and cutmix": classification.deit,
    "`simclr`": views.simclr,
    "`dino`": views.dino,
    "`cifar`, on 4,096 arrays in batches of 128": classification.cifar,
    "A random crop to 512 and a flip, with masks": detection.segmentation,
    "`yolo`, with mosaics": partial(detection.yolo, train=True),
    "`yolo-eval`": partial(detection.yolo, train=False),
    "PaddleOCR's own configuration, on 832 words": text.paddleocr,
    "A random crop to 224 and a flip, from the cache on disk": classification.disk_cache,
}


def prepare(name: str, folder: Path) -> Job:
    """Set up a job on the data sets in `folder`, with its peers silenced and on one thread."""
    warnings.simplefilter("ignore")
    logging.disable()
    job = JOBS[name](folder)
    # This comes last, because importing a peer can change the number of threads.
    use_one_thread()
    return job
