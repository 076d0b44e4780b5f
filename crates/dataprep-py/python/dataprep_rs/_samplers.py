"""Samplers that yield single indices, and so decide the order of the samples in each epoch."""

from collections.abc import Callable, Iterator, Sized

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._epochs import Counted, Counter, Pass, Passes
from ._handle import Handle
from ._native import copy_sequence
from ._subclasses import refuse_overrides
from ._types import State, Stream


class Sampler(Counted):
    """The base of all samplers. A sampler can be resumed, and prints as the call that built it."""

    _arguments: str

    def _describe(self, *arguments: object, **settings: object) -> None:
        def brief(value: object) -> str:
            return f"<{len(value)} values>" if isinstance(value, np.ndarray) else repr(value)

        given = (f"{name}={brief(value)}" for name, value in settings.items() if value is not None)
        self._arguments = ", ".join([*map(brief, arguments), *given])

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._arguments})"

    def checkpoint(self, steps: int) -> State:
        """Return the position after `steps` items of this iteration, as a JSON-able dict.

        You supply `steps` because a data loader reads ahead of the training loop. After a resume,
        count from 0 again.
        """
        return self._passes.checkpoint(steps)

    def resume(self, state: State) -> None:
        """Make the next iteration yield what remained at a `checkpoint`.

        If nothing remained, it is the next epoch. The world size, the batch size and the tail may
        differ from those at the checkpoint.
        """
        self._passes.resume(state)


class Order(Sampler):
    """A sampler of single indices."""

    def __init__(
        self, build: Callable[..., _native.Order], *arguments: object, **settings: object
    ) -> None:
        first, *others = arguments
        self._counter = Counter()
        if isinstance(first, Order):
            self._inner, self._counter, first = first, first._counter, first._order
        self._order: Handle[_native.Order] = Handle(build, first, *others, **settings)
        # Treating the order as batches of 1 lets it reuse the batch samplers' resume logic.
        self._passes = Passes(self._counter, Handle(_native.Batches.fixed_size, self._order, 1))
        self._describe(*arguments, **settings)

    def __len__(self) -> int:
        return len(self._order.native)

    def __iter__(self) -> Iterator[int]:
        return Pass(self._passes, _native.Plan.indices)

    def indices(self, epoch: int | None = None) -> NDArray[np.int64]:
        """Return all the indices of an epoch, by default the next, without advancing the epoch."""
        number = _native.epoch_number(self.epoch if epoch is None else epoch)
        return self._order.native.indices(number)


def checked_order(sampler: Order) -> Order:
    """Return `sampler`, or raise `TypeError` if native code cannot reproduce its order."""
    if not isinstance(sampler, Order):
        raise TypeError(f"sampler must be an order such as RandomSampler, not {sampler!r:.100}")
    instead = "build the order with SubsetSampler, or batch it with PyTorch's BatchSampler"
    refuse_overrides(sampler, "__iter__", "__len__", "indices", instead=instead)
    return sampler


class SequentialSampler(Order):
    """Yields 0 to `n` - 1 in order in every epoch. `n` is a number, or anything with a length."""

    def __init__(self, n: int | Sized) -> None:
        super().__init__(_native.Order.sequential, _native.sample_count(n))


class RandomSampler(Order):
    """Yields 0 to `n` - 1 in a new random order in every epoch.

    Args:
        n: A number, or anything with a length.
        seed: By default 0. All ranks must use the same seed.
        stream: The shuffling algorithm, by default "pcg". "numpy", "python" and "torch" give
            exactly that library's shuffle when it is seeded with `seed + epoch`.
    """

    def __init__(
        self, n: int | Sized, *, seed: int | None = None, stream: Stream | None = None
    ) -> None:
        super().__init__(_native.Order.random, _native.sample_count(n), seed=seed, stream=stream)


class WeightedSampler(Order):
    """Draws indices at random, with probabilities in proportion to `weights`.

    Args:
        weights: A non-negative weight for each sample.
        num_samples: The number of draws in an epoch. By default `len(weights)`.
        replacement: Whether a sample can be drawn more than once in an epoch. By default True.
        seed: By default 0. All ranks must use the same seed.
    """

    def __init__(
        self,
        weights: ArrayLike,
        num_samples: int | None = None,
        *,
        replacement: bool | None = None,
        seed: int | None = None,
    ) -> None:
        settings = {"num_samples": num_samples, "replacement": replacement, "seed": seed}
        super().__init__(_native.Order.weighted, copy_sequence("weights", weights), **settings)

    @classmethod
    def balanced(
        cls,
        labels: ArrayLike,
        num_samples: int | None = None,
        *,
        replacement: bool | None = None,
        seed: int | None = None,
    ) -> "WeightedSampler":
        """Return a sampler that draws every class equally often, given each sample's label."""
        weights = _native.Order.balancing_weights(copy_sequence("labels", labels))
        return cls(weights, num_samples, replacement=replacement, seed=seed)


class MixtureSampler(Order):
    """Mixes several concatenated data sets in given proportions.

    Each epoch shuffles together `round(size * ratio)` samples from each part, drawn anew. A ratio
    above 1 repeats samples, and within a part their counts differ by at most one. All ranks must
    use the same `seed`, by default 0.
    """

    def __init__(self, sizes: ArrayLike, ratios: ArrayLike, *, seed: int | None = None) -> None:
        sizes, ratios = copy_sequence("sizes", sizes), copy_sequence("ratios", ratios)
        super().__init__(_native.Order.mixture, sizes, ratios, seed=seed)


class SortedSampler(Order):
    """Sorts each consecutive group of `pool_size` indices of `sampler` by `keys[index]`, stably."""

    def __init__(self, sampler: Order, pool_size: int, keys: ArrayLike) -> None:
        keys = copy_sequence("keys", keys)
        super().__init__(_native.Order.sorted, checked_order(sampler), pool_size, keys)


class SubsetSampler(Order):
    """Samples from a subset: for each `i` that `sampler` yields, it yields `indices[i]`."""

    def __init__(self, sampler: Order, indices: ArrayLike) -> None:
        indices = copy_sequence("indices", indices)
        super().__init__(_native.Order.subset, checked_order(sampler), indices)


class RepeatedSampler(Order):
    """Yields each index of `sampler` `times` times in a row, for repeated augmentation.

    The epoch is truncated to the length of `sampler`.
    """

    def __init__(self, sampler: Order, times: int) -> None:
        super().__init__(_native.Order.repeated, checked_order(sampler), times)
