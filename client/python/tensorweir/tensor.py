"""Nodes, tensors and their operators, and the making of nodes from tensors and literals."""

from __future__ import annotations

import dataclasses
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NoReturn, TypeAlias

import numpy as np

from tensorweir import values
from tensorweir.graph import Graph, get_default_graph, node_name_of
from tensorweir.values import DType, DTypeLike


@dataclasses.dataclass(frozen=True)
class Node:
    """A node of a graph. Fetching one runs it for its effect. `node[i]` is an output."""

    graph: Graph = dataclasses.field(repr=False)
    name: str

    def __getitem__(self, index: int) -> Tensor:
        return Tensor(self.graph, f"{self.name}:{index}")

    def __iter__(self) -> NoReturn:
        raise TypeError(f"only the server knows how many outputs {self.name} has")

    def outputs(self, count: int) -> list[Tensor]:
        return [self[i] for i in range(count)]


def _unary(op: str) -> Callable[[Tensor], Tensor]:
    return lambda x: apply(op, [x])[0]


def _binary(op: str) -> tuple[_Operator, _Operator]:
    """An operator and its reflection."""
    return lambda x, y: apply(op, [x, y], "T T")[0], lambda y, x: apply(op, [x, y], "T T")[0]


class Tensor:
    """An output of a node. `==` compares names, so that tensors can be the keys of feeds."""

    # Makes NumPy hand `array + tensor` to the reflected operator.
    __array_ufunc__ = None

    def __init__(self, graph: Graph, name: str) -> None:
        self.graph = graph
        self.name = name.removesuffix(":0")

    @property
    def node(self) -> Node:
        return Node(self.graph, node_name_of(self))

    def as_input(self) -> Tensor:
        """What a node that is made now reads, when it is given this tensor."""
        return self

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tensor) and (self.graph, self.name) == (other.graph, other.name)

    def __hash__(self) -> int:
        return hash(self.name)

    def __bool__(self) -> NoReturn:
        raise TypeError(f"{self.name} has no value until it is run; use cond or while_loop")

    def __iter__(self) -> NoReturn:
        raise TypeError(f"{self.name} has no length until it is run; use ops.unpack")

    def __getitem__(self, key: Any) -> Tensor:
        """Takes integers, scalar tensors, slices of either, None and `...`."""
        bounds: list[tuple[Any, Any, Any]] = []
        masks = dict.fromkeys(["begin", "end", "ellipsis", "new_axis", "shrink_axis"], 0)
        for i, part in enumerate(key if isinstance(key, tuple) else (key,)):
            if isinstance(part, slice):
                masks["begin"] |= (part.start is None) << i
                masks["end"] |= (part.stop is None) << i
                given = (part.start, 0), (part.stop, 0), (part.step, 1)
                start, stop, step = (_index(absent if x is None else x) for x, absent in given)
                bounds.append((start, stop, step))
            elif part is None or part is Ellipsis:
                masks["new_axis" if part is None else "ellipsis"] |= 1 << i
                bounds.append((0, 0, 1))
            else:
                masks["shrink_axis"] |= 1 << i
                bounds.append((_index(part), _index(part) + 1, 1))
        begin, end, strides = ([bound[i] for bound in bounds] for i in range(3))
        attrs = {f"{name}_mask": mask for name, mask in masks.items()}
        return apply("StridedSlice", [self, begin, end, strides], "T I I I", attrs)[0]

    __add__, __radd__ = _binary("AddV2")
    __sub__, __rsub__ = _binary("Sub")
    __mul__, __rmul__ = _binary("Mul")
    __truediv__, __rtruediv__ = _binary("RealDiv")
    __floordiv__, __rfloordiv__ = _binary("FloorDiv")
    __mod__, __rmod__ = _binary("FloorMod")
    __pow__, __rpow__ = _binary("Pow")
    __matmul__, __rmatmul__ = _binary("BatchMatMulV2")
    __and__, __rand__ = _binary("LogicalAnd")
    __or__, __ror__ = _binary("LogicalOr")
    __lt__, __gt__ = _binary("Less")
    __le__, __ge__ = _binary("LessEqual")
    __neg__ = _unary("Neg")
    __abs__ = _unary("Abs")
    __invert__ = _unary("LogicalNot")


# A tensor, or a literal: a scalar, an array, or nested lists of those and of tensors.
TensorLike: TypeAlias = Tensor | complex | str | bytes | np.generic | values.Array | Sequence[Any]
_Operator: TypeAlias = Callable[[Tensor, TensorLike], Tensor]


def _index(value: Any) -> Tensor | int:
    return value if isinstance(value, Tensor) else operator.index(value)


def _tensors_in(value: object) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _tensors_in(item)


def graph_of(inputs: object) -> Graph:
    """The graph of the tensors among nested lists, or else the default one."""
    graphs = {tensor.graph: tensor for tensor in _tensors_in(inputs)}
    if len(graphs) > 1:
        raise ValueError(" and ".join(t.name for t in graphs.values()) + " are in different graphs")
    return next(iter(graphs), get_default_graph())


def constant(value: object, dtype: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """Without a `dtype`, Python's numbers are float32, complex64 or int32. NumPy's stay as is."""
    proto = values.to_tensor_proto(value, None if dtype is None else values.as_dtype(dtype))
    return apply("Const", [], attrs={"value": proto, "dtype": DType(proto.dtype)}, name=name)[0]


def convert(value: TensorLike, like: Tensor | DType | None = None) -> Tensor:
    """`value` as a tensor. Literals take the type of `like`, or of a tensor in their list."""
    if isinstance(value, Tensor):
        return value.as_input()
    if (inner := next(_tensors_in(value), None)) is not None:
        assert isinstance(value, list | tuple)
        like = inner if like is None else like
        return apply("Pack", [convert(item, like) for item in value])[0]
    if not isinstance(like, Tensor):
        return constant(value, like)
    graph = like.graph
    name = graph.unique_name("Literal")
    exact = values.to_tensor_proto(values.exact_array(value))
    graph.add_node(name, "Literal", [like.name], {"value": exact})
    return Tensor(graph, name)


def _shared_type(peers: list[Any]) -> Tensor | DType:
    """What gives its type to the literals among inputs that must all have the same."""
    if (tensor := next(_tensors_in(peers), None)) is not None:
        return tensor
    # An empty list is nearly always a shape or a list of axes.
    typed = [p for p in peers if isinstance(p, np.ndarray) or values.exact_array(p).size]
    dtypes = [values.default_dtype(peer) for peer in typed]
    if any(dtype.numpy.kind == "c" for dtype in dtypes):
        is_wide = DType.complex128 in dtypes or DType.float64 in dtypes
        return DType.complex128 if is_wide else DType.complex64
    return max(dtypes, key=lambda d: (d.numpy.kind == "f", d.numpy.itemsize), default=DType.int32)


def apply(
    op: str,
    inputs: Sequence[Any],
    types: str | None = None,
    attrs: Mapping[str, object] | None = None,
    name: str | None = None,
) -> Node:
    """Adds a node of any op or function.

    `types` has a word for each input, and only matters to literals. It is the name of a DType, "_"
    for no rule, or any other word, which inputs of one type share. After "*" the input is a list.
    """
    flat: list[tuple[Any, str]] = []
    for value, word in zip(inputs, types.split() if types else "_" * len(inputs), strict=True):
        flat += [(item, word[1:]) for item in value] if word[0] == "*" else [(value, word)]
    graph = graph_of([value for value, _ in flat])
    names = []
    with graph.as_default():
        for value, word in flat:
            like: Tensor | DType | None = DType.__members__.get(word)
            if like is None and word != "_" and not isinstance(value, Tensor):
                like = _shared_type([peer for peer, other in flat if other == word])
            names.append(convert(value, like).name)
    node = Node(graph, graph.unique_name(name or op))
    graph.add_node(node.name, op, names, attrs or {})
    return node
