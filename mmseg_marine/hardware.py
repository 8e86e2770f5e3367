"""What this machine is fast at."""

import sys
from pathlib import Path

import torch

from .errors import require


def has_fast_bfloat16(device_type: str) -> bool:
    """True only with instructions for it. Emulated bfloat16 is slower than float32."""
    if device_type == "cuda":
        return torch.cuda.get_device_capability()[0] >= 8
    probe = getattr(torch.cpu, "_is_avx512_bf16_supported", None)
    return device_type == "cpu" and probe is not None and probe()


def peak_memory_mb() -> float:
    """This process's peak so far: on the GPU if it has used one, else resident."""
    if torch.cuda.is_initialized():
        return torch.cuda.max_memory_allocated() / 1e6
    if sys.platform == "linux":  # getrusage would start from the peak of the parent process.
        return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return require("psutil", "Measuring memory").Process().memory_info().peak_wset / 1e6
