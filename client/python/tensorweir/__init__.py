"""Builds, trains and runs graphs on a Tensorweir server."""

from tensorweir import _stubs, ops  # noqa: F401 - The stubs must come first.
from tensorweir.attrs import attr
from tensorweir.client import DEFAULT_TARGET, Client, Error
from tensorweir.control_flow import cond, group, while_loop
from tensorweir.credentials import Credentials
from tensorweir.graph import (
    Graph,
    add_to_collection,
    control_dependencies,
    device,
    get_default_graph,
    name_scope,
    reset_default_graph,
)
from tensorweir.keys import GraphKeys
from tensorweir.optimizers import (
    SGD,
    Adadelta,
    Adagrad,
    Adam,
    AdamW,
    CosineDecay,
    ExponentialDecay,
    LinearDecay,
    Momentum,
    Optimizer,
    RMSProp,
)
from tensorweir.results import Function, SparseGradient, TrainStep
from tensorweir.session import Session
from tensorweir.session_inspection import NodeValues
from tensorweir.sources import Source
from tensorweir.tensor import Node, Tensor, TensorLike, apply, constant, convert
from tensorweir.values import DType
from tensorweir.variables import (
    AUTO_REUSE,
    Initializer,
    Variable,
    get_variable,
    global_step,
    variable_scope,
)

__version__ = "0.1.0"

__all__ = [
    "AUTO_REUSE",
    "Adadelta",
    "Adagrad",
    "Adam",
    "AdamW",
    "Client",
    "CosineDecay",
    "Credentials",
    "DEFAULT_TARGET",
    "DType",
    "Error",
    "ExponentialDecay",
    "Function",
    "Graph",
    "GraphKeys",
    "Initializer",
    "LinearDecay",
    "Momentum",
    "Node",
    "NodeValues",
    "Optimizer",
    "RMSProp",
    "SGD",
    "Session",
    "Source",
    "SparseGradient",
    "Tensor",
    "TensorLike",
    "TrainStep",
    "Variable",
    "add_to_collection",
    "apply",
    "attr",
    "cond",
    "constant",
    "control_dependencies",
    "convert",
    "device",
    "get_default_graph",
    "get_variable",
    "global_step",
    "group",
    "name_scope",
    "ops",
    "reset_default_graph",
    "variable_scope",
    "while_loop",
]
