// The form with which to try a signature, and to profile it on the same inputs.
import { call } from "./api.js";
import { html } from "./dom.js";
import { duration } from "./format.js";
import { inputField } from "./inputs.js";
import { outputsView, profileView } from "./results.js";
import { card, note, notice } from "./widgets.js";

/** @import {GraphNode, Signature} from "./types.js" */

/**
 * Returns a button that shows in `place` what `act` returns, or why it failed.
 * @param {string} label
 * @param {HTMLElement} place
 * @param {() => Promise<Node[]>} act
 */
function action(label, place, act) {
  const button = html("button", { type: "button" }, label);
  button.addEventListener("click", async () => {
    button.disabled = true;
    place.replaceChildren(...(await act().catch((error) => [notice(error)])));
    button.disabled = false;
  });
  return button;
}

/**
 * @param {{model: string, signature: string}} target
 * @param {Signature} signature
 * @param {Promise<{nodes: GraphNode[]}>} graph
 */
export function trialCards(target, { inputs }, graph) {
  const keys = Object.keys(inputs).sort();
  const fields = keys.map((key) => inputField(key, inputs[key]));
  // An empty field is left out, so the server gives it its default or says that it is missing.
  const readRequest = async () => {
    const tensors = await Promise.all(fields.map((field) => field.read()));
    return { ...target, inputs: Object.fromEntries(keys.map((key, i) => [key, tensors[i]])) };
  };

  const answer = html("div", { class: "stack", "aria-live": "polite" });
  const run = action("Run", answer, async () => {
    const request = await readRequest();
    const started = performance.now();
    const { outputs } = await call("Predict", request);
    const seconds = (performance.now() - started) / 1000;
    return [...outputsView(outputs), note(`The reply came after ${duration(seconds)}.`)];
  });
  run.className = "primary";

  const timings = html("div", { class: "stack" });
  const profile = action("Profile", timings, async () => {
    const times = await call("Profile", { predict: await readRequest(), warmup_runs: 1 });
    const { nodes } = await graph.catch(() => ({ nodes: [] }));
    return profileView(times, new Map(nodes.map(({ name, weight }) => [name, weight])));
  });

  const advice = note("See where the time goes, in a run on the inputs above.");
  return {
    form: card("Try it", ...fields.map((field) => field.element), html("div", {}, run), answer),
    profile: card("Profile", html("div", { class: "row" }, advice, profile), timings),
  };
}
