"""Encodes Run's and Predict's requests with one copy of each array, not a message's four.

Protobuf merges messages that follow each other on the wire. So a request is made of pieces, and all
but the arrays' elements are the same from call to call.
"""

import functools
from collections.abc import Mapping
from typing import TypeAlias

import numpy as np

from tensorweir import values
from tensorweir.v1.serving_pb2 import PredictRequest
from tensorweir.v1.session_pb2 import RunRequest
from tensorweir.v1.tensor_pb2 import Tensor
from tensorweir.values import Array, DType

Pieces: TypeAlias = list[bytes | memoryview]

_CACHED_PIECES = 1024
# On the wire, each entry of a map is a message with these two fields.
MAP_KEY, MAP_VALUE = 1, 2


def _opening(field: int, start: bytes, rest: int = 0) -> bytes:
    """A length-delimited field, but for the last `rest` of its bytes."""
    head, size = [field << 3 | 2], len(start) + rest
    while size > 0x7F:
        head.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([*head, size]) + start


def _entry(field: int, name: str, tensor: bytes, rest: int = 0) -> bytes:
    """The same for an entry of a map of tensors."""
    entry = _opening(MAP_KEY, name.encode()) + _opening(MAP_VALUE, tensor, rest)
    return _opening(field, entry, rest)


@functools.lru_cache(_CACHED_PIECES)
def _array_opening(field: int, name: str, dtype: DType, shape: tuple[int, ...], size: int) -> bytes:
    tensor = Tensor(dtype=dtype.proto, shape=shape).SerializeToString()
    return _entry(field, name, tensor + _opening(Tensor.DATA_FIELD_NUMBER, b"", size), size)


def _array_entry(field: int, name: str, array: Array, dtype: DType) -> Pieces:
    if dtype is DType.string:
        return [_entry(field, name, values.to_tensor(array, dtype).SerializeToString())]
    elements = values.packed(array, dtype)
    return [_array_opening(field, name, dtype, array.shape, elements.nbytes), elements]


@functools.lru_cache(_CACHED_PIECES)
def encode_run(
    session: str, fetches: tuple[str, ...], targets: tuple[str, ...], **flags: bool
) -> bytes:
    """A request without feeds, whose reply `values.from_tensor` can decode."""
    request = RunRequest(session=session, fetches=fetches, targets=targets, raw=True)
    for flag, value in flags.items():
        setattr(request, flag, value)
    return request.SerializeToString()


def encode_feed(name: str, value: object, dtype: DType) -> Pieces:
    """The pieces that add a feed to a RunRequest. They may share the memory of `value`."""
    return _array_entry(RunRequest.FEEDS_FIELD_NUMBER, name, values.as_array(value, dtype), dtype)


def encode_predict(request: PredictRequest, inputs: Mapping[str, object]) -> bytes:
    """The request with these inputs. The server chooses the type of Python's own numbers."""
    field = PredictRequest.INPUTS_FIELD_NUMBER
    pieces: Pieces = [request.SerializeToString()]
    for name, value in inputs.items():
        if isinstance(value, np.ndarray):
            dtype = values.as_dtype(value.dtype)
            pieces += _array_entry(field, name, values.as_array(value, dtype), dtype)
        else:
            pieces.append(_entry(field, name, values.to_untyped(value).SerializeToString()))
    return b"".join(pieces)
