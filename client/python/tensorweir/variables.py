"""Variables, their initializers, variable scopes and the global step."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Final, TypeAlias

from tensorweir.attrs import attr
from tensorweir.graph import get_default_graph, name_scope
from tensorweir.keys import GraphKeys
from tensorweir.tensor import Node, Tensor, TensorLike, apply, convert, graph_of
from tensorweir.values import DType, DTypeLike, as_dtype

# As `reuse`: returns a variable if it exists, and makes it if not.
AUTO_REUSE: Final = None


class Initializer:
    """One of DeclareVariable's initializers, such as `Initializer("normal", stddev=0.1)`."""

    def __init__(self, kind: str, **parameters: float) -> None:
        self.attrs = {"initializer": kind, **parameters}


# An initializer, its name alone, or the first value.
Initial: TypeAlias = Initializer | TensorLike


class Variable(Tensor):
    """A tensor that keeps its value between runs. `Session.initialize` gives it the first one."""

    def __init__(
        self,
        initial: Initial | None = None,
        shape: Sequence[int] | None = None,
        dtype: DTypeLike | None = None,
        *,
        trainable: bool = True,
        collections: Sequence[str] = (),
        name: str = "Variable",
    ) -> None:
        """A first value decides the shape, and a tensor the type too. Else: a float32 scalar."""
        graph = graph_of(initial)
        self.declared_shape = None if shape is None else tuple(shape)
        self.declared_dtype = None if dtype is None else as_dtype(dtype)
        attrs: dict[str, object] = {
            "trainable": trainable,
            "collections": list(collections) or None,
        }
        if isinstance(initial, str):
            initial = Initializer(initial)
        with graph.as_default(), graph.outside_blocks():
            if initial is None or isinstance(initial, Initializer):
                inputs = []
                attrs |= {"shape": attr("shape", shape), "dtype": self.declared_dtype}
                attrs |= initial.attrs if initial else {}
            else:
                inputs = [convert(initial, self.declared_dtype)]
                if shape is not None:
                    inputs = [apply("BroadcastTo", [inputs[0], list(shape)], "T int64")[0]]
            name = self._choose_name(name)
            graph.add_node(name, "DeclareVariable", [x.name for x in inputs], attrs)
        super().__init__(graph, name)
        self.handle = Tensor(graph, f"{name}/handle")
        self.initial_value = Tensor(graph, f"{name}/initial_value")
        self.initializer = Node(graph, f"{name}/Assign")
        graph.reserve([name, self.handle.name, self.initial_value.name, self.initializer.name])
        graph.variables[name] = self

    def _choose_name(self, name: str) -> str:
        return get_default_graph().unique_name(name)

    def as_input(self) -> Tensor:
        # The declaration's own read is not ordered after the block's nodes.
        return self.read() if self.graph.context.control_inputs else self

    def read(self) -> Tensor:
        """A new read, which waits for the current control dependencies."""
        return apply("ReadVariableOp", [self.handle])[0]

    def is_initialized(self) -> Tensor:
        return apply("VarIsInitializedOp", [self.handle])[0]

    def assign(self, value: TensorLike) -> Node:
        return self._update("AssignVariableOp", value)

    def assign_add(self, value: TensorLike) -> Node:
        return self._update("AssignAddVariableOp", value)

    def assign_sub(self, value: TensorLike) -> Node:
        return self._update("AssignSubVariableOp", value)

    def _update(self, op: str, value: TensorLike) -> Node:
        return apply(op, [self.handle, convert(value, self)])


class _ExactlyNamed(Variable):
    """Ignores name scopes, so that its name is the same each time that it is asked for."""

    def _choose_name(self, name: str) -> str:
        return name


@contextmanager
def variable_scope(
    name: str, *, reuse: bool | None = False, initializer: Initial | None = None
) -> Iterator[None]:
    """Puts "NAME/" before the names given to `get_variable`, and opens a name scope.

    Inner scopes inherit `reuse` and `initializer`.
    """
    graph = get_default_graph()
    outer = graph.context
    with (
        name_scope(name),
        graph.changed(
            variable_scope=f"{outer.variable_scope}{name}/",
            reuse=outer.reuse if reuse is False else reuse,
            initializer=outer.initializer if initializer is None else initializer,
        ),
    ):
        yield


def get_variable(
    name: str,
    shape: Sequence[int] | None = None,
    dtype: DTypeLike | None = None,
    initializer: Initial | None = None,
    *,
    trainable: bool = True,
    collections: Sequence[str] = (),
) -> Variable:
    """Makes the variable of this name, or returns it if the variable scope says to reuse it."""
    graph = get_default_graph()
    context = graph.context
    name = context.variable_scope + name
    found: Variable | None = graph.variables.get(name)
    if found is None:
        if context.reuse:
            raise ValueError(f"there is no variable {name} to reuse")
        initial = context.initializer if initializer is None else initializer
        return _ExactlyNamed(
            initial, shape, dtype, trainable=trainable, collections=collections, name=name
        )
    if context.reuse is False:
        raise ValueError(f"the variable {name} exists; share it with variable_scope(reuse=True)")
    if shape is not None and found.declared_shape not in (None, tuple(shape)):
        raise ValueError(f"{name} has the shape {found.declared_shape}, not {tuple(shape)}")
    if dtype is not None and found.declared_dtype not in (None, as_dtype(dtype)):
        raise ValueError(f"{name} has the type {found.declared_dtype}, not {as_dtype(dtype)}")
    return found


def global_step() -> Variable:
    """The default graph's int64 count of steps, which is made on first use."""
    key = GraphKeys.GLOBAL_STEP.value
    found: Variable | None = get_default_graph().variables.get(key)
    if found is not None:
        return found
    return _ExactlyNamed("zeros", [], DType.int64, trainable=False, collections=[key], name=key)
