"""Image files in, training batches out."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from numpy.typing import DTypeLike, NDArray

from . import _native
from ._batch_samplers import BaseBatchSampler
from ._dataset import ImageDataset
from ._epochs import Counted, History, Pass, Steps
from ._handle import Handle
from ._sources import Indexed, Items, plain_image
from ._subclasses import overridden, refuse_overrides
from ._types import Alpha, Color, Filter, Fit, Layout, Like, OnError, Size, State


@dataclass(frozen=True, repr=False)
class Transform:
    """What is done to each image, in the order below. Call it on one image to do the same.

    Args:
        size: (height, width), or one number for both. A multi-scale batch's own size overrides it.
        color: "rgb" by default.
        alpha: Lays transparency over "white" (the default) or "black", or is "drop" to ignore it.
        exif: Whether to apply EXIF orientation, as by default.
        max_pixels: Larger images are refused. By default 2**28.
        fit: How to reach the size. By default "center_crop".
        resize_to: The shorter side before the centre crop. By default the least that covers `size`.
        area: The random crop's share of the image. By default (0.08, 1).
        ratio: The random crop's width over its height. By default (3/4, 4/3).
        like: Whose pixels the resize gives. By default "pillow". "torch" is torchvision's, which
            are antialiased.
        filter: One of that library's, by default its bilinear one.
        rotate: Turn by up to this many degrees either way.
        flip: The chance of a left-right mirror.
        dtype: "float32" (the default), "float16" or "uint8".
        mean: Float pixels are (level / 255 - mean) / std. One number, or one for each channel.
        std: As `mean`.
        layout: "chw" by default.
    """

    size: Size | None = None
    _: KW_ONLY
    color: Color | None = None
    alpha: Alpha | None = None
    exif: bool | None = None
    max_pixels: int | None = None
    fit: Fit | None = None
    resize_to: int | None = None
    area: Sequence[float] | None = None
    ratio: Sequence[float] | None = None
    like: Like | None = None
    filter: Filter | None = None
    rotate: float | None = None
    flip: float | None = None
    dtype: DTypeLike | None = None
    mean: float | Sequence[float] | None = None
    std: float | Sequence[float] | None = None
    layout: Layout | None = None

    def __post_init__(self) -> None:
        _native.check_transform(self)

    def __call__(self, image: object, seed: int | None = None) -> NDArray[Any]:
        """Return the pixels that a loader would. Without a `seed`, each call draws afresh.

        `image` is a path, a file's bytes, a Pillow image, or a uint8 array that is grey or already
        in `color`'s order.
        """
        return _native.apply_transform(self, plain_image(image), seed)

    def __repr__(self) -> str:
        given = (f"{name}={value!r}" for name, value in vars(self).items() if value is not None)
        return f"Transform({', '.join(given)})"


class Loader(Counted):
    """Yields a dict for each batch of `batch_sampler`, made ahead on threads.

    It holds `image`, `label` if there are labels, `index`, and where they apply `box`, `flipped`,
    `valid_width` and `repeated`. Of the settings below, only `seed` changes a byte of it.

    Args:
        data: An `ImageDataset`, or anything with a length whose items are dicts with an "image":
            a path, a file's bytes, a uint8 array, a Pillow image or {"bytes", "path"}. Their other
            fields are collated.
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
        transform: Transform,
        *,
        threads: int | None = None,
        prefetch: int | None = None,
        cache: float | None = None,
        on_error: OnError | None = None,
        seed: int | None = None,
    ) -> None:
        for name, value, kind, expected in (
            ("batch_sampler", batch_sampler, BaseBatchSampler, "a batch sampler"),
            ("transform", transform, Transform, "a Transform"),
        ):
            if not isinstance(value, kind):
                raise TypeError(f"{name} must be {expected} of dataprep_rs, not {value!r:.100}")
        instead = "use PyTorch's DataLoader, which calls it"
        refuse_overrides(batch_sampler, "__iter__", "__len__", instead=instead)
        refuse_overrides(transform, "__call__", instead=instead)
        # Lightning looks here for something to call `set_epoch` on.
        self.batch_sampler = self._inner = batch_sampler
        self._passes, self._counter = batch_sampler._passes, batch_sampler._counter
        self._history = History(self._counter)
        source = _source(data)
        self._loader = Handle(
            _native.Loader,
            source._data if isinstance(source, ImageDataset) else source,
            self._passes.batches,
            transform,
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
