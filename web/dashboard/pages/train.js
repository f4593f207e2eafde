/** @import { ItemRow, LineItem, QueueGlance, TrainView } from "../api/types.js" */
/** @import { Column } from "../parts/layout.js" */
import { h } from "preact";
import { showTrain } from "../api/generated.js";
import { useLive } from "../api/use_live.js";
import { isoTime } from "../lib/clock.js";
import { count, dateTime, duration, label, number } from "../lib/format.js";
import { html } from "../lib/html.js";
import { parameter, pathTo } from "../lib/router.js";
import { priorityBadge } from "../parts/badges.js";
import { HistorySlider, shownMoment } from "../parts/history.js";
import { empty, loaded, pager, panel, table, useTitle } from "../parts/layout.js";
import { Railway } from "../parts/railway.js";
import { actionsColumn, changeColumn, stateColumn } from "../parts/rows.js";
import { ago, commitLink, elapsed, estimate } from "../parts/values.js";

/** @param {{queue: QueueGlance}} props */
export function TrainPage({ queue }) {
  useTitle(queue.depth > 0 ? `${queue.name} (${number(queue.depth)})` : queue.name);
  const at = shownMoment();
  const variables = { queue: queue.name, at: isoTime(at), lineAfter: parameter("line"), asideAfter: parameter("aside") };
  const answer = useLive(showTrain, variables, { queue: queue.name, once: at !== null, idleMs: 5000 });
  const view = answer.data?.queue;
  const note = view && `${label(queue.policy.mode)} · ${view.slotsInUse} of ${count(view.slots, "slot")} in use`;
  const railway = loaded(answer, () => (view ? h(Railway, { view, at }) : empty("The queue did not exist yet.")));
  const title = at === null ? "Train" : `Train as of ${dateTime(at)}`;
  return html`
    ${panel({ id: "train", title, note }, [h(HistorySlider, { createdAt: queue.createdAt }), railway])}
    ${view && [line(view, at), view.aside.nodes.length > 0 || parameter("aside") ? setAside(view, at) : null, landed(view, at)]}`;
}

/** @type {Column<LineItem>} */
const whyColumn = { title: "Why", cell: (item) => html`<p class="why">${item.explanation.summary}</p>` };

/**
 * The rest of the row already says what the summary of an item in line does.
 * @type {Column<LineItem>}
 */
const waitsForColumn = {
  title: "Waits for",
  cell: ({ state, explanation: { summary, waitsFor } }) =>
    html`<p class="why" title=${summary}>${waitsFor.join("; ") || (state === "READY" ? "its push" : summary)}</p>`,
};

/**
 * Nothing can be done to the past.
 * @param {TrainView} view
 * @param {number | null} at
 */
const actions = (view, at) => (at === null ? [actionsColumn(view.name)] : []);

/**
 * @param {TrainView} view
 * @param {number | null} at
 */
function line(view, at) {
  /** @type {Column<LineItem>[]} */
  const columns = [
    { title: "#", kind: "number", cell: (item) => item.position && number(item.position) },
    changeColumn(view.name),
    stateColumn,
    { title: "Priority", kind: "tight", cell: ({ priority }) => (priority === "NORMAL" ? html`<span class="quiet">Normal</span>` : priorityBadge(priority)) },
    { title: "Waited", kind: "number", cell: (item) => elapsed(item.admittedAt, at) },
    { title: "Lands in", kind: "number", cell: (item) => estimate(item.estimatedLandingAt, at) },
    waitsForColumn,
    ...actions(view, at),
  ];
  const rows = table(view.line.nodes, (item) => item.id, columns, view.depth ? "The line no longer reaches this page." : "Nothing is waiting to land.");
  return panel({ id: "line", title: "In line", note: number(view.depth) }, [rows, pager("line", view.line.pageInfo)]);
}

/**
 * @param {TrainView} view
 * @param {number | null} at
 */
function setAside(view, at) {
  /** @type {Column<LineItem>[]} */
  const columns = [
    changeColumn(view.name),
    stateColumn,
    { title: "Since", kind: "number", cell: (item) => ago(item.updatedAt, at) },
    whyColumn,
    ...actions(view, at),
  ];
  const rows = table(view.aside.nodes, (item) => item.id, columns, "Nothing more is set aside.");
  return panel({ id: "aside", title: "Blocked or failed", note: number(view.setAside) }, [rows, pager("aside", view.aside.pageInfo)]);
}

const shownLandings = 8;

/**
 * @param {TrainView} view
 * @param {number | null} at
 */
function landed(view, at) {
  const items = view.landings.nodes.filter(({ state }) => state === "VERIFIED").flatMap((submission) => submission.items.toReversed());
  /** @type {Column<ItemRow>[]} */
  const columns = [
    changeColumn(view.name),
    stateColumn,
    { title: "As", kind: "tight", cell: (item) => item.landedCommit && commitLink(view.name, item.landedCommit) },
    { title: "Waited", kind: "number", cell: (item) => duration(Date.parse(item.updatedAt) - Date.parse(item.admittedAt)) },
    { title: "When", kind: "number", cell: (item) => ago(item.updatedAt, at) },
  ];
  const tools = items.length > 0 && html`<a href=${pathTo(["search"], { queue: view.name, state: "COMPLETED" })}>See all</a>`;
  return panel(
    { id: "landed", title: "Just landed", tools },
    table(items.slice(0, shownLandings), (item) => item.id, columns, "Nothing has landed lately."),
  );
}
