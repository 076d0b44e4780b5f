"""Detects PyTorch's process group, Accelerate and Lightning, without importing any of them."""

import sys
from types import FrameType


def process_group() -> tuple[int, int] | None:
    """Return the rank and the world size of PyTorch's process group, without importing PyTorch."""
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    return None


def is_sharded_by(caller: FrameType, batch_sampler: object) -> bool:
    """Return whether `caller` is Accelerate's wrapper that splits `batch_sampler` among ranks."""
    wrapper = caller.f_locals.get("self")
    is_wrapper = getattr(wrapper, "__dict__", {}).get("batch_sampler") is batch_sampler
    return is_wrapper and getattr(wrapper, "num_processes", 1) > 1


def is_lightning(caller: FrameType) -> bool:
    """Return whether `caller` is part of Lightning."""
    return str(caller.f_globals.get("__name__")).startswith(("lightning", "pytorch_lightning"))
