"""Sessions: a graph's copy on a server, with a method for each RPC."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tensorweir import values
from tensorweir.client import Error
from tensorweir.graph import node_name_of
from tensorweir.lazy_call import LazyCall
from tensorweir.optimizers import Optimizer
from tensorweir.results import Function, SparseGradient, TrainStep
from tensorweir.session_base import Feeds, Ref
from tensorweir.session_inspection import InspectingSession
from tensorweir.session_models import StoringSession
from tensorweir.session_training import TrainingSession
from tensorweir.tensor import Tensor
from tensorweir.v1 import session_pb2, structure_pb2, training_pb2, variables_pb2
from tensorweir.v1.graph_pb2 import GraphDef
from tensorweir.values import Array, DType

__all__ = ["Feeds", "Ref", "Session"]


class Session(StoringSession, TrainingSession, InspectingSession):
    """A session on a server. Each call first sends the nodes that the graph has gained.

    Nodes that the server makes, such as gradients and imports, exist only in this session.
    """

    # Running

    def run(
        self,
        fetches: Any,
        feeds: Feeds | None = None,
        *,
        check_numerics: bool = False,
        all_ranks: bool = False,
    ) -> Any:
        """The value of a tensor, or of nested lists, tuples and dicts of them. A node gives None.

        A string is a tensor's name. Feeds are converted to the types of their tensors.
        With `check_numerics`, it fails at the first node that makes a NaN or an infinity.
        With `all_ranks`, each rank of a data-parallel session runs it, and rank 0 answers.
        """
        reply = self._run(fetches, feeds, check_numerics=check_numerics, all_ranks=all_ranks)
        return self._results(fetches, reply)

    def trace(
        self, fetches: Any, feeds: Feeds | None = None
    ) -> tuple[Any, session_pb2.RunMetadata]:
        """As `run`, and also tells where each node ran and why, and how long each step took."""
        reply = self._run(fetches, feeds, trace=True)
        return self._results(fetches, reply), reply.message.metadata

    def run_stream(self, fetches: Any, feeds: Iterable[Feeds]) -> LazyCall[Any]:
        """Runs once for each of `feeds`, without waiting for replies, and yields the results.

        A run that fails yields its Error, and the stream goes on.
        """
        return LazyCall("run_stream", self._run_stream(fetches, feeds))

    def _run_stream(self, fetches: Any, feeds: Iterable[Feeds]) -> Generator[Any, None, None]:
        self.sync()
        requests = (self._encode_run(fetches, feed) for feed in feeds)
        for reply in self._exchange("EncodedRunStream", requests):
            if code := reply.message.error_code:
                yield self._locate(Error.from_number(code, reply.message.error_message))
            else:
                yield self._results(fetches, reply)

    def clear_cache(self) -> int:
        """Drops the compiled plans, and returns how many there were."""
        return int(self._ask("ClearCache", session_pb2.ClearCacheRequest()).dropped_plans)

    # Variables

    def initialize(
        self, variables: Ref | Iterable[Ref] = (), *, only_uninitialized: bool = False
    ) -> list[str]:
        """Gives these variables, or all, their first values. Returns those that got one."""
        request = variables_pb2.InitializeVariablesRequest(
            variables=self._names(variables), only_uninitialized=only_uninitialized
        )
        return list(self._ask("InitializeVariables", request).variables)

    def list_variables(self) -> list[variables_pb2.VariableInfo]:
        return list(self._ask("ListVariables", variables_pb2.ListVariablesRequest()).variables)

    def read_variable(self, variable: Ref) -> Array:
        """Unlike a fetch, it takes a value of any size."""
        self.sync()
        request = variables_pb2.ReadVariableRequest(
            session=self.name, variable=self._name(variable), raw=True
        )
        chunks = self._replies("ReadVariable", request)
        first = next(chunks)
        elements = values.from_tensor(first.elements).reshape(-1)
        result = np.empty(tuple(first.shape), elements.dtype)
        flat, done = result.reshape(-1), len(elements)
        flat[:done] = elements
        for chunk in chunks:
            elements = values.from_tensor(chunk.elements).reshape(-1)
            flat[done : done + len(elements)] = elements
            done += len(elements)
        return result

    def write_variable(self, variable: Ref, value: object) -> None:
        """Replaces a value of any size, wholly or not at all."""
        name, dtype = self._name(variable), self.dtype(variable)
        if dtype is DType.resource:
            dtype = next(
                DType.from_proto(info.dtype)
                for info in self.list_variables()
                if info.handle == node_name_of(name)
            )
        array = values.as_array(value, dtype)

        def requests() -> Iterator[variables_pb2.WriteVariableRequest]:
            for i, part in enumerate(values.row_chunks(array.reshape(-1))):
                chunk = variables_pb2.VariableChunk(
                    shape=() if i else array.shape, elements=values.to_tensor(part, dtype)
                )
                yield variables_pb2.WriteVariableRequest(
                    session=self.name, variable=name, chunk=chunk
                )

        self._upload("WriteVariable", requests())

    # Training

    def gradients(
        self,
        ys: Ref | Iterable[Ref],
        xs: Ref | Iterable[Ref],
        *,
        grad_ys: Iterable[Ref | None] = (),
        stop_gradients: Ref | Iterable[Ref] = (),
        zeros_if_unconnected: bool = False,
        sparse: bool = False,
        name: str = "gradients",
    ) -> list[Any]:
        """For each x, the Tensor d(sum of ys)/dx. With `sparse` some may be SparseGradients."""
        request = training_pb2.AddGradientsRequest(
            ys=self._names(ys),
            xs=self._names(xs),
            grad_ys=["" if weight is None else self._name(weight) for weight in grad_ys],
            stop_gradients=self._names(stop_gradients),
            zeros_if_unconnected=zeros_if_unconnected,
            sparse=sparse,
            name=self.graph.scope_for_server(name, has_gradients=True),
        )
        reply = self._ask("AddGradients", request)
        gradients = [Tensor(self.graph, name) for name in reply.gradients]
        return [
            SparseGradient(gradient, Tensor(self.graph, indices)) if indices else gradient
            for gradient, indices in zip(
                gradients, reply.indices or [""] * len(gradients), strict=True
            )
        ]

    def minimize(
        self,
        loss: Ref,
        optimizer: Optimizer,
        variables: Ref | Iterable[Ref] = (),
        *,
        global_step: Ref = "",
        name: str = "train",
        resume: bool = False,
        freeze: str | Sequence[str] = (),
    ) -> TrainStep:
        """Adds a step over these variables, or all the trainable ones that the loss depends on."""
        request = training_pb2.MinimizeRequest(
            loss=self._name(loss),
            optimizer=optimizer.to_proto(),
            variables=self._names(variables),
            global_step=self._name(global_step),
            name=self.graph.scope_for_server(name, has_gradients=True),
            resume=resume,
            freeze=[freeze] if isinstance(freeze, str) else freeze,
        )
        return TrainStep(self.graph, self._ask("Minimize", request))

    def apply_gradients(
        self,
        pairs: Iterable[tuple[Ref | SparseGradient, Ref]],
        optimizer: Optimizer,
        *,
        global_step: Ref = "",
        name: str = "train",
    ) -> TrainStep:
        """Adds a step from pairs of a gradient and its variable."""
        request = training_pb2.ApplyGradientsRequest(
            optimizer=optimizer.to_proto(),
            global_step=self._name(global_step),
            name=self.graph.scope_for_server(name),
        )
        for gradient, variable in pairs:
            update = request.updates.add(variable=self._name(variable))
            if isinstance(gradient, SparseGradient):
                update.gradient, update.indices = self._names([gradient.rows, gradient.indices])
            else:
                update.gradient = self._name(gradient)
        return TrainStep(self.graph, self._ask("ApplyGradients", request))

    # Structure

    def get_graph(self) -> GraphDef:
        """The server's graph, in TensorFlow's ops and format."""
        graph: GraphDef = self._ask("GetGraph", session_pb2.GetGraphRequest()).graph
        return graph

    def import_graph(
        self,
        graph: GraphDef | bytes,
        prefix: str = "",
        *,
        input_map: Mapping[str, Ref] | None = None,
        allow_unknown_ops: bool = False,
    ) -> Callable[[str], Tensor]:
        """Adds a GraphDef's nodes. Returns a function from their old names to their tensors."""
        graph = GraphDef.FromString(graph) if isinstance(graph, bytes) else graph
        prefix = prefix and self.graph.scope_for_server(prefix)
        request = session_pb2.ExtendGraphRequest(
            graph=graph,
            prefix=prefix,
            input_map={key: self._name(ref) for key, ref in (input_map or {}).items()},
            allow_unknown_ops=allow_unknown_ops,
        )
        self._ask("ExtendGraph", request)
        scope = prefix and f"{prefix}/"
        self.graph.reserve(scope + node.name for node in graph.node)
        return lambda name: Tensor(self.graph, scope + name)

    def get_nodes(self, *nodes: Ref) -> list[structure_pb2.NodeInfo]:
        """The inputs, attributes, outputs and consumers of these nodes, or of all."""
        request = structure_pb2.GetNodesRequest(names=self._node_names(nodes))
        return list(self._ask("GetNodes", request).nodes)

    def shape(self, tensor: Ref) -> tuple[int | None, ...] | None:
        """What the server has inferred. None is an unknown size or rank."""
        return values.from_shape_proto(self._output(tensor).shape)

    def set_shape(self, tensor: Ref, shape: values.Shape) -> tuple[int | None, ...] | None:
        """Adds to what is known of a shape, and returns all that is known."""
        request = structure_pb2.SetShapeRequest(
            tensor=self._name(tensor), shape=values.to_shape_proto(shape)
        )
        return values.from_shape_proto(self._ask("SetShape", request).shape)

    def traverse(
        self,
        *,
        downstream_of: Ref | Iterable[Ref] = (),
        upstream_of: Ref | Iterable[Ref] = (),
        control_edges: bool = False,
    ) -> list[str]:
        """The nodes after, before or between the given ones, those included, inputs first."""
        request = structure_pb2.TraverseRequest(
            downstream_of=self._node_names(downstream_of),
            upstream_of=self._node_names(upstream_of),
            control_edges=control_edges,
        )
        return list(self._ask("Traverse", request).nodes)

    def make_function(
        self,
        name: str,
        inputs: Ref | Iterable[Ref],
        outputs: Ref | Iterable[Ref],
        *,
        output_names: Sequence[str] = (),
        targets: Ref | Iterable[Ref] = (),
        gradient: Function | str = "",
    ) -> Function:
        """Copies the nodes between `inputs` and `outputs` into a function."""
        request = structure_pb2.MakeFunctionRequest(
            name=name,
            inputs=self._names(inputs),
            outputs=self._names(outputs),
            output_names=output_names,
            targets=self._node_names(targets),
            gradient=gradient if isinstance(gradient, str) else gradient.name,
        )
        reply = self._ask("MakeFunction", request)
        shapes = [values.from_shape_proto(shape) for shape in reply.output_shapes]
        return Function(self.graph, reply.function, shapes)

    def collections(self, *keys: str, scope: str = "") -> dict[str, list[str]]:
        """The nodes of these collections, or of all."""
        request = structure_pb2.ListCollectionsRequest(names=keys, scope=scope)
        return {c.name: list(c.nodes) for c in self._ask("ListCollections", request).collections}

    def clear_collection(self, key: str) -> None:
        self._ask("ClearCollection", structure_pb2.ClearCollectionRequest(name=key))
