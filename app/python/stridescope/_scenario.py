"""Writes a launch down as a scenario."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator
from pathlib import Path

from ._arrays import Allocation, Allocations, Array
from ._launch import Launch, Value, with_cells_saved

FILE_NAME = "launch.toml"
_MOST_VIEW_AXES = 6
_SHARED_WITHOUT_OPT_IN_BYTES = 48 * 1024


def _arrays_in(value: Value) -> Iterator[Array]:
    if isinstance(value, list):
        for member in value:
            yield from _arrays_in(member)
    elif isinstance(value, Array) and value.size > 0:
        yield value


def _type_of(allocation: Allocation) -> str | int:
    dtype = allocation.dtype
    if dtype.kind in "biuf" and dtype.itemsize <= 8:
        return dtype.name
    return {"complex64": "float2", "complex128": "double2"}.get(dtype.name, dtype.itemsize)


def _formula(value: Value, allocations: Allocations) -> object:
    if isinstance(value, list):
        return [_formula(member, allocations) for member in value]
    if isinstance(value, Array):
        if value.size == 0:
            return 0
        allocation = allocations.holding(value)
        offset_bytes = value.address - allocation.start
        return f"{allocation.name} + {offset_bytes}" if offset_bytes else allocation.name
    if isinstance(value, float):
        return (
            repr(value)
            if math.isfinite(value)
            else f"{0.0 if math.isnan(value) else math.copysign(1, value)} / 0.0"
        )
    if not -(2**63) <= value < 2**64:
        raise ValueError(f"{value} does not fit into 64 bits")
    # A formula's numbers are signed, and the lowest is no literal.
    signed = value - 2**64 if value >= 2**63 else value
    return signed if signed > -(2**63) else f"{signed + 1} - 1"


def _view(place: int, array: Array) -> str:
    axes = array.axes
    if len(axes) > _MOST_VIEW_AXES:
        raise ValueError(f"argument {place} has {len(axes)} axes, and a view may have {_MOST_VIEW_AXES}")
    # Bytes that are stepped by byte_strides would be taken for pixels.
    unit = "strides" if array.dtype.itemsize == 1 else "byte_strides"
    extents = "".join(f"[{count}]" for count, _ in axes)
    return f"${place}{extents} {unit} {', '.join(str(step) for _, step in axes)}"


def _table(heading: str, **keys: object) -> str:
    """JSON's strings, numbers and lists are TOML's too."""
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in keys.items()]
    return "\n".join([heading, *lines, ""])


def write_scenario(folder: Path, launch: Launch, allocations: Allocations) -> None:
    for place, value in enumerate(launch.args):
        for array in _arrays_in(value):
            allocations.add(array, launch.names[place] if launch.names else f"argument_{place + 1}")
    code = with_cells_saved(launch.code, folder) if launch.file_name.endswith(".ptx") else launch.code
    (folder / launch.file_name).write_text(code, encoding="utf-8")
    tables = [_table("", format=1, title=launch.kernel, source=launch.file_name)]
    for each in allocations.all:
        data = f"{each.name}.raw"
        (folder / data).write_bytes(each.read())
        tables.append(
            _table(
                "[[buffer]]",
                name=each.name,
                type=_type_of(each),
                extent=each.extent,
                pitch="dense",
                fill_file=data,
            )
        )
    tables.append(
        _table(
            "[[launch]]",
            kernel=launch.kernel,
            grid=launch.grid,
            block=launch.block,
            shared=launch.shared_bytes,
            shared_opt_in=launch.shared_bytes > _SHARED_WITHOUT_OPT_IN_BYTES,
            args=[_formula(value, allocations) for value in launch.args],
            names=launch.names,
            views=[
                _view(place, value)
                for place, value in enumerate(launch.args, 1)
                if isinstance(value, Array) and value.size > 0
            ],
        )
    )
    (folder / FILE_NAME).write_text("\n".join(tables).lstrip(), encoding="utf-8")
