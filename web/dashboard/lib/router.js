import { Store } from "./store.js";

/** Where the server is, which behind a proxy may have a prefix. */
export const root = new URL("../..", import.meta.url);

/** The address that is shown. All that a view needs to be drawn again is in it. */
export const address = new Store(new URL(location.href));

/** @typedef {Record<string, string | null | undefined>} Parameters An empty one is left out. */

/**
 * @param {URL} url
 * @param {Parameters} parameters
 */
function withParameters(url, parameters) {
  for (const [name, value] of Object.entries(parameters)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  return url.pathname + url.search;
}

/**
 * @param {string[]} segments
 * @param {Parameters} [parameters]
 */
export const pathTo = (segments, parameters = {}) => withParameters(new URL(segments.map(encodeURIComponent).join("/"), root), parameters);

/**
 * This view's address, with some parameters changed.
 * @param {Parameters} parameters
 */
export const here = (parameters) => withParameters(new URL(address.value), parameters);

/** @param {string} name */
export const parameter = (name) => address.value.searchParams.get(name) || null;

/** The path's segments after the root, or null if they are not validly encoded. */
export function segments() {
  try {
    return address.value.pathname.slice(root.pathname.length).split("/").filter(Boolean).map(decodeURIComponent);
  } catch {
    return null;
  }
}

/** @param {string} path */
export function go(path) {
  history.pushState(null, "", path);
  address.set(new URL(location.href));
}

let pendingReplacement = 0;

/**
 * Changes the address without a step in the history. The address bar follows a moment later, since browsers refuse
 * as many changes as a dragged slider makes.
 * @param {string} path
 */
export function amend(path) {
  const url = new URL(path, root);
  address.set(url);
  clearTimeout(pendingReplacement);
  pendingReplacement = window.setTimeout(() => address.value === url && history.replaceState(null, "", url), 150);
}

addEventListener("popstate", () => address.set(new URL(location.href)));

addEventListener("click", (event) => {
  const link = event.target instanceof Element ? event.target.closest("a") : null;
  const modified = event.button !== 0 || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey;
  if (!link || modified || link.target || link.hasAttribute("download") || !link.href.startsWith(root.href)) return;
  event.preventDefault();
  go(link.href);
});
