// Shows the server's devices, and how much the caller has used each.
import { call } from "./api.js";
import { html, update } from "./dom.js";
import { bytes, count, duration, sum } from "./format.js";
import { bar, card, figures, heading, note } from "./widgets.js";

/** @import {Device, Page, TenantUsage} from "./types.js" */
/** @import {Child} from "./dom.js" */

/**
 * @param {Device} device
 * @param {TenantUsage[]} tenants
 */
function deviceCard({ name, description, evaluator, memory_bytes, usage }, tenants) {
  const isHost = evaluator === "cpu";
  // The CPU's memory is counted only by tenant.
  const used = isHost ? sum(tenants.map((tenant) => tenant.host_bytes)) : usage.used_bytes;
  const seconds = sum(tenants.map((tenant) => tenant.device_seconds[name] ?? 0));
  const user = tenants.length === 1 ? tenants[0].tenant : "all tenants";
  /** @type {[string, Child][]} */
  const entries = [
    [
      isHost ? `Memory held by ${user}` : "Memory in use",
      bar(used / memory_bytes, `${bytes(used)} of ${bytes(memory_bytes)}`),
    ],
    [`Time used by ${user}`, duration(seconds)],
    ["Kernels run", count(usage.steps)],
  ];
  if (!isHost) entries.push(["Copied in and out", bytes(usage.bytes_in + usage.bytes_out)]);
  return card(name, note(description), figures(entries));
}

/** @param {Page} page */
export function devicesPage({ root, poll }) {
  const list = html("div", { class: "stack" });
  root.append(heading("Devices", "Totals are since the server started."), list);
  poll(2, async () => {
    const { devices } = await call("ListDevices");
    const { tenants } = await call("GetUsage");
    update(list, ...devices.map((device) => deviceCard(device, tenants)));
  });
}
