"""Arrays as views of the memory that they were cut from."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy

from . import _device_memory


@dataclass(frozen=True)
class Array:
    """Where an array's elements lie. Strides are in bytes."""

    source: Any
    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: numpy.dtype[Any]
    is_on_gpu: bool
    is_writable: bool

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def start(self) -> int:
        return self.address + sum(min(step, 0) * (count - 1) for count, step in zip(self.shape, self.strides))

    @property
    def end(self) -> int:
        reach = sum(max(step, 0) * (count - 1) for count, step in zip(self.shape, self.strides))
        return self.address + reach + self.dtype.itemsize

    @property
    def offset_bytes(self) -> int:
        """Into the array that it was cut from, which on a GPU starts at a round address."""
        return self.address - _whole_of(self).start

    @property
    def axes(self) -> list[tuple[int, int]]:
        """Each count with its stride, but for those along which there is only one element."""
        axes = [(count, step) for count, step in zip(self.shape, self.strides) if count > 1]
        return axes or [(1, self.dtype.itemsize)]

    def is_dense(self, axes: list[tuple[int, int]]) -> bool:
        """Whether the elements follow each other in the order of these axes, the last running fastest."""
        counts = [count for count, _ in axes]
        return all(
            step == math.prod(counts[n + 1 :]) * self.dtype.itemsize for n, (_, step) in enumerate(axes)
        )


def as_array(value: Any) -> Array | None:
    """None for a number, and for anything else that is no array."""
    if isinstance(value, numpy.generic):
        return None
    # PyTorch exports no tensor that takes part in gradients.
    exported = value.detach() if getattr(value, "requires_grad", False) else value
    is_on_gpu = hasattr(exported, "__cuda_array_interface__")
    if is_on_gpu:
        interface = exported.__cuda_array_interface__
    elif hasattr(exported, "__array_interface__"):
        interface = exported.__array_interface__
    elif hasattr(exported, "__dlpack__"):
        interface = numpy.from_dlpack(exported).__array_interface__
        # Old producers cannot say that their memory may be written, so NumPy assumes that it may not.
        interface["data"] = (interface["data"][0], False)
    else:
        return None
    dtype = value.dtype if isinstance(value, numpy.ndarray) else numpy.dtype(interface["typestr"])
    if dtype.hasobject or not dtype.isnative:
        raise TypeError(f"no kernel can read an array of {dtype}")
    shape = tuple(interface["shape"])
    dense = tuple(math.prod(shape[n + 1 :]) * dtype.itemsize for n in range(len(shape)))
    address, is_read_only = interface["data"]
    return Array(
        value, address, shape, tuple(interface.get("strides") or dense), dtype, is_on_gpu, not is_read_only
    )


def _whole_of(array: Array) -> Array:
    """NumPy and CuPy call it `base`, and PyTorch `_base`."""
    whole, owner = array, array.source
    while (owner := getattr(owner, "base", getattr(owner, "_base", None))) is not None:
        outer = as_array(owner)
        if (
            outer is not None
            and outer.size > 0
            and outer.is_dense(sorted(outer.axes, key=lambda axis: -axis[1]))
        ):
            whole = outer
    return whole


@dataclass(eq=False)
class Allocation:
    """The memory behind one or more arguments. It becomes one buffer."""

    name: str
    whole: Array
    start: int
    end: int

    @property
    def extent(self) -> list[int]:
        """In elements, innermost first, along at most three axes."""
        axes = sorted(self.whole.axes, key=lambda axis: -axis[1])
        if not self.whole.is_dense(axes) or (self.start, self.end) != (self.whole.start, self.whole.end):
            return [(self.end - self.start) // self.dtype.itemsize]
        counts = [count for count, _ in reversed(axes)]
        return counts if len(counts) <= 3 else [*counts[:2], math.prod(counts[2:])]

    @property
    def dtype(self) -> numpy.dtype[Any]:
        is_whole = (self.end - self.start) % self.whole.dtype.itemsize == 0
        return self.whole.dtype if is_whole else numpy.dtype("uint8")

    def read(self) -> bytes:
        if self.whole.is_on_gpu:
            return _device_memory.read(self.start, self.end - self.start)
        return bytes((ctypes.c_char * (self.end - self.start)).from_address(self.start))

    def write(self, data: bytes) -> None:
        if not self.whole.is_writable:
            raise ValueError(f"the kernel writes `{self.name}`, which is a read-only array")
        if self.whole.is_on_gpu:
            _device_memory.write(self.start, data)
        else:
            ctypes.memmove(self.start, data, len(data))


class Allocations:
    """Arguments that share memory share an allocation, which has the caller's name for it."""

    def __init__(self, names: Mapping[int, str]) -> None:
        self._names = names
        self.all: list[Allocation] = []

    def add(self, array: Array, parameter: str) -> None:
        whole = _whole_of(array)
        name = self._names.get(id(whole.source)) or self._names.get(id(array.source)) or parameter
        added = Allocation(
            name if name.isascii() and name.isidentifier() else "array", whole, whole.start, whole.end
        )
        for other in [each for each in self.all if _meet(each, added)]:
            self.all.remove(other)
            added = Allocation(
                other.name, other.whole, min(other.start, added.start), max(other.end, added.end)
            )
        while added.name in ["block", "grid", *(each.name for each in self.all)]:
            added.name += "_"
        self.all.append(added)

    def holding(self, array: Array) -> Allocation:
        return next(
            each for each in self.all if _meet(each, Allocation("", array, array.address, array.address + 1))
        )


def _meet(a: Allocation, b: Allocation) -> bool:
    return a.whole.is_on_gpu == b.whole.is_on_gpu and a.start < b.end and b.start < a.end
