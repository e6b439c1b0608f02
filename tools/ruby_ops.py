"""Writes the Ruby gem's ops.rb and ops.rbs from the registry of a server.

usage: tools/python tools/ruby_ops.py SERVER_BINARY GEM_FOLDER
"""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

from python_ops import counted_lists, default, is_list, type_word, wrapped_ops

from tensorweir.v1.graph_pb2 import OpDef
from tensorweir.v1.session_pb2 import OpInfo

NOTICE = "# `make docs` generates this file from the server's registry.\n"
SOURCE = f"""\
# frozen_string_literal: true

{NOTICE}module Tensorweir
  # A function for each op. An attribute that is nil takes the server's default.
  module Ops
    extend self
%s  end
end
"""
SIGNATURES = f"{NOTICE}module Tensorweir\n  module Ops\n    extend Ops\n\n%s  end\nend\n"

# A method may have these names, but a parameter may not.
RESERVED = re.compile(
    "alias|and|begin|break|case|class|def|do|else|elsif|end|ensure|false|for|if|in|module|name|"
    "next|nil|not|or|redo|rescue|retry|return|self|super|then|true|undef|unless|until|when|while|"
    "yield"
)

TYPES = {
    "bool": "bool",
    "int": "Integer",
    "float": "Numeric",
    "string": "text",
    "type": "text",
    "shape": "shape",
    "tensor": "value",
    "func": "text",
}


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str
    default: str | None = None
    is_keyword: bool = False

    def source(self) -> str:
        if self.default is None:
            return self.name
        return f"{self.name}{': ' if self.is_keyword else ' = '}{self.default}"

    def signature(self) -> str:
        if self.is_keyword:
            return f"?{self.name}: {self.type}?"
        return f"{'?' if self.default else ''}{self.type}"


def snake_case(name: str) -> str:
    """MatMul is mat_mul, Conv2D conv2d, L2Loss l2_loss and TopKV2 top_k_v2."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^_])(?=[A-Z][a-z]|V\d)", "_", name).lower()


def identifier(name: str) -> str:
    name = snake_case(name)
    return f"{name}_" if RESERVED.fullmatch(name) else name


def input_parameter(info: OpInfo, arg: OpDef.ArgDef, may_be_optional: bool) -> Parameter:
    """A composite op's optional input is a list that may be empty."""
    if not is_list(arg):
        return Parameter(identifier(arg.name), "operand")
    optional = info.is_composite and any(
        attr.name == arg.number_attr and attr.has_minimum and attr.minimum == 0
        for attr in info.op.attr
    )
    return Parameter(
        identifier(arg.name), "Array[operand]", "[]" if optional and may_be_optional else None
    )


def attr_parameter(op: OpDef, attr: OpDef.AttrDef) -> Parameter:
    element = attr.type.removeprefix("list(").removesuffix(")")
    type_ = TYPES[element] if element == attr.type else f"Array[{TYPES[element]}]"
    value = default(op, attr)
    if value is None:
        return Parameter(identifier(attr.name), type_)
    if attr.type == "string":
        value = attr.default_value.s.decode()
        value = f'"{value}"' if re.fullmatch(r"[\w ,.-]*", value, re.ASCII) else "nil"
    spelled = {"None": "nil", "True": "true", "False": "false"}.get(value, value)
    return Parameter(identifier(attr.name), type_, spelled, is_keyword=True)


def length_entries(op: OpDef) -> list[str]:
    entries = []
    for name, arg in counted_lists(op).items():
        size = f"{identifier(arg.name)}.size"
        value = f'["int", {size}]' if arg.number_attr else f'["list(type)", Array.new({size})]'
        entries.append(f"{name}: {value}")
    return entries


def output_count(op: OpDef, arg: OpDef.ArgDef) -> str:
    attr = arg.number_attr or arg.type_list_attr
    for source in op.input_arg:
        if attr in (source.number_attr, source.type_list_attr):
            return f"{identifier(source.name)}.size"
    return identifier(attr) if arg.number_attr else f"{identifier(attr)}.size"


def result(op: OpDef) -> tuple[str, str]:
    """The return type, and what turns the node into that."""
    outputs = op.output_arg
    if len(outputs) == 1 and is_list(outputs[0]):
        return "Array[Tensor]", f".outputs({output_count(op, outputs[0])})"
    if not outputs or any(map(is_list, outputs)):
        return "Node", ""
    if len(outputs) == 1:
        return "Tensor", ".output"
    return f"[{', '.join(['Tensor'] * len(outputs))}]", f".outputs({len(outputs)})"


def wrapper(info: OpInfo) -> tuple[str, str]:
    """The op's method, and its signature."""
    op = info.op
    implied = {n for a in op.input_arg for n in (a.type_attr, a.number_attr, a.type_list_attr)}
    if op.name == "Const":
        implied.add("dtype")
    attrs = [attr for attr in op.attr if attr.name not in implied]
    settings = sorted((attr_parameter(op, attr) for attr in attrs), key=lambda p: p.is_keyword)
    all_optional = all(setting.is_keyword for setting in settings)
    inputs = [
        input_parameter(info, arg, all_optional and arg == op.input_arg[-1]) for arg in op.input_arg
    ]
    parameters = [*inputs, *settings, Parameter("name", "text", "nil", is_keyword=True)]
    entries = [f'{attr.name}: ["{attr.type}", {identifier(attr.name)}]' for attr in attrs]
    returns, ending = result(op)
    method = snake_case(op.name)
    source = (
        f"\n    # {op.summary}\n"
        f"    def {method}({', '.join(p.source() for p in parameters)})\n"
        f'      Nodes.apply("{op.name}", [{", ".join(p.name for p in inputs)}], '
        f'"{" ".join(map(type_word, op.input_arg))}", '
        f"{{{', '.join(entries + length_entries(op))}}}, name){ending}\n"
        "    end\n"
    )
    signature = f"    def {method}: ({', '.join(p.signature() for p in parameters)}) -> {returns}\n"
    return source, signature


def main(binary: str, gem: str) -> None:
    sources, signatures = zip(*map(wrapper, wrapped_ops(binary)), strict=True)
    for name, text in [
        ("lib/tensorweir/graph/ops.rb", SOURCE % "".join(sources)),
        ("sig/ops.rbs", SIGNATURES % "".join(signatures)),
    ]:
        Path(gem, name).parent.mkdir(parents=True, exist_ok=True)
        Path(gem, name).write_text(text)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
