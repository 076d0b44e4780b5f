from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, TypeVar, final

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._epochs import Steps
from ._types import (
    Color,
    Coordinates,
    Encoded,
    Filter,
    Layout,
    Like,
    Mode,
    Padding,
    PathLike,
    Size,
    Tail,
)

_T = TypeVar("_T")
_Element = TypeVar("_Element", bound=np.number[Any] | np.bool_)
_Float = TypeVar("_Float", bound=np.floating[Any])

__version__: str

class ImageError(ValueError): ...

@final
class Shard:
    def __new__(cls, rank: int, world_size: int) -> Shard: ...
    @staticmethod
    def from_env() -> Shard: ...
    @property
    def rank(self) -> int: ...
    @property
    def world_size(self) -> int: ...

@final
class Order:
    @staticmethod
    def sequential(n: int) -> Order: ...
    @staticmethod
    def random(n: int, seed: int | None) -> Order: ...
    def __len__(self) -> int: ...
    def epoch(self, epoch: int) -> Iterator[int]: ...
    def indices(self, epoch: int) -> NDArray[np.int64]: ...

@final
class Batches:
    @staticmethod
    def fixed_size(
        order: Order, batch_size: int, *, shard: Shard | None, tail: Tail | None
    ) -> Batches: ...
    @staticmethod
    def multi_scale(
        order: Order,
        sizes: Iterable[Size],
        batch_size: int,
        *,
        constant_pixels: bool,
        multiple_of: Size | None,
        shard: Shard | None,
        tail: Tail | None,
    ) -> Batches: ...
    def __len__(self) -> int: ...
    @property
    def shard(self) -> Shard: ...
    def epoch(
        self, epoch: int, make: Callable[[list[int], tuple[int, int] | None, int], _T]
    ) -> Steps[_T]: ...

@final
class Dataset:
    def __new__(cls, source: PathLike, root: PathLike | None) -> Dataset: ...
    def __len__(self) -> int: ...
    def paths(self) -> list[str]: ...
    def labels(self) -> NDArray[np.int64] | list[str] | None: ...
    def classes(self) -> list[str] | None: ...

@final
class Loader:
    def __new__(
        cls,
        data: Dataset,
        batches: Batches,
        transform: object,
        *,
        threads: int | None,
        prefetch: int | None,
        seed: int | None,
    ) -> Loader: ...
    def epoch(self, epoch: int) -> Steps[dict[str, Any]]: ...

@final
class Structure:
    def paths(self) -> list[str]: ...

def sample_count(n: object) -> int: ...
def epoch_number(epoch: int) -> int: ...
def check_transform(transform: object) -> None: ...
def apply_transform(transform: object, image: Encoded | NDArray[np.uint8]) -> NDArray[Any]: ...
def flatten(batch: object) -> tuple[list[Any], Structure]: ...
def restore(arrays: Iterable[object], structure: Structure) -> Any: ...
def collate(
    samples: Iterable[object],
    *,
    pad: complex | Mapping[str, complex] | Mapping[int, complex] | None = None,
    pad_to_multiple: int | None = None,
) -> Any: ...
def uncollate(batch: object) -> list[Any]: ...
def save(path: PathLike, batch: object) -> None: ...
def load(path: PathLike) -> Any: ...
def read_image(
    source: Encoded,
    *,
    color: Color | None = None,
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
