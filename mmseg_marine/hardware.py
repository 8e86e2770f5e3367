"""What this machine is fast at."""

import torch


def has_fast_bfloat16(device_type: str) -> bool:
    """True only with instructions for it. Emulated bfloat16 is slower than float32."""
    if device_type == "cuda":
        return torch.cuda.get_device_capability()[0] >= 8
    probe = getattr(torch.cpu, "_is_avx512_bf16_supported", None)
    return device_type == "cpu" and probe is not None and probe()
