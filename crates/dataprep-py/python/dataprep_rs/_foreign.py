"""Converts other libraries' arrays, such as PyTorch tensors, to and from NumPy."""

from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Tensors with fewer elements are stacked by PyTorch. For larger ones the copy dominates, and the
# cost of converting each to NumPy no longer matters.
_SMALL_TENSOR = 2**15


def as_numpy(array: Any) -> NDArray[Any]:
    """Return a plain NumPy array of the same elements, which must be on the CPU."""
    if isinstance(array, np.ndarray):
        if hasattr(array, "mask"):
            raise TypeError("its mask would be lost")
        return np.asarray(array)
    if "bfloat16" in str(getattr(array, "dtype", "")):
        raise TypeError("NumPy has no bfloat16")
    # A PyTorch tensor may be lazily negated, which DLPack ignores, so its own `numpy()` is used.
    is_pytorch = hasattr(array, "resolve_neg")
    try:
        plain: NDArray[Any] = array.numpy() if is_pytorch else np.from_dlpack(array)
    except (BufferError, RuntimeError, TypeError):
        if not hasattr(array, "detach"):
            raise
        array = array.detach()  # A tensor that requires grad cannot be converted.
        plain = array.resolve_conj().resolve_neg().numpy() if is_pytorch else np.from_dlpack(array)
    return plain


def bfloat16_bits(array: Any) -> NDArray[np.uint16] | None:
    """Return the raw bits of a `bfloat16` array from any library, or None for another dtype."""
    if "bfloat16" not in str(getattr(array, "dtype", "")):
        return None
    torch = import_module("torch")
    tensor = array if isinstance(array, torch.Tensor) else torch.from_dlpack(array)
    return as_numpy(tensor.detach().resolve_neg().view(torch.int16)).view(np.uint16)


def as_torch(array: NDArray[Any], is_bfloat16: bool) -> Any:
    """Return a tensor over the memory of `array`, which may hold the bits of `bfloat16`."""
    torch = import_module("torch")
    if is_bfloat16:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def stack_tensors(tensors: tuple[Any, ...], as_tensor: bool) -> Any:
    """Stack PyTorch tensors of one dtype. Return None if they are large or cannot be stacked."""
    try:
        if tensors[0].numel() >= _SMALL_TENSOR:
            return None
        batch = import_module("torch").stack(tensors).contiguous()
        bits = bfloat16_bits(batch) if as_tensor else None
        array = as_numpy(batch) if bits is None else bits
    except (RuntimeError, TypeError):
        return None
    return as_torch(array, bits is not None) if as_tensor else array
