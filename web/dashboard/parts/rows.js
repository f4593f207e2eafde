/** @import { CandidateRow, ItemRow } from "../api/types.js" */
/** @import { Column } from "./layout.js" */
import { label, percent } from "../lib/format.js";
import { html } from "../lib/html.js";
import { badge, candidateBadge, checkBadge, itemBadge, purposeBadge, riskBadge } from "./badges.js";
import { actionButton } from "./dialog.js";
import { icon } from "./icons.js";
import { itemActions } from "./item_actions.js";
import { table } from "./layout.js";
import { ago, candidateLink, itemLink, outsideLink } from "./values.js";

/**
 * @param {string} queue
 * @returns {Column<ItemRow>}
 */
export const changeColumn = (queue) => ({
  title: "Change",
  kind: "main",
  cell: (item) => html`
    ${itemLink(queue, item)} ${!item.closed && cautions(item)}
    <p class="quiet clipped">${item.pullRequest ? outsideLink(item.pullRequest.url, item.title) : item.title} · ${item.author.name}</p>`,
});

/** @param {ItemRow} item */
export const cautions = ({ risk, suspicion }) => [
  risk === "HIGH" && riskBadge(risk),
  suspicion !== null && badge(["warn", "search", `${percent(suspicion)} suspect`], "The chance that it caused a failure which is not explained yet."),
];

/** @type {Column<ItemRow>} */
export const stateColumn = { title: "State", kind: "tight", cell: (item) => itemBadge(item.state) };

/**
 * @param {string} queue
 * @returns {Column<ItemRow>}
 */
export const actionsColumn = (queue) => ({
  title: "Actions",
  kind: "actions",
  cell: (item) => itemActions(queue, item).map((action) => actionButton(action, "small plain")),
});

/** @param {Pick<CandidateRow, "reason" | "detail">} stopped */
export const why = ({ reason, detail }) => detail || (reason && label(reason));

/** @param {CandidateRow} candidate */
const checkMarks = (candidate) =>
  candidate.evidence.map(({ check, status }) => {
    const [tone, shape, text] = checkBadge.look(status);
    return html`<span class="mark ${tone}" title=${text}>${icon(shape)}${check}<span class="unseen">: ${text}</span></span>`;
  });

/**
 * @param {string} queue
 * @param {CandidateRow[]} candidates
 * @param {string} whenEmpty
 */
export const candidateTable = (queue, candidates, whenEmpty) =>
  table(
    candidates,
    (candidate) => candidate.attempt,
    [
      { title: "Candidate", kind: "tight", cell: (candidate) => candidateLink(queue, candidate.id) },
      { title: "Purpose", kind: "tight", cell: (candidate) => purposeBadge(candidate.purpose) },
      { title: "State", kind: "tight", cell: (candidate) => candidateBadge(candidate.state) },
      {
        title: "Checks",
        cell: (candidate) => html`<div class="marks">${checkMarks(candidate)}</div><p class="quiet">${why(candidate) || candidate.rationale}</p>`,
      },
      { title: "Built", kind: "number", cell: (candidate) => ago(candidate.builtAt) },
    ],
    whenEmpty,
  );
