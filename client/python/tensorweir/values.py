"""Element types, and conversions between Python values, NumPy arrays and the protos' tensors."""

import enum
import functools
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from tensorweir.v1 import tensor_pb2 as pb

Array: TypeAlias = npt.NDArray[Any]
# None stands for an unknown size, or in place of the whole for an unknown rank.
Shape: TypeAlias = Sequence[int | None] | None


class DType(enum.Enum):
    float16 = pb.DT_HALF
    bfloat16 = pb.DT_BFLOAT16
    float32 = pb.DT_FLOAT
    float64 = pb.DT_DOUBLE
    complex64 = pb.DT_COMPLEX64
    complex128 = pb.DT_COMPLEX128
    int8 = pb.DT_INT8
    int16 = pb.DT_INT16
    int32 = pb.DT_INT32
    int64 = pb.DT_INT64
    uint8 = pb.DT_UINT8
    uint16 = pb.DT_UINT16
    uint32 = pb.DT_UINT32
    uint64 = pb.DT_UINT64
    bool = pb.DT_BOOL
    string = pb.DT_STRING
    resource = pb.DT_RESOURCE
    variant = pb.DT_VARIANT

    # A member equals only itself, and Enum's own hash is a call of Python's.
    __hash__ = object.__hash__

    @staticmethod
    @functools.cache
    def from_proto(number: int) -> "DType":
        """A reference type counts as the type that it refers to."""
        return DType(number % 100)

    @property
    def proto(self) -> pb.DataType:
        number: pb.DataType = self.value
        return number

    @functools.cached_property
    def numpy(self) -> np.dtype[Any]:
        """NumPy has no bfloat16, so those are held as float32. Strings are `bytes` objects."""
        if self in (DType.resource, DType.variant):
            raise TypeError(f"a {self.name} tensor has no value outside the server")
        return np.dtype({"bfloat16": "float32", "string": "object"}.get(self.name, self.name))


DTypeLike: TypeAlias = DType | str | type | np.dtype[Any]


# NumPy takes microseconds to spell a type's name.
@functools.lru_cache(64)
def _from_numpy(found: np.dtype[Any]) -> DType:
    name = "string" if found.kind in "OSU" else found.name
    if name not in DType.__members__:
        raise TypeError(f"tensors cannot hold {found}")
    return DType[name]


def as_dtype(dtype: DTypeLike) -> DType:
    if isinstance(dtype, DType):
        return dtype
    if isinstance(dtype, str) and dtype in DType.__members__:
        return DType[dtype]
    return _from_numpy(np.dtype(dtype))


def _dense_shape(value: object, path: str = "") -> tuple[int, ...]:
    if not isinstance(value, list | tuple):
        return tuple(getattr(value, "shape", ()))
    first = _dense_shape(value[0], f"{path}[0]") if value else ()
    for i, row in enumerate(value):
        shape = _dense_shape(row, f"{path}[{i}]")
        if shape != first:
            raise ValueError(
                f"a literal must be dense: expected size {list(first)} at {path}[{i}], "
                f"got {list(shape)}"
            )
    return (len(value), *first)


def exact_array(value: object) -> Array:
    """`value` as a dense array, with all the digits that Python has for it."""
    try:
        array = np.asarray(value)
    except UnicodeDecodeError:  # NumPy would decode bytes that stand beside text.
        array = np.array(value, dtype=object)
    except ValueError:
        _dense_shape(value)  # Says where it is ragged, which NumPy does not.
        raise
    if array.dtype.kind not in "OSU":
        return array
    # NumPy's own string types drop trailing zero bytes.
    items = np.array(value, dtype=object)
    for item in items.flat:
        if not isinstance(item, str | bytes):
            raise TypeError(f"cannot put {item!r} in this tensor")
    encoded = [item.encode() if isinstance(item, str) else item for item in items.flat]
    return np.array(encoded, dtype=object).reshape(items.shape)


def default_dtype(value: object) -> DType:
    """NumPy values keep their type. Python's are float32, complex64, and int32 if that fits."""
    array = exact_array(value)
    if not isinstance(value, np.ndarray | np.generic):
        if array.dtype.kind == "f":
            return DType.float32
        if array.dtype.kind == "c":
            return DType.complex64
        if array.dtype.kind == "i" and np.array_equal(array, array.astype(np.int32)):
            return DType.int32
    return as_dtype(array.dtype)


def as_array(value: object, dtype: DType) -> Array:
    """Rounds to a floating-point type, but refuses what any other type cannot hold."""
    if type(value) is np.ndarray and value.dtype == dtype.numpy and dtype is not DType.string:
        return value
    array = exact_array(value)
    if array.dtype == dtype.numpy:
        return array
    source = as_dtype(array.dtype)
    if array.size and (source is DType.string) != (dtype is DType.string):
        raise TypeError(f"expected {dtype.name} elements, got {source.name}")
    if array.dtype.kind == "c" and dtype.numpy.kind != "c":
        if (unreal := array[array.imag != 0]).size:
            raise ValueError(f"{dtype.name} cannot hold {unreal[0]}")
        array = array.real
    with np.errstate(invalid="ignore"):
        result = array.astype(dtype.numpy)
    if result.dtype.kind in "iub" and (changed := array[result != array]).size:
        raise ValueError(f"{dtype.name} cannot hold {changed[0]}")
    return result


def packed(array: Array, dtype: DType) -> memoryview:
    """The elements as `Tensor.data` has them, without a copy if they lie so already."""
    if dtype is DType.bfloat16:
        bits = array.reshape(-1).view(np.uint32)
        nearest_even = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
        array = np.where(np.isnan(array.reshape(-1)), 0x7FC0, nearest_even).astype(np.uint16)
    return np.ascontiguousarray(array, array.dtype.newbyteorder("<")).data


def to_tensor(value: object, dtype: DType | None = None) -> pb.Tensor:
    """The form of feeds, columns and chunks."""
    dtype = dtype or default_dtype(value)
    array = as_array(value, dtype)
    if dtype is DType.string:
        return pb.Tensor(dtype=dtype.proto, shape=array.shape, blobs=array.flat)
    return pb.Tensor(dtype=dtype.proto, shape=array.shape, data=packed(array, dtype).tobytes())


def to_untyped(value: object) -> pb.Tensor:
    """Like `to_tensor`, but leaves the type of Python's own numbers to the server."""
    if not isinstance(value, np.ndarray | np.generic):
        array = np.asarray(value)
        field = {"f": "values", "c": "values", "i": "ints", "u": "uints"}.get(array.dtype.kind)
        if field is not None:
            tensor = pb.Tensor(shape=array.shape)
            # A list has a complex number as its real part and then its imaginary part.
            flat = array.ravel()
            getattr(tensor, field).extend(flat.view(flat.real.dtype).tolist())
            return tensor
    return to_tensor(value)


def to_tensor_proto(value: object, dtype: DType | None = None) -> pb.TensorProto:
    """The form of attributes."""
    tensor = to_tensor(value, dtype)
    return pb.TensorProto(
        dtype=tensor.dtype,
        tensor_shape=to_shape_proto(tensor.shape),
        tensor_content=tensor.data,
        string_val=tensor.blobs,
    )


def from_tensor(tensor: pb.Tensor, data: bytes | memoryview | None = None) -> Array:
    """Decodes a reply to a request that set `raw`. `data` stands for the tensor's own."""
    dtype = DType.from_proto(tensor.dtype)
    data = tensor.data if data is None else data
    if dtype is DType.string:
        flat = np.array([*tensor.blobs, *(text.encode() for text in tensor.strings)], dtype=object)
    elif dtype is DType.bfloat16:
        flat = (np.frombuffer(data, "<u2").astype(np.uint32) << 16).view(np.float32)
    else:
        flat = np.frombuffer(data, dtype.numpy.newbyteorder("<")).astype(dtype.numpy)
    return flat.reshape(tensor.shape[:])


def to_shape_proto(shape: Shape) -> pb.TensorShapeProto:
    if shape is None:
        return pb.TensorShapeProto(unknown_rank=True)
    sizes = (-1 if size is None else size for size in shape)
    return pb.TensorShapeProto(dim=[pb.TensorShapeProto.Dim(size=size) for size in sizes])


def from_shape_proto(shape: pb.TensorShapeProto) -> tuple[int | None, ...] | None:
    if shape.unknown_rank:
        return None
    return tuple(None if dim.size < 0 else dim.size for dim in shape.dim)


def row_chunks(array: Array, chunk_bytes: int = 1 << 20) -> Iterator[Array]:
    """At least one chunk, so that an array without rows still sends its type and shape."""
    size = sum(map(len, array.flat)) + array.size if array.dtype == object else array.nbytes
    rows = max(1, chunk_bytes * len(array) // max(size, 1))
    for start in range(0, max(len(array), 1), rows):
        yield array[start : start + rows]
