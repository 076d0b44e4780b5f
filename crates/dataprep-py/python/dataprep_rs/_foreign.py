"""Reading the arrays of other libraries."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def as_numpy(array: Any) -> NDArray[Any]:
    """Return a plain NumPy array of the same elements, which must be on the CPU."""
    if isinstance(array, np.ndarray):
        if hasattr(array, "mask"):
            raise TypeError("its mask would be lost")
        return np.asarray(array)
    # PyTorch may hold a negation back, and does not say so through DLPack.
    is_pytorch = hasattr(array, "resolve_neg")
    try:
        plain: NDArray[Any] = array.numpy() if is_pytorch else np.from_dlpack(array)
    except (BufferError, RuntimeError, TypeError):
        if "bfloat16" in str(getattr(array, "dtype", "")):
            raise TypeError("NumPy has no bfloat16") from None
        if not hasattr(array, "detach"):
            raise
        array = array.detach()  # Its gradient is no part of its elements.
        plain = array.resolve_conj().resolve_neg().numpy() if is_pytorch else np.from_dlpack(array)
    return plain
