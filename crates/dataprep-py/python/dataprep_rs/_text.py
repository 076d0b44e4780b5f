"""`TextEncoder`, which turns text labels into rows of integer ids."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, fields
from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._types import PathLike

Encoding: TypeAlias = Literal["ctc", "nrtr", "sar"]


@dataclass(frozen=True, repr=False)
class TextEncoder:
    """Turns text labels into rows of ids, and back, as PaddleOCR's label encoders do.

    Pass it to a `Transform` as `encoder`, and each batch gets the keys that `encode` returns.

    Args:
        dictionary: A file with one character on each line, or a list of the characters. By default
            they are 0 to 9 and a to z, with no space, and labels are lowercased.
        space: Whether to append a space to the dictionary. By default True.
        encodings: Which of "ctc", "nrtr" and "sar" to produce for each label. By default "ctc".
        max_length: The length of each row, by default 25. "nrtr" and "sar" use two positions for
            start and end tokens.
        unknown: What to do with a character that is not in the dictionary: "raise" an error (the
            default), or "drop" it.
    """

    dictionary: PathLike | Sequence[str] | None = None
    _: KW_ONLY
    space: bool | None = None
    encodings: Sequence[Encoding] | None = None
    max_length: int | None = None
    unknown: Literal["raise", "drop"] | None = None

    def __post_init__(self) -> None:
        encoder = _native.TextEncoder(self)
        for name, value in encoder.settings().items():
            vars(self)[name] = tuple(value) if isinstance(value, list) else value
        vars(self)["_encoder"] = encoder

    @property
    def _native(self) -> _native.TextEncoder:
        encoder: _native.TextEncoder = vars(self)["_encoder"]
        return encoder

    def encode(self, label: str) -> dict[str, NDArray[np.int64] | int]:
        """Return a row for each encoding, such as "label_ctc", and the label's "length"."""
        return self._native.encode(label)

    def decode(self, ids: ArrayLike, encoding: Encoding | None = None) -> str:
        """Return the text of one row of ids. `encoding` is by default the first of `encodings`.

        Repeated ids are not merged, so collapse a CTC network's output before decoding it.
        """
        return self._native.decode(np.asarray(ids).tolist(), encoding)

    def num_classes(self, encoding: Encoding | None = None) -> int:
        """Return the number of output classes that a model needs for an encoding.

        `encoding` is by default the first of `encodings`.
        """
        return self._native.num_classes(encoding)

    def _settings(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(TextEncoder, **self._settings()), ()

    def __repr__(self) -> str:
        settings = self._settings()
        entries = settings.pop("dictionary")
        dictionary = f"<{len(entries)} entries>" if entries else "None"
        others = (f"{name}={value!r}" for name, value in settings.items())
        return f"TextEncoder({', '.join([dictionary, *others])})"
