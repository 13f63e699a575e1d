"""Triton's kernels."""

from __future__ import annotations

import inspect
import re
from collections.abc import Mapping, Sequence
from typing import Any

from ._arrays import Array
from ._launch import Launch, Value, as_shape, as_value

# For a later GPU, a matrix product takes instructions that cannot be checked.
_CAPABILITY = 80
_ALIGNMENT_BYTES = 16


def _type_of(value: Value, name: str) -> str:
    if isinstance(value, Array):
        if "bfloat16" in str(value.source.dtype if hasattr(value.source, "dtype") else ""):
            return "*bf16"
        kind = {"f": "fp", "i": "i", "u": "u", "b": "u"}.get(value.dtype.kind)
        if kind is None:
            raise TypeError(f"`{name}` is an array of {value.dtype}, which Triton has no type for")
        return "*u1" if value.dtype.kind == "b" else f"*{kind}{8 * value.dtype.itemsize}"
    if isinstance(value, list):
        raise TypeError(f"`{name}` is a tuple, which only a constant can be here")
    if isinstance(value, float):
        return "fp32"
    return "i32" if -(2**31) <= value < 2**31 else "i64"


def _unwrapped(kernel: Any, args: Sequence[Any], keywords: dict[str, Any]) -> Any:
    """Takes the first configuration of @triton.autotune that the keywords leave open, and any heuristics."""
    while not hasattr(kernel, "params"):
        if not hasattr(kernel, "fn"):
            raise TypeError(f"a {type(kernel).__name__} is no function under @triton.jit")
        for name, value in kernel.configs[0].all_kwargs().items() if hasattr(kernel, "configs") else []:
            keywords.setdefault(name, value)
        for name, heuristic in getattr(kernel, "values", {}).items():
            keywords[name] = heuristic({**dict(zip(kernel.arg_names, args)), **keywords})
        kernel = kernel.fn
    return kernel


def triton_launch(kernel: Any, grid: Any, args: Sequence[Any], constants: Mapping[str, Any]) -> Launch:
    import triton
    from triton.backends.compiler import GPUTarget
    from triton.compiler import ASTSource

    keywords = dict(constants)
    kernel = _unwrapped(kernel, args, keywords)
    settings = ("num_warps", "num_stages", "num_ctas", "maxnreg", "enable_fp_fusion", "ir_override")
    options = {name: keywords[name] for name in settings if name in keywords}
    bound = inspect.signature(kernel.fn).bind(
        *args,
        **{
            name: value for name, value in keywords.items() if name not in options or name in kernel.arg_names
        },
    )
    bound.apply_defaults()

    signature, fixed, hints, values = {}, {}, {}, {}
    for place, parameter in enumerate(kernel.params):
        name, argument = parameter.name, bound.arguments[parameter.name]
        value = 0 if parameter.is_constexpr else as_value(argument, f"`{name}`")
        # As a real launch does, so that the code is the same.
        is_special = not parameter.do_not_specialize
        if (
            parameter.is_constexpr
            or argument is None
            or (is_special and isinstance(value, int) and value == 1)
        ):
            signature[name], fixed[name] = "constexpr", argument
            continue
        signature[name], values[name] = parameter.annotation_type or _type_of(value, name), value
        if signature[name].startswith("fp") and isinstance(value, int):
            values[name] = float(value)
        number = value.offset_bytes if isinstance(value, Array) else values[name]
        if is_special and isinstance(number, int) and number % _ALIGNMENT_BYTES == 0:
            hints[place,] = [["tt.divisibility", _ALIGNMENT_BYTES]]

    source = ASTSource(kernel, signature, fixed, hints)
    compiled = triton.compile(source, target=GPUTarget("cuda", _CAPABILITY, 32), options=options)
    ptx, facts = compiled.asm["ptx"], compiled.metadata
    # Triton adds parameters for scratch memory of its own, which only tensor descriptors and profiling use.
    unused = len(set(re.findall(rf"\b{facts.name}_param_\d+", ptx))) - len(values)
    return Launch(
        "kernel.ptx",
        ptx,
        facts.name,
        as_shape(grid(bound.arguments) if callable(grid) else grid, "grid"),
        [32 * facts.num_warps],
        [*values.values(), *[0] * unused],
        facts.shared,
        [*values, *[""] * unused],
    )
