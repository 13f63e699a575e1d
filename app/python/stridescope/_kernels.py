"""Tells what kind a kernel is, and takes those of CUDA C++."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ._launch import Launch, Shape, as_shape, as_value
from ._numba import numba_launch
from ._triton import triton_launch


def _only_kernel_in(code: str) -> str:
    plain = re.sub(r"//[^\n]*|/\*.*?\*/", " ", code, flags=re.DOTALL)
    names = sorted(set(re.findall(r"__global__[^;{]*?\b(?!__\w+__)(\w+)\s*\(", plain)))
    if len(names) != 1:
        found = f"the kernels {', '.join(names)}: pick one with name=" if names else "no __global__ function"
        raise ValueError(f"the text has {found}")
    return str(names[0])


def prepare_launch(
    kernel: Any,
    grid: Any,
    block: Shape | None,
    args: Sequence[Any],
    *,
    shared: int,
    name: str | None,
    constants: Mapping[str, Any],
) -> Launch:
    # By their names, so that neither library is imported for the other's kernels.
    library = type(kernel).__module__.partition(".")[0]
    if library == "triton":
        if block is not None:
            raise TypeError("Triton chooses the block itself: give None, and num_warps= to change it")
        return triton_launch(kernel, grid, args, constants)
    if constants:
        raise TypeError(f"only a Triton kernel takes the keyword `{next(iter(constants))}`")
    sides = as_shape(grid, "grid"), as_shape(block, "block")
    if library.startswith("numba") and hasattr(kernel, "py_func"):
        return numba_launch(kernel, *sides, args, shared)
    options = []
    if library == "cupy" and hasattr(kernel, "code"):
        options = [f"--nvcc-flag={option}" for option in kernel.options]
        kernel, name = kernel.code, kernel.name
    if not isinstance(kernel, str):
        raise TypeError(
            "the kernel must be CUDA C++ text, a cupy.RawKernel, or a function under @numba.cuda.jit or "
            f"@triton.jit, and is a {type(kernel).__name__}"
        )
    values = [as_value(argument, f"argument {place}") for place, argument in enumerate(args, 1)]
    return Launch(
        "kernel.cu", kernel, name or _only_kernel_in(kernel), *sides, values, shared, options=options
    )
