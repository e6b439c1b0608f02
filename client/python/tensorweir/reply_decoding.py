"""Decodes Run's and Predict's replies with one copy of each large array, not a message's three.

The large outputs are cut out of the reply's bytes, and protobuf parses the rest.
"""

from collections.abc import Iterator
from typing import Any

from tensorweir import values
from tensorweir.request_encoding import MAP_KEY, MAP_VALUE
from tensorweir.v1.tensor_pb2 import Tensor

# Protobuf copies less than this in the time that Python takes to find it.
_MIN_CUT_BYTES = 256 << 10
_VARINT, _FIXED64, _LENGTH_DELIMITED, _FIXED32 = 0, 1, 2, 5
_FIXED_BYTES = {_FIXED64: 8, _FIXED32: 4}

_CutOutputs = dict[str, tuple[Tensor, memoryview]]


def _tag(field: int, wire_type: int = _LENGTH_DELIMITED) -> int:
    return field << 3 | wire_type


_ENTRY_TAGS = [_tag(MAP_KEY), _tag(MAP_VALUE)]
_TYPE_TAGS = _tag(Tensor.DTYPE_FIELD_NUMBER, _VARINT), _tag(Tensor.SHAPE_FIELD_NUMBER)


def _varint(data: memoryview, at: int) -> tuple[int, int]:
    """The number that starts at `at`, and the place after it."""
    number = shift = 0
    while (byte := data[at]) > 0x7F:
        number |= (byte & 0x7F) << shift
        shift += 7
        at += 1
    return number | byte << shift, at + 1


def _fields(message: memoryview) -> Iterator[tuple[int, int, int, int]]:
    """Each field's tag, and the places where it starts, where its value starts, and its end."""
    start = 0
    while start < len(message):
        tag, value = _varint(message, start)
        if tag & 7 == _LENGTH_DELIMITED:
            size, value = _varint(message, value)
            end = value + size
        elif tag & 7 == _VARINT:
            end = _varint(message, value)[1]
        else:
            end = value + _FIXED_BYTES[tag & 7]
        if end > len(message):
            raise ValueError("the reply ends inside a field")
        yield tag, start, value, end
        start = end


def _cut(entry: memoryview, outputs: _CutOutputs) -> bool:
    """Adds an entry of the map to `outputs`, if its tensor is a type and then packed elements."""
    parts = list(_fields(entry))
    if [tag for tag, *_ in parts] != _ENTRY_TAGS:
        return False
    name, tensor = (entry[value:end] for _, _, value, end in parts)
    for tag, start, value, end in _fields(tensor):
        if tag == _tag(Tensor.DATA_FIELD_NUMBER) and end == len(tensor):
            outputs[str(name, "utf-8")] = Tensor.FromString(bytes(tensor[:start])), tensor[value:]
            return True
        if tag not in _TYPE_TAGS:
            break
    return False


class Reply:
    """A message with a map of `outputs`, some of which may have been cut out of it."""

    def __init__(self, message: Any, cut: _CutOutputs | None = None) -> None:
        self.message = message
        self._cut = cut or {}

    @staticmethod
    def decode(message_type: Any, data: bytes) -> "Reply":
        if len(data) < _MIN_CUT_BYTES:
            return Reply(message_type.FromString(data))
        cut: _CutOutputs = {}
        view, rest = memoryview(data), []
        for tag, start, value, end in _fields(view):
            is_large = end - value >= _MIN_CUT_BYTES and tag == _tag(
                message_type.OUTPUTS_FIELD_NUMBER
            )
            if not (is_large and _cut(view[value:end], cut)):
                rest.append(view[start:end])
        return Reply(message_type.FromString(b"".join(rest) if cut else data), cut)

    def names(self) -> list[str]:
        return [*self.message.outputs, *self._cut]

    def array(self, name: str) -> values.Array:
        """A new array of that output."""
        if name in self._cut:
            return values.from_tensor(*self._cut[name])
        return values.from_tensor(self.message.outputs[name])
