"""Image files in, training batches out."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from . import _native
from ._batch_samplers import BaseBatchSampler
from ._dataset import ImageDataset
from ._epochs import Counted, History, Pass, Steps
from ._handle import Handle
from ._sources import Indexed, Items
from ._subclasses import overridden, refuse_overrides
from ._transform import Transform
from ._types import OnError, State


@dataclass(frozen=True)
class Mix:
    """timm's batch-wise mixup and cutmix, for a `Loader`, whose labels become shares of classes.

    Args:
        mixup: Blends pairs of images with a weight from Beta(mixup, mixup). By default 0: never.
        cutmix: Exchanges a box, whose share is from Beta(cutmix, cutmix). By default 0: never.
        p: The chance that a batch is mixed. By default 1.
        switch: The chance of cutmix, if both kinds are on. By default 0.5.
        label_smoothing: The share of each label that is spread over all classes. By default 0.
    """

    num_classes: int
    _: KW_ONLY
    mixup: float | None = None
    cutmix: float | None = None
    p: float | None = None
    switch: float | None = None
    label_smoothing: float | None = None

    def __post_init__(self) -> None:
        vars(self).update(_native.check_mix(self))


@dataclass(frozen=True, repr=False)
class Preview:
    """A contact sheet, which a notebook shows. `png` holds the bytes of its file."""

    png: bytes

    def save(self, path: str | PathLike[str]) -> None:
        """Write the sheet as a PNG file."""
        Path(path).write_bytes(self.png)

    def __repr__(self) -> str:
        return f"<Preview of {len(self.png)} bytes>"

    def _repr_png_(self) -> bytes:
        return self.png


class Loader(Counted):
    """Yields a dict for each batch of `batch_sampler`, made ahead on threads.

    It holds `image`, `label` if there are labels, `index`, and where they apply `box`, `flipped`,
    `valid_width` and `repeated`. Of the settings below, only `mix` and `seed` change a byte of it.

    Args:
        data: An `ImageDataset`, or anything with a length whose items are dicts with an "image":
            a path, a file's bytes, a uint8 array, a Pillow image or {"bytes", "path"}. Their other
            fields are collated.
        transform: One, or a list of them, which makes `image` a list of views from one decode.
        mix: Mixes the images of each batch, and makes `label` (samples, classes).
        threads: By default this process's share of the cores.
        prefetch: How many batches are made ahead. By default 2, or more if they are small.
        cache: Bytes of memory to keep decoded images in. By default none.
        on_error: A bad sample fails its batch ("raise", the default), or is left out of it with a
            warning ("skip").
        seed: For the transform's random choices. By default 0.
    """

    _pass: type[Pass[dict[str, Any]]] = Pass

    def __init__(
        self,
        data: ImageDataset | Indexed,
        batch_sampler: BaseBatchSampler,
        transform: Transform | Sequence[Transform],
        *,
        mix: Mix | None = None,
        threads: int | None = None,
        prefetch: int | None = None,
        cache: float | None = None,
        on_error: OnError | None = None,
        seed: int | None = None,
    ) -> None:
        views = tuple(transform) if isinstance(transform, list | tuple) else (transform,)
        for name, value, kind, expected in (
            ("batch_sampler", batch_sampler, BaseBatchSampler, "a batch sampler"),
            *(("transform", view, Transform, "a Transform") for view in views),
            ("mix", mix, Mix | None, "a Mix"),
        ):
            if not isinstance(value, kind):
                raise TypeError(f"{name} must be {expected} of dataprep_rs, not {value!r:.100}")
        instead = "use PyTorch's DataLoader, which calls it"
        refuse_overrides(batch_sampler, "__iter__", "__len__", instead=instead)
        for view in views:
            refuse_overrides(view, "__call__", instead=instead)
        # Lightning looks here for something to call `set_epoch` on.
        self.batch_sampler = self._inner = batch_sampler
        self._passes, self._counter = batch_sampler._passes, batch_sampler._counter
        self._history = History(self._counter)
        source = _source(data)
        self._loader = Handle(
            _native.Loader,
            source._data if isinstance(source, ImageDataset) else source,
            self._passes.batches,
            transform if isinstance(transform, Transform) else views,
            mix=mix,
            threads=threads,
            prefetch=prefetch,
            cache=cache,
            on_error=on_error,
            seed=seed,
        )
        self._skipped: dict[int, str] = {}
        self._repr = f"Loader({source!r}, {batch_sampler!r}, {transform!r})"

    def __len__(self) -> int:
        return len(self._passes)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        self._passes.batches.native.check_shard()
        return self._pass(self._passes, self._load, self._history)

    def _load(self, plan: _native.Plan) -> Steps[dict[str, Any]]:
        return self._loader.native.load(plan, self._skipped)

    def preview(self) -> Preview:
        """Return a contact sheet of the first batches. It changes neither epoch nor position."""
        return Preview(self._loader.native.preview())

    @property
    def skipped(self) -> list[tuple[int, str]]:
        """The index of each sample that has been skipped in any epoch, with the reason."""
        return list(self._skipped.items())

    def state_dict(self) -> State:
        """Return where the pass being trained on stands, as a checkpoint of the sampler.

        Batches made ahead do not count, nor does one that raised until you go on past it.
        """
        return self._loader.native.with_data(self._passes.state(self._history.trained()))

    def load_state_dict(self, state: State) -> None:
        """Make the next pass go on from `state`, as the sampler's `resume` does."""
        self._loader.native.check_data(state)
        self._passes.resume(state)

    def __repr__(self) -> str:
        return self._repr


def _source(data: Any) -> ImageDataset | Items:
    """Rust reads an `ImageDataset` directly, unless a subclass has items of its own."""
    if not isinstance(data, ImageDataset) or overridden(data, "__getitem__"):
        return Items(data)
    instead = "give it a __getitem__ that returns a dict with an 'image'"
    refuse_overrides(data, "__len__", "paths", "labels", instead=instead)
    return data
