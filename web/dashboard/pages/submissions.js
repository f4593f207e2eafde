/** @import { IncidentRow, ListSubmissionsResult, SubmissionRow } from "../api/types.js" */
/** @import { Action } from "../parts/dialog.js" */
import { closeIncident, incidentKindMeanings, listSubmissions } from "../api/generated.js";
import { ask } from "../api/request.js";
import { may } from "../api/session.js";
import { useLive } from "../api/use_live.js";
import { label, short } from "../lib/format.js";
import { html } from "../lib/html.js";
import { parameter } from "../lib/router.js";
import { badge, submissionBadge } from "../parts/badges.js";
import { actionButton } from "../parts/dialog.js";
import { textField } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { loaded, pager, panel, table, useTitle } from "../parts/layout.js";
import { ago, candidateLink, commitLink, hash, itemLink, said } from "../parts/values.js";

/** @typedef {NonNullable<ListSubmissionsResult["queue"]>} Lists */

/** @param {{queue: string}} props */
export function SubmissionsPage({ queue }) {
  useTitle(`Submissions of ${queue}`);
  const variables = { queue, after: parameter("after"), closedAfter: parameter("closed"), bypassesAfter: parameter("bypasses") };
  return loaded(useLive(listSubmissions, variables, { queue }), ({ queue: lists }) => {
    if (!lists) return null;
    const note = lists.open.nodes.length === 0 ? "No incident is open" : undefined;
    return html`
      <div id="incidents">${lists.open.nodes.map((incident) => openIncident(queue, incident))}</div>
      ${panel({ id: "submissions", title: "Pushes to the target", note }, [submissions(queue, lists.submissions.nodes), pager("after", lists.submissions.pageInfo)])}
      ${lists.bypasses.nodes.length > 0 && bypasses(queue, lists.bypasses)}
      ${lists.closed.nodes.length > 0 && closedIncidents(lists.closed)}`;
  });
}

/**
 * @param {string} queue
 * @param {IncidentRow} incident
 */
function openIncident(queue, incident) {
  /** @type {Action} */
  const close = {
    verb: "Close",
    subject: `incident ${short(incident.id)}`,
    effect: "The queue stays frozen until it is resumed.",
    fields: textField("What was found", { name: "reason", required: true }, "It is kept in the audit log."),
    run: async (field) => {
      await ask(closeIncident, { input: { queue, incident: incident.id, reason: field("reason") } });
      return "The incident is closed.";
    },
  };
  return html`
    <section class="panel verdict bad" key=${incident.id}>
      <h3>Open incident ${short(incident.id)}, ${ago(incident.openedAt)}</h3>
      <p class="summary">${incidentKindMeanings[incident.kind]}</p>
      <p>${incident.detail}</p>
      ${may("freeze") && html`<p>${actionButton(close)}</p>`}
    </section>`;
}

/**
 * @param {string} expected
 * @param {string | null} actual
 */
function compared(expected, actual) {
  if (!actual) return html`${hash(expected)} <span class="quiet">not read back</span>`;
  if (actual === expected) return html`${hash(expected)} <span class="mark good">${icon("check")}same</span>`;
  return html`${hash(expected)} <span class="mark warn">${icon("alert")}<span>found ${hash(actual)}</span></span>`;
}

/**
 * @param {string} queue
 * @param {SubmissionRow[]} rows
 */
const submissions = (queue, rows) =>
  table(
    rows,
    (row) => row.id,
    [
      {
        title: "Changes",
        kind: "main",
        cell: (row) => html`<div class="marks">${row.items.map((item) => itemLink(queue, item))}</div><p class="quiet">${row.detail}</p>`,
      },
      {
        title: "State",
        kind: "tight",
        cell: (row) => html`${submissionBadge(row.state)}${row.pushes > 1 && html`<p class="quiet">sent ${row.pushes} times</p>`}`,
      },
      { title: "Candidate", kind: "tight", cell: (row) => row.candidate && candidateLink(queue, row.candidate.id) },
      { title: "From head", kind: "tight", cell: (row) => hash(row.expectedHead) },
      { title: "Head: expected, actual", kind: "tight", cell: (row) => compared(row.commit, row.actualHead) },
      { title: "Tree: expected, actual", kind: "tight", cell: (row) => compared(row.tree, row.actualTree) },
      { title: "When", kind: "number", cell: (row) => ago(row.preparedAt) },
    ],
    "Nothing has been pushed to the target yet.",
  );

/**
 * @param {string} queue
 * @param {Lists["bypasses"]} list
 */
function bypasses(queue, { nodes, pageInfo }) {
  const rows = table(
    nodes,
    (row) => row.at + row.to,
    [
      { title: "Move", kind: "main", cell: (row) => html`${hash(row.from)} to ${commitLink(queue, row.to)}` },
      { title: "Kind", kind: "tight", cell: (row) => moveBadge(row) },
      { title: "When", kind: "number", cell: (row) => ago(row.at) },
    ],
    "",
  );
  return panel({ id: "bypasses", title: "Moves by another hand" }, [rows, pager("bypasses", pageInfo)]);
}

/** @param {Lists["closed"]} list */
function closedIncidents({ nodes, pageInfo }) {
  const rows = table(
    nodes,
    (row) => row.id,
    [
      { title: "Incident", kind: "main", cell: (row) => html`<strong>${label(row.kind)}</strong><p class="quiet">${row.detail}</p>` },
      { title: "Closed by", cell: (row) => row.closure && said(row.closure) },
    ],
    "",
  );
  return panel({ id: "closed-incidents", title: "Closed incidents" }, [rows, pager("closed", pageInfo)]);
}

/** @param {Lists["bypasses"]["nodes"][number]} move */
function moveBadge({ rewritten, unrecorded }) {
  if (rewritten) return badge(["bad", "alert", "History rewritten"]);
  return badge(["warn", "branch", unrecorded ? "Since the backup" : "Bypass"]);
}
