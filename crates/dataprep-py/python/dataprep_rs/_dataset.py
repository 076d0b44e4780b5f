"""The files and labels of a data set."""

import warnings
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._handle import Handle
from ._types import LabelKind, PathLike


def _working_directory() -> Path | None:
    """Return None if it has been deleted, which does not hinder absolute paths."""
    try:
        return Path.cwd()
    except FileNotFoundError:
        return None


class ImageDataset:
    """The images in a folder of class folders, a folder of images, or one or more list files.

    Building a data set opens no image, and unpickling one builds it again. Leading lines of a list
    that are passed over, such as a title, each give a warning.

    Args:
        source: A list has a path and usually a label on each line, or the columns that its header
            names. Tabs or one space separate them, or in a .csv commas or semicolons.
        root: What a list's paths are relative to. By default its own folder.
        labels: "class" for ids, as class folders give by default, or "text" for strings exactly as
            typed, as lists do. A list's labels are the ids if all are integers, and are numbered in
            sorted order if all are names.
        classes: Fixes the numbering, and implies "class". Any other label is an error.
        path_column: The header's name for the paths. By default they are the column that names
            images, with or without their extensions.
        label_column: The header's name for the labels. By default they are the column "label",
            "text" or "class", or else the only other one.
    """

    def __init__(
        self,
        source: PathLike | Sequence[PathLike],
        *,
        root: PathLike | None = None,
        labels: LabelKind | None = None,
        classes: Sequence[str | int] | None = None,
        path_column: str | None = None,
        label_column: str | None = None,
    ) -> None:
        self._source = source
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

    def __len__(self) -> int:
        return len(self._data.native)

    def __repr__(self) -> str:
        return f"<ImageDataset of {len(self)} samples from {self._source!r}>"

    @cached_property
    def paths(self) -> list[str]:
        """The absolute path of each sample."""
        return self._data.native.paths()

    @cached_property
    def labels(self) -> NDArray[np.int64] | list[str] | None:
        """The class id or the text of each sample, if the source has labels."""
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
