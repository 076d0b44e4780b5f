"""Converts the `transforms` of a PaddleOCR config to a `Transform`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from . import steps
from ._text import Encoding, TextEncoder
from ._transform import Transform, recipe

Settings: TypeAlias = Mapping[str, Any]

_ENCODINGS: dict[str, Encoding] = {
    "CTCLabelEncode": "ctc",
    "NRTRLabelEncode": "nrtr",
    "SARLabelEncode": "sar",
}
# The setting of `RecAug` that gives the probability of each of its steps, in order.
_REC_AUG_PROBABILITIES = [
    f"{it}_prob" for it in ("tia", "crop", "blur", "hsv_aug", "noise", "reverse")
]


class Translation:
    """The equivalent of a list of PaddleOCR's steps: a `transform`, and the `columns` to yield.

    `columns` has our batch key for each name in `KeepKeys`. `shared` is the config's `Global`
    section. `is_multi_scale` says that the data set, not a step, resizes to each batch's size.
    """

    def __init__(self, listed: Sequence[Settings], shared: Settings, is_multi_scale: bool) -> None:
        self._steps: list[steps.Step] = []
        self._settings: dict[str, Any] = {}
        self._keys = {"image": "image", "label": "label", "valid_ratio": "valid_width"}
        self._kept: list[str] = []
        readers: dict[str, Callable[[str, Settings], None]] = {
            "DecodeImage": self._decode,
            "RecConAug": self._join,
            "RecAug": self._augment,
            **dict.fromkeys([*_ENCODINGS, "MultiLabelEncode"], self._encode),
            "RecResizeImg": self._resize,
            "KeepKeys": self._keep,
        }
        names = []
        for step in listed:
            if not isinstance(step, Mapping) or len(step) != 1:
                raise ValueError(f"each of transforms must have one name, not {step!r:.200}")
            ((name, own),) = step.items()
            if name not in readers:
                raise ValueError(f"dataprep has no step {name}, only {', '.join(readers)}")
            names.append(name)
            try:
                readers[name](name, {**(own or {}), **shared})
            except KeyError as missing:
                raise ValueError(f"{name} needs {missing}") from None

        if names[:1] != ["DecodeImage"] or names[-1] != "KeepKeys":
            raise ValueError("transforms must start with DecodeImage and end with KeepKeys")
        if ("RecResizeImg" in names) == is_multi_scale:
            raise ValueError("transforms must have RecResizeImg, except in a MultiScaleDataSet")
        if is_multi_scale:
            self._steps.append(steps.PadWidth())
        for key in self._kept:
            if key not in self._keys:
                raise ValueError(f"KeepKeys: the steps give no {key}, only {', '.join(self._keys)}")
        self.columns = [self._keys[key] for key in self._kept]
        self.transform = Transform(
            steps=self._steps, alpha="drop", like="opencv", mean=0.5, std=0.5, **self._settings
        )

    def _decode(self, name: str, settings: Settings) -> None:
        _refuse(name, settings, "channel_first")
        mode = settings.get("img_mode", "RGB")
        if mode not in ("RGB", "BGR"):
            raise ValueError(f"{name}: img_mode must be RGB or BGR, not {mode!r}")
        self._settings |= {"color": mode.lower(), "exif": not settings.get("ignore_orientation")}

    def _join(self, name: str, settings: Settings) -> None:
        if "encoder" in self._settings:
            raise ValueError(f"{name} must come before the labels are encoded")
        height, width, *_ = settings.get("image_shape", (32, 320))
        join = steps.JoinWords(
            p=settings.get("prob", 0.5),
            partners=settings.get("ext_data_num", 1),
            size=(height, width),
            max_length=settings.get("max_text_length", 25),
        )
        self._steps.append(join)

    def _augment(self, _name: str, settings: Settings) -> None:
        # `RecAug` is the recipe's steps between `JoinWords` and `PadWidth`.
        for step, key in zip(recipe("ppocr-rec").steps[1:-1], _REC_AUG_PROBABILITIES, strict=True):
            given = settings.get(key)
            self._steps.append(step if given is None else replace(step, p=float(given)))

    def _encode(self, name: str, settings: Settings) -> None:
        if "encoder" in self._settings:
            raise ValueError(f"{name} follows another encoder: use MultiLabelEncode for two")
        second = settings.get("gtc_encode")
        encodings: dict[str, Encoding]
        if name in _ENCODINGS:
            encodings = {"label": _ENCODINGS[name]}
        elif second is None:
            encodings = {"label_ctc": "ctc", "label_sar": "sar"}
        elif second in _ENCODINGS:
            encodings = {"label_ctc": "ctc", "label_gtc": _ENCODINGS[second]}
        else:
            raise ValueError(f"dataprep has no gtc_encode {second}, only {', '.join(_ENCODINGS)}")
        self._keys |= {key: f"label_{encoding}" for key, encoding in encodings.items()}
        self._keys["length"] = "length"
        self._settings["encoder"] = TextEncoder(
            settings.get("character_dict_path"),
            space=bool(settings.get("use_space_char")),
            encodings=list(dict.fromkeys(encodings.values())),
            max_length=settings["max_text_length"],
            unknown="drop",
        )

    def _resize(self, name: str, settings: Settings) -> None:
        _refuse(name, settings, "eval_mode", "infer_mode")
        if not settings.get("padding", True):
            raise ValueError(f"{name}: dataprep does not support padding: false")
        shape = settings["image_shape"]
        if len(shape) != 3 or shape[0] != 3:
            raise ValueError(f"{name}: image_shape must be [3, height, width], not {shape}")
        self._steps.append(steps.PadWidth(shape[1:]))

    def _keep(self, _name: str, settings: Settings) -> None:
        self._kept = settings["keep_keys"]


def _refuse(name: str, settings: Settings, *flags: str) -> None:
    for flag in flags:
        if settings.get(flag):
            raise ValueError(f"{name}: dataprep does not support {flag}: true")
