// Follows one job, with the curves of its loss and metrics, and lets the user cancel it.
import { call } from "./api.js";
import { Chart } from "./charts.js";
import { html, update } from "./dom.js";
import { count, duration, moment, number } from "./format.js";
import { progressBar, stateBadge } from "./jobs_page.js";
import { card, figures, heading, link, notice } from "./widgets.js";

/** @import {Job, Measurement, Numeric, Page} from "./types.js" */

/** @param {Job} job */
function facts(job) {
  const rows = `${count(job.training_rows)} rows, and ${count(job.validation_rows)} to validate on`;
  const parts = [`Started ${moment(job.started_micros)}`, `session ${job.session}`, rows];
  if (job.stopped_early) parts.push("stopped early");
  const model = link("model", { name: job.model }, job.model);
  const published = job.model ? [" · published ", model, `, version ${job.version}`] : [];
  return [parts.join(" · "), ...published];
}

/** @param {Job} job */
function summary(job) {
  const isRunning = job.state === "RUNNING";
  return [
    job.error_message !== "" && job.state === "FAILED" && notice(job.error_message),
    ...job.warnings.map((warning) => notice(warning, "warning")),
    figures([
      [`Step ${count(job.step)} of ${count(job.total_steps)}`, progressBar(job)],
      ["Loss", number(job.training?.loss)],
      ["Best validation's loss", number(job.best?.loss)],
      ["Rows per second", count(Math.round(job.rows_per_second))],
      isRunning ? ["Time left", duration(job.seconds_left)] : ["Time", duration(job.seconds)],
    ]),
  ];
}

/**
 * Returns the lines of one quantity, in training and in validation.
 * @param {Job} job
 * @param {(point: Measurement) => Numeric | undefined} measure
 */
function linesOf(job, measure) {
  // A long job's history gains a point only seldom, so a line ends at the latest measurement.
  const points = (/** @type {Measurement[]} */ history, /** @type {Measurement=} */ latest) =>
    [...history, ...(latest && latest.step > (history.at(-1)?.step ?? -1) ? [latest] : [])]
      .map((point) => [point.step, Number(measure(point))])
      .filter(([, value]) => Number.isFinite(value));
  const validation = points(job.validation_history, job.validation);
  const lines = [
    { name: "training", points: points(job.training_history, job.training) },
    { name: "validation", points: validation, hasMarks: validation.length < 60 },
  ];
  return validation.length > 0 ? lines : lines.slice(0, 1);
}

/**
 * Returns a function that shows a job's curves in `place`, with a chart for each quantity.
 * @param {HTMLElement} place
 */
function curvesIn(place) {
  /** @type {Map<string | undefined, Chart>} The loss has no key. */
  const charts = new Map();
  return (/** @type {Job} */ job) => {
    const metrics = Object.keys({ ...job.training?.metrics, ...job.validation?.metrics }).sort();
    for (const metric of [undefined, ...metrics]) {
      const chart = charts.get(metric) ?? new Chart(`${metric ?? "loss"} by step`);
      if (!charts.has(metric)) place.append(card(metric ?? "loss", chart.element));
      charts.set(metric, chart);
      const lines = linesOf(job, (point) => (metric ? point.metrics[metric] : point.loss));
      chart.showLines(lines, "step", number);
    }
  };
}

/** @param {Page} page */
export function jobPage({ root, query, poll }) {
  const request = { job: query.get("name") ?? "", tenant: query.get("tenant") ?? "" };
  const [subtitle, state, refusal] = [html("span"), html("span"), html("div")];
  const cancel = html("button", { class: "danger", hidden: "" }, "Cancel the job");
  const overview = html("div", { class: "stack" });
  const curves = html("div", { class: "columns tall" });
  root.append(heading(request.job, subtitle, state, cancel), refusal, overview, curves);

  cancel.addEventListener("click", async () => {
    if (!confirm(`Cancel the job "${request.job}"? Its session stays open.`)) return;
    cancel.disabled = true;
    update(refusal);
    await call("CancelJob", request).catch((error) => {
      update(refusal, notice(error));
      cancel.disabled = false;
    });
  });

  const showCurves = curvesIn(curves);
  poll(1, async () => {
    const job = await call("GetJob", request);
    const hasEnded = job.state !== "QUEUED" && job.state !== "RUNNING";
    cancel.hidden = hasEnded;
    update(subtitle, ...facts(job));
    update(state, stateBadge(job));
    update(overview, ...summary(job));
    if (job.training) showCurves(job);
    return hasEnded && "done";
  });
}
