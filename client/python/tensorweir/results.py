"""What a session returns for the things that it adds to a graph."""

from dataclasses import dataclass

from tensorweir.graph import Graph, Named, name_of
from tensorweir.tensor import Node, Tensor, TensorLike, apply
from tensorweir.v1.graph_pb2 import FunctionDef
from tensorweir.v1.training_pb2 import MinimizeResponse
from tensorweir.values import DType


@dataclass(frozen=True)
class SparseGradient:
    """The gradient of some rows of a table. Repeated indices add up, and absent ones are zeros."""

    rows: Tensor
    indices: Tensor


class TrainStep(Node):
    """The node that takes one step of an optimizer."""

    def __init__(self, graph: Graph, reply: MinimizeResponse) -> None:
        super().__init__(graph, reply.train_op)
        self.variables = list(reply.variables)
        self.slots = list(reply.slots)
        self.reset = Node(graph, reply.reset_op)
        self.learning_rate = Tensor(graph, reply.learning_rate)

    def slot(self, name: str, variable: Named | str = "") -> str:
        """The variable in which the optimizer keeps `name` for `variable`, or for all."""
        slots = {s.name: s.slot_variable for s in self.slots if s.variable == name_of(variable)}
        if name not in slots:
            raise KeyError(f"no slot {name!r} for {name_of(variable)!r}; it has {sorted(slots)}")
        return slots[name]


@dataclass(frozen=True)
class Function:
    """A function in a session's library. Calling it adds a node, and returns its outputs."""

    graph: Graph
    definition: FunctionDef
    output_shapes: list[tuple[int | None, ...] | None]

    @property
    def name(self) -> str:
        return self.definition.signature.name

    def __call__(self, *inputs: TensorLike, name: str | None = None) -> list[Tensor]:
        signature = self.definition.signature
        types = [DType.from_proto(arg.type).name for arg in signature.input_arg]
        if len(inputs) != len(types):
            raise TypeError(f"{self.name} takes {len(types)} inputs, not {len(inputs)}")
        with self.graph.as_default():
            node = apply(self.name, inputs, " ".join(types), name=name)
        return node.outputs(len(signature.output_arg))
