/** @import { EventRow, ListEventsVariables } from "../api/types.js" */
import { h } from "preact";
import { listEvents } from "../api/generated.js";
import { ask } from "../api/request.js";
import { may } from "../api/session.js";
import { useAnswer } from "../api/use_live.js";
import { day, isoTime, minute, now, parseTime } from "../lib/clock.js";
import { html, onSubmit } from "../lib/html.js";
import { address, go, here, parameter, pathTo } from "../lib/router.js";
import { textField } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { empty, facts, loaded, pager, panel, useTitle } from "../parts/layout.js";
import { moment } from "../parts/values.js";
import { Projections } from "./projections.js";

function chosenFilter() {
  const time = (/** @type {string} */ name) => isoTime(parseTime(parameter(name)));
  const on =
    parameter("event")
      ?.split(/[\s,]+/)
      .filter(Boolean) ?? null;
  return { queue: parameter("queue"), actor: parameter("actor"), on, since: time("since"), until: time("until") };
}

/** @typedef {ReturnType<typeof chosenFilter>} Filter */

/**
 * Reads on through the pages that the server cut short without a match.
 * @param {ListEventsVariables} variables
 * @param {AbortSignal} signal
 */
async function readPage(variables, signal) {
  let { events } = await ask(listEvents, variables, signal);
  while (events.nodes.length === 0 && events.pageInfo.hasNextPage) {
    ({ events } = await ask(listEvents, { ...variables, after: events.pageInfo.endCursor }, signal));
  }
  return events;
}

export function AuditPage() {
  useTitle("Audit");
  const filter = chosenFilter();
  return html`
    <header class="page-head"><h1>Audit</h1></header>
    <div class="columns">
      ${panel({ id: "events", title: "Events", note: "Newest first", tools: downloads(filter) }, [filterForm(filter), h(Events, { filter, key: address.value.search })])}
      ${may("site.admin") && h(Projections, {})}
    </div>`;
}

/** @param {{filter: Filter}} props */
function Events({ filter }) {
  const variables = { ...filter, after: parameter("after") };
  const answer = useAnswer((signal) => readPage(variables, signal), "", { queue: filter.queue ?? undefined, paceMs: 3000, idleMs: 60_000 });
  return loaded(answer, ({ nodes, pageInfo }) => [
    nodes.length > 0 ? html`<div class="events">${nodes.map(entry)}</div>` : empty("No event matches."),
    pager("after", pageInfo),
  ]);
}

/**
 * A time as a datetime-local field takes it.
 * @param {string | null} time
 */
function localTime(time) {
  if (!time) return null;
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

/** @param {Filter} filter */
function filterForm(filter) {
  const apply = onSubmit((field) => {
    const [since, until] = ["since", "until"].map((name) => isoTime(parseTime(field(name))));
    go(pathTo(["audit"], { queue: field("queue"), event: field("event"), actor: field("actor"), since, until }));
  });
  const lately = (/** @type {string} */ text, /** @type {number} */ ms) =>
    html`<button type="button" class="small plain" onClick=${() => go(here({ since: isoTime(now() - ms), until: null, after: null }))}>${text}</button>`;
  return html`
    <form class="filters" key=${JSON.stringify(filter)} onSubmit=${apply}>
      ${textField("Queue", { name: "queue", defaultValue: filter.queue })}
      ${textField("Events", { name: "event", defaultValue: parameter("event"), placeholder: "item, queue.paused" })}
      ${textField("Actor", { name: "actor", defaultValue: filter.actor })}
      ${textField("From", { name: "since", type: "datetime-local", step: 1, defaultValue: localTime(filter.since) })}
      ${textField("Until", { name: "until", type: "datetime-local", step: 1, defaultValue: localTime(filter.until) })}
      <div class="submit"><button type="submit">Filter</button>${lately("Last 5 minutes", 5 * minute)}${lately("Last day", day)}</div>
    </form>`;
}

/** @param {Filter} filter */
function downloads({ on, ...rest }) {
  const link = (/** @type {string} */ format, /** @type {string} */ text) => {
    const events = (on ?? []).map((name) => `&on=${encodeURIComponent(name)}`).join("");
    return html`<a class="button small" download href=${pathTo(["audit", "export"], { format, ...rest }) + events}>${icon("drain")}${text}</a>`;
  };
  return [link("jsonl", "Signed JSON Lines"), link("csv", "CSV")];
}

/**
 * The words of a payload that tell it from its neighbours: its names and sentences, without its ids.
 * @param {unknown} payload
 */
function gist(payload) {
  const words = Object.values(payload ?? {}).map((value) => (value instanceof Object && "name" in value ? value.name : value));
  return words.filter((word) => typeof word === "string" && !/^[0-9a-f-]{16,}$|^\d{4}-\d\d-\d\dT|^$/.test(word)).join(" · ");
}

/** @param {EventRow} event */
const entry = (event) => html`
  <details key=${event.id}>
    <summary>
      ${icon("right")}<code>${event.event}</code>
      <span class="clipped">${event.queue && `${event.queue} · `}${event.actor} <span class="quiet">${gist(event.payload)}</span></span><span class="quiet">${moment(event.at)}</span>
    </summary>
    ${facts([
      ["Cause", html`<code>${event.cause}</code>`],
      ["Position", html`<code>${event.position}</code>`],
    ])}
    <pre class="screen" tabindex="0">${JSON.stringify(event.payload, null, 2)}</pre>
  </details>`;
