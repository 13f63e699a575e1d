"""Checks a GPU kernel on your arrays, with or without a GPU."""

from __future__ import annotations

import inspect
from typing import Any

from ._arrays import Allocations
from ._kernels import prepare_launch
from ._launch import Shape
from ._run import ExecutableNotFoundError, Run

__all__ = ["ExecutableNotFoundError", "Run", "check"]


def _callers_names() -> dict[int, str]:
    """By the id of what each stands for. The nearest caller's name wins."""
    names: dict[int, str] = {}
    frame = inspect.currentframe()
    while frame is not None:
        if frame.f_globals is not globals():
            for name, value in [*frame.f_locals.items(), *frame.f_globals.items()]:
                if isinstance(name, str) and not name.startswith("_"):
                    names.setdefault(id(value), name)
        frame = frame.f_back
    return names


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
    allocations = Allocations(_callers_names())
    launch = prepare_launch(kernel, grid, block, args, shared=shared, name=name, constants=constants)
    options = ["--engine", engine] + ([] if timeout is None else ["--timeout", str(timeout)])
    return Run(launch, allocations, options)
