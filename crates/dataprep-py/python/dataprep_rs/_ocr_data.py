"""PaddleOCR's label lists and LMDB databases, as sources for a `Loader`."""

import json
import os
import random
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Sequence
from importlib import import_module
from itertools import accumulate
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from ._native import read_paddleocr_list
from ._types import PathLike

# `lmdb` refuses to open a folder twice in one process, so open databases are shared by path.
_OPEN_DATABASES: WeakValueDictionary[Path, Any] = WeakValueDictionary()


class Samples(ABC):
    """The concatenated samples of several lists or databases. Only those in `rows` are used."""

    # PaddleOCR's training loop reads this, and would rebuild its own loader each epoch if it were
    # true.
    need_reset = False

    def __init__(self) -> None:
        self.labels: list[str] = []
        self.sizes: list[int] = []
        self.rows: Sequence[int] = ()
        # The seed and the epoch decide which image is used for a line that lists several.
        self.seed = self.epoch = 0

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> dict[str, Any]:
        row = self.rows[index]
        return {"image": self.image(row), "label": self.labels[row]}

    @abstractmethod
    def image(self, row: int) -> str | bytes:
        """Return an image's path, or its file's bytes."""

    @abstractmethod
    def name(self, row: int) -> str:
        """Return a sample's name for the log, by which a user can find it."""


class Lists(Samples):
    """The lines of label lists. With `has_sizes`, each ends in a width and a height."""

    def __init__(
        self, lists: Sequence[PathLike], root: PathLike, delimiter: str, *, has_sizes: bool
    ) -> None:
        super().__init__()
        self._root = str(Path(root).absolute())
        self._paths: list[str] = []
        self.aspect_ratios: list[float] = []
        for file in lists:
            paths, labels, aspect_ratios = read_paddleocr_list(file, delimiter, has_sizes)
            self._paths += paths
            self.labels += labels
            self.aspect_ratios += aspect_ratios
            self.sizes.append(len(paths))

    def image(self, row: int) -> str:
        path = self._paths[row]
        if path.startswith("[") and path.endswith("]"):
            path = random.Random(f"{self.seed} {self.epoch} {row}").choice(json.loads(path))
        return os.path.join(self._root, path)  # noqa: PTH118, since pathlib is slower than decoding

    def name(self, row: int) -> str:
        return self._paths[row]


class Databases(Samples):
    """The LMDB databases in the innermost folders under `root`."""

    def __init__(self, root: PathLike) -> None:
        super().__init__()
        walk = os.walk(Path(root).resolve(strict=True))
        self._folders = sorted(Path(folder) for folder, inner, _ in walk if not inner)
        self._databases = list(map(_open_database, self._folders))
        for folder, database in zip(self._folders, self._databases, strict=True):
            with database.begin() as reader:
                if (count := reader.get(b"num-samples")) is None:
                    raise ValueError(f"the database {folder} has no num-samples")
                self.sizes.append(int(count))
                for number in range(1, int(count) + 1):
                    label = reader.get(b"label-%09d" % number, b"")
                    try:
                        self.labels.append(label.decode("utf-8"))
                    except ValueError as error:
                        raise ValueError(f"{folder}, label-{number:09}: {error}") from None
        self._starts = [0, *accumulate(self.sizes)]

    def _locate(self, row: int) -> tuple[int, str]:
        part = bisect_right(self._starts, row) - 1
        return part, f"image-{row - self._starts[part] + 1:09}"

    def image(self, row: int) -> bytes:
        part, key = self._locate(row)
        with self._databases[part].begin() as reader:
            return bytes(reader.get(key.encode(), b""))

    def name(self, row: int) -> str:
        part, key = self._locate(row)
        return f"{key} of {self._folders[part]}"


def _open_database(folder: Path) -> Any:
    if (database := _OPEN_DATABASES.get(folder)) is None:
        lmdb = import_module("lmdb")
        database = lmdb.open(str(folder), readonly=True, lock=False, readahead=False)
        _OPEN_DATABASES[folder] = database
    return database
