"""Float32 arithmetic on weights that stay in the half precision of their files, and so in half the memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

import torch
from accelerate import init_empty_weights
from torch.utils._pytree import tree_map_only

HALVES = {torch.bfloat16: "BF16", torch.float16: "F16"}  # as safetensors calls them
MOST_WIDENED = 1 << 22  # weights at once


@contextmanager
def true_float32() -> Iterator[None]:
    """Turn off TF32 and its like for the moment. NVIDIA's containers turn it on, and it moves scores."""
    backends = torch.backends
    switches = [backends.cuda.matmul, backends.cudnn.conv, backends.mkldnn.matmul, backends.mkldnn.conv]
    before = [switch.fp32_precision for switch in switches]
    try:
        for switch in switches:
            switch.fp32_precision = "ieee"
        yield
    finally:
        for switch, precision in zip(switches, before, strict=True):
            switch.fp32_precision = precision


class Stored(torch.Tensor):
    """To the model a float32 tensor, whose values are held in half precision and widened for each use."""

    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, held: torch.Tensor) -> Stored:
        self = cls._make_wrapper_subclass(
            cls, held.shape, held.stride(), dtype=torch.float32, device=held.device
        )
        self.held = held
        return self

    @classmethod
    def __torch_dispatch__(cls, func: Any, types: Any, args: tuple = (), kwargs: Any = None) -> Any:
        name, kwargs = func.overloadpacket.__name__, kwargs or {}
        if isinstance(args[0], cls) and (name in ("detach", "slice", "select") or name.endswith("_")):
            return cls(func(args[0].held, *args[1:], **kwargs))
        if name == "embedding":
            return func(args[0].held, *args[1:], **kwargs).float()
        if name == "linear" and len(args) == 2 and isinstance(args[1], cls):
            pieces = args[1].held.split(MOST_WIDENED // args[1].shape[1])
            wide = torch.empty_like(pieces[0], dtype=torch.float32)  # reused, as fresh memory is slow
            return torch.cat([func(args[0], wide[: len(piece)].copy_(piece)) for piece in pieces], -1)
        args, kwargs = tree_map_only(cls, lambda x: x.held.float(), (args, kwargs))
        return func(*args, **kwargs)


@torch.inference_mode()
def widen(model: Any) -> dict[str, torch.Tensor]:
    """Make `model` compute as if it had been loaded in float32. Returns the tensors that undo it."""
    tensors = chain(
        model.named_parameters(remove_duplicate=False), model.named_buffers(remove_duplicate=False)
    )
    narrow = {name: x for name, x in tensors if x.dtype in HALVES}
    # Constants that are in no file, such as Gemma's embedding scale, were rounded when the model was built.
    if constants := narrow.keys() - model.state_dict().keys():
        with init_empty_weights(include_buffers=False):
            exact = type(model)(model.config)
        install(model, {name: exact.get_buffer(name).to(narrow[name].device) for name in constants})
    for name in narrow.keys() - constants:
        x = narrow[name].detach()
        # An offloaded weight is a placeholder, to whose dtype accelerate converts what it fetches.
        wide = Stored(x) if x.ndim > 1 and not x.is_meta else x.float()
        is_weight = isinstance(narrow[name], torch.nn.Parameter)
        install(model, {name: torch.nn.Parameter(wide, requires_grad=False) if is_weight else wide})
    return narrow


def install(model: Any, tensors: dict[str, torch.Tensor]) -> None:
    for name, tensor in tensors.items():
        owner, _, attribute = name.rpartition(".")
        setattr(model.get_submodule(owner), attribute, tensor)
