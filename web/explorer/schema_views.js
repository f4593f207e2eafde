import { element } from "./dom.js";
import { membersOf } from "./introspection.js";

/** @import { Member, Type, TypeRef } from "./introspection.js" */

const rootNames = ["Query", "Mutation", "Subscription"];

/** @param {Type[]} types */
export function indexView(types) {
  const roots = rootNames.flatMap((root) => types.filter(({ name }) => name === root));
  return [heading("Operations"), list(roots.map(typeEntry)), heading("Types"), list(types.filter((type) => !roots.includes(type)).map(typeEntry))];
}

/** @param {Type} type */
export function typeView(type) {
  return [
    element("a", { href: "#", class: "back" }, "← All types"),
    heading(type.name, element("small", {}, type.kind.toLowerCase().replace("_", " "))),
    prose(type.description),
    list([...membersOf(type).map((member) => memberEntry(member)), ...(type.possibleTypes ?? []).map((possible) => element("li", {}, ...reference(possible)))]),
  ];
}

/**
 * Lists the types and members that hold every word, those that do so in their names first.
 * @param {Type[]} types
 * @param {string} search
 */
export function searchView(types, search) {
  const words = search.toLowerCase().split(/\s+/);
  /** @param {string} text */
  const fits = (text) => words.every((word) => text.toLowerCase().includes(word));
  const entries = types.flatMap((type) => [
    { name: type.name, text: type.description, view: () => typeEntry(type) },
    ...membersOf(type).map((member) => ({
      name: `${type.name}.${member.name}`,
      text: [member.description, ...(member.args ?? []).flatMap((arg) => [arg.name, arg.description])].join(" "),
      view: () => memberEntry(member, type),
    })),
  ]);
  const found = entries.filter(({ name, text }) => fits(`${name} ${text}`)).sort((a, b) => Number(fits(b.name)) - Number(fits(a.name)));
  return [heading(found.length === 1 ? "1 match" : `${found.length} matches`), list(found.map(({ view }) => view()))];
}

/** @param {(Node | string)[]} content */
function heading(...content) {
  return element("h3", { tabindex: "-1" }, ...content);
}

/** @param {HTMLElement[]} entries */
function list(entries) {
  return element("ul", {}, ...entries);
}

/** @param {Type} type */
function typeEntry(type) {
  return element("li", {}, element("code", {}, ...reference(type)), prose(type.description));
}

/**
 * @param {Member} member
 * @param {Type} [owner] Is named where the list mixes several.
 * @returns {HTMLElement}
 */
function memberEntry({ name, type, defaultValue, description, deprecationReason, args = [] }, owner) {
  const signature = element(
    "code",
    {},
    ...(owner ? [...reference(owner), "."] : []),
    element("b", {}, name),
    ...(type ? [": ", ...reference(type)] : []),
    defaultValue && ` = ${defaultValue}`,
  );
  return element(
    "li",
    {},
    signature,
    prose(description),
    deprecationReason && prose(`Deprecated: ${deprecationReason}`),
    args.length > 0 && element("ul", { "aria-label": "Arguments" }, ...args.map((arg) => memberEntry(arg))),
  );
}

/**
 * @param {TypeRef} type
 * @returns {(Node | string)[]}
 */
function reference({ kind, name, ofType }) {
  if (!ofType) return [element("a", { href: `#${name}` }, name)];
  return kind === "LIST" ? ["[", ...reference(ofType), "]"] : [...reference(ofType), "!"];
}

/**
 * Descriptions are Markdown, of which the schema uses only code spans.
 * @param {string | null} description
 */
function prose(description) {
  const parts = (description ?? "").split("`");
  return element("p", {}, ...parts.map((part, i) => (i % 2 ? element("code", {}, part) : part)));
}
