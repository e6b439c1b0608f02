"""What all of a session's methods share: its life, and its copy of the graph."""

import re
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import grpc

from tensorweir import request_encoding, values
from tensorweir.client import DEFAULT_TARGET, Client, Error, new_session_name
from tensorweir.credentials import Credentials
from tensorweir.graph import Graph, get_default_graph, node_name_of
from tensorweir.reply_decoding import Reply
from tensorweir.tensor import Node, Tensor
from tensorweir.v1 import session_pb2, structure_pb2
from tensorweir.values import DType

# A node or tensor, or its name.
Ref: TypeAlias = Node | Tensor | str
# From tensors or their names to values.
Feeds: TypeAlias = Mapping[Any, object]

# The server's errors name a node so, with a backslash before a quote or a backslash in the name.
_NODE_IN_MESSAGE = re.compile(r"node '((?:[^'\\]|\\.)*)' \(")

_REFUSALS = (
    grpc.StatusCode.INVALID_ARGUMENT,
    grpc.StatusCode.UNIMPLEMENTED,
    grpc.StatusCode.NOT_FOUND,
    grpc.StatusCode.ALREADY_EXISTS,
)


def _map_nested(function: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, Ref):
        return function(value)
    if isinstance(value, Mapping):
        return {key: _map_nested(function, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [_map_nested(function, item) for item in value]
        return getattr(value, "_make", type(value))(items)
    return function(value)


class SessionBase(Client):
    def __init__(
        self,
        target: str = DEFAULT_TARGET,
        graph: Graph | None = None,
        *,
        name: str = "",
        seed: int = 0,
        allow_soft_placement: bool = False,
        evaluators: str | Sequence[str] = (),
        log_device_placement: bool = False,
        attach: bool = False,
        pinned: bool = False,
        durable: bool = False,
        data_parallel: bool = False,
        precision: str = "",
        token: str | None = None,
        credentials: Credentials | None = None,
    ) -> None:
        """With `attach`, it joins the open session called `name`, which `close` leaves open.

        It leaves a `durable` one open too; see `set_durable`.
        `evaluators` are "opencl" or "cpu", the preferred one first.
        One that is `data_parallel` trains on all ranks of a server that was started with --mpi.
        `precision` is "float32", "bfloat16" or "int8", and by default the server's --precision.
        """
        super().__init__(target, token=token, credentials=credentials)
        self.graph = graph or get_default_graph()
        self.name = self._route = name if name or attach else new_session_name()
        self._owned = not (attach or durable)
        self._sent = 0
        self._sending = threading.Lock()
        self._dtypes: dict[str, DType] = {}
        try:
            if attach:
                nodes = self._call("GetNodes", structure_pb2.GetNodesRequest(session=name)).nodes
                self.graph.reserve(info.node.name for info in nodes)
            else:
                request = session_pb2.CreateSessionRequest(
                    session=self.name,
                    seed=seed,
                    allow_soft_placement=allow_soft_placement,
                    evaluators=[evaluators] if isinstance(evaluators, str) else evaluators,
                    log_device_placement=log_device_placement,
                    pinned=pinned,
                    durable=durable,
                    data_parallel=data_parallel,
                    precision=precision,
                )
                self._call("CreateSession", request)
        except Error:
            super().close()
            raise

    def close(self) -> None:
        """Frees the session's variables and data sets. Closing it again does nothing."""
        owned, self._owned = self._owned, False
        try:
            if owned:
                self.close_session(self.name)
        finally:
            super().close()

    def pin(self, pinned: bool = True) -> None:
        """Keeps the session however long it is idle, or stops doing so."""
        self._call("PinSession", session_pb2.PinSessionRequest(session=self.name, pinned=pinned))

    def set_durable(self, durable: bool = True) -> None:
        """Saves the session now and keeps it across the server's restarts, or stops doing so.

        Once it has been durable, only `close_session` closes it.
        """
        self.sync()
        self._call("SetDurable", session_pb2.SetDurableRequest(session=self.name, durable=durable))
        self._owned &= not durable

    def sync(self) -> None:
        """Sends the graph's new nodes. If some are refused, it keeps the rest and raises once."""
        if self._sent == len(self.graph.additions):
            return
        with self._sending:
            additions = self.graph.additions[self._sent :]
            refusal = self._extend(additions) if additions else None
            if refusal is None:
                self._sent += len(additions)
                return
            for addition in additions:
                self._extend([addition])
                self._sent += 1
            raise refusal

    def _extend(self, additions: list[session_pb2.ExtendGraphRequest]) -> Error | None:
        """Returns a refusal, but raises an error after which the same nodes may yet be taken."""
        request = session_pb2.ExtendGraphRequest(session=self.name)
        for addition in additions:
            request.MergeFrom(addition)
        try:
            self._call("ExtendGraph", request)
        except Error as error:
            if error.code not in _REFUSALS:
                raise
            return error
        return None

    def _locate(self, error: Error) -> Error:
        if found := _NODE_IN_MESSAGE.search(error.message):
            error.source = self.graph.source_of(re.sub(r"\\(.)", r"\1", found[1]))
        return error

    def _ask(self, method: str, request: Any) -> Any:
        self.sync()
        request.session = self.name
        return self._call(method, request)

    def _name(self, ref: Ref) -> str:
        if isinstance(ref, str):
            return ref
        if not isinstance(ref, Ref):
            raise TypeError(f"expected a tensor, a node or a name, got {ref!r}")
        if ref.graph is not self.graph:
            raise ValueError(f"{ref.name} is not in this session's graph")
        return ref.name

    def _names(self, refs: Ref | Iterable[Ref]) -> list[str]:
        return [self._name(ref) for ref in ([refs] if isinstance(refs, Ref) else refs)]

    def _node_names(self, refs: Ref | Iterable[Ref]) -> list[str]:
        refs = [refs] if isinstance(refs, Ref) else refs
        return [ref if isinstance(ref, str) else node_name_of(self._name(ref)) for ref in refs]

    def _feeds(self, feeds: Feeds | None) -> dict[str, Any]:
        return {
            self._name(key): values.to_tensor(value, self.dtype(key))
            for key, value in (feeds or {}).items()
        }

    def _encode_run(self, fetches: Any, feeds: Feeds | None, **flags: bool) -> bytes:
        tensors: list[str] = []
        nodes: list[str] = []

        def add(fetch: Ref) -> None:
            (nodes if isinstance(fetch, Node) else tensors).append(self._name(fetch))

        _map_nested(add, fetches)
        head = request_encoding.encode_run(self.name, tuple(tensors), tuple(nodes), **flags)
        pieces: request_encoding.Pieces = [head]
        for key, value in (feeds or {}).items():
            name = self._name(key)
            pieces += request_encoding.encode_feed(name, value, self.dtype(name))
        return b"".join(pieces)

    def _run_request(self, fetches: Any, feeds: Feeds | None) -> session_pb2.RunRequest:
        return session_pb2.RunRequest.FromString(self._encode_run(fetches, feeds))

    def _run(self, fetches: Any, feeds: Feeds | None, **flags: bool) -> Reply:
        request = self._encode_run(fetches, feeds, **flags)
        self.sync()
        reply: Reply = self._call("EncodedRun", request)
        return reply

    def _results(self, fetches: Any, reply: Reply) -> Any:
        def result(fetch: Ref) -> Any:
            if isinstance(fetch, Node):
                return None
            return reply.array(self._name(fetch))[()]

        return _map_nested(result, fetches)

    def _find(self, tensor: Ref) -> tuple[structure_pb2.NodeInfo, int]:
        """The tensor's node, and which of its outputs it is."""
        name = self._name(tensor)
        (info,) = self._ask("GetNodes", structure_pb2.GetNodesRequest(names=[name])).nodes
        # In a graph of tensor_stream's or of ONNX's, a colon can be a part of the node's name.
        node, outputs = info.node.name, info.outputs
        index = int(name.removeprefix(f"{node}:") if name.startswith(f"{node}:") else 0)
        if not 0 <= index < len(outputs):
            raise ValueError(f"{node} has {len(outputs)} outputs, and none numbered {index}")
        return info, index

    def _output(self, tensor: Ref) -> structure_pb2.OutputInfo:
        info, index = self._find(tensor)
        return info.outputs[index]

    def tensor(self, name: str) -> Tensor:
        """A tensor of the server's graph, such as a loaded model's output, to build more on."""
        info, index = self._find(name)
        return Tensor(self.graph, f"{info.node.name}:{index}")

    def dtype(self, tensor: Ref) -> DType:
        name = self._name(tensor)
        if name not in self._dtypes:
            self._dtypes[name] = DType.from_proto(self._output(name).dtype)
        return self._dtypes[name]
