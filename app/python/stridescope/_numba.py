"""Numba's kernels."""

from __future__ import annotations

import inspect
import re
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any
from unittest import mock

from ._arrays import Array
from ._launch import Launch, Value, as_value

_CAPABILITY = (7, 5)


def _type_of(argument: Any, value: Value) -> Any:
    import numba

    if not isinstance(value, Array):
        return numba.typeof(argument)
    layout = "C" if value.is_dense(value.axes) else "F" if value.is_dense(value.axes[::-1]) else "A"
    return numba.types.Array(numba.from_dtype(value.dtype), len(value.shape), layout)


def _spread(name: str, value: Value) -> list[tuple[str, Value]]:
    """As the compiled kernel takes it."""
    if isinstance(value, list):
        return [part for n, member in enumerate(value) for part in _spread(f"{name}[{n}]", member)]
    if not isinstance(value, Array):
        return [(name, value)]
    head: list[tuple[str, Value]] = [
        ("", 0),
        ("", 0),
        (f"{name}.size", value.size),
        ("", value.dtype.itemsize),
    ]
    return [
        *head,
        (name, value),
        *((f"{name}.shape[{n}]", count) for n, count in enumerate(value.shape)),
        *((f"{name}.strides[{n}]", step) for n, step in enumerate(value.strides)),
    ]


def _with_own_names(ptx: str, function: Any, kernel: str) -> str:
    """Numba mangles the kernel's name, and numbers its shared arrays in their order."""
    entry = re.findall(r"\.entry\s+([\w$]+)", ptx)[0]
    ptx = ptx.replace(entry, kernel)
    numbered = sorted(set(re.findall(r"_cudapy_smem_(\d+)", ptx)), key=int)
    try:
        declared = re.findall(r"(\w+)\s*=\s*(?:\w+\.)*shared\.array\(", inspect.getsource(function), re.ASCII)
    except OSError:
        return ptx
    for number, name in (
        zip(numbered, declared) if len(numbered) == len(set(declared)) == len(declared) else []
    ):
        ptx = re.sub(rf"_cudapy_smem_{number}\b", f"{kernel}_$_{name}", ptx)
    return ptx


def numba_launch(kernel: Any, grid: list[int], block: list[int], args: Sequence[Any], shared: int) -> Launch:
    import numba
    from numba import cuda

    function = kernel.py_func
    bound = inspect.signature(function).bind(*args)
    bound.apply_defaults()
    values = {name: as_value(argument, f"`{name}`") for name, argument in bound.arguments.items()}
    types = [_type_of(bound.arguments[name], value) for name, value in values.items()]
    # A device function asks the GPU what to be compiled for, even under compile_ptx.
    device = SimpleNamespace(compute_capability=_CAPABILITY)
    with mock.patch.object(cuda.dispatcher, "get_current_device", lambda: device, create=True):
        ptx, _ = cuda.compile_ptx(
            function,
            numba.types.void(*types),
            lineinfo=True,
            fastmath=kernel.targetoptions.get("fastmath", False),
            cc=_CAPABILITY,
        )
    name = function.__name__ if re.fullmatch(r"[A-Za-z]\w*", function.__name__, re.ASCII) else "kernel"
    parts = [part for parameter, value in values.items() for part in _spread(parameter, value)]
    return Launch(
        "kernel.ptx",
        _with_own_names(ptx, function, name),
        name,
        grid,
        block,
        [value for _, value in parts],
        shared,
        [parameter for parameter, _ in parts],
    )
