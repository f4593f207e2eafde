/** @import { CheckDetail } from "../api/types.js" */
/** @import { ReadOutput } from "./output.js" */
import { h } from "preact";
import { html } from "../lib/html.js";
import { here, parameter } from "../lib/router.js";
import { badge, checkBadge, diagnosisBadge, quarantineBadge } from "./badges.js";
import { panel, table } from "./layout.js";
import { Output } from "./output.js";
import { elapsed, outsideLink } from "./values.js";

/** @param {CheckDetail} run */
const nameOf = (run) => `${run.attempt}/${run.check}`;

/**
 * The run that the address names, or else the one that a reader most likely came for.
 * @param {CheckDetail[]} runs
 */
export function chosenRun(runs) {
  const commands = runs.filter((run) => run.definition.command);
  const latest = commands.filter((run) => !commands.some(({ check, attempt }) => check === run.check && attempt > run.attempt));
  const failed = latest.find((run) => ["FAILED", "TIMED_OUT", "ERRORED"].includes(run.status));
  return commands.find((run) => nameOf(run) === parameter("run")) ?? failed ?? latest.at(-1);
}

/** @param {CheckDetail} run */
const remarks = (run) => [
  run.diagnosis && diagnosisBadge(run.diagnosis),
  run.definition.quarantined && quarantineBadge(),
  run.sampled && badge(["quiet", "search", "Sampled"], "The candidate's paths did not call for it."),
];

/**
 * Lists checks' runs, and shows the output of one.
 * @param {CheckDetail[]} runs
 * @param {ReadOutput} read
 */
export function evidencePanels(runs, read) {
  const chosen = chosenRun(runs);
  const outputLink = (/** @type {CheckDetail} */ run) =>
    html`<a href=${here({ run: nameOf(run) })} aria-current=${run === chosen} aria-label="Output of ${run.check}, attempt ${run.attempt}">Output</a>`;
  const rows = table(
    runs.toSorted((a, b) => b.attempt - a.attempt),
    nameOf,
    [
      { title: "Check", kind: "main", cell: (run) => html`<strong>${run.check}</strong> ${remarks(run)}<p class="quiet">${run.detail}</p>` },
      { title: "Status", kind: "tight", cell: (run) => checkBadge(run.status) },
      { title: "Attempt", kind: "number", cell: (run) => run.attempt },
      {
        title: "By",
        kind: "tight",
        cell: (run) => html`<span title=${run.producer}>${(run.status !== "OVERRIDDEN" && run.runner) || (run.producer ?? run.definition.producer)}</span>`,
      },
      { title: "Took", kind: "number", cell: (run) => run.startedAt && elapsed(run.startedAt, run.finishedAt ? Date.parse(run.finishedAt) : null) },
      { title: "Links", kind: "actions", cell: (run) => (run.definition.command ? outputLink(run) : run.url && outsideLink(run.url, "Open in CI")) },
    ],
    "No check applies.",
  );
  // A check that is handed to a runner again starts its output afresh.
  const output = chosen && h(Output, { run: chosen, read, key: `${nameOf(chosen)}/${chosen.deliveries}` });
  return html`${panel({ id: "evidence", title: "Evidence" }, rows)}${output}`;
}
