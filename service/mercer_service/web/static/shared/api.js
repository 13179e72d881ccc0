// Requests to the public API. Addresses are relative, so the page also works behind a prefix.

import { showCommand } from "./command.js";
import { curlCommand } from "./curl.js";
import { apiKey, replaceKey } from "./key.js";

/** A template tag that escapes each value in a path: path`models/${name}`. */
export const path = (parts, ...values) =>
  String.raw(parts, ...values.map((value) => encodeURIComponent(value).replaceAll("%40", "@")));

/**
 * Send `json` or `form`, and resolve to the response. A refusal throws the server's explanation.
 * `shown` puts the request in the command bar, where `output` names the file that it is saved to.
 */
export async function send(method, route, { json, form, accept, shown = false, output } = {}) {
  const url = new URL(route, document.baseURI).href;
  const body = form ? formData(form) : JSON.stringify(json);
  const key = apiKey();
  if (shown) showCommand(curlCommand({ method, url, body, accept, output }, key !== null));

  const headers = {
    ...(json && { "Content-Type": "application/json" }),
    ...(accept && { Accept: accept }),
    ...(key && { Authorization: `Bearer ${key}` }),
  };
  const response = await fetch(url, { method, headers, body }).catch(() => {
    throw new Error(
      "The request did not reach the server. Check that it is running, and try again.",
    );
  });
  if (response.ok) return response;
  if (response.status === 401 && (await replaceKey(key))) {
    return send(method, route, { json, form, accept, shown, output });
  }
  const problem = await response.json().catch(() => ({}));
  throw new Error(
    problem.detail ?? `The server answered ${response.status} ${response.statusText}.`,
  );
}

export const get = async (route, options) => (await send("GET", route, options)).json();

export const post = async (route, options) => (await send("POST", route, options)).json();

function formData(fields) {
  const data = new FormData();
  for (const [name, value] of Object.entries(fields)) {
    if (value === "" || value === undefined) continue;
    data.append(
      name,
      value instanceof File || typeof value === "string" ? value : JSON.stringify(value),
    );
  }
  return data;
}
