"""Which samples each rank sees, in which batches, at which size."""

from collections.abc import Callable, Iterable, Iterator, Sized
from functools import partial
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._epochs import Counted, Counter, Pass
from ._handle import Handle
from ._native import Shard
from ._types import Size, Tail


class Batch(list[int]):
    """The indices of one batch.

    `size` is the (height, width) to load them at, or None. The last `repeats` of them are padding.
    """

    def __init__(
        self, indices: Iterable[int] = (), size: tuple[int, int] | None = None, repeats: int = 0
    ) -> None:
        super().__init__(indices)
        self.size = size
        self.repeats = repeats


class Sampler(Counted):
    """Prints as the call that built it."""

    def __init__(self, counter: Counter, *arguments: object, **settings: object) -> None:
        self._counter = counter
        given = (f"{name}={value!r}" for name, value in settings.items() if value is not None)
        self._arguments = ", ".join([*map(repr, arguments), *given])

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._arguments})"


class Order(Sampler):
    """A sampler of single indices."""

    def __init__(self, build: Callable[..., _native.Order], n: object, **settings: object) -> None:
        count = _native.sample_count(n)
        self._order = Handle(build, count, **settings)
        super().__init__(Counter(), count, **settings)

    def __len__(self) -> int:
        return len(self._order.native)

    def __iter__(self) -> Iterator[int]:
        # The maps put off taking the epoch until the first `next`: PyTorch calls `iter` twice.
        epochs = map(Counter.take, [self._counter])
        return chain.from_iterable(map(self._order.native.epoch, epochs))

    def indices(self, epoch: int | None = None) -> NDArray[np.int64]:
        """Return a whole epoch, by default the next, without advancing the counter."""
        number = _native.epoch_number(self.epoch if epoch is None else epoch)
        return self._order.native.indices(number)


class SequentialSampler(Order):
    """0 to `n` in every epoch. `n` is a number, or anything with a length."""

    def __init__(self, n: int | Sized) -> None:
        super().__init__(_native.Order.sequential, n)


class RandomSampler(Order):
    """A new uniform permutation in every epoch. `n` is a number, or anything with a length.

    All ranks must share the `seed`, which is 0 by default.
    """

    def __init__(self, n: int | Sized, *, seed: int | None = None) -> None:
        super().__init__(_native.Order.random, n, seed=seed)


class Batches(Sampler):
    """A sampler of batches, for one rank."""

    def __init__(
        self,
        build: Callable[..., _native.Batches],
        sampler: Order,
        *arguments: object,
        **settings: object,
    ) -> None:
        if not isinstance(sampler, Order):
            raise TypeError(f"sampler must be an order such as RandomSampler, not {sampler!r:.100}")
        self._batches = Handle(build, sampler._order, *arguments, **settings)
        super().__init__(sampler._counter, sampler, *arguments, **settings)

    def __len__(self) -> int:
        return len(self._batches.native)

    def __iter__(self) -> Iterator[Batch]:
        native = self._batches.native
        return Pass(self._counter, partial(native.epoch, make=Batch), native.shard.world_size)


class BatchSampler(Batches):
    """Batches of `batch_size` indices on each rank.

    `tail` is what happens to samples that do not fill a step. "even", the default, cuts the last
    batches smaller until every rank has one. "drop" leaves them out, "pad" fills the step from the
    epoch's start, and "uneven" lets some ranks stop a step early.
    """

    def __init__(
        self,
        sampler: Order,
        batch_size: int,
        *,
        shard: Shard | None = None,
        tail: Tail | None = None,
    ) -> None:
        super().__init__(_native.Batches.fixed_size, sampler, batch_size, shard=shard, tail=tail)


class MultiScaleSampler(Batches):
    """Batches that go round `sizes` in a shuffled order. All ranks share a size in each step.

    A size is (height, width) or one number for both, rounded down to `multiple_of`. With
    `constant_pixels`, `batch_size` is for the first size and is scaled for the others. `shard` and
    `tail` are as for `BatchSampler`.
    """

    def __init__(
        self,
        sampler: Order,
        sizes: Iterable[Size],
        batch_size: int,
        *,
        constant_pixels: bool = False,
        multiple_of: Size | None = None,
        shard: Shard | None = None,
        tail: Tail | None = None,
    ) -> None:
        super().__init__(
            _native.Batches.multi_scale,
            sampler,
            list(sizes) if isinstance(sizes, Iterable) else sizes,
            batch_size,
            constant_pixels=constant_pixels,
            multiple_of=multiple_of,
            shard=shard,
            tail=tail,
        )
