"""One launch in the executable's terms, whatever the kernel was written with."""

from __future__ import annotations

import linecache
import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Union

import numpy

from ._arrays import Array, as_array

Shape = Union[int, Sequence[int]]
Value = Union[Array, int, float, list["Value"]]


@dataclass
class Launch:
    file_name: str
    code: str
    kernel: str
    grid: list[int]
    block: list[int]
    args: list[Value]
    shared_bytes: int
    names: list[str] = field(default_factory=list)  # Of the parameters, where the code does not have them.
    options: list[str] = field(default_factory=list)


def as_shape(shape: Any, what: str) -> list[int]:
    try:
        sides = [operator.index(side) for side in (shape if isinstance(shape, Sequence) else [shape])]
    except TypeError:
        raise TypeError(
            f"the {what} must be a whole number, or up to three of them, and is {shape!r}"
        ) from None
    if not 1 <= len(sides) <= 3:
        raise ValueError(f"the {what} has {len(sides)} sides, and may have one to three")
    return sides


def as_value(argument: Any, place: str) -> Value:
    """A tuple, a complex number or a record fills a struct."""
    try:
        array = as_array(argument)
    except (BufferError, RuntimeError, TypeError) as error:
        raise TypeError(f"{place} is an array that cannot be used: {error}") from error
    if array is not None:
        return array
    plain = argument.item() if isinstance(argument, numpy.generic) else argument
    if plain is None or isinstance(plain, int):
        return int(plain or 0)
    if isinstance(plain, float):
        return plain
    if isinstance(plain, complex):
        return [plain.real, plain.imag]
    if isinstance(plain, tuple):
        return [as_value(member, place) for member in plain]
    raise TypeError(
        f"{place} is a {type(argument).__name__}, and a kernel takes arrays, numbers and tuples of them"
    )


def with_cells_saved(ptx: str, folder: Path) -> str:
    """A notebook's cells are in no file, so their text is written beside the PTX that names them."""

    def save(named: re.Match[str]) -> str:
        number, path = named.groups()
        lines = linecache.getlines(path) or linecache.getlines(Path(path).name)
        if Path(path).is_file() or not lines:
            return named.group()
        (folder / f"cell{number}.py").write_text("".join(lines), encoding="utf-8")
        return f'.file {number} "cell{number}.py"'

    return re.sub(r'\.file\s+(\d+) "([^"]*)"', save, ptx)
