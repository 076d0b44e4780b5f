"""Drop-ins for PaddleOCR's `build_dataloader`, and for its `MultiScaleSampler` alone."""

import random
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

from . import _native
from ._epochs import Counter, Pass, Passes
from ._handle import Handle
from ._native import Shard, copy_sequence
from ._ocr_loader import OcrLoader, build_dataloader
from ._samplers import Sampler
from ._types import Size, State

__all__ = ["MultiScaleSampler", "OcrLoader", "build_dataloader"]

_Batch: TypeAlias = list[tuple[int, int, int, float | None]]


class MultiScaleSampler(Sampler):
    """Replaces PaddleOCR's `MultiScaleSampler`, for use with its `MultiScaleDataSet`.

    It yields lists of (width, height, index, ratio). Every sample appears once in each epoch,
    batches are formed anew each epoch, and all ranks use the same scale in each step.

    Args:
        data_source: PaddleOCR's `MultiScaleDataSet`.
        scales: Each is [width, height], or one number for both.
        first_bs: The batch size at the first scale. By default 128.
        fix_bs: If True (the default), every scale has that batch size. If False, the batch size is
            scaled to keep the number of pixels constant.
        divided_factor: Widths and heights are rounded down to multiples of these. By default (8,
            16).
        is_training: By default True. If False, samples come in order, at the first scale unrounded.
        ratio_wh: Unused, as in the original.
        max_w: The largest width when the data set has `ds_width`. By default 480.
        seed: By default the data set's seed, or else 0.
        shard: By default `Shard.from_env()`.
        replay: Reproduce the original's batches exactly, including its bugs. Such a sampler cannot
            be resumed.
    """

    def __init__(
        self,
        data_source: Any,
        scales: Iterable[Size],
        first_bs: int | None = None,
        fix_bs: bool | None = None,
        divided_factor: Size | None = None,
        is_training: bool | None = None,
        ratio_wh: float | None = None,
        max_w: float | None = None,
        seed: int | None = None,
        *,
        shard: Shard | None = None,
        replay: bool = False,
    ) -> None:
        self.data_source = data_source
        data = _attributes(data_source)
        settings = {
            "scales": list(scales) if isinstance(scales, Iterable) else scales,
            "first_bs": first_bs,
            "fix_bs": fix_bs,
            "divided_factor": divided_factor,
            "is_training": is_training,
            "max_w": max_w,
            "seed": seed,
            "shard": Shard.from_env() if shard is None else shard,
        }
        self._describe(data["len"], **settings, replay=replay or None)
        self._counter = Counter()
        self._replay = _Replay(data, settings) if replay else None
        if not self._replay:
            self._sampler = Handle(_native.OcrSampler, data, settings)
            self._passes = Passes(self._counter, Handle(_native.OcrSampler.batches, self._sampler))

    def __len__(self) -> int:
        return self._replay.steps() if self._replay else len(self._passes)

    def __iter__(self) -> Iterator[_Batch]:
        if self._replay:
            return self._replay.next_pass(self._counter)
        return Pass(self._passes, self._sampler.native.translate)

    def checkpoint(self, steps: int) -> State:
        self._refuse_replay()
        return super().checkpoint(steps)

    def resume(self, state: State) -> None:
        self._refuse_replay()
        super().resume(state)

    def seek(self, epoch: int, step: int) -> None:
        self._refuse_replay()
        super().seek(epoch, step)

    def _refuse_replay(self) -> None:
        if self._replay:
            raise ValueError("with replay=True there are no checkpoints, as in the original")


class _Replay:
    """Reproduces the original sampler's epochs, each of which depends on all earlier ones."""

    def __init__(self, data: dict[str, Any], settings: dict[str, Any]) -> None:
        copy = random.Random()
        copy.setstate(random.getstate())
        outputs = [copy.getrandbits(32) for _ in range(624)]
        self._replay = Handle(_native.OcrReplay, data, settings, outputs)
        self._epochs: list[int] = []

    def steps(self) -> int:
        return len(self._replay.native)

    def next_pass(self, counter: Counter) -> Iterator[_Batch]:
        self._epochs.append(_native.epoch_number(counter.epoch))
        counter.epoch += self._replay.native.counts_epochs
        yield from self._replay.native.last_pass(self._epochs)


def _attributes(source: Any) -> dict[str, Any]:
    """Return the attributes of a `MultiScaleDataSet` that the sampler needs."""
    if not all(hasattr(source, name) for name in ("__len__", "ds_width", "seed")):
        raise TypeError(f"data_source must be a MultiScaleDataSet, not {source!r:.100}")
    # In training mode, or with a `ratio_list` below 1, the data set samples its lines at random
    # even if `do_shuffle` is off.
    flags = [getattr(source, name, False) for name in ("do_shuffle", "need_reset")]
    shuffles = any(flags) or getattr(source, "mode", None) == "train"
    data = {"len": len(source), "seed": source.seed, "shuffles_lines": shuffles}
    if source.ds_width:
        data |= {it: copy_sequence(it, getattr(source, it)) for it in ("wh_ratio", "wh_ratio_sort")}
    return data
