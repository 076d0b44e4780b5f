"""Which samples each rank sees, in which batches, at which size."""

import sys
from collections.abc import Callable, Iterable, Iterator

from numpy.typing import ArrayLike

from . import _native
from ._epochs import Pass, Passes
from ._frameworks import is_lightning, is_sharded_by
from ._handle import Handle
from ._native import Shard, copy_sequence
from ._samplers import Order, Sampler, checked_order
from ._types import Oversize, Size, Tail


class Batch(list[int]):
    """The indices of one batch.

    `size` is the (height, width) to load them at, or None. The last `repeats` of them are padding.
    """

    size: tuple[int, int] | None = None
    repeats: int = 0

    def __init__(
        self, indices: Iterable[int] = (), size: tuple[int, int] | None = None, repeats: int = 0
    ) -> None:
        super().__init__(indices)
        self.size = size
        self.repeats = repeats

    def __repr__(self) -> str:
        """Print as a plain list, unless there is more to tell."""
        indices = super().__repr__()
        if self.size is None and not self.repeats:
            return indices
        return f"Batch({indices}, size={self.size}, repeats={self.repeats})"


class BaseBatchSampler(Sampler):
    """A sampler of batches, for one rank."""

    # The size of a full batch, if there is only one. Accelerate needs it to tell repeats apart.
    batch_size: int | None = None

    def __init__(
        self,
        build: Callable[..., _native.Batches],
        sampler: Order,
        *arguments: object,
        **settings: object,
    ) -> None:
        batches = Handle(build, checked_order(sampler)._order, *arguments, **settings)
        # As in PyTorch, where Lightning and others look for it to call `set_epoch`.
        self.sampler = self._inner = sampler
        self._asks_for_shard = settings["shard"] is not None
        self._counter = sampler._counter
        self._passes = Passes(self._counter, batches)
        self._describe(sampler, *arguments, **settings)

    def __len__(self) -> int:
        return len(self._passes)

    @property
    def drop_last(self) -> bool:
        """Whether `tail` is "drop", by PyTorch's name for it."""
        if is_lightning(sys._getframe(1)):
            # Lightning rebuilds any batch sampler that has this, around an order of its own.
            raise AttributeError("drop_last")
        return self._passes.batches.native.drops_tail

    def __iter__(self) -> Iterator[Batch]:
        native = self._passes.batches.native
        if is_sharded_by(sys._getframe(1), self):
            if native.shard.world_size > 1:
                raise RuntimeError(
                    "this batch sampler has a shard, and Accelerate shards it again, which would "
                    "lose samples: leave its loader out of prepare"
                )
        elif self._asks_for_shard:
            native.check_shard()
        return Pass(self._passes, lambda plan: plan.batches(Batch))


class BatchSampler(BaseBatchSampler):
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
        self.batch_size = batch_size


class TokenBatchSampler(BaseBatchSampler):
    """Batches of like `lengths`, whose count times their longest is at most `max_tokens`.

    Args:
        packed: Make batches whose lengths add up to at most `max_tokens` instead, for training
            without padding. They mix long samples with short.
        max_batch_size: The most samples in a batch, however short they are.
        pad_to_multiple: Each length counts as rounded up to a multiple of this.
        pool_size: How many samples are sorted together. By default it follows the budget.
        oversize: A sample that is too long by itself is an error ("raise", the default), a batch
            of its own ("alone"), or left out ("skip").
        fewest_steps: Give each epoch as few steps as it needs, so that `len` varies and a
            sample's copies may share a batch. By default neither happens.
        shard: As for `BatchSampler`.
        tail: As for `BatchSampler`, but "pad" repeats whole batches.
    """

    def __init__(
        self,
        sampler: Order,
        lengths: ArrayLike,
        max_tokens: int,
        *,
        packed: bool | None = None,
        max_batch_size: int | None = None,
        pad_to_multiple: int | None = None,
        pool_size: int | None = None,
        oversize: Oversize | None = None,
        fewest_steps: bool | None = None,
        shard: Shard | None = None,
        tail: Tail | None = None,
    ) -> None:
        super().__init__(
            _native.Batches.tokens,
            sampler,
            copy_sequence("lengths", lengths),
            max_tokens,
            packed=packed,
            max_batch_size=max_batch_size,
            pad_to_multiple=pad_to_multiple,
            pool_size=pool_size,
            oversize=oversize,
            fewest_steps=fewest_steps,
            shard=shard,
            tail=tail,
        )

    @property
    def skipped(self) -> list[int]:
        """The samples that `oversize="skip"` leaves out."""
        return self._passes.batches.native.skipped()


class MultiScaleSampler(BaseBatchSampler):
    """Batches that go round `sizes` in a shuffled order. All ranks share a size in each step.

    A size is (height, width) or one number for both, rounded down to `multiple_of`. With
    `constant_pixels`, `batch_size` is for the first size and is scaled for the others. With
    `aspect_ratios` (width over height, for each sample), samples of like ratio share a step, which
    is only as wide as they need. `shard` and `tail` are as for `BatchSampler`.
    """

    def __init__(
        self,
        sampler: Order,
        sizes: Iterable[Size],
        batch_size: int,
        *,
        constant_pixels: bool | None = None,
        multiple_of: Size | None = None,
        aspect_ratios: ArrayLike | None = None,
        shard: Shard | None = None,
        tail: Tail | None = None,
    ) -> None:
        if aspect_ratios is not None:
            aspect_ratios = copy_sequence("aspect_ratios", aspect_ratios)
        super().__init__(
            _native.Batches.multi_scale,
            sampler,
            list(sizes) if isinstance(sizes, Iterable) else sizes,
            batch_size,
            constant_pixels=constant_pixels,
            multiple_of=multiple_of,
            aspect_ratios=aspect_ratios,
            shard=shard,
            tail=tail,
        )
        self.batch_size = None if constant_pixels else batch_size
