"""For PyTorch, which is imported only to make tensors."""

from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from typing import Any

from . import _loader
from ._epochs import Pass
from ._native import collate_tensors
from ._trees import map_arrays

__all__ = ["Loader", "WithSize", "collate"]


def collate(
    samples: Iterable[object],
    *,
    pad: complex | Mapping[str, complex] | Mapping[int, complex] | None = None,
    pad_to_multiple: int | None = None,
) -> Any:
    """As `dataprep_rs.collate`, but gives tensors and takes `bfloat16`. It suits `collate_fn`."""
    return collate_tensors(samples, pad, pad_to_multiple)


class _TensorPass(Pass[dict[str, Any]]):
    def __next__(self) -> dict[str, Any]:
        # Importing comes first, so that no batch is lost if it fails.
        from_numpy = import_module("torch").from_numpy

        def convert(array: Any) -> Any:
            return from_numpy(array) if array.dtype.kind in "biufc" else array

        tensors: dict[str, Any] = map_arrays(convert, super().__next__())
        return tensors


class Loader(_loader.Loader):
    """As `dataprep_rs.Loader`, but yields tensors, which share the arrays' memory."""

    _pass = _TensorPass


class WithSize:
    """Wraps a data set that takes `dataset[(index, size)]`, for a `MultiScaleSampler`.

    `size` is the batch's (height, width). Give the sampler to `DataLoader` as `batch_sampler`.
    """

    def __init__(self, dataset: Any) -> None:
        self.dataset = dataset

    def __len__(self) -> int:
        return len(self.dataset)

    def __getitem__(self, key: tuple[int, tuple[int, int]]) -> Any:
        return self.dataset[key]

    def __getitems__(self, batch: Sequence[int]) -> list[Any]:
        size = getattr(batch, "size", None)
        if not isinstance(size, tuple):
            raise TypeError("WithSize needs a MultiScaleSampler as the DataLoader's batch_sampler")
        return [self.dataset[index, size] for index in batch]

    def __repr__(self) -> str:
        return f"WithSize({self.dataset!r})"
