"""A GPU for computers that have none. The fixtures `cuda` and `mps` put one in place.

Its tensors are the CPU's, with a mark on their storage, so whole runs work on it. It refuses what a GPU
refuses, and records each moment at which the program would wait for one. Like torch's modes, which it is made
of, it exists only in the thread that entered it.
"""

import sys
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from asymmetry.engine.core import device as devices
from asymmetry.engine.core import lazy

CPU, MEMORY = torch.device("cpu"), 8 * 2**30
PLAIN = (Tensor, torch.nn.Parameter)
INDEXING = {"index", "index_put", "index_put_", "_index_put_impl_"}
SIZED_BY_VALUES = {"nonzero", "masked_select", "bincount", "_unique2", "unique_dim", "unique_consecutive"}
READING = {"_local_scalar_dense", "equal", "allclose"}
NO_SCALARS = {"cat", "stack", "gather", "index_select", "index_copy", "scatter", "mm", "bmm", "dot", "mv"}
CHANNELS_LAST_BREAKS = {"convolution", "native_batch_norm"}
FROM_DATA = (torch.tensor, torch.as_tensor, torch.asarray, Tensor.new_tensor)


class DeviceFault(BaseException):
    """What a real GPU would refuse. No handler of the product's can swallow it."""


def is_marked(value):
    return type(value) in PLAIN and getattr(value.untyped_storage(), "on_gpu", False)


def tensors_in(value):
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, list | tuple):
        for each in value:
            yield from tensors_in(each)


class StandIn:
    def __init__(self, name):
        self.name, self.device = name, torch.device(name, 0)
        self.waits = []
        """What would have made the program wait for the device, and where."""
        self.operations = set()
        """Those that have run on it."""
        self.tamper = lambda name, outcome: outcome
        """Is given each of those operations' name and outcome. A test may make it raise, or miscalculate."""
        self.makes_on_gpu = False
        """Where an operation with no operand puts its outcome. Inside torch, all tensors say "cpu"."""

    @contextmanager
    def in_place(self):
        with ExitStack() as stack:
            patch = stack.enter_context(pytest.MonkeyPatch.context())
            for owner, name, value in self._disguises():
                patch.setattr(owner, name, value)
            for flags in (torch.backends.cudnn, torch.backends.cuda.matmul):
                stack.callback(setattr, flags, "allow_tf32", flags.allow_tf32)
            stack.enter_context(_Operations(self))
            stack.enter_context(_Calls(self))
            yield self

    def wait(self, reason):
        frame = sys._getframe()
        while frame.f_back and not frame.f_globals.get("__name__", "").startswith("asymmetry"):
            frame = frame.f_back
        self.waits.append(f"{reason} in {frame.f_globals.get('__name__')}:{frame.f_lineno}")

    def _disguises(self):
        card = SimpleNamespace(name="Stand-in", total_memory=MEMORY, uuid="stand-in")
        yield from ((owner, "Generator", _Generator) for owner in (lazy.torch, torch))
        yield devices, "_passed", set()
        yield torch.cuda, "is_available", lambda: self.name == "cuda" and _asked_by_us()
        yield torch.backends.mps, "is_available", lambda: self.name == "mps" and _asked_by_us()
        yield torch.cuda, "current_device", lambda: 0
        yield torch.cuda, "get_device_properties", lambda *_: card
        yield torch.cuda, "mem_get_info", lambda: (MEMORY, MEMORY)
        yield torch.mps, "recommended_max_memory", lambda: MEMORY
        yield torch.mps, "current_allocated_memory", lambda: 0
        yield from ((torch.cuda, name, lambda: 0) for name in ("memory_reserved", "memory_allocated"))


def _asked_by_us():
    """A library that heard of a GPU would go on to call its driver."""
    return sys._getframe(2).f_globals.get("__name__", "").startswith(("asymmetry", "tests"))


class _Generator(torch.Generator):
    def __new__(cls, device="cpu"):
        generator = super().__new__(cls)
        generator.on_gpu = torch.device(device).type != "cpu"
        return generator

    def __init__(self, device="cpu"):
        pass


class _Move(torch.autograd.Function):
    @staticmethod
    def forward(context, x, on_gpu):
        context.on_gpu, moved = on_gpu, x.clone()
        moved.untyped_storage().on_gpu = on_gpu
        return moved

    @staticmethod
    def backward(context, gradient):
        return _Move.apply(gradient, not context.on_gpu), None


class _Calls(TorchFunctionMode):
    """Answers for a tensor's device, and carries out what names one."""

    def __init__(self, gpu):
        super().__init__()
        self._gpu = gpu

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), getattr(function, "__name__", "")
        if types and not set(types) <= set(PLAIN):  # An exporter's make-believe tensors.
            return function(*args, **kwargs)
        if name == "__get__":
            return self._property(function, args[0])
        if name in ("to", "cpu", "cuda", "type_as"):
            return self._converted(name, *args, **kwargs)
        if name in ("_parse_to", "device"):
            return function(*args, **kwargs)
        on_gpu = any(map(is_marked, tensors_in((args, tuple(kwargs.values())))))
        if on_gpu and name in ("numpy", "__array__"):
            raise DeviceFault("NumPy cannot read a tensor on the GPU")
        if on_gpu and name == "tolist":
            self._gpu.wait("a download")
        target = kwargs.get("device")
        if is_named := target is not None and torch.device(target).type != "meta":
            on_gpu, kwargs["device"] = self._is_gpu(target), CPU
        if (generator := kwargs.get("generator")) and getattr(generator, "on_gpu", False) != on_gpu:
            raise DeviceFault(f"{name} is given a generator of another device")
        if function in FROM_DATA:
            return self._placed(function(*args, **kwargs), on_gpu)
        if name in ("__getitem__", "__setitem__") and is_marked(args[0]):
            index = args[1] if isinstance(args[1], tuple) else (args[1],)
            if any(isinstance(each, list | np.ndarray) for each in index):
                self._gpu.wait("an upload")
        self._gpu.makes_on_gpu = on_gpu
        try:
            outcome = function(*args, **kwargs)
        finally:
            self._gpu.makes_on_gpu = False
        if (is_named or name == "__deepcopy__") and type(outcome) in PLAIN:
            outcome.untyped_storage().on_gpu = on_gpu
        return outcome

    def _property(self, getter, x):
        answers = {"device": self._gpu.device, "is_cpu": False, f"is_{self._gpu.name}": True}
        name = getattr(getter.__self__, "__name__", "")
        return answers[name] if name in answers and is_marked(x) else getter(x)

    def _converted(self, name, x, *args, copy=False, **kwargs):
        if name in ("cpu", "cuda"):
            return self._placed(x, self._is_gpu(name))
        if args and isinstance(args[0], Tensor):
            return self._placed(x.to(args[0].dtype, copy=copy), is_marked(args[0]))
        target, dtype, is_lazy, layout = torch._C._nn._parse_to(*args, **kwargs)
        if target is not None and target.type == "meta":
            return x.to(*args, **kwargs)
        on_gpu = is_marked(x) if target is None else self._is_gpu(target)
        x = x.to(dtype or x.dtype, copy=copy, memory_format=layout or torch.preserve_format)
        return self._placed(x, on_gpu, waits=not is_lazy)

    def _placed(self, x, on_gpu, waits=True):
        if is_marked(x) == on_gpu:
            return x
        if waits:
            self._gpu.wait("an upload" if on_gpu else "a download")
        if on_gpu and self._gpu.name == "mps" and x.dtype == torch.float64:
            raise DeviceFault("MPS has no float64")
        return self._gpu.tamper("upload" if on_gpu else "download", _Move.apply(x, on_gpu))

    def _is_gpu(self, target):
        if (kind := torch.device(target).type) not in ("cpu", self._gpu.name):
            raise DeviceFault(f"this computer has no {kind}")
        return kind != "cpu"


class _Operations(TorchDispatchMode):
    """Passes the mark on from operands to outcomes, backward too, and refuses a mix."""

    def __init__(self, gpu):
        super().__init__()
        self._gpu = gpu

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        with torch._C.DisableTorchFunction():
            return self._run(operation, args, kwargs or {})

    def _run(self, operation, args, kwargs):
        gpu, name = self._gpu, operation.overloadpacket.__name__
        operands = list(tensors_in((args, tuple(kwargs.values()))))
        if not (any(map(is_marked, operands)) if operands else gpu.makes_on_gpu):
            return operation(*args, **kwargs)
        self._check(name, args, operands)
        outcome = gpu.tamper(name, operation(*args, **kwargs))
        gpu.operations.add(operation)
        if not operation._schema.is_mutable:
            for each in tensors_in(outcome):
                if gpu.name == "mps" and each.dtype == torch.float64:
                    raise DeviceFault(f"{name} gives float64, which MPS lacks")
                each.untyped_storage().on_gpu = True
        return outcome

    def _check(self, name, args, operands):
        gpu, strangers = self._gpu, [each for each in operands if not is_marked(each)]
        if name in INDEXING:
            indices = list(tensors_in(args[1]))
            if not is_marked(args[0]):
                raise DeviceFault("a tensor on the CPU is indexed with, or given, one on the GPU")
            if any(each.dtype == torch.bool or not is_marked(each) for each in indices):
                gpu.wait("an index that is a mask, or on the CPU")
            strangers = [each for each in tensors_in(args[2:]) if not is_marked(each)]
        if name in READING or name in SIZED_BY_VALUES or (name == "repeat_interleave" and len(args) == 1):
            gpu.wait(name)
        if name in ("copy_", "set_"):
            if any(each.ndim for each in strangers):
                gpu.wait("a copy")
        elif any(each.ndim or name in NO_SCALARS for each in strangers) or (
            name.endswith("_") and type(args[0]) in PLAIN and not is_marked(args[0])
        ):
            raise DeviceFault(f"{name} mixes tensors of the GPU and the CPU")
        if gpu.name == "mps" and name in CHANNELS_LAST_BREAKS and any(map(_has_channels_last, operands)):
            raise DeviceFault(f"{name} is unsafe on MPS with channels last")


def _has_channels_last(x):
    return x.ndim == 4 and not x.is_contiguous() and x.is_contiguous(memory_format=torch.channels_last)
