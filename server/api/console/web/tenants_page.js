// Shows each tenant's load. The server gives totals, so the rates start when the page opens.
import { call } from "./api.js";
import { Chart } from "./charts.js";
import { html, update } from "./dom.js";
import { bytes, count, duration, number, sum } from "./format.js";
import { bar, card, heading, note, table } from "./widgets.js";

/** @import {Page, TenantUsage} from "./types.js" */
/** @typedef {{time: number, seconds: number, tenants: Map<string, TenantUsage>}} Sample */

const PAUSE_SECONDS = 2;
const KEPT_SAMPLES = 150;

/** @param {TenantUsage} tenant */
function deviceSeconds(tenant) {
  return sum(Object.values(tenant.device_seconds));
}

/**
 * @param {number} used
 * @param {number} quota It is -1 if there is none.
 */
function memory(used, quota) {
  return quota < 0 ? bytes(used) : bar(used / quota, `${bytes(used)} of ${bytes(quota)}`);
}

/** @param {TenantUsage[]} tenants */
function tenantsTable(tenants) {
  return table(tenants, [
    ["Tenant", (row) => row.tenant],
    ["Memory", (row) => memory(row.host_bytes, row.host_quota)],
    ["On devices", (row) => memory(row.device_bytes, row.device_quota)],
    ["Weight", (row) => number(row.weight), "number"],
    ["Sessions", (row) => count(row.sessions), "number"],
    ["Requests", (row) => count(row.requests), "number"],
    ["Failed", (row) => count(row.failed_requests), "number"],
    ["Mean wait", (row) => duration(row.queued_seconds / row.requests), "number"],
    ["Device time", (row) => duration(deviceSeconds(row)), "number"],
  ]);
}

/**
 * Returns a line for each tenant, of how fast one of its totals has grown.
 * @param {Sample[]} samples
 * @param {(tenant: TenantUsage) => number} total
 */
function rates(samples, total) {
  return [...samples[samples.length - 1].tenants.keys()].map((name) => ({
    name,
    points: samples.slice(1).flatMap((now, i) => {
      const [before, after] = [samples[i].tenants.get(name), now.tenants.get(name)];
      const elapsed = now.seconds - samples[i].seconds;
      // A server that has restarted counts from zero again.
      if (!before || !after || elapsed <= 0 || total(after) < total(before)) return [];
      return [[now.time, (total(after) - total(before)) / elapsed]];
    }),
  }));
}

/** @param {Page} page */
export function tenantsPage({ root, poll }) {
  const list = html("div", { class: "card flush" });
  const requests = new Chart("Requests per second, by tenant");
  const devices = new Chart("Device time per second, by tenant");
  const charts = html(
    "div",
    { class: "columns tall" },
    card("Requests per second", note("The console's own calls count too."), requests.element),
    card("Device time", note("Seconds of device time in each second."), devices.element),
  );
  root.append(heading("Tenants", "Only an administrator sees other tenants."), list, charts);

  /** @type {Sample[]} */
  const samples = [];
  poll(PAUSE_SECONDS, async () => {
    const { tenants, seconds } = await call("GetUsage");
    update(list, tenantsTable(tenants));
    const byName = new Map(tenants.map((row) => [row.tenant, row]));
    if (samples.push({ time: Date.now(), seconds, tenants: byName }) > KEPT_SAMPLES)
      samples.shift();
    const requestRates = rates(samples, (row) => row.requests);
    requests.showLines(requestRates, "time", number);
    devices.showLines(rates(samples, deviceSeconds), "time", number);
  });
}
