"""`ImageDataset`: image files with their labels or annotations."""

import operator
import warnings
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._handle import Handle
from ._subclasses import refuse_overrides
from ._types import LabelKind, PathLike


def _working_directory() -> Path | None:
    """Return the working directory, or None if it was deleted. Absolute paths still work then."""
    try:
        return Path.cwd()
    except FileNotFoundError:
        return None


class ImageDataset:
    """A data set of images from class folders, a flat folder, list files or archives.

    Creating it opens no image, and unpickling it scans the source again. Lines at the top of a list
    that are skipped, such as a title, each give a warning.

    Args:
        source: A folder, or one or more list files or archives. A list has a path and usually a
            label on each line, or the columns that its header names. They are separated by tabs or
            one space, or in a .csv file by commas or semicolons. An archive is a .tar or .zip file
            that is a WebDataset shard or a packed folder. Patterns such as "train-*.tar" and
            "train-{000..146}.tar" select several.
        root: The folder that a list's paths are relative to. By default the list's own folder.
        labels: How to read the labels. "class" gives class ids, and is the default for class
            folders. If a list's labels are all integers they are the ids, and if all are names they
            are numbered in sorted order. "text" gives the strings unchanged, and is the default for
            lists. "float" gives float32 numbers. "multi" reads class names separated by spaces, and
            gives multi-hot float32 rows.
        classes: The class names in order of id. It implies `labels="class"` unless `labels` is
            given. A label that is not among them is an error.
        path_column: The name of the column of paths. By default it is the column whose values name
            image files, with or without their extensions.
        label_column: The name of the column of labels. By default it is "label", "text" or "class",
            or else the only other column. A list of names gives rows of floats.
    """

    def __init__(
        self,
        source: PathLike | Sequence[PathLike],
        *,
        root: PathLike | None = None,
        labels: LabelKind | None = None,
        classes: Sequence[str | int] | None = None,
        path_column: str | None = None,
        label_column: str | Sequence[str] | None = None,
    ) -> None:
        self._origin = repr(source)
        self._data = Handle(
            _native.Dataset,
            source,
            root=root,
            labels=labels,
            classes=classes,
            path_column=path_column,
            label_column=label_column,
            working_directory=_working_directory(),
        )
        for title in self._data.native.titles():
            warnings.warn(title, stacklevel=2)

    @staticmethod
    def from_arrays(images: ArrayLike, labels: ArrayLike | None = None) -> "ImageDataset":
        """Return a data set of images that are already decoded.

        Args:
            images: uint8 of (samples, height, width, channels) or (samples, height, width). A
                contiguous array is read in place, so do not change it while a loader runs.
            labels: For each sample a class id, a string, a float or a row of numbers.
        """
        return _wrap(Handle(_native.Dataset.from_arrays, images, labels), "an array")

    @staticmethod
    def from_coco(json: PathLike, root: PathLike) -> "ImageDataset":
        """Return the images and boxes that a COCO file lists, with paths relative to `root`.

        Categories are numbered from 0 in order of id, with their names in `classes`. Crowd boxes
        are left out, and images without boxes are kept.
        """
        return _annotated(root, coco=Path(json))

    @staticmethod
    def from_yolo(images: PathLike, *, classes: Sequence[str] | None = None) -> "ImageDataset":
        """Return the images of a folder or a list, with the boxes of their YOLO label files.

        The label file of ".../images/a.jpg" is ".../labels/a.txt". An image without one has no
        boxes. If `classes` is given, a class number that is beyond it makes the sample an error.
        """
        return _annotated(images, classes=classes)

    @staticmethod
    def from_masks(
        images: PathLike, masks: PathLike, *, classes: Sequence[str] | None = None
    ) -> "ImageDataset":
        """Return the images of a folder, each with its segmentation mask from the folder `masks`.

        A mask has the same file name as its image, apart from the extension.
        """
        return _annotated(images, masks=Path(masks), classes=classes)

    def __len__(self) -> int:
        return len(self._data.native)

    def __getitem__(self, index: SupportsIndex) -> dict[str, Any]:
        """Return a dict with the undecoded "image" and any label, boxes or mask.

        The image is a path, the bytes of an archive member, or an array.
        """
        native, place = self._data.native, operator.index(index)
        if not -len(native) <= place < len(native):
            raise IndexError(f"index {place} is out of range for {len(native)} samples")
        place %= len(native)
        item: dict[str, Any] = {"image": native.image(place)}
        if (labels := native.label(place)) is not None:
            item["label"] = int(labels[0]) if isinstance(labels[0], np.integer) else labels[0]
        return item | native.targets(place)

    def subset(self, indices: ArrayLike) -> "ImageDataset":
        """Return a data set of the samples at `indices`, in that order, with the same `classes`."""
        instead = "choose the samples with a SubsetSampler"
        refuse_overrides(self, "__getitem__", "__len__", "paths", "labels", instead=instead)
        chosen = np.asarray(indices)
        if chosen.ndim != 1 or (chosen.size and chosen.dtype.kind not in "iu"):
            raise TypeError(f"indices must be a list of whole numbers, not {indices!r:.100}")
        if chosen.size and chosen.min() < 0:
            raise IndexError(f"index {chosen.min()} is out of range for {len(self)} samples")
        subset = Handle(_native.Dataset.subset, self._data, chosen.astype(np.uintp))
        return _wrap(subset, self._origin)

    def split(self, share: float, *, seed: int = 0) -> tuple["ImageDataset", "ImageDataset"]:
        """Split the data set at random, and return (training set, validation set).

        The second has the fraction `share` of the samples. The split is stratified by class.
        """
        rest, drawn = self._data.native.split(share, seed)
        return self.subset(rest), self.subset(drawn)

    def __repr__(self) -> str:
        return f"<ImageDataset of {len(self)} samples from {self._origin}>"

    @cached_property
    def paths(self) -> list[str]:
        """The absolute path of each sample. A data set made from arrays has none.

        An archive member's path, such as "/data/a.zip/cat/1.jpg", identifies it but cannot be
        opened.
        """
        return self._data.native.paths()

    @cached_property
    def labels(self) -> NDArray[Any] | list[str] | None:
        """The class id, the text or the floats of each sample, if the source has labels."""
        return self._data.native.labels()

    @cached_property
    def classes(self) -> list[str] | None:
        """The name of each class, by id, if the classes have names."""
        return self._data.native.classes()

    def aspect_ratios(self) -> NDArray[np.float64]:
        """Return each image's width / height, after EXIF orientation.

        The sizes come from the list's columns, or else from the files' headers. A file that is not
        an image counts as 1. A file that cannot be read raises `OSError`, since a guess could
        differ between ranks.
        """
        return self._data.native.aspect_ratios()


def _wrap(native: Handle[_native.Dataset], origin: str) -> ImageDataset:
    data = ImageDataset.__new__(ImageDataset)
    data._data, data._origin = native, origin
    return data


def _annotated(images: PathLike, **settings: object) -> ImageDataset:
    start = _working_directory()
    native = Handle(_native.Dataset.annotated, images, **settings, working_directory=start)
    return _wrap(native, repr(images))
