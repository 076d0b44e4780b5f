"""Batch samplers, which group a sampler's indices into batches and divide them among ranks."""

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
    """The list of sample indices that a batch sampler yields for one batch.

    Attributes:
        size: The (height, width) to load the images at, or None if the sampler does not set one.
        repeats: How many indices at the end are duplicates that `tail="pad"` added.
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
        """Print as a plain list, unless the batch has a size or repeats."""
        indices = super().__repr__()
        if self.size is None and not self.repeats:
            return indices
        return f"Batch({indices}, size={self.size}, repeats={self.repeats})"


class BaseBatchSampler(Sampler):
    """The base class of samplers that yield one rank's batches."""

    # The size of a full batch, or None if it varies. Accelerate reads it to find the padding
    # samples.
    batch_size: int | None = None

    def __init__(
        self,
        build: Callable[..., _native.Batches],
        sampler: Order,
        *arguments: object,
        **settings: object,
    ) -> None:
        batches = Handle(build, checked_order(sampler)._order, *arguments, **settings)
        # `sampler` is PyTorch's name for this attribute. Lightning looks for it to call
        # `set_epoch`.
        self.sampler = self._inner = sampler
        self._asks_for_shard = settings["shard"] is not None
        self._counter = sampler._counter
        self._passes = Passes(self._counter, batches)
        self._describe(sampler, *arguments, **settings)

    def __len__(self) -> int:
        return len(self._passes)

    @property
    def drop_last(self) -> bool:
        """Whether `tail` is "drop". This is PyTorch's name for that setting."""
        if is_lightning(sys._getframe(1)):
            # Lightning replaces any batch sampler that has `drop_last` with a copy around its own
            # sampler, so the attribute is hidden from it.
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
    """Groups the indices of `sampler` into batches of `batch_size`, and yields this rank's batches.

    Args:
        sampler: The order of the samples, such as a `RandomSampler`.
        batch_size: The number of samples in a batch, on each rank.
        shard: This process's rank in distributed training, usually `Shard.from_env()`.
        tail: What to do with the samples at the end of an epoch that do not fill a batch on every
            rank. "even" (the default) shrinks the last batches so that all ranks take the same
            number of steps. "drop" leaves the samples out, "pad" fills the step with samples from
            the start of the epoch, and "uneven" lets some ranks stop one step early.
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
    """Groups samples of similar length into batches that fit a token budget.

    Args:
        sampler: The order of the samples, such as a `RandomSampler`.
        lengths: The length of each sample in tokens.
        max_tokens: The limit on a batch's number of samples times its longest length.
        packed: Limit the sum of the lengths instead, for training without padding. Such batches mix
            long samples with short ones.
        max_batch_size: The limit on the number of samples in a batch, however short they are.
        pad_to_multiple: Count each length as rounded up to a multiple of this.
        pool_size: How many samples are sorted by length together. The default depends on
            `max_tokens`.
        oversize: What to do with a sample longer than `max_tokens`: "raise" an error (the default),
            put it in a batch "alone", or "skip" it.
        fewest_steps: Use as few steps as each epoch needs. `len` then varies between epochs, and
            duplicates of a sample may share a batch. False by default.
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
        """The indices of the samples that `oversize="skip"` leaves out."""
        return self._passes.batches.native.skipped()


class MultiScaleSampler(BaseBatchSampler):
    """Yields batches that each have an image size, cycling through `sizes` in a shuffled order.

    All ranks use the same size in each step. It is available as the batch's `size`.

    Args:
        sampler: The order of the samples, such as a `RandomSampler`.
        sizes: Each is (height, width), or one number for both.
        batch_size: The number of samples in a batch, on each rank.
        constant_pixels: Use `batch_size` for the first size, and scale it for the others so that
            every batch has about as many pixels.
        multiple_of: Round the sizes down to a multiple of this.
        aspect_ratios: Each sample's width / height. Samples of similar ratio are then batched
            together, and each batch is only as wide as they need.
        shard: As for `BatchSampler`.
        tail: As for `BatchSampler`.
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
