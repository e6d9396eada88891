"""Objects over a socket: arrays travel without a pickled copy, and exceptions with their causes.

No shared memory is used, so none can run out or be left behind.
"""

from __future__ import annotations

import io
import pickle
import socket
import struct
import sys
from typing import Any

import cloudpickle
import numpy as np

from paddle_readers.workers.exceptions import reduce_exception

_COUNT = struct.Struct("<Q")
_INLINE_BYTES = 4096  # Smaller arrays are cheaper inside the pickle than in a system call of their own.
_SEND_FLAGS = getattr(socket, "MSG_NOSIGNAL", 0)


def pack(message: Any) -> list[Any]:
    """Return the pieces to send: a pickle, then the memory of its larger arrays."""
    try:
        return _pack(message, _Pickler)
    except (pickle.PicklingError, AttributeError, TypeError):
        return pack_by_value(message)


def pack_by_value(message: Any) -> list[Any]:
    """Pack more slowly, but so that a process without them gets a lambda or a notebook's class."""
    return _pack(message, _CloudPickler)


def send(connection: socket.socket, pieces: list[Any]) -> None:
    sizes = struct.pack(f"<{len(pieces) + 1}Q", len(pieces), *map(len, pieces))
    for piece in (sizes + pieces[0], *pieces[1:]):
        connection.sendall(piece, _SEND_FLAGS)


def receive(connection: socket.socket) -> list[Any]:
    """Return the pieces of one message; raises EOFError if the other end is gone."""
    (count,) = _COUNT.unpack(_read(connection, _COUNT.size))
    return [_read(connection, size) for size in struct.unpack(f"<{count}Q", _read(connection, _COUNT.size * count))]


def unpack(pieces: list[Any]) -> Any:
    return pickle.loads(pieces[0], buffers=pieces[1:])


def _read(connection: socket.socket, size: int) -> memoryview:
    buffer = np.empty(size, np.uint8).data
    filled = 0
    while filled < size:
        if not (count := connection.recv_into(buffer[filled:], 0, socket.MSG_WAITALL)):
            raise EOFError
        filled += count
    return buffer


def _pack(message: Any, pickler: Any) -> list[Any]:
    buffers = []

    def keep_inline(buffer: pickle.PickleBuffer) -> bool:
        if buffer.raw().nbytes < _INLINE_BYTES:
            return True
        buffers.append(buffer.raw())
        return False

    file = io.BytesIO()
    pickler(file, protocol=5, buffer_callback=keep_inline).dump(message)
    return [file.getvalue(), *buffers]


def _dumps(value: Any) -> bytes:
    try:
        return _dumps_with(value, _Pickler)
    except Exception:
        return _dumps_by_value(value)


def _dumps_by_value(value: Any) -> bytes:
    return _dumps_with(value, _CloudPickler)


def _dumps_with(value: Any, pickler: Any) -> bytes:
    file = io.BytesIO()
    pickler(file, protocol=5).dump(value)
    return file.getvalue()


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        return reduce_exception(value, _dumps) if isinstance(value, BaseException) else NotImplemented


class _CloudPickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if (paddle := sys.modules.get("paddle")) and isinstance(value, paddle.Tensor):  # 2.6 cannot pickle one.
            return _revive_tensor, (value.numpy(),)
        if paddle and isinstance(value, paddle.CPUPlace | paddle.CUDAPlace | paddle.base.core.Place):
            return _workers_place, ()
        if isinstance(value, BaseException):
            return reduce_exception(value, _dumps_by_value)
        return super().reducer_override(value)


def _revive_tensor(array: Any) -> Any:
    from paddle_readers._paddle import paddle

    return paddle.to_tensor(array, place=paddle.CPUPlace())


def _workers_place() -> Any:
    """Paddle cannot pickle a place, such as that of a loader inside a stream. A worker's tensors are on the CPU."""
    from paddle_readers.convert.tensors import CPU

    return CPU
