// Shows how a model has been called: its totals, its latencies and its batch sizes.
import { call } from "./api.js";
import { Chart } from "./charts.js";
import { html, update } from "./dom.js";
import { count, duration, number, sum } from "./format.js";
import { card, figures, note } from "./widgets.js";

/** @import {ModelTotals, ModelUsage, Page} from "./types.js" */

/**
 * Returns a function that adds up a model's entries, over its versions and its callers.
 * @param {ModelUsage} usage
 * @returns {(model: string) => ModelTotals}
 */
export function totalsByModel({ entries, latency_bounds, batch_bounds }) {
  const grouped = Map.groupBy(entries, (entry) => entry.model);
  return (model) => {
    const total = (/** @type {(entry: ModelTotals) => number} */ part) =>
      sum((grouped.get(model) ?? []).map(part));
    return {
      calls: total((entry) => entry.calls),
      failed: total((entry) => entry.failed),
      seconds: total((entry) => entry.seconds),
      rows: total((entry) => entry.rows),
      runs: total((entry) => entry.runs),
      latencies: [...latency_bounds, Infinity].map((_, i) => total((entry) => entry.latencies[i])),
      batches: [...batch_bounds, Infinity].map((_, i) => total((entry) => entry.batches[i])),
    };
  };
}

/**
 * Labels a histogram's buckets.
 * @param {number[]} counts
 * @param {number[]} bounds
 * @param {(bound: number, i: number) => string} label
 * @param {(bound: number) => string} spell
 * @returns {[string, number][]}
 */
function buckets(counts, bounds, label, spell) {
  return counts.map((size, i) => [
    i < bounds.length ? label(bounds[i], i) : `> ${spell(bounds[i - 1])}`,
    size,
  ]);
}

/**
 * Returns the label of the bucket that has the given share of all calls in it or before it.
 * @param {[string, number][]} bars
 * @param {number} share
 */
function percentile(bars, share) {
  let left = share * sum(bars.map(([, size]) => size));
  for (const [label, size] of bars) {
    left -= size;
    if (size > 0 && left <= 0) return label;
  }
  return number(undefined);
}

/**
 * Leaves out the empty buckets at either end, but for one.
 * @param {[string, number][]} bars
 */
function trimmed(bars) {
  const first = bars.findIndex(([, size]) => size > 0);
  return bars.slice(Math.max(first - 1, 0), bars.findLastIndex(([, size]) => size > 0) + 2);
}

/**
 * @param {Page} page
 * @param {string} model
 */
export function usageCards({ poll }, model) {
  const summary = html("div");
  const latency = new Chart("Calls by latency");
  const batches = new Chart("Runs by batch size");
  const charts = html(
    "div",
    { class: "columns" },
    card(
      "Latency",
      note("Calls, by the time from their inputs to their outputs."),
      latency.element,
    ),
    card("Batch sizes", note("Runs, by how many calls shared each."), batches.element),
  );
  poll(2, async () => {
    const usage = await call("GetModelUsage");
    const totals = totalsByModel(usage)(model);
    const { latency_bounds: times, batch_bounds: sizes } = usage;
    const latencies = buckets(totals.latencies, times, (time) => `≤ ${duration(time)}`, duration);
    const range = (/** @type {number} */ size, /** @type {number} */ i) =>
      size <= 2 ? `${size}` : `${sizes[i - 1] + 1}–${size}`;
    update(
      summary,
      figures([
        ["Calls", count(totals.calls)],
        ["Failed", count(totals.failed)],
        ["Mean latency", duration(totals.seconds / totals.calls)],
        ["99th percentile", percentile(latencies, 0.99)],
        ["Rows per run", number(totals.rows / totals.runs, 3)],
      ]),
    );
    if (totals.calls === 0) return;
    latency.showBars("calls", trimmed(latencies));
    if (totals.runs > 0)
      batches.showBars("runs", trimmed(buckets(totals.batches, sizes, range, count)));
  });
  return [summary, charts];
}
