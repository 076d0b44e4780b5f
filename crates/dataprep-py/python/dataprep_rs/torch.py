"""Loading and collating into PyTorch tensors. PyTorch is imported only when a tensor is made."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from . import _loader
from ._native import collate_tensors
from ._pinning import Pinned, accelerator
from ._sources import unwrap
from ._trees import map_arrays
from ._types import Steps

__all__ = ["Loader", "WithSize", "collate"]


def collate(
    samples: Iterable[object],
    *,
    pad: complex | Mapping[str, complex] | Mapping[int, complex] | None = None,
    pad_to_multiple: int | None = None,
) -> Any:
    """Collate as `dataprep_rs.collate` does, but into tensors, with support for `bfloat16`.

    It can be passed to a `DataLoader` as `collate_fn`.
    """
    return collate_tensors(samples, pad, pad_to_multiple)


def _to_tensors(torch: Any, batch: object, *, pins: bool = False) -> Any:
    def convert(array: Any) -> Any:
        if not isinstance(array, np.ndarray) or array.dtype.kind not in "biufc":
            return array
        tensor = torch.from_numpy(array)
        return tensor.pin_memory() if pins else tensor

    return map_arrays(convert, batch)


class Loader(_loader.Loader):
    """A `dataprep_rs.Loader` that yields PyTorch tensors, without copying the arrays.

    With `pin_memory=True`, a thread copies the tensors into page-locked memory, which speeds up
    transfers to a GPU. Without a CUDA or XPU device that setting does nothing. The other arguments
    are those of `dataprep_rs.Loader`.
    """

    def __init__(self, *arguments: Any, pin_memory: bool = False, **settings: Any) -> None:
        if not isinstance(pin_memory, bool):
            raise TypeError(f"pin_memory must be True or False, not {pin_memory!r:.100}")
        super().__init__(*arguments, **settings)
        self.pin_memory = pin_memory

    def _converter(self) -> Callable[[Any], Any]:
        # PyTorch is imported before any batch is taken, so that a failed import loses none.
        torch = import_module("torch")
        return lambda batch: _to_tensors(torch, unwrap(batch))

    def _wrap(self, steps: Steps[Any]) -> Steps[Any]:
        torch = import_module("torch")
        if self.pin_memory and (device := accelerator(torch)):
            return Pinned(steps, partial(_to_tensors, torch, pins=True), device)
        return steps


class WithSize:
    """Passes each batch's image size from a `MultiScaleSampler` to a data set in a `DataLoader`.

    The wrapped data set is indexed as `dataset[index, (height, width)]`. Give the sampler to the
    `DataLoader` as `batch_sampler`.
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
