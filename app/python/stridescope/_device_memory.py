"""Copies between the host and a GPU's memory, through the driver, which any array there has loaded."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager

_DEVICE_ORDINAL = 9  # CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL


def _call(function: str, *arguments: object) -> None:
    status = getattr(ctypes.CDLL("libcuda.so.1"), function)(*arguments)
    if status != 0:
        raise ValueError(f"an array on the GPU cannot be reached: {function} gives the error {status}")


@contextmanager
def _at_rest(address: int) -> Iterator[None]:
    """In the context of the address's GPU, once all streams have done their work, and before they do more."""
    device, context = ctypes.c_int(), ctypes.c_void_p()
    _call("cuPointerGetAttribute", ctypes.byref(device), _DEVICE_ORDINAL, ctypes.c_uint64(address))
    _call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
    _call("cuCtxPushCurrent_v2", context)
    try:
        _call("cuCtxSynchronize")
        yield
        _call("cuCtxSynchronize")
    finally:
        _call("cuCtxPopCurrent_v2", ctypes.byref(context))
        _call("cuDevicePrimaryCtxRelease_v2", device)


def read(address: int, size_bytes: int) -> bytes:
    data = ctypes.create_string_buffer(size_bytes)
    with _at_rest(address):
        _call("cuMemcpyDtoH_v2", data, ctypes.c_uint64(address), ctypes.c_size_t(size_bytes))
    return data.raw


def write(address: int, data: bytes) -> None:
    with _at_rest(address):
        _call("cuMemcpyHtoD_v2", ctypes.c_uint64(address), data, ctypes.c_size_t(len(data)))
