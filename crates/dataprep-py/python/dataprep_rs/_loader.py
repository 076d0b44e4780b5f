"""`Loader`, which reads, decodes, transforms and batches samples on native threads."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from . import _native
from ._batch_samplers import BaseBatchSampler, BatchSampler, MultiScaleSampler
from ._dataset import ImageDataset
from ._epochs import Counted, Counter, History, Pass, Passes
from ._handle import Handle
from ._samplers import Order, SequentialSampler
from ._sources import Indexed, Items, unwrap
from ._subclasses import overridden, refuse_overrides
from ._transform import Transform
from ._types import OnError, State, Steps


@dataclass(frozen=True)
class Mix:
    """Settings for mixup and cutmix, applied to whole batches as in timm. Pass it to a `Loader`.

    The batch's labels then become class probabilities, of shape (samples, num_classes).

    Args:
        num_classes: The number of classes.
        mixup: Blends pairs of images with a weight from Beta(mixup, mixup). By default 0: never.
        cutmix: Swaps a box between pairs of images, with a fraction of the area from Beta(cutmix,
            cutmix). By default 0: never.
        p: The probability that a batch is mixed. By default 1.
        switch: The probability of cutmix rather than mixup, if both are on. By default 0.5.
        label_smoothing: The fraction of each label that is spread over all classes. By default 0.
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
    """A grid of a loader's images, which notebooks display. `png` is its file's bytes."""

    png: bytes

    def save(self, path: str | PathLike[str]) -> None:
        """Write the preview to a PNG file."""
        Path(path).write_bytes(self.png)

    def __repr__(self) -> str:
        return f"<Preview of {len(self.png)} bytes>"

    def _repr_png_(self) -> bytes:
        return self.png


class Loader(Counted):
    """Loads the batches of `batch_sampler` on background threads, and yields a dict for each.

    The dict has "image", "label" if there are labels, "index", and where they apply "box",
    "flipped", "valid_width" and "repeated". Batches are identical for any number of threads, and
    with or without prefetching and caching. Each iteration is the next epoch.

    Args:
        data: An `ImageDataset`, or any object with a length whose items are (image, label) pairs or
            dicts with an "image". An image is a path, a file's bytes, a uint8 array or tensor, a
            Pillow image, or Hugging Face's {"bytes", "path"}. Other fields are collated. The data
            is available as `.dataset`.
        batch_sampler: A batch sampler from this package, or any iterable of lists of indices. Only
            this package's samplers can be resumed.
        transform: What to do to each image. With a list of transforms, "image" is a list of views
            that share one decode. With None, items of any kind are only collated.
        mix: Applies mixup or cutmix to each batch, and gives "label" the shape (samples, classes).
        pad: As for `collate`. It applies to the fields of the data's items.
        pad_to_multiple: As for `collate`.
        threads: The number of threads that decode and transform. By default this process's share of
            the cores.
        fetch_threads: The number of threads that call `data[index]`. By default the iterating
            thread does.
        prefetch: The number of batches to prepare in advance. By default it grows while the loop
            has to wait, from 1 to 2, or more if batches are small.
        cache: How many bytes of decoded images to cache in memory. By default none. With
            `cache_dir`, it limits the size of the files instead.
        cache_dir: A folder in which to cache decoded images. All ranks and later runs share it.
        on_error: What to do with a sample that cannot be loaded: "raise" for its batch (the
            default), or "skip" it with a warning.
        seed: The seed of the transform's random choices. By default 0.
    """

    def __init__(
        self,
        data: ImageDataset | Indexed,
        batch_sampler: BaseBatchSampler | Iterable[Sequence[int]],
        transform: Transform | Sequence[Transform] | None = None,
        *,
        mix: Mix | None = None,
        pad: complex | Mapping[str, complex] | Mapping[int, complex] | None = None,
        pad_to_multiple: int | None = None,
        threads: int | None = None,
        fetch_threads: int | None = None,
        prefetch: int | None = None,
        cache: float | None = None,
        cache_dir: str | PathLike[str] | None = None,
        on_error: OnError | None = None,
        seed: int | None = None,
    ) -> None:
        views: Any = tuple(transform) if isinstance(transform, list | tuple) else transform
        _check_types(batch_sampler, views, mix)
        self._has_images = transform is not None
        self._source = source = _source(
            data, views, fetch_threads, pad=pad, pad_to_multiple=pad_to_multiple
        )
        self.dataset = data
        # Lightning looks for this attribute in order to call `set_epoch` on it.
        self.batch_sampler: Any = batch_sampler
        overrides_iter = overridden(batch_sampler, "__iter__")
        if isinstance(batch_sampler, BaseBatchSampler) and not overrides_iter:
            refuse_overrides(batch_sampler, "__len__", instead="override __iter__ too")
            self._inner, self._counter = batch_sampler, batch_sampler._counter
            self._passes = passes = batch_sampler._passes
        else:
            self._counter = Counter()
            passes = _native_substitute(batch_sampler, len(source))._passes
        self._history = History(self._counter)
        self._loader = Handle(
            _native.Loader,
            source._data if isinstance(source, ImageDataset) else source,
            passes.batches,
            views,
            mix=mix,
            threads=threads,
            fetch_threads=fetch_threads,
            prefetch=prefetch,
            cache=cache,
            cache_dir=cache_dir,
            on_error=on_error,
            seed=seed,
        )
        self._skipped: dict[int, str] = {}
        self._repr = f"Loader({source!r}, {batch_sampler!r:.1000}, {transform!r})"

    @property
    def _is_foreign(self) -> bool:
        """Whether the batches of indices come from Python code, not from a native sampler."""
        return self._inner is None

    def __len__(self) -> int:
        return len(self.batch_sampler if self._is_foreign else self._passes)

    def __iter__(self) -> Iterator[Any]:
        convert = self._converter()
        if self._is_foreign:
            return _ForeignPass(self, convert)
        self._passes.batches.native.check_shard()
        if convert is None:
            return Pass(self._passes, self._load, self._history)
        return _ConvertingPass(convert, self._passes, self._load, self._history)

    def _converter(self) -> Callable[[Any], Any] | None:
        """Return a function to apply to each native batch before it is yielded, or None."""
        return None if self._has_images else unwrap

    def _wrap(self, steps: Steps[Any]) -> Steps[Any]:
        """Wrap the iterator of native batches. `torch.Loader` overrides this to pin memory."""
        return steps

    def _fetchers(self) -> object:
        return self._source.fetchers() if isinstance(self._source, Items) else None

    def _load(self, plan: _native.Plan) -> Steps[Any]:
        return self._wrap(self._loader.native.load(plan, self._skipped, self._fetchers()))

    def _follow(self) -> Steps[Any]:
        batches, epoch = iter(self.batch_sampler), self.epoch
        self._counter.set_epoch(epoch + 1, on_purpose=True)
        steps = self._loader.native.follow(batches, epoch, self._skipped, self._fetchers())
        return self._wrap(steps)

    def set_epoch(self, epoch: int) -> None:
        """Set the epoch of the next iteration. If that epoch was resumed, it keeps its position."""
        super().set_epoch(epoch)
        if self._is_foreign:
            # PyTorch's `BatchSampler` has no `set_epoch`, but the sampler inside it may.
            inner: Any = getattr(self.batch_sampler, "sampler", None)
            if hasattr(self.batch_sampler, "set_epoch"):
                self.batch_sampler.set_epoch(epoch)
            elif hasattr(inner, "set_epoch"):
                inner.set_epoch(epoch)

    def seek(self, epoch: int, step: int) -> None:
        """Make the next iteration start at `step` of `epoch`, as if resuming from there."""
        self._check_resumable()
        super().seek(epoch, step)

    def preview(self) -> Preview:
        """Return a grid of the first batches' images, without changing the epoch or position."""
        if not self._has_images:
            raise ValueError("a loader without a transform has no images to show")
        _held = self._fetchers()
        return Preview(self._loader.native.preview())

    @property
    def skipped(self) -> list[tuple[int, str]]:
        """The (index, reason) of every sample that `on_error="skip"` has left out, in any epoch."""
        return list(self._skipped.items())

    def state_dict(self) -> State:
        """Return the training loop's position, as a small dict for `load_state_dict`.

        Only batches that have been yielded count, not prefetched ones. A batch that raised counts
        once you ask for the next.
        """
        self._check_resumable()
        return self._loader.native.with_data(self._passes.state(self._history.trained()))

    def load_state_dict(self, state: State) -> None:
        """Make the next iteration resume from a `state` that `state_dict` returned."""
        self._check_resumable()
        self._loader.native.check_data(state)
        self._passes.resume(state)

    def _check_resumable(self) -> None:
        if self._is_foreign:
            raise TypeError(
                f"the batches come from the __iter__ of a {type(self.batch_sampler).__name__}, "
                "whose position the loader can neither save nor restore: to resume, use a batch "
                "sampler of dataprep_rs as it is"
            )

    def __repr__(self) -> str:
        return self._repr


class _ForeignPass:
    """One epoch of a sampler that is written in Python. It can continue after a batch raises."""

    def __init__(self, loader: Loader, convert: Callable[[Any], Any] | None) -> None:
        self._loader, self._convert = loader, convert
        self._steps: Steps[Any] | None = None

    def __iter__(self) -> "_ForeignPass":
        return self

    def __next__(self) -> Any:
        if self._steps is None:
            self._steps = self._loader._follow()
        batch = next(self._steps)
        return self._convert(batch) if self._convert else batch


class _ConvertingPass(Pass[Any]):
    def __init__(
        self,
        convert: Callable[[Any], Any],
        passes: Passes,
        start: Callable[[_native.Plan], Steps[Any]],
        history: History,
    ) -> None:
        super().__init__(passes, start, history)
        self._convert = convert

    def __next__(self) -> Any:
        return self._convert(super().__next__())


def _check_types(batch_sampler: object, views: object, mix: object) -> None:
    if not isinstance(batch_sampler, Iterable) or isinstance(batch_sampler, Order | str):
        raise TypeError(
            "batch_sampler must be a batch sampler, or an iterable of lists of indices, not "
            f"{batch_sampler!r:.100}: for example, BatchSampler(RandomSampler(data), 64)"
        )
    if not isinstance(mix, Mix | None):
        raise TypeError(f"mix must be a Mix of dataprep_rs, not {mix!r:.100}")
    if views is None:
        return
    instead = "use PyTorch's DataLoader, which calls it"
    for view in views if isinstance(views, tuple) else (views,):
        if not isinstance(view, Transform):
            raise TypeError(
                f"transform must be a Transform of dataprep_rs, not a {type(view).__name__}: "
                "Transform.from_torchvision converts a Compose"
            )
        refuse_overrides(view, "__call__", instead=instead)


def _source(
    data: Any,
    views: Transform | tuple[Transform, ...] | None,
    fetch_threads: int | None,
    **padding: Any,
) -> ImageDataset | Items:
    """Return the loader's source: `data` itself if Rust can read it directly, or else an adapter.

    Rust reads an `ImageDataset`, unless a subclass overrides `__getitem__`.
    """
    has_images = views is not None
    if not (has_images and isinstance(data, ImageDataset)) or overridden(data, "__getitem__"):
        listed = (views,) if isinstance(views, Transform) else views or ()
        moves = any(view.targets is not False for view in listed)
        exif = all(view.exif is not False for view in listed)
        return Items(
            data,
            has_images=has_images,
            moves_targets=moves,
            exif=exif,
            fetch_threads=fetch_threads,
            **padding,
        )
    instead = "give it a __getitem__ that returns a dict with an 'image'"
    refuse_overrides(data, "__len__", "paths", "labels", instead=instead)
    if getattr(data, "transform", None) is not None:
        raise TypeError(
            "an ImageDataset's transform attribute is never used: give it to the loader"
        )
    if any(setting is not None for setting in padding.values()):
        raise ValueError("pad and pad_to_multiple apply only to the items of a Python data set")
    return data


def _native_substitute(batch_sampler: object, samples: int) -> BaseBatchSampler:
    """Return a native sampler that approximates one written in Python.

    The native loader needs one to plan its prefetching and previews, but takes no batches from it
    during an epoch.
    """
    if isinstance(batch_sampler, MultiScaleSampler):
        return batch_sampler
    batch_size = getattr(batch_sampler, "batch_size", None)
    batch_size = batch_size if isinstance(batch_size, int) and batch_size > 0 else 32
    return BatchSampler(SequentialSampler(samples), batch_size, shard=_native.Shard(0, 1))
