"""Conditionals, loops and groups."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, overload

from tensorweir.graph import Graph, control_dependencies, get_default_graph
from tensorweir.tensor import Node, Tensor, TensorLike, apply, constant, convert, graph_of


def group(*items: Node | Tensor, name: str = "group") -> Node:
    """A node that runs all of these."""
    graph = items[0].graph if items else get_default_graph()
    with graph.as_default(), control_dependencies(items):
        return apply("NoOp", [], name=name)


def _body(graph: Graph, scope: str) -> AbstractContextManager[None]:
    # The Cond or Loop node takes the outer control inputs, and with it the whole body waits.
    return graph.changed(scope=scope, body_scope=scope, control_inputs=())


def _branch_result(value: Any) -> Tensor:
    if value is None or isinstance(value, Node):
        with control_dependencies([] if value is None else [value]):
            return constant(True)
    return convert(value)


@overload
def cond(
    predicate: TensorLike,
    then: Callable[[], tuple[Any, ...] | list[Any]],
    otherwise: Callable[[], tuple[Any, ...] | list[Any]],
    name: str = "cond",
) -> list[Tensor]: ...
@overload
def cond(
    predicate: TensorLike,
    then: Callable[[], Tensor | Node | float | None],
    otherwise: Callable[[], Tensor | Node | float | None],
    name: str = "cond",
) -> Tensor: ...
def cond(
    predicate: TensorLike, then: Callable[[], Any], otherwise: Callable[[], Any], name: str = "cond"
) -> Tensor | list[Tensor]:
    """What `then` returns if the predicate holds, and else what `otherwise` returns.

    Each returns one value or a list of them, and the nodes that it makes run only if it is chosen.
    A node is run for its effect. It gives True, as None does.
    """
    graph = graph_of(predicate)
    name = graph.unique_name(name)
    branches = []
    with graph.as_default(), graph.together():
        chooser = convert(predicate)
        for scope, build in ("then", then), ("else", otherwise):
            with _body(graph, f"{name}/{scope}/"):
                result = build()
                several = isinstance(result, list | tuple)
                branches.append([_branch_result(x) for x in (result if several else [result])])
        first, second = branches
        if len(first) != len(second):
            raise ValueError(f"the branches of {name} give {len(first)} and {len(second)} values")
        graph.add_node(name, "Cond", [x.name for x in (chooser, *first, *second)], {})
    outputs = Node(graph, name).outputs(len(first))
    return outputs if several else outputs[0]


def while_loop(
    condition: Callable[..., TensorLike],
    body: Callable[..., Any],
    variables: Sequence[TensorLike],
    name: str = "while",
) -> list[Tensor]:
    """Replaces the variables by `body(*variables)` while `condition(*variables)` holds.

    `variables` are the first values, and the last ones are returned.
    """
    graph = graph_of(variables)
    name = graph.unique_name(name)
    with graph.as_default(), graph.together():
        firsts = [convert(value) for value in variables]
        with _body(graph, f"{name}/"):
            current = [apply("LoopVariable", [first])[0] for first in firsts]
            more = convert(condition(*current))
            result = body(*current)
            results = result if isinstance(result, list | tuple) else [result]
            if len(results) != len(current):
                raise ValueError(
                    f"{name} has {len(current)} variables, but its body gives {len(results)} values"
                )
            following = [convert(x, like) for x, like in zip(results, current, strict=True)]
        graph.add_node(name, "Loop", [x.name for x in (more, *current, *following)], {})
    return Node(graph, name).outputs(len(current))
