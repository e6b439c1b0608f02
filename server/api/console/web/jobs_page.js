// Lists the training jobs, with the newest first.
import { call } from "./api.js";
import { html, update } from "./dom.js";
import { duration, moment, number, percent } from "./format.js";
import { badge, bar, empty, heading, link, table } from "./widgets.js";

/** @import {Job, Page} from "./types.js" */

const TONES = /** @type {const} */ ({
  QUEUED: "plain",
  RUNNING: "busy",
  SUCCEEDED: "good",
  FAILED: "bad",
  CANCELLED: "plain",
});

/** @param {Job} job */
export function stateBadge({ state }) {
  return badge(state.toLowerCase(), TONES[state]);
}

/** @param {Job} job */
export function progressBar({ step, total_steps }) {
  const share = Number(step) / Number(total_steps);
  return bar(share, percent(share));
}

/** @param {Job[]} jobs */
function jobsTable(jobs) {
  return table(jobs.toReversed(), [
    ["Job", ({ job, tenant }) => link("job", { name: job, tenant }, job)],
    ["Tenant", (job) => job.tenant],
    ["State", stateBadge],
    ["Progress", progressBar],
    ["Loss", (job) => number(job.training?.loss), "number"],
    ["Validation loss", (job) => number(job.validation?.loss), "number"],
    ["Time", (job) => duration(job.seconds), "number"],
    ["Started", (job) => moment(job.started_micros), "number"],
  ]);
}

/** @param {Page} page */
export function jobsPage({ root, poll }) {
  const list = html("div", { class: "card flush" });
  root.append(heading("Jobs", "A job is listed for as long as its session is open."), list);
  poll(2, async () => {
    const { jobs } = await call("ListJobs");
    const advice = "Fine-tune a model, and follow its curves here.";
    const command = "tensorweir finetune --model DIR --data FILE.csv --text COLUMN --label COLUMN";
    update(list, jobs.length > 0 ? jobsTable(jobs) : empty("There are no jobs", advice, command));
  });
}
