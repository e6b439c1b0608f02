// Shows one model: its use, and for a signature its tensors, a form, a profile and a drawing.
import { call, loadErrors } from "./api.js";
import { html } from "./dom.js";
import { graphCard } from "./drawing.js";
import { usageCards } from "./model_usage.js";
import { dimsOf, typeText } from "./tensors.js";
import { trialCards } from "./trial.js";
import { card, heading, link, note, notice, select, table } from "./widgets.js";

/** @import {Model, Page, Signature} from "./types.js" */

const SOURCES = {
  folder: "Served from a folder",
  snapshot: "A snapshot of a session",
  live: "Served live from a session",
};

/** @param {Model} model */
function subtitle({ source, versions, labels, base_model: base }) {
  const facts = [
    SOURCES[source],
    ...versions.slice(-1).map((latest) => `version ${latest}`),
    ...Object.entries(labels).map(([label, version]) => `${label} is version ${version}`),
  ];
  const adapter = base ? [" · an adapter on ", link("model", { name: base }, base)] : [];
  return html("span", {}, facts.join(" · "), ...adapter);
}

/** @param {Signature} signature */
function signatureCard({ inputs, outputs }) {
  const rows = Object.entries({ input: inputs, output: outputs }).flatMap(([role, tensors]) =>
    Object.keys(tensors)
      .sort()
      .map((key) => ({ role, key, type: typeText(tensors[key].dtype, dimsOf(tensors[key])) })),
  );
  return card(
    "Signature",
    table(rows, [
      ["Role", (row) => row.role],
      ["Name", (row) => row.key, "code"],
      ["Type and shape", (row) => row.type, "code"],
    ]),
  );
}

/**
 * @param {Page} page
 * @param {Model} model
 * @param {string[]} errors
 */
function showModel(page, model, errors) {
  // Those that start with "__" are TensorFlow's own, and cannot be called.
  const names = Object.keys(model.signatures).filter((name) => !name.startsWith("__"));
  names.sort().sort((a, b) => Number(b === "serving_default") - Number(a === "serving_default"));
  const choice = select("Signature", names);
  page.root.replaceChildren(
    heading(model.model, subtitle(model), names.length > 1 && choice),
    ...errors.map((error) => notice(error)),
  );
  if (names.length === 0) return page.root.append(note("There is no signature to call."));

  const details = html("div", { class: "stack" });
  const showSignature = () => {
    const target = { model: model.model, signature: choice.value };
    const signature = model.signatures[choice.value];
    const graph = call("GetModelGraph", target);
    const { form, profile } = trialCards(target, signature, graph);
    const left = html("div", { class: "stack" }, signatureCard(signature), form);
    details.replaceChildren(html("div", { class: "columns" }, left, graphCard(graph)), profile);
  };
  choice.addEventListener("change", showSignature);
  showSignature();
  page.root.append(...usageCards(page, model.model), details);
}

/** @param {Page} page */
export function modelPage(page) {
  const name = page.query.get("name") ?? "";
  page.root.append(heading(name, ""));
  page.poll(3, async () => {
    const model = (await call("ListModels")).models.find((listed) => listed.model === name);
    if (!model) throw new Error("No model of this name is served to you.");
    showModel(page, model, model.source === "folder" ? await loadErrors(name) : []);
    return model.versions.length > 0 && "done";
  });
}
