"""Writes the Python client's ops.py from the registry of a server.

usage: tools/python tools/python_ops.py SERVER_BINARY OUTPUT
"""

import keyword
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

from tensorweir import Client, DType
from tensorweir.v1.graph_pb2 import OpDef
from tensorweir.v1.session_pb2 import OpInfo
from tensorweir.v1.tensor_pb2 import DT_RESOURCE

HEADER = '''\
"""A function for each op. `make docs` generates this file from the server's registry."""

# ruff: noqa: E501
# fmt: off
from collections.abc import Sequence

from tensorweir.attrs import attr as _attr
from tensorweir.attrs import open_types as _open_types
from tensorweir.graph import Named
from tensorweir.tensor import Node, Tensor, TensorLike
from tensorweir.tensor import apply as _apply
from tensorweir.values import DTypeLike, Shape

'''

# Their nodes only make sense as a whole, which cond and while_loop build.
STRUCTURAL = {"Cond", "Loop", "LoopVariable"}

ANNOTATIONS = {
    "bool": "bool",
    "int": "int",
    "float": "float",
    "string": "str | bytes",
    "type": "DTypeLike",
    "shape": "Shape",
    "tensor": "object",
    "func": "Named | str",
}


def identifier(name: str) -> str:
    return f"{name}_" if keyword.iskeyword(name) or name == "name" else name


def function_name(op: str) -> str:
    """MatMul is mat_mul, Conv2D conv2d, L2Loss l2_loss and TopKV2 top_k_v2."""
    return identifier(re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z]|V\d)", "_", op).lower())


def is_list(arg: OpDef.ArgDef) -> bool:
    return bool(arg.number_attr or arg.type_list_attr)


def type_word(arg: OpDef.ArgDef) -> str:
    """The argument's word in the `types` of `apply`."""
    word = arg.type_attr or (DType.from_proto(arg.type).name if arg.type else "_")
    return f"*{word}" if is_list(arg) else word


def default(op: OpDef, attr: OpDef.AttrDef) -> str | None:
    """The parameter's default in Python, if it has one. "None" leaves the value to the server."""
    if not attr.HasField("default_value"):
        from_handle = attr.type == "type" and any(arg.type == DT_RESOURCE for arg in op.input_arg)
        return "None" if from_handle else None
    value = attr.default_value
    match attr.type:
        case "bool":
            return str(value.b)
        case "int":
            return str(value.i)
        case "float" if np.isfinite(value.f):
            return str(np.float32(value.f))
        case "string":
            return repr(value.s.decode())
    return "None"


def parameter(op: OpDef, attr: OpDef.AttrDef) -> str:
    element = attr.type.removeprefix("list(").removesuffix(")")
    annotation = ANNOTATIONS[element]
    if element != attr.type:
        annotation = f"Sequence[{annotation}]"
    value = default(op, attr)
    if value == "None" and attr.type not in ("shape", "tensor"):
        annotation += " | None"
    return f"{identifier(attr.name)}: {annotation}" + (f" = {value}" if value else "")


def input_parameter(info: OpInfo, arg: OpDef.ArgDef) -> str:
    """A composite op's optional input is a list that may be empty."""
    if not is_list(arg):
        return f"{identifier(arg.name)}: TensorLike"
    optional = info.is_composite and any(
        attr.name == arg.number_attr and attr.has_minimum and attr.minimum == 0
        for attr in info.op.attr
    )
    last = arg == info.op.input_arg[-1]
    return f"{identifier(arg.name)}: Sequence[TensorLike]" + (" = ()" if optional and last else "")


def attr_entry(attr: OpDef.AttrDef) -> str:
    value = identifier(attr.name)
    if attr.type not in ("bool", "int", "float", "string", "list(int)"):
        value = f'_attr("{attr.type}", {value})'
    return f'"{attr.name}": {value}'


def counted_lists(op: OpDef) -> dict[str, OpDef.ArgDef]:
    """The lists of inputs whose lengths a wrapper must send, by the attribute that holds each. The
    server can work out the lengths only if all lists have the same."""
    lists = {arg.number_attr or arg.type_list_attr: arg for arg in filter(is_list, op.input_arg)}
    return lists if len(lists) > 1 else {}


def length_entries(op: OpDef) -> list[str]:
    entries = []
    for name, arg in counted_lists(op).items():
        length = f"len({identifier(arg.name)})"
        entries.append(f'"{name}": ' + (length if arg.number_attr else f"_open_types({length})"))
    return entries


def output_count(op: OpDef, arg: OpDef.ArgDef) -> str:
    attr = arg.number_attr or arg.type_list_attr
    for source in op.input_arg:
        if attr in (source.number_attr, source.type_list_attr):
            return f"len({identifier(source.name)})"
    return attr if arg.number_attr else f"len({attr})"


def result(op: OpDef, call: str) -> tuple[str, str]:
    """The return type, and the statements that give the result of `call` in that form."""
    outputs = op.output_arg
    if len(outputs) == 1 and is_list(outputs[0]):
        return "list[Tensor]", f"return {call}.outputs({output_count(op, outputs[0])})"
    if not outputs or any(is_list(arg) for arg in outputs):
        return "Node", f"return {call}"
    if len(outputs) == 1:
        return "Tensor", f"return {call}[0]"
    items = ", ".join(f"_node[{i}]" for i in range(len(outputs)))
    return f"tuple[{', '.join(['Tensor'] * len(outputs))}]", f"_node = {call}\n    return {items}"


def wrapper(info: OpInfo) -> str:
    op = info.op
    implied = {n for a in op.input_arg for n in (a.type_attr, a.number_attr, a.type_list_attr)}
    if op.name == "Const":
        implied.add("dtype")
    attrs = [attr for attr in op.attr if attr.name not in implied]
    inputs = [identifier(arg.name) for arg in op.input_arg]
    parameters = [
        *(input_parameter(info, arg) for arg in op.input_arg),
        *(parameter(op, attr) for attr in attrs if default(op, attr) is None),
        "*",
        *(parameter(op, attr) for attr in attrs if default(op, attr) is not None),
        "name: str | None = None",
    ]
    types = " ".join(map(type_word, op.input_arg))
    entries = ", ".join([*map(attr_entry, attrs), *length_entries(op)])
    call = f'_apply("{op.name}", [{", ".join(inputs)}], "{types}", {{{entries}}}, name)'
    returns, body = result(op, call)
    summary = op.summary.replace("\\", "\\\\").replace('"', '\\"')
    if info.is_composite:
        summary += " A composite op."
    return (
        f"\ndef {function_name(op.name)}({', '.join(parameters)}) -> {returns}:\n"
        f'    """{summary}"""\n    {body}\n'
    )


def wrapped_ops(binary: str) -> list[OpInfo]:
    """Starts a server, and returns those of its ops that get a wrapper in each client."""
    command = [binary, "--port", "0", "--log_level", "warn"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            with Client(server.stdout.readline().split()[-1]) as client:
                return [info for info in client.list_ops() if info.op.name not in STRUCTURAL]
        finally:
            server.terminate()


def main(binary: str, output: str) -> None:
    Path(output).write_text(HEADER + "".join(map(wrapper, wrapped_ops(binary))))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
