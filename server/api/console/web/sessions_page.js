// Lists the caller's open sessions.
import { call } from "./api.js";
import { html, update } from "./dom.js";
import { bytes, count } from "./format.js";
import { badge, empty, heading, notice, table } from "./widgets.js";

/** @import {Page, Session} from "./types.js" */

/** @param {Session} session */
function traits({ durable, pinned, ranks, save_error }) {
  return html(
    "div",
    { class: "buttons" },
    durable && badge("durable", save_error ? "bad" : "good"),
    pinned && badge("pinned"),
    ranks > 0 && badge(`${ranks} ranks`),
  );
}

/** @param {Session[]} sessions */
function sessionsTable(sessions) {
  return table(sessions, [
    ["Session", (row) => row.session],
    ["Kept", traits],
    ["Precision", (row) => row.precision],
    ["Nodes", (row) => count(row.node_count), "number"],
    ["Variables", (row) => bytes(row.variable_bytes), "number"],
    ["Data sets", (row) => bytes(row.dataset_bytes), "number"],
    ["Cached plans", (row) => count(row.cached_plans), "number"],
    ["Runs", (row) => count(row.run_count), "number"],
  ]);
}

/** @param {Page} page */
export function sessionsPage({ root, poll }) {
  const faults = html("div", { class: "stack" });
  const list = html("div", { class: "card flush" });
  root.append(
    heading("Sessions", "Each is a graph, with the values of its variables."),
    faults,
    list,
  );
  poll(2, async () => {
    const { sessions } = await call("ListSessions");
    const unsaved = sessions.filter((row) => row.save_error);
    update(
      faults,
      ...unsaved.map((row) => notice(`${row.session} was not saved: ${row.save_error}`)),
    );
    const advice = "Open one from a client, or load a model into one.";
    const none = empty("No session is open", advice, "tensorweir load --session NAME MODEL");
    update(list, sessions.length > 0 ? sessionsTable(sessions) : none);
  });
}
