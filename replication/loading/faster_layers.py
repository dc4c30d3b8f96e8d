"""Putting faster layers with the same arithmetic into a PyTorch model."""

from functools import partial
from typing import Any

import torch


def _linear(weight: Any, bias: Any, x: Any) -> Any:
    if x.requires_grad or not x.numel():  # oneDNN's has no gradient
        return torch.nn.functional.linear(x, weight, bias)
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")


def speed_up(model: Any) -> Any:
    """Change a model in place, once it is on its device, and return it.

    On x86 PyTorch gives float32 products to Intel's MKL, which runs at half speed on AMD's
    processors. They go to oneDNN instead, which PyTorch also carries.
    """
    model.requires_grad_(False)
    has_both = torch.backends.mkl.is_available() and torch.backends.mkldnn.is_available()
    uses_mkl = has_both and (model.device.type, model.dtype) == ("cpu", torch.float32)
    for module in list(model.modules()):
        for name, child in module.named_children():
            if type(child).__name__ == "NewGELUActivation":  # the same, in one pass for eight
                setattr(module, name, torch.nn.GELU("tanh"))
        if uses_mkl and type(module) is torch.nn.Linear:
            module.forward = partial(_linear, module.weight, module.bias)
        elif uses_mkl and type(module).__name__ == "Conv1D":  # GPT-2's linear layer, transposed
            module.forward = partial(_linear, module.weight.T, module.bias)
    return model
