// The parts that the pages are made of.
import { html } from "./dom.js";

/** @import {Child} from "./dom.js" */

/**
 * @template Row
 * @typedef {[title: string, cell: (row: Row) => Child, style?: "number" | "code"]} Column
 */

/**
 * @param {string} title
 * @param {Child} subtitle
 * @param {Child[]} actions
 */
export function heading(title, subtitle, ...actions) {
  document.title = `${title} · Tensorweir`;
  const words = html("div", {}, html("h1", {}, title), html("p", { class: "muted" }, subtitle));
  return html("div", { class: "heading" }, words, ...actions);
}

/**
 * @param {string} title
 * @param {Child[]} contents
 */
export function card(title, ...contents) {
  return html(
    "section",
    { class: "card", "aria-label": title },
    html("h2", {}, title),
    ...contents,
  );
}

/**
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>[]} columns
 */
export function table(rows, columns) {
  const titles = columns.map(([title, , style]) =>
    html("th", { class: style === "number" ? style : "" }, title),
  );
  const lines = rows.map((row) =>
    html(
      "tr",
      {},
      ...columns.map(([, cell, style = ""]) => html("td", { class: style }, cell(row))),
    ),
  );
  const head = html("thead", {}, html("tr", {}, ...titles));
  return html("div", { class: "table" }, html("table", {}, head, html("tbody", {}, ...lines)));
}

/** @param {[label: string, value: Child][]} entries */
export function figures(entries) {
  const figure = (/** @type {[string, Child]} */ [label, value]) =>
    html("div", {}, html("dt", {}, label), html("dd", {}, value));
  return html("dl", { class: "figures" }, ...entries.map(figure));
}

/**
 * @param {string} page
 * @param {Record<string, string>} query
 * @param {string} text
 */
export function link(page, query, text) {
  return html("a", { href: `#${page}?${new URLSearchParams(query)}` }, text);
}

/**
 * @param {string} text
 * @param {"plain" | "busy" | "good" | "bad"} tone
 */
export function badge(text, tone = "plain") {
  return html("span", { class: `badge ${tone}` }, text);
}

/**
 * @param {number} share From 0 to 1.
 * @param {string} text
 */
export function bar(share, text) {
  const gauge = html("progress", { max: 1, value: share || 0 });
  return html("span", { class: "bar" }, gauge, html("span", {}, text));
}

/**
 * Says that there is nothing to list, and how to change that.
 * @param {string} title
 * @param {string} advice
 * @param {string} command
 */
export function empty(title, advice, command) {
  const words = html("p", { class: "muted" }, advice);
  return html("div", { class: "empty" }, html("h2", {}, title), words, html("pre", {}, command));
}

/** @param {string} text */
export function note(text) {
  return html("p", { class: "muted" }, text);
}

/**
 * @param {unknown} problem An error, or a message.
 * @param {"bad" | "warning"} tone
 */
export function notice(problem, tone = "bad") {
  const text = problem instanceof Error ? problem.message : `${problem}`;
  return html("p", { class: `notice ${tone}`, role: "alert" }, text);
}

/**
 * @param {string} label
 * @param {string[]} options The first is chosen.
 */
export function select(label, options) {
  const choices = options.map((option) => html("option", { value: option }, option));
  return html("select", { "aria-label": label }, ...choices);
}
