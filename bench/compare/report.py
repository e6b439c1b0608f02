"""The comparison's results, as a Markdown table and as a chart."""

from dataclasses import dataclass
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure
from models import MODELS

OURS, SERVER = "Tensorweir", "TF server"


@dataclass(frozen=True)
class Result:
    """The dictionaries are by lane."""

    model: str
    step_ms: dict[str, float]
    first_ms: dict[str, float]
    peak_mib: dict[str, float]

    def speedup(self, lane: str) -> float:
        return self.step_ms[lane] / self.step_ms[OURS]


def peers_of(results: list[Result]) -> list[str]:
    return list({lane: None for result in results for lane in result.step_ms if lane != OURS})


def table(results: list[Result]) -> str:
    peers = peers_of(results)
    rows = [["Model", "What a step does", "ms", *peers, "First step, ms", "Peak MiB"]]
    rows.append(["---"] * 2 + ["--:"] * (len(rows[0]) - 2))
    for result in results:
        ratios = [f"{result.speedup(p):.2f}" if p in result.step_ms else "" for p in peers]
        pairs = [
            f"{pair[OURS]:.0f} / {pair[SERVER]:.0f}" for pair in (result.first_ms, result.peak_mib)
        ]
        rows.append(
            [
                result.model,
                MODELS[result.model].summary,
                f"{result.step_ms[OURS]:.2f}",
                *ratios,
                *pairs,
            ]
        )
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def draw_chart(results: list[Result], path: Path) -> None:
    figure = Figure(figsize=(8, 1.5 + 0.28 * len(results)), layout="constrained")
    axes = figure.subplots()
    axes.barh(
        [r.model for r in results],
        [r.speedup(SERVER) for r in results],
        color="#9ecae1",
        label=SERVER,
    )
    for lane, marker in zip(peers_of(results)[1:], "osD^", strict=False):
        ran = [r for r in results if lane in r.step_ms]
        axes.scatter(
            [r.speedup(lane) for r in ran],
            [r.model for r in ran],
            marker=marker,
            label=lane,
            zorder=2,
        )
    axes.axvline(1, color="black", linewidth=1)
    axes.invert_yaxis()
    axes.set_xlabel("The peer's time for a step, divided by Tensorweir's")
    figure.legend(loc="outside upper center", ncols=5, frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "chart"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
