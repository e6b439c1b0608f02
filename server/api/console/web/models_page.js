// Lists the models that the caller can use.
import { call } from "./api.js";
import { html, update } from "./dom.js";
import { count, duration } from "./format.js";
import { totalsByModel } from "./model_usage.js";
import { badge, empty, heading, link, table } from "./widgets.js";

/** @import {Model, ModelUsage, Page} from "./types.js" */

/**
 * @param {Model[]} models
 * @param {ModelUsage} usage
 */
function modelsTable(models, usage) {
  const totalsOf = totalsByModel(usage);
  const rows = models.map((model) => ({ ...model, ...totalsOf(model.model) }));
  return table(rows, [
    ["Model", ({ model }) => link("model", { name: model }, model)],
    ["State", (row) => (row.versions.length ? badge("ready", "good") : badge("not loaded", "bad"))],
    ["Versions", (row) => row.versions.join(", ")],
    ["Source", (row) => (row.base_model ? `adapter on ${row.base_model}` : row.source)],
    ["Inputs", (row) => inputsOf(row).sort().join(", "), "code"],
    ["Calls", (row) => count(row.calls), "number"],
    ["Failed", (row) => count(row.failed), "number"],
    ["Mean latency", (row) => duration(row.seconds / row.calls), "number"],
  ]);
}

/** @param {Model} model */
function inputsOf({ signatures }) {
  return Object.keys((signatures.serving_default ?? Object.values(signatures)[0])?.inputs ?? {});
}

/** @param {Page} page */
export function modelsPage({ root, poll }) {
  const list = html("div", { class: "card flush" });
  root.append(heading("Models", "The models that you can call."), list);
  poll(3, async () => {
    const { models } = await call("ListModels");
    const advice = "Publish a session, or start the server with a folder of models.";
    const command = "tensorweir-server --rest_api_port=8501 --model_repository=DIR";
    if (models.length === 0) update(list, empty("No model is served", advice, command));
    else update(list, modelsTable(models, await call("GetModelUsage")));
  });
}
