// Asks for a tenant's token, and says whose is in use.
import { hasToken, setToken } from "./api.js";
import { html } from "./dom.js";
import { heading, notice } from "./widgets.js";

/** @import {Page, Replies} from "./types.js" */

/**
 * Starts afresh, so that nothing of the last tenant's stays on the screen.
 * @param {string} token
 */
function restartWith(token) {
  setToken(token);
  if (location.hash === "#token") history.replaceState(null, "", "#models");
  location.reload();
}

/**
 * @param {Page} page
 * @param {boolean} wasRefused
 */
export function signInPage({ root }, wasRefused = false) {
  if (wasRefused) setToken("");
  const token = html("input", {
    type: "password",
    required: "",
    pattern: "\\s*[!-~][ -~]*\\s*",
    title: "A token has only ASCII characters.",
    autocomplete: "off",
  });
  const form = html(
    "form",
    { class: "card sign-in" },
    wasRefused && notice("The server does not know that token."),
    html("label", {}, "Token", token),
    html("button", { class: "primary" }, "Sign in"),
  );
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    restartWith(token.value.trim());
  });
  root.append(heading("Sign in", "Give your tenant's token. It stays in this tab."), form);
  token.focus();
}

/** @param {Replies["GetCaller"]} caller */
export function callerBox({ tenant, admin }) {
  const signOut = html("button", { class: "quiet" }, "Sign out");
  signOut.addEventListener("click", () => restartWith(""));
  return [
    html("span", { class: "muted" }, admin ? "Administrator" : "Tenant"),
    html("strong", {}, tenant),
    hasToken() ? signOut : html("a", { href: "#token" }, "Use a token"),
  ];
}
