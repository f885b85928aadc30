"""Settings that follow from the machine, so that users need no flag."""

import torch


def best_precision(accelerator: object) -> str:
    """bf16 where the hardware multiplies in it; where it is only emulated it is far slower."""
    if accelerator != "cpu" and torch.cuda.is_available():
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
    return "bf16-mixed" if is_native else "32-true"
