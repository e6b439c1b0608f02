// Shows the page that the address names, and keeps it fresh.
import { call, hasToken, ServerError } from "./api.js";
import { disposeCharts } from "./charts.js";
import { devicesPage } from "./devices_page.js";
import { html, update } from "./dom.js";
import { jobPage } from "./job_page.js";
import { jobsPage } from "./jobs_page.js";
import { modelPage } from "./model_page.js";
import { modelsPage } from "./models_page.js";
import { sessionsPage } from "./sessions_page.js";
import { callerBox, signInPage } from "./sign_in_page.js";
import { tenantsPage } from "./tenants_page.js";
import { notice } from "./widgets.js";

/** @import {Page} from "./types.js" */

/** @type {Map<string, (page: Page) => void>} */
const PAGES = new Map([
  ["#models", modelsPage],
  ["#model", modelPage],
  ["#jobs", jobsPage],
  ["#job", jobPage],
  ["#sessions", sessionsPage],
  ["#devices", devicesPage],
  ["#tenants", tenantsPage],
  ["#token", signInPage],
]);

const RETRY_SECONDS = 5;

let visit = new AbortController();

/**
 * Implements a page's `poll`.
 * @param {AbortSignal} left
 * @param {HTMLElement} problems
 * @param {number} seconds
 * @param {() => Promise<unknown>} refresh
 */
async function poll(left, problems, seconds, refresh) {
  const problem = problems.appendChild(html("div"));
  while (!left.aborted) {
    let pause = seconds;
    try {
      const outcome = await refresh();
      update(problem);
      if (outcome === "done") return;
    } catch (error) {
      if (left.aborted) return;
      if (error instanceof ServerError && error.status === 401) {
        document.getElementById("caller")?.replaceChildren();
        return show((page) => signInPage(page, hasToken()));
      }
      update(problem, notice(error));
      pause = RETRY_SECONDS;
    }
    await new Promise((resume) => setTimeout(resume, 1000 * pause));
    // A tab that is hidden gets no frames, and so makes no calls.
    await new Promise(requestAnimationFrame);
  }
}

/**
 * @param {(page: Page) => void} fill
 * @param {string} query
 * @returns {void}
 */
function show(fill, query = "") {
  visit.abort();
  visit = new AbortController();
  disposeCharts();
  const problems = html("div", { class: "problems" });
  const root = html("div", { class: "stack" });
  document.getElementById("page")?.replaceChildren(problems, root);
  scrollTo(0, 0);
  fill({ root, query: new URLSearchParams(query), poll: poll.bind(null, visit.signal, problems) });
}

function navigate() {
  const [asked, query] = location.hash.split("?");
  const name = PAGES.has(asked) ? asked : "#models";
  for (const entry of document.querySelectorAll("nav a"))
    entry.ariaCurrent = entry.getAttribute("href")?.startsWith(name) ? "page" : null;
  show(PAGES.get(name) ?? modelsPage, query);
}

addEventListener("hashchange", navigate);
navigate();
// If this call fails then so does the page's own, which says why.
const caller = await call("GetCaller").catch(() => undefined);
if (caller) document.getElementById("caller")?.append(...callerBox(caller));
