// Calls the server, with the token that the user has given.
/** @import {Replies} from "./types.js" */

// The token stays in this tab. A cookie would also go with other sites' requests.
const TOKEN_KEY = "tensorweir token";

export class ServerError extends Error {
  /**
   * @param {string} message
   * @param {number} status HTTP's status, or 0 if no reply came.
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export function hasToken() {
  return sessionStorage.getItem(TOKEN_KEY) !== null;
}

/** @param {string} token An empty one signs out. */
export function setToken(token) {
  if (token) sessionStorage.setItem(TOKEN_KEY, token);
  else sessionStorage.removeItem(TOKEN_KEY);
}

/**
 * Returns the JSON of a GET, or with a `body` of a POST.
 * @param {string} path
 * @param {object} [body]
 */
async function request(path, body) {
  const headers = new Headers({ "Content-Type": "application/json" });
  if (hasToken()) headers.set("Authorization", `Bearer ${sessionStorage.getItem(TOKEN_KEY)}`);
  const options = body ? { method: "POST", body: JSON.stringify(body) } : {};
  const reply = await fetch(path, { headers, ...options }).catch(() => {
    throw new ServerError("The server does not answer.", 0);
  });
  if (reply.ok) return reply.json();
  // A proxy's refusal is not JSON.
  const refusal = await reply.json().catch(() => ({}));
  throw new ServerError(refusal.error ?? `The reply has the status ${reply.status}.`, reply.status);
}

/**
 * @template {keyof Replies} Method
 * @param {Method} method
 * @param {object} [message]
 * @returns {Promise<Replies[Method]>}
 */
export function call(method, message = {}) {
  return request(`console/api/${method}`, message);
}

/**
 * Returns why versions of a model have failed to load.
 * @param {string} model
 * @returns {Promise<string[]>}
 */
export async function loadErrors(model) {
  /** @type {{model_version_status: {version: string, status: {error_message: string}}[]}} */
  const reply = await request(`v1/models/${encodeURIComponent(model)}`);
  return reply.model_version_status
    .filter(({ status }) => status.error_message)
    .map(({ version, status }) => `Version ${version} did not load: ${status.error_message}`);
}
