from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypeVar, final

import numpy as np
from numpy.typing import ArrayLike, NDArray
from typing_extensions import Self, disjoint_base

from ._epochs import Steps
from ._sources import Items
from ._types import (
    Alpha,
    Color,
    Coordinates,
    Encoded,
    Filter,
    Layout,
    Like,
    Mode,
    OnError,
    Oversize,
    Padding,
    PathLike,
    Size,
    State,
    Stream,
    Tail,
)

_T = TypeVar("_T")
_Element = TypeVar("_Element", bound=np.number[Any] | np.bool_)
_Float = TypeVar("_Float", bound=np.floating[Any])
_OcrSample: TypeAlias = tuple[int, int, int, float | None]

__version__: str

class ImageError(ValueError): ...

@final
class Shard:
    def __new__(cls, rank: int, world_size: int) -> Shard: ...
    @staticmethod
    def from_env() -> Shard: ...
    @staticmethod
    def _unlaunched() -> Shard: ...
    @property
    def rank(self) -> int: ...
    @property
    def world_size(self) -> int: ...

@final
class Order:
    @staticmethod
    def sequential(n: int) -> Order: ...
    @staticmethod
    def random(n: int, *, seed: int | None, stream: Stream | None) -> Order: ...
    @staticmethod
    def weighted(
        weights: NDArray[Any],
        *,
        num_samples: int | None,
        replacement: bool | None,
        seed: int | None,
    ) -> Order: ...
    @staticmethod
    def balancing_weights(labels: NDArray[Any]) -> NDArray[np.float64]: ...
    @staticmethod
    def sorted(order: Order, pool_size: int, keys: NDArray[Any]) -> Order: ...
    @staticmethod
    def subset(order: Order, indices: NDArray[Any]) -> Order: ...
    @staticmethod
    def repeated(order: Order, times: int) -> Order: ...
    def __len__(self) -> int: ...
    def indices(self, epoch: int) -> NDArray[np.int64]: ...

@final
class Batches:
    @staticmethod
    def fixed_size(
        order: Order, batch_size: int, *, shard: Shard | None = None, tail: Tail | None = None
    ) -> Batches: ...
    @staticmethod
    def tokens(
        order: Order,
        lengths: NDArray[Any],
        max_tokens: int,
        *,
        packed: bool | None,
        max_batch_size: int | None,
        pad_to_multiple: int | None,
        pool_size: int | None,
        oversize: Oversize | None,
        fewest_steps: bool | None,
        shard: Shard | None,
        tail: Tail | None,
    ) -> Batches: ...
    @staticmethod
    def multi_scale(
        order: Order,
        sizes: Iterable[Size],
        batch_size: int,
        *,
        constant_pixels: bool | None,
        multiple_of: Size | None,
        aspect_ratios: NDArray[Any] | None,
        shard: Shard | None,
        tail: Tail | None,
    ) -> Batches: ...
    @property
    def shard(self) -> Shard: ...
    @property
    def drops_tail(self) -> bool: ...
    def check_shard(self) -> None: ...
    def skipped(self) -> list[int]: ...
    def plan(self, epoch: int) -> Plan: ...
    def resume(self, state: State) -> Plan: ...

@final
class Plan:
    @property
    def epoch(self) -> int: ...
    @property
    def total_steps(self) -> int: ...
    @property
    def handed_out(self) -> int: ...
    @property
    def has_batches_over(self) -> bool: ...
    @property
    def is_over(self) -> bool: ...
    @property
    def steps_done(self) -> int: ...
    @property
    def last_used(self) -> int: ...
    @property
    def is_finished(self) -> bool: ...
    @property
    def is_open(self) -> bool: ...
    def state_at(self, step: int) -> State: ...
    def checkpoint(self, steps: int) -> State: ...
    def indices(self) -> Steps[int]: ...
    def batches(self, kind: type[_T]) -> Steps[_T]: ...

@disjoint_base
class Relay:
    def __new__(cls, *_subclass_arguments: object) -> Self: ...
    def __iter__(self) -> Self: ...
    def __next__(self) -> Any: ...
    def _follow(self, plan: Plan, steps: Steps[Any]) -> None: ...

@final
class OcrSampler:
    def __new__(cls, data: dict[str, Any], settings: dict[str, Any]) -> OcrSampler: ...
    def batches(self) -> Batches: ...
    def translate(self, plan: Plan) -> Steps[list[_OcrSample]]: ...

@final
class OcrReplay:
    def __new__(
        cls, data: dict[str, Any], settings: dict[str, Any], outputs: list[int]
    ) -> OcrReplay: ...
    def __len__(self) -> int: ...
    @property
    def counts_epochs(self) -> bool: ...
    def last_pass(self, epochs: list[int]) -> Iterator[list[_OcrSample]]: ...

@final
class Dataset:
    def __new__(
        cls,
        source: PathLike | Sequence[PathLike],
        *,
        root: PathLike | None,
        labels: str | None,
        classes: Sequence[str | int] | None,
        path_column: str | None = None,
        label_column: str | Sequence[str] | None = None,
        working_directory: PathLike | None = None,
    ) -> Dataset: ...
    @staticmethod
    def annotated(
        images: PathLike,
        *,
        coco: PathLike | None = None,
        masks: PathLike | None = None,
        classes: Sequence[str] | None = None,
        working_directory: PathLike | None = None,
    ) -> Dataset: ...
    @staticmethod
    def from_arrays(images: object, labels: object) -> Dataset: ...
    def subset(self, indices: NDArray[np.uintp]) -> Dataset: ...
    def split(self, share: float, seed: int) -> list[NDArray[np.uintp]]: ...
    def image(self, index: int) -> str | bytes | NDArray[np.uint8]: ...
    def label(self, index: int) -> NDArray[Any] | list[str] | None: ...
    def targets(self, index: int) -> dict[str, Any]: ...
    def titles(self) -> list[str]: ...
    def __len__(self) -> int: ...
    def paths(self) -> list[str]: ...
    def labels(self) -> NDArray[Any] | list[str] | None: ...
    def classes(self) -> list[str] | None: ...
    def aspect_ratios(self) -> NDArray[np.float64]: ...

@final
class Loader:
    def __new__(
        cls,
        data: Dataset | Items,
        batches: Batches,
        transform: object,
        *,
        mix: object,
        threads: int | None,
        fetch_threads: int | None,
        prefetch: int | None,
        cache: float | None,
        cache_dir: PathLike | None,
        on_error: OnError | None,
        seed: int | None,
    ) -> Loader: ...
    def load(self, plan: Plan, skipped: dict[int, str], fetchers: object) -> Steps[Any]: ...
    def follow(
        self, batches: Iterator[object], epoch: int, skipped: dict[int, str], fetchers: object
    ) -> Steps[Any]: ...
    def preview(self) -> bytes: ...
    def with_data(self, state: State) -> State: ...
    def check_data(self, state: State) -> None: ...

@final
class Ticket:
    @property
    def index(self) -> int: ...
    def fill(self, item: object) -> None: ...
    def fail(self, raised: BaseException) -> None: ...

@final
class Structure:
    def paths(self) -> list[str]: ...

def run_command(arguments: Sequence[str]) -> int: ...
def check_padding(pad: object, pad_to_multiple: object) -> None: ...
def sample_count(n: object) -> int: ...
def copy_sequence(name: str, values: ArrayLike) -> NDArray[Any]: ...
def epoch_number(epoch: int) -> int: ...

@final
class PillowPixels:
    def __new__(cls, pixels: NDArray[np.uint8], orientation: int) -> PillowPixels: ...

def check_transform(transform: object) -> None: ...
def describe_transform(transform: object) -> str: ...
def transform_json(transform: object) -> str: ...
def read_recipe(*, name: str | None = None, text: str | None = None) -> Any: ...
def apply_transform(transform: object, image: object, seed: int | None, targets: object) -> Any: ...
def check_step(step: object) -> dict[str, Any]: ...
def check_mix(mix: object) -> dict[str, Any]: ...
def tick() -> int: ...
def flatten(batch: object) -> tuple[list[Any], Structure]: ...
def restore(arrays: Iterable[object], structure: Structure) -> Any: ...
def collate(
    samples: Iterable[object],
    *,
    pad: complex | Mapping[str, complex] | Mapping[int, complex] | None = None,
    pad_to_multiple: int | None = None,
) -> Any: ...
def collate_tensors(samples: Iterable[object], pad: object, pad_to_multiple: int | None) -> Any: ...
def uncollate(batch: object) -> list[Any]: ...
def save(path: PathLike, batch: object) -> None: ...
def load(path: PathLike) -> Any: ...
def read_image(
    source: Encoded,
    *,
    color: Color | None = None,
    alpha: Alpha | None = None,
    exif: bool | None = None,
    max_pixels: int | None = None,
) -> NDArray[np.uint8]: ...
def resize(
    x: NDArray[_Element],
    sizes: Sequence[int] | NDArray[np.integer[Any]] | None = None,
    *,
    scales: Sequence[float] | NDArray[np.floating[Any]] | None = None,
    axes: Sequence[int] | None = None,
    mode: Mode | None = None,
    coordinate_transformation_mode: Coordinates | None = None,
    nearest_mode: Literal["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"] | None = None,
    keep_aspect_ratio_policy: Literal["stretch", "not_larger", "not_smaller"] | None = None,
    cubic_coeff_a: float | None = None,
    antialias: bool | None = None,
    exclude_outside: bool | None = None,
    roi: Sequence[float] | NDArray[np.floating[Any]] | None = None,
    extrapolation_value: float | None = None,
    out: NDArray[_Element] | None = None,
) -> NDArray[_Element]: ...
def resize_image(
    x: NDArray[_Element],
    size: Size,
    *,
    like: Like | None = None,
    filter: Filter | None = None,
    layout: Layout | None = None,
    box: Sequence[float] | None = None,
    alpha: bool | None = None,
    antialias: bool | None = None,
    align_corners: bool | None = None,
    out: NDArray[_Element] | None = None,
) -> NDArray[_Element]: ...
def grid_sample(
    x: NDArray[_Element],
    grid: NDArray[np.floating[Any]],
    *,
    mode: Mode | None = None,
    padding_mode: Padding | None = None,
    align_corners: bool | None = None,
    out: NDArray[_Element] | None = None,
) -> NDArray[_Element]: ...
def affine_grid(
    theta: NDArray[_Float],
    size: Sequence[int],
    *,
    align_corners: bool | None = None,
    out: NDArray[_Float] | None = None,
) -> NDArray[_Float]: ...
def warp_image(
    x: NDArray[_Element],
    matrix: ArrayLike,
    size: Size,
    *,
    mode: Mode | None = None,
    padding_mode: Padding | None = None,
    fill: float | None = None,
    inverse: bool | None = None,
    layout: Layout | None = None,
    out: NDArray[_Element] | None = None,
) -> NDArray[_Element]: ...
