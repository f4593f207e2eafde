/** @import { Failure } from "../api/request.js" */
/** @import { PageEnd } from "../api/types.js" */
/** @import { Answer } from "../api/use_live.js" */
/** @import { View } from "../lib/html.js" */
/** @import { Tone } from "./badges.js" */
import { useEffect } from "preact/hooks";
import { offline } from "../api/request.js";
import { html } from "../lib/html.js";
import { here, parameter } from "../lib/router.js";
import { icon } from "./icons.js";

/** @param {string} title */
export function useTitle(title) {
  useEffect(() => {
    document.title = `${title} · Interlock`;
  }, [title]);
}

/**
 * @param {{id: string, title: View, note?: View, tools?: View}} heading
 * @param {View} body
 */
export const panel = ({ id, title, note, tools }, body) => html`
  <section class="panel" id=${id} key=${id} aria-labelledby="${id}-title">
    <header>
      <h2 id="${id}-title">${title}</h2>
      ${note !== undefined && html`<span class="quiet">${note}</span>`}
      ${tools && html`<div class="tools">${tools}</div>`}
    </header>
    ${body}
  </section>`;

/** @param {View} message */
export const empty = (message) => html`<p class="empty">${message}</p>`;

/**
 * @param {Tone} tone
 * @param {View} message
 */
export const notice = (tone, message) => html`<div class="notice ${tone}">${icon(tone === "busy" ? "clock" : "alert")}<div>${message}</div></div>`;

/**
 * The server's words are shown as they are, since they may start with a branch's name.
 * @param {Failure} failure
 */
export const problem = (failure) => html`
  <div role="alert">${notice("bad", html`${failure.message}${failure.hint && html`<p class="quiet">Try: ${failure.hint}</p>`}`)}</div>`;

/**
 * Draws an answer. While the server is away the last one stays, and the page's banner says so.
 * @template T
 * @param {Answer<T>} answer
 * @param {(data: T) => View} draw
 */
export function loaded({ data, failure }, draw) {
  const shownFailure = failure && (data === undefined || failure.code !== offline) && problem(failure);
  return html`${shownFailure}${data === undefined ? !failure && html`<p class="empty loading" role="status">Loading…</p>` : draw(data)}`;
}

/**
 * @template Row
 * @typedef {{title: string, cell: (row: Row) => View, kind?: "main" | "number" | "tight" | "actions"}} Column
 */

/**
 * On a phone each row becomes a card, whose cells are labelled by their columns.
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row) => string | number} keyOf
 * @param {Column<Row>[]} columns
 * @param {string} whenEmpty
 */
export function table(rows, keyOf, columns, whenEmpty) {
  if (rows.length === 0) return empty(whenEmpty);
  const cells = (/** @type {Row} */ row) => columns.map(({ title, cell, kind }) => html`<td class=${kind} data-label=${title}>${cell(row)}</td>`);
  return html`
    <table>
      <thead><tr>${columns.map(({ title, kind }) => html`<th scope="col" class=${kind}><span>${title}</span></th>`)}</tr></thead>
      <tbody>${rows.map((row) => html`<tr key=${keyOf(row)}>${cells(row)}</tr>`)}</tbody>
    </table>`;
}

/**
 * Links to a list's other pages, whose cursor is kept in the address under a name.
 * @param {string} name
 * @param {PageEnd} end
 */
export function pager(name, end) {
  if (!end.hasNextPage && !parameter(name)) return null;
  return html`
    <nav class="pager" aria-label="Pages">
      ${parameter(name) && html`<a class="button small" href=${here({ [name]: null })}>${icon("left")}First page</a>`}
      ${end.hasNextPage && html`<a class="button small" rel="next" href=${here({ [name]: end.endCursor })}>Next page${icon("right")}</a>`}
    </nav>`;
}

/**
 * Lists names and their values, leaving out those with none.
 * @param {[string, View][]} entries
 */
export const facts = (entries) => html`
  <dl class="facts">${entries.map(([name, value]) => (value || value === 0) && html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>`;

/**
 * @param {string} what
 * @param {string} name
 */
export const missing = (what, name) => html`
  <div class="panel hero"><h2>There is no ${what} <code>${name}</code></h2><p class="quiet">Check the address, or search for it above.</p></div>`;
