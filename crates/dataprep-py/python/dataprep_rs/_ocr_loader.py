"""A drop-in for PaddleOCR's `build_dataloader`, for recognition."""

import os
from collections.abc import Iterator, Mapping
from importlib import import_module
from logging import Logger
from typing import Any

import numpy as np

from . import _native
from ._batch_samplers import BaseBatchSampler, BatchSampler
from ._loader import Loader, Preview
from ._native import Shard
from ._ocr_data import Databases, Lists, Samples
from ._ocr_steps import Settings, Translation
from ._samplers import MixtureSampler, Order, SequentialSampler
from ._text import TextEncoder
from ._types import State, Tail

_MULTI_SCALE = ("MultiScaleDataSet", "MSTextRecDataset")
_DATA_SETS = ("SimpleDataSet", "TextRecDataset", *_MULTI_SCALE, "LMDBDataSet")
_SAMPLER_SETTINGS = ("scales", "first_bs", "fix_bs", "divided_factor", "is_training", "max_w")


class OcrLoader:
    """The loader that `build_dataloader` returns.

    It yields a list of Paddle tensors for each batch, in the order of the config's `KeepKeys`.
    """

    def __init__(
        self, dataset: Samples, loader: Loader, columns: list[str], device: Any, logger: Logger
    ) -> None:
        self.dataset, self._loader, self._columns = dataset, loader, columns
        self._device, self._logger = device, logger
        self._paddle = import_module("paddle")
        self._logged_skips = 0

    def __len__(self) -> int:
        return len(self._loader)

    def __repr__(self) -> str:
        return f"<OcrLoader of {self._columns} from {self._loader!r}>"

    def __iter__(self) -> Iterator[list[Any]]:
        self.dataset.epoch = self._loader.epoch
        for batch in self._loader:
            self._log_skips()
            if not len(batch["index"]):
                raise ValueError(
                    "no image of a batch could be loaded: see the log, and check data_dir"
                )
            batch["valid_width"] = batch["valid_width"] / batch["image"].shape[-1]
            yield [self._tensor(batch[column]) for column in self._columns]

    def _log_skips(self) -> None:
        skipped = self._loader.skipped
        for index, reason in skipped[self._logged_skips :]:
            name = self.dataset.name(self.dataset.rows[index])
            self._logger.warning("skipped %r: %s", name, reason)
        self._logged_skips = len(skipped)

    def _tensor(self, column: Any) -> Any:
        if not isinstance(column, np.ndarray):
            return column
        if isinstance(self._device, self._paddle.CPUPlace):
            return self._paddle.Tensor(value=column, place=self._device, zero_copy=True)
        return self._paddle.to_tensor(column, place=self._device)

    def set_epoch(self, epoch: int) -> None:
        """Set the epoch of the next iteration. Otherwise epochs count up from 0."""
        self._loader.set_epoch(epoch)

    def state_dict(self) -> State:
        """Return the training loop's position, as a small dict for `load_state_dict`."""
        return self._loader.state_dict()

    def load_state_dict(self, state: State) -> None:
        """Make the next iteration resume from a `state` that `state_dict` returned."""
        self._loader.load_state_dict(state)

    def preview(self) -> Preview:
        """Return a grid of the first batches' images, without changing the epoch or position."""
        return self._loader.preview()


def build_dataloader(
    config: Mapping[str, Any],
    mode: str,
    device: Any,
    logger: Logger,
    seed: int | None = None,
    *,
    threads: int | None = None,
) -> OcrLoader:
    """Build the loader for a PaddleOCR recognition config, as PaddleOCR's own function does.

    Samples whose labels cannot be encoded are left out here, and bad images are skipped during
    loading. Both are logged. An unsupported data set or step raises a `ValueError` that names it.

    Args:
        mode: "Train", which is sharded over the launcher's ranks, or "Eval" or "Test".
        seed: By default 0. All ranks must share it.
        threads: By default this process's share of the cores. `num_workers` is not used.
    """
    if mode not in ("Train", "Eval", "Test"):
        raise ValueError(f"mode must be Train, Eval or Test, not {mode!r}")
    section = _required(config, mode, "the configuration")
    settings = _required(section, "dataset", mode)
    name = _required(settings, "name", f"{mode}.dataset")
    if name not in _DATA_SETS:
        raise ValueError(f"dataprep has no data set {name}, only {', '.join(_DATA_SETS)}")
    sampler = section.get("sampler") if mode == "Train" else None
    if (name in _MULTI_SCALE) != (sampler is not None):
        raise ValueError("a MultiScaleDataSet and the sampler section of Train need each other")

    listed = _required(settings, "transforms", f"{mode}.dataset")
    translation = Translation(listed, config.get("Global") or {}, sampler is not None)
    data, ratios = _open(settings, f"{mode}.dataset")
    data.seed = seed or 0
    data.rows = _usable_rows(data, translation.transform.encoder, logger)
    sizes = np.diff(np.searchsorted(data.rows, np.cumsum([0, *data.sizes])))
    if mode == "Train":
        batches = _training_batches(section, data, MixtureSampler(sizes, ratios, seed=seed), ratios)
    else:
        share = MixtureSampler(sizes, np.minimum(ratios, 1), seed=seed).indices(0)
        data.rows = [data.rows[index] for index in np.sort(share)]
        batches = BatchSampler(SequentialSampler(data), _batch_size(section), shard=Shard(0, 1))
    transform = translation.transform
    loader = Loader(data, batches, transform, threads=threads, on_error="skip", seed=seed)
    return OcrLoader(data, loader, translation.columns, device, logger)


def _required(settings: Settings, key: str, place: str) -> Any:
    if settings.get(key) is None:
        raise ValueError(f"{place} has no {key}")
    return settings[key]


def _open(settings: Settings, place: str) -> tuple[Samples, list[float]]:
    """Open the samples. Return them with the fraction of each list that an epoch uses."""
    root = _required(settings, "data_dir", place)
    if settings["name"] == "LMDBDataSet":
        databases = Databases(root)
        return databases, [1] * len(databases.sizes)
    lists = _required(settings, "label_file_list", place)
    lists = [lists] if isinstance(lists, str | os.PathLike) else lists
    ratios = 1 if settings.get("ratio_list") is None else settings["ratio_list"]
    ratios = [ratios] * len(lists) if isinstance(ratios, int | float) else list(ratios)
    if len(ratios) != len(lists):
        raise ValueError(f"{place}: ratio_list has {len(ratios)} numbers for {len(lists)} lists")
    has_sizes = settings["name"] in _MULTI_SCALE and bool(settings.get("ds_width"))
    return Lists(lists, root, settings.get("delimiter") or "\t", has_sizes=has_sizes), ratios


def _usable_rows(data: Samples, encoder: TextEncoder | None, logger: Logger) -> list[int]:
    if encoder is None:
        return list(range(len(data.labels)))
    usable, too_long, empty, unknown = encoder._native.survey(data.labels)
    summary = (
        f"{len(usable)} of {len(data.labels)} samples are used: {too_long} labels are too long for "
        f"max_text_length {encoder.max_length}, and {empty} are missing or have no known character"
    )
    if not usable:
        raise ValueError(f"{summary}. Check the delimiter and the dictionary")
    (logger.warning if too_long or empty else logger.info)(summary)
    if unknown:
        counts = ", ".join(f"{character!r} ({count})" for character, count in unknown.items())
        logger.warning("these characters are not in the dictionary, and are dropped: %s", counts)
    return usable


def _batch_size(section: Settings) -> int:
    size: int = _required(section.get("loader") or {}, "batch_size_per_card", "loader")
    return size


def _training_batches(
    section: Settings, data: Samples, mixture: Order, ratios: list[float]
) -> BaseBatchSampler:
    sampler, loader = section.get("sampler"), section.get("loader") or {}
    shuffles = loader.get("shuffle", True) if sampler is None else sampler.get("is_training", True)
    # A `ratio_list` other than 1 needs a random draw, so it shuffles even if shuffling is off.
    order = mixture if shuffles or set(ratios) != {1} else SequentialSampler(data)
    shard = Shard.from_env()
    if sampler is None:
        tail: Tail = "drop" if loader.get("drop_last") else "even"
        return BatchSampler(order, _batch_size(section), shard=shard, tail=tail)

    if (name := sampler.get("name")) != "MultiScaleSampler":
        raise ValueError(f"dataprep has no sampler {name}, only MultiScaleSampler")
    _required(sampler, "scales", "Train.sampler")
    settings = {key: sampler[key] for key in _SAMPLER_SETTINGS if sampler.get(key) is not None}
    attributes: dict[str, Any] = {"len": len(data), "shuffles_lines": False}
    if isinstance(data, Lists) and data.aspect_ratios:
        attributes["wh_ratio"] = np.array(data.aspect_ratios)
        attributes["wh_ratio_sort"] = np.array(data.rows)
    return BaseBatchSampler(
        _native.OcrSampler.for_loader, order, attributes, **settings, shard=shard
    )
