"""The files and labels of a data set."""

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
    """Return None if it has been deleted, which does not hinder absolute paths."""
    try:
        return Path.cwd()
    except FileNotFoundError:
        return None


class ImageDataset:
    """The images in a folder of class folders, a folder of images, list files or archives.

    Building a data set opens no image, and unpickling one builds it again. Leading lines of a list
    that are passed over, such as a title, each give a warning.

    Args:
        source: A list has a path and usually a label on each line, or the columns that its header
            names. Tabs or one space separate them, or in a .csv commas or semicolons. Archives are
            .tar or .zip files, each a WebDataset shard or a packed folder, or patterns such as
            "train-*.tar" and "train-{000..146}.tar".
        root: What a list's paths are relative to. By default its own folder.
        labels: "class" for ids, as class folders give by default, or "text" for strings exactly as
            typed, as lists do. A list's labels are the ids if all are integers, and are numbered in
            sorted order if all are names. "float" gives float32 numbers, and "multi" float32 rows
            of zeros and ones over `classes`, from names that spaces separate.
        classes: Fixes the numbering, and by itself implies "class". Any other label is an error.
        path_column: The header's name for the paths. By default they are the column that names
            images, with or without their extensions.
        label_column: The header's name for the labels. By default they are the column "label",
            "text" or "class", or else the only other one. A list of names gives rows of floats.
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

        Those are in the folder "labels" that matches "images". An image without one has no boxes.
        `classes` name the class numbers, and any higher number makes a bad sample.
        """
        return _annotated(images, classes=classes)

    @staticmethod
    def from_masks(
        images: PathLike, masks: PathLike, *, classes: Sequence[str] | None = None
    ) -> "ImageDataset":
        """Return the images of a folder, each with the mask of the same stem in `masks`."""
        return _annotated(images, masks=Path(masks), classes=classes)

    def __len__(self) -> int:
        return len(self._data.native)

    def __getitem__(self, index: SupportsIndex) -> dict[str, Any]:
        """Return a sample's "image" as its path, bytes or array, and any label, boxes or mask."""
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
        """Return the rest and a random `share` of the samples, with each class split alike."""
        rest, drawn = self._data.native.split(share, seed)
        return self.subset(rest), self.subset(drawn)

    def __repr__(self) -> str:
        return f"<ImageDataset of {len(self)} samples from {self._origin}>"

    @cached_property
    def paths(self) -> list[str]:
        """The absolute path of each sample. The samples of an array have none.

        An archive's member has one that only names it, such as "/data/a.zip/cat/1.jpg".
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
        """Return each sample's width over its height, as displayed.

        They come from the list's columns, or else from the files' headers. A file that is no image
        counts as 1, but one that cannot be read is an `OSError`, since all ranks must agree.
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
