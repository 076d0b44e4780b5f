"""Drop-ins for the samplers in ModelScope's `preprocessors/nlp/space/sampler.py`.

They give the same orders, and leave NumPy's global generator alone. The data set is measured once,
when a sampler is built.
"""

from typing import Any

from . import _samplers

__all__ = ["RandomSampler", "SequentialSampler", "SortedSampler"]


class SequentialSampler(_samplers.SequentialSampler):
    """Yields the indices of `dataset` in order."""

    def __init__(self, dataset: Any) -> None:
        super().__init__(dataset)
        self.dataset = dataset
        self._describe(len(self))


class RandomSampler(_samplers.RandomSampler):
    """Yields the indices of `dataset` in the order of NumPy's permutation, seeded with `epoch`."""

    def __init__(self, dataset: Any) -> None:
        super().__init__(dataset, stream="numpy")
        self.dataset = dataset
        self._describe(len(self))


class SortedSampler(_samplers.SortedSampler):
    """Sorts each group of `sort_pool_size` indices of `sampler` by `len(dataset[index][key])`."""

    def __init__(
        self, sampler: SequentialSampler | RandomSampler, sort_pool_size: int, key: Any = "src"
    ) -> None:
        if not isinstance(sampler, SequentialSampler | RandomSampler):
            raise TypeError(
                f"sampler must be a SequentialSampler or RandomSampler of {__name__}, "
                f"not {sampler!r:.100}"
            )
        self.sampler, self.sort_pool_size, self._field = sampler, sort_pool_size, key
        keys = list(map(self.key, range(len(sampler))))
        try:
            super().__init__(sampler, sort_pool_size, keys)
        except (TypeError, ValueError) as error:
            raise type(error)(str(error).replace("pool_size", "sort_pool_size", 1)) from None
        self._describe(sampler, sort_pool_size, key=key)

    def key(self, index: int) -> int:
        """Return the length that a sample is sorted by."""
        sample = self.sampler.dataset[index]
        try:
            return len(sample[self._field])
        except (LookupError, TypeError) as cause:
            message = f"dataset[{index}] has no field {self._field!r} with a length"
            raise ValueError(message) from cause
