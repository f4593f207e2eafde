import { element } from "./dom.js";

/** @import { Failure, Result } from "./api.js" */

// A span for each token of a larger result would stall the page.
const maxColouredLength = 200_000;

// A key, a string, or a number, boolean or null. Splitting on it leaves the tokens at the odd places.
const jsonToken = /("(?:[^"\\]|\\.)*":?|[\w.+-]+)/;

/**
 * @param {Result} result
 * @param {number} ordinal
 */
export function resultView({ data, errors = [] }, ordinal) {
  return element(
    "article",
    {},
    element("h3", {}, `Result ${ordinal} at ${new Date().toLocaleTimeString()}`),
    ...errors.map(failureView),
    data != null && jsonView(data),
  );
}

/** @param {Failure} failure */
export function failureView({ message, path, locations = [], extensions = {} }) {
  const places = [path?.join("."), ...locations.map(({ line, column }) => `line ${line}, column ${column}`)];
  const place = places.filter(Boolean).join("; ");
  return element(
    "div",
    { class: "failure" },
    element("strong", {}, extensions.code ?? "Error"),
    element("p", {}, message),
    extensions.hint && element("p", {}, `Try: ${extensions.hint}`),
    place && element("p", { class: "quiet" }, `At ${place}`),
  );
}

/** @param {unknown} value */
function jsonView(value) {
  const json = JSON.stringify(value, null, 2);
  const view = element("pre", {});
  for (const [i, part] of (json.length > maxColouredLength ? [json] : json.split(jsonToken)).entries()) {
    view.append(i % 2 ? element("span", { class: kindOf(part) }, part) : part);
  }
  return view;
}

/** @param {string} token */
function kindOf(token) {
  if (token.endsWith(":")) return "key";
  return token.startsWith('"') ? "string" : "literal";
}
