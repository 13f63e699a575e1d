"""Checks a GPU kernel on your arrays, with or without a GPU."""

from __future__ import annotations

import inspect
from typing import Any

from ._arrays import Allocations
from ._kernels import prepare_launch
from ._launch import Shape
from ._run import ExecutableNotFoundError, Run

__all__ = ["ExecutableNotFoundError", "Run", "check"]


def check(
    kernel: Any,
    grid: Shape | Any,
    block: Shape | None,
    *args: Any,
    shared: int = 0,
    name: str | None = None,
    engine: str = "auto",
    timeout: float | None = None,
    **constants: Any,
) -> Run:
    """Runs one launch, and leaves what it wrote in the arrays.

    `kernel` is CUDA C++ text, with `name` if it holds several kernels, a CuPy RawKernel, or a Numba or Triton
    kernel. For Triton, `block` is None, and constants and `num_warps` are keywords. `shared` is the bytes of
    dynamic shared memory.

    Raises TypeError or ValueError for arguments that do not fit the kernel, and ExecutableNotFoundError.
    """
    frame = inspect.currentframe()
    caller = frame.f_back if frame else None
    allocations = Allocations({**caller.f_globals, **caller.f_locals} if caller else {})
    launch = prepare_launch(kernel, grid, block, args, shared=shared, name=name, constants=constants)
    options = ["--engine", engine] + ([] if timeout is None else ["--timeout", str(timeout)])
    return Run(launch, allocations, options)
