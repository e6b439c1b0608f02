"""Graphs, and the blocks that decide the names, devices and control inputs of new nodes."""

import dataclasses
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Protocol

from tensorweir.attrs import encode_attrs
from tensorweir.sources import Source, calling_line
from tensorweir.v1.graph_pb2 import GraphDef, NodeDef
from tensorweir.v1.session_pb2 import Collection, ExtendGraphRequest


class Named(Protocol):
    """A node or a tensor."""

    @property
    def name(self) -> str: ...


def name_of(item: Named | str) -> str:
    return item if isinstance(item, str) else item.name


def node_name_of(item: Named | str) -> str:
    return name_of(item).partition(":")[0]


@dataclasses.dataclass(frozen=True)
class Context:
    """What the blocks that a thread is in say about its next node."""

    scope: str = ""  # Empty, or ends with "/".
    device: str = ""
    control_inputs: tuple[str, ...] = ()
    # Inside a cond or a loop: the outermost one's nodes so far, and the innermost one's scope.
    body: list[NodeDef] | None = None
    body_scope: str = ""
    # The scope around the outermost one.
    outer_scope: str = ""
    variable_scope: str = ""
    reuse: bool | None = False
    initializer: Any = None


class _PerThread(threading.local):
    context = Context()


class Graph:
    """A record of nodes, which sessions send to their server when they next need them.

    The server infers types and shapes, so a mistake is reported by that call.
    """

    def __init__(self) -> None:
        # Each is the least that a server can take alone: a node, a whole cond or loop, or a change
        # to collections.
        self.additions: list[ExtendGraphRequest] = []
        self.variables: dict[str, Any] = {}
        self._sources: dict[str, Source] = {}
        self._gradient_scopes: set[str] = set()
        self._taken: set[str] = set()
        self._suffixes: dict[str, int] = {}
        self._lock = threading.RLock()
        self._thread = _PerThread()

    @property
    def context(self) -> Context:
        return self._thread.context

    @contextmanager
    def changed(self, **changes: Any) -> Iterator[None]:
        """Changes fields of this thread's context for the length of a block."""
        before = self.context
        self._thread.context = dataclasses.replace(before, **changes)
        try:
            yield
        finally:
            self._thread.context = before

    @contextmanager
    def as_default(self) -> Iterator["Graph"]:
        """Makes it this thread's default graph for the length of a block."""
        _defaults.stack.append(self)
        try:
            yield self
        finally:
            _defaults.stack.pop()

    def reserve(self, names: Iterable[str]) -> None:
        """Keeps `unique_name` from returning these."""
        with self._lock:
            self._taken.update(name.lower() for name in names)

    def unique_name(self, name: str) -> str:
        """`name` in the current scope, with "_1", "_2"... if it is taken in any mix of cases."""
        base = unique = self.context.scope + name
        with self._lock:
            while unique.lower() in self._taken:
                count = self._suffixes[base.lower()] = self._suffixes.get(base.lower(), 0) + 1
                unique = f"{base}_{count}"
            self._taken.add(unique.lower())
        return unique

    def add_node(
        self, name: str, op: str, inputs: Iterable[str], attrs: Mapping[str, object]
    ) -> None:
        """Adds a node under exactly this name, which should come from `unique_name`."""
        context = self.context
        node = NodeDef(
            name=name,
            op=op,
            input=[*inputs, *(f"^{control}" for control in context.control_inputs)],
            device=context.device,
            attr=encode_attrs(attrs),
        )
        self._sources.setdefault(name, calling_line())
        self._add([node])

    def scope_for_server(self, name: str, *, has_gradients: bool = False) -> str:
        """A unique name, under which the server is to add nodes for the program's current line."""
        name = self.unique_name(name)
        self._sources[name] = calling_line()
        if has_gradients:
            self._gradient_scopes.add(name)
        return name

    def source_of(self, node: Named | str) -> Source | None:
        """The line that made a node, or that had the server make it. A gradient has its op's."""
        name = owner = node_name_of(node)
        # The server names its own nodes as parts of what was asked for, as in "w/Assign".
        while owner and owner not in self._sources:
            owner = owner.rpartition("/")[0]
        if owner in self._gradient_scopes:  # It has nodes called SCOPE/FORWARD_NODE/OP.
            forward = name[len(owner) + 1 :].rpartition("/")[0]
            return self.source_of(forward) or self._sources[owner]
        return self._sources.get(owner)

    def _add(self, nodes: list[NodeDef]) -> None:
        if self.context.body is None:
            self.additions.append(ExtendGraphRequest(graph=GraphDef(node=nodes)))
        else:
            self.context.body.extend(nodes)

    @contextmanager
    def together(self) -> Iterator[None]:
        """Adds the block's nodes as one when it ends, or none of them if it raises."""
        nodes: list[NodeDef] = []
        context = self.context
        outer = context.scope if context.body is None else context.outer_scope
        with self.changed(body=nodes, outer_scope=outer):
            yield
        self._add(nodes)

    def outside_blocks(self) -> AbstractContextManager[None]:
        """Leaves every cond, loop and control-dependency block, as a declaration must."""
        context = self.context
        scope = context.scope if context.body is None else context.outer_scope
        return self.changed(scope=scope, control_inputs=(), body=None, body_scope="")

    def add_to_collection(self, key: str, *items: Named | str) -> None:
        if self.context.body is not None:
            raise ValueError(f"cannot add to the collection {key!r} inside a cond or a loop")
        collection = Collection(name=key, nodes=[node_name_of(item) for item in items])
        self.additions.append(ExtendGraphRequest(collections=[collection]))


class _Defaults(threading.local):
    def __init__(self) -> None:
        self.stack = [Graph()]


_defaults = _Defaults()


def get_default_graph() -> Graph:
    """The graph to which this thread's new nodes go, unless their inputs are in another."""
    return _defaults.stack[-1]


def reset_default_graph() -> None:
    """Gives this thread an empty default graph. Sessions keep the graph that they have."""
    if len(_defaults.stack) > 1:
        raise RuntimeError("cannot reset the default graph inside an as_default block")
    _defaults.stack[0] = Graph()


@contextmanager
def name_scope(name: str | None) -> Iterator[str]:
    """Puts "NAME/" before new names. None returns to the top, or to that of a cond or loop."""
    graph = get_default_graph()
    scope = graph.unique_name(name) + "/" if name else graph.context.body_scope
    with graph.changed(scope=scope):
        yield scope


def device(name: str | None) -> AbstractContextManager[None]:
    """Places new nodes. The innermost block wins, and None lets the server choose."""
    return get_default_graph().changed(device=name or "")


def control_dependencies(nodes: Iterable[Named] | None) -> AbstractContextManager[None]:
    """Makes new nodes run after these and those of outer blocks. None sets those aside."""
    graph = get_default_graph()
    names = [] if nodes is None else [*graph.context.control_inputs, *map(node_name_of, nodes)]
    return graph.changed(control_inputs=tuple(dict.fromkeys(names)))


def add_to_collection(key: str, *items: Named | str) -> None:
    get_default_graph().add_to_collection(key, *items)
