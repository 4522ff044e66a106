"""Quicker routes to the same float32 arithmetic on a CPU."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import reduce
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

from .precision import MOST_WIDENED

# Beyond this many inputs, oneDNN may choose a kernel that is three times slower.
MOST_INPUTS = 1536
# A convolution lays its weights out anew each time, which fewer tokens do not repay.
FEWEST_TOKENS = 160


class _Gelu(torch.nn.Module):
    """x (1 + tanh u) / 2 = x sigmoid(2u), with one new tensor where NewGELUActivation makes eight."""

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        scale = math.sqrt(8 / math.pi)
        return (x * x).mul_(0.044715 * scale).add_(scale).mul_(x).sigmoid_().mul_(x)


def _convolution(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None) -> torch.Tensor:
    """The product as a 1x1 convolution, which is oneDNN's fastest kernel for many tokens."""
    image, filters = x[None, :, None].permute(0, 3, 1, 2), weight[:, None, None].permute(0, 3, 1, 2)
    return torch.mkldnn_convolution(image, filters, bias, (0, 0), (1, 1), (1, 1), 1)[0, :, :, 0].T


def _product(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None) -> torch.Tensor:
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")


def _linear(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
    """x @ weight.T + bias through oneDNN, which is faster than MKL, on a piece of the weights at a time."""
    tokens, step, kernel = x.flatten(0, -2), x.shape[-1], _product
    if len(tokens) >= FEWEST_TOKENS:
        step, kernel = math.ceil(step / math.ceil(step / MOST_INPUTS)), _convolution
    parts, height = [part.contiguous() for part in tokens.split(step, 1)], MOST_WIDENED // step

    def piece(rows: slice, i: int) -> torch.Tensor:
        offset = None if i or bias is None else bias[rows]
        return kernel(parts[i], weight[rows, i * step : (i + 1) * step].contiguous(), offset)

    bands = [slice(top, top + height) for top in range(0, len(weight), height)]
    sums = [reduce(torch.Tensor.add_, (piece(rows, i) for i in range(len(parts)))) for rows in bands]
    whole = torch.cat(sums, 1) if len(sums) > 1 else sums[0]
    return whole.reshape(*x.shape[:-1], len(weight))


class _Products(TorchFunctionMode):
    def __torch_function__(self, func: Callable, types: Any, args: tuple = (), kwargs: Any = None) -> Any:
        if func is torch.nn.functional.linear and not kwargs and args[0].ndim > 1 and args[0].numel():
            return _linear(*args)
        if func is torch.addmm and not kwargs and args[0].ndim == 1:
            return _linear(args[1], args[2].T, args[0])
        return func(*args, **(kwargs or {}))


def _applies(model: Any) -> bool:
    x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX") and torch.backends.mkldnn.is_available()
    return x86 and model.device.type == "cpu"


def quick_products(model: Any) -> AbstractContextManager:
    """While it is open, linear layers take the quicker route.

    The output layer stays outside: its sums are large, and this route would triple their rounding error.
    """
    return _Products() if _applies(model) and model.dtype == torch.float32 else nullcontext()


def prepare(model: Any) -> None:
    """Swap in the quicker activation, and lay transposed weights out as `_linear` reads them."""
    if not _applies(model):
        return
    # After freeing a block this large, glibc reuses smaller ones instead of faulting in fresh pages.
    torch.empty(31 << 20, dtype=torch.uint8)
    for name, module in list(model.named_modules()):
        if type(module) is NewGELUActivation:
            model.set_submodule(name, _Gelu())
    if transposed := {module.weight for module in model.modules() if type(module) is Conv1D}:
        # All are copied: one left in the mapped file would keep the others' originals in memory too.
        for weight in model.parameters():
            weight.data = weight.data.T.contiguous().T if weight in transposed else weight.data.clone()
