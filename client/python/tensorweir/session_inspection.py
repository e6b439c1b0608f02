"""A session's methods for looking inside it. inspection.proto explains their arguments."""

import dataclasses
import json
from collections.abc import Callable, Iterable
from contextlib import closing
from queue import SimpleQueue
from typing import Any

from tensorweir import values
from tensorweir.reply_decoding import Reply
from tensorweir.session_base import Feeds, Ref, SessionBase
from tensorweir.v1 import inspection_pb2 as pb


@dataclasses.dataclass(frozen=True)
class NodeValues:
    """A node that has just run. What is not a tensor is None, and a large one is cut short."""

    node: str
    op: str
    formula: str
    inputs: list[values.Array | None]  # Only at a breakpoint.
    outputs: list[values.Array | None]


def _arrays(reported: Iterable[pb.DebugValue]) -> list[values.Array | None]:
    return [values.from_tensor(value.elements) if value.dtype else None for value in reported]


class InspectingSession(SessionBase):
    def profile(
        self,
        fetches: Any,
        feeds: Feeds | None = None,
        *,
        warmup_runs: int = 0,
        chrome_trace: bool = False,
        step_stats: bool = False,
    ) -> pb.ProfileResponse:
        """Runs as `run` does, and returns each node's time and source line, the slowest first."""
        self.sync()
        request = pb.ProfileRequest(
            run=self._run_request(fetches, feeds),
            warmup_runs=warmup_runs,
            chrome_trace=chrome_trace,
            step_stats=step_stats,
        )
        reply: pb.ProfileResponse = self._call("Profile", request)
        for entry in reply.nodes:
            entry.source = str(self.graph.source_of(entry.node) or "")
        if chrome_trace:
            reply.chrome_trace = self._with_sources(reply.chrome_trace)
        return reply

    def _with_sources(self, chrome_trace: str) -> str:
        trace = json.loads(chrome_trace)
        for event in trace["traceEvents"]:
            if event["ph"] == "X" and (source := self.graph.source_of(event["name"])):
                event["args"]["source"] = str(source)
        return json.dumps(trace)

    def debug(
        self,
        fetches: Any,
        feeds: Feeds | None = None,
        *,
        show: Callable[[NodeValues], object] = print,
        watch: Ref | Iterable[Ref] = (),
        breakpoints: Ref | Iterable[Ref] = (),
        user_nodes: bool = False,
        internal_nodes: bool = False,
        max_elements: int = 0,
    ) -> Any:
        """Runs as `run` does, and calls `show` for the chosen nodes. At a breakpoint it waits."""
        self.sync()
        requests: SimpleQueue[pb.DebugRequest | None] = SimpleQueue()
        requests.put(
            pb.DebugRequest(
                run=self._run_request(fetches, feeds),
                watch=self._node_names(watch),
                breakpoints=self._node_names(breakpoints),
                watch_user_nodes=user_nodes,
                watch_internal_nodes=internal_nodes,
                max_elements=max_elements,
            )
        )
        try:
            with closing(self._exchange("Debug", iter(requests.get, None))) as events:
                while not (event := next(events)).HasField("result"):
                    inputs, outputs = _arrays(event.inputs), _arrays(event.outputs)
                    show(NodeValues(event.node, event.op, event.formula, inputs, outputs))
                    if event.paused:
                        requests.put(pb.DebugRequest())
            return self._results(fetches, Reply(event.result))
        finally:
            requests.put(None)

    def explain(self, fetches: Any, feeds: Feeds | None = None) -> str:
        """The steps that `run` would take."""
        return str(self._ask("ExplainPlan", self._run_request(fetches, feeds)).text)

    def formula(self, tensor: Ref, *, depth: int = 0, names_only: bool = False) -> str:
        request = pb.GetFormulaRequest(
            tensor=self._name(tensor), depth=depth, names_only=names_only
        )
        return str(self._ask("GetFormula", request).formula)

    def draw(
        self, nodes: Ref | Iterable[Ref] = (), *, graphml: bool = False, feeds: Feeds | None = None
    ) -> str:
        """As DOT or GraphML. With `feeds`, even empty ones, it runs `nodes` and shows values."""
        request = pb.DrawGraphRequest(
            nodes=self._node_names(nodes),
            format="GRAPHML" if graphml else "DOT",
            values=feeds is not None,
            feeds=self._feeds(feeds),
        )
        return str(self._ask("DrawGraph", request).text)
