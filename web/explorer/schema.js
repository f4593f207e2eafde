import { byId, element } from "./dom.js";
import { indexView, searchView, typeView } from "./schema_views.js";

/** @import { Type } from "./introspection.js" */

const reference = byId("reference", HTMLElement);
const search = byId("search", HTMLInputElement);

/** @type {Type[]} */
let types = [];

search.addEventListener("input", render);

// The address names the type on show, so that Back and bookmarks work.
addEventListener("hashchange", open);
reference.addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLAnchorElement) || target.hash !== location.hash) return;
  // A match may link to the type that the address already names, which changes no hash.
  open();
});

/** @param {Type[]} loaded Is empty while nobody is signed in. */
export function showSchema(loaded) {
  types = loaded;
  search.disabled = types.length === 0;
  render();
}

function open() {
  search.value = "";
  render();
  reference.querySelector("h3")?.focus();
}

function render() {
  reference.replaceChildren(...currentView());
  reference.scrollTop = 0;
}

function currentView() {
  if (types.length === 0) return [element("p", { class: "quiet" }, "Sign in to browse the schema.")];
  if (search.value.trim()) return searchView(types, search.value.trim());
  const named = types.find(({ name }) => `#${name}` === location.hash);
  return named ? typeView(named) : indexView(types);
}
