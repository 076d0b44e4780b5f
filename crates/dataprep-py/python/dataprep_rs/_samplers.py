"""Orders: which sample stands at each position of an epoch."""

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
    """Can be resumed, and prints as the call that built it."""

    _arguments: str

    def _describe(self, *arguments: object, **settings: object) -> None:
        def brief(value: object) -> str:
            return f"<{len(value)} values>" if isinstance(value, np.ndarray) else repr(value)

        given = (f"{name}={brief(value)}" for name, value in settings.items() if value is not None)
        self._arguments = ", ".join([*map(brief, arguments), *given])

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._arguments})"

    def checkpoint(self, steps: int) -> State:
        """Return a small JSON-able state, given how many items of the latest pass have been used.

        Only the caller knows that, since loaders read ahead. A resumed pass counts from 0 again.
        """
        return self._passes.checkpoint(steps)

    def resume(self, state: State) -> None:
        """Make the next pass what the saved one had left, or the next epoch if that is nothing.

        The world size, the batch size and the tail may differ from those saved.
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
        # As batches of 1 it resumes like any batch sampler.
        self._passes = Passes(self._counter, Handle(_native.Batches.fixed_size, self._order, 1))
        self._describe(*arguments, **settings)

    def __len__(self) -> int:
        return len(self._order.native)

    def __iter__(self) -> Iterator[int]:
        return Pass(self._passes, _native.Plan.indices)

    def indices(self, epoch: int | None = None) -> NDArray[np.int64]:
        """Return a whole epoch, by default the next, without advancing the counter."""
        number = _native.epoch_number(self.epoch if epoch is None else epoch)
        return self._order.native.indices(number)


def checked_order(sampler: Order) -> Order:
    if not isinstance(sampler, Order):
        raise TypeError(f"sampler must be an order such as RandomSampler, not {sampler!r:.100}")
    instead = "build the order with SubsetSampler, or batch it with PyTorch's BatchSampler"
    refuse_overrides(sampler, "__iter__", "__len__", "indices", instead=instead)
    return sampler


class SequentialSampler(Order):
    """0 to `n` in every epoch. `n` is a number, or anything with a length."""

    def __init__(self, n: int | Sized) -> None:
        super().__init__(_native.Order.sequential, _native.sample_count(n))


class RandomSampler(Order):
    """A new uniform permutation in every epoch. `n` is a number, or anything with a length.

    All ranks must share the `seed`, which is 0 by default. A `stream` other than the default "pcg"
    gives exactly the shuffle of "numpy", "python" or "torch", seeded with `seed + epoch`.
    """

    def __init__(
        self, n: int | Sized, *, seed: int | None = None, stream: Stream | None = None
    ) -> None:
        super().__init__(_native.Order.random, _native.sample_count(n), seed=seed, stream=stream)


class WeightedSampler(Order):
    """`num_samples` draws in proportion to `weights`, by default as many as there are of those.

    They are made with `replacement` by default. All ranks must share the `seed`, by default 0.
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
        """Return a sampler under which every class among `labels` is equally likely."""
        weights = _native.Order.balancing_weights(copy_sequence("labels", labels))
        return cls(weights, num_samples, replacement=replacement, seed=seed)


class MixtureSampler(Order):
    """`round(size * ratio)` samples of each of several parts laid end to end, shuffled together.

    They are drawn afresh in every epoch, and the counts of a part's samples differ by at most one.
    All ranks must share the `seed`, by default 0.
    """

    def __init__(self, sizes: ArrayLike, ratios: ArrayLike, *, seed: int | None = None) -> None:
        sizes, ratios = copy_sequence("sizes", sizes), copy_sequence("ratios", ratios)
        super().__init__(_native.Order.mixture, sizes, ratios, seed=seed)


class SortedSampler(Order):
    """Each run of `pool_size` indices of `sampler`, stably sorted by `keys[index]`."""

    def __init__(self, sampler: Order, pool_size: int, keys: ArrayLike) -> None:
        keys = copy_sequence("keys", keys)
        super().__init__(_native.Order.sorted, checked_order(sampler), pool_size, keys)


class SubsetSampler(Order):
    """`indices[i]` for each `i` of `sampler`."""

    def __init__(self, sampler: Order, indices: ArrayLike) -> None:
        indices = copy_sequence("indices", indices)
        super().__init__(_native.Order.subset, checked_order(sampler), indices)


class RepeatedSampler(Order):
    """Repeated augmentation: each index of `sampler` `times` times in a row, cut to its length."""

    def __init__(self, sampler: Order, times: int) -> None:
        super().__init__(_native.Order.repeated, checked_order(sampler), times)
