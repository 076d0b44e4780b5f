"""For PyTorch's `DataLoader`."""

from collections.abc import Sequence
from typing import Any

__all__ = ["WithSize"]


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
