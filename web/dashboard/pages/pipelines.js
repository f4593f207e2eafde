/** @import { PipelineRow, RunRow } from "../api/types.js" */
import { listPipelines } from "../api/generated.js";
import { useLive } from "../api/use_live.js";
import { html } from "../lib/html.js";
import { here, parameter } from "../lib/router.js";
import { badge, runBadge } from "../parts/badges.js";
import { actionButton } from "../parts/dialog.js";
import { loaded, pager, panel, table, useTitle } from "../parts/layout.js";
import { ago, elapsed, hash, moment } from "../parts/values.js";
import { pipelineActions, runActions, runPath } from "./pipeline_actions.js";

/** @param {{queue: string}} props */
export function PipelinesPage({ queue }) {
  useTitle(`Pipelines of ${queue}`);
  const pipeline = parameter("pipeline");
  // Runs are the repository's events, and so are news of no queue.
  const answer = useLive(listPipelines, { queue, pipeline, after: parameter("runs") }, { paceMs: 1000, idleMs: 5000 });
  const tools = pipeline && html`<a class="button small" href=${here({ pipeline: null, runs: null })}>Show all</a>`;
  return loaded(answer, ({ pipelines, pipelineRuns }) => [
    panel({ id: "pipelines", title: "Pipelines", note: "From .interlock/ at the target's head" }, pipelineTable(queue, pipelines)),
    panel(
      { id: "runs", title: pipeline ? `Runs of ${pipeline}` : "Runs", tools },
      html`${runTable(queue, pipelineRuns.nodes)}${pager("runs", pipelineRuns.pageInfo)}`,
    ),
  ]);
}

/** @param {PipelineRow} pipeline */
function scheduleCell({ schedule }) {
  if (!schedule) return null;
  const standing = schedule.nextAt
    ? html`<p class="quiet">Next ${moment(schedule.nextAt)}, enabled by ${schedule.enabledBy}</p>`
    : html`<p>${badge(["warn", "pause", "Not enabled"], "A schedule fires only once an admin has enabled it, and until its pipeline changes.")}</p>`;
  return html`<code>${schedule.cron}</code> in ${schedule.timeZone}${standing}`;
}

/**
 * @param {string} queue
 * @param {PipelineRow[]} pipelines
 */
const pipelineTable = (queue, pipelines) =>
  table(
    pipelines,
    (pipeline) => pipeline.file,
    [
      {
        title: "Pipeline",
        kind: "main",
        cell: ({ name, file, problem }) => html`
          <a class="change" href=${here({ pipeline: name, runs: null })}>${name}</a> ${problem && badge(["bad", "cross", "Broken"])}
          <p class="quiet">${file}${problem && `: ${problem}`}</p>`,
      },
      { title: "Events", cell: ({ on, branches, tags }) => html`${on.join(", ")}<p class="quiet">${[...branches, ...tags].join(", ")}</p>` },
      { title: "Schedule", cell: scheduleCell },
      { title: "Actions", kind: "actions", cell: (pipeline) => pipelineActions(queue, pipeline).map((action) => actionButton(action, "small plain")) },
    ],
    "There are none. A pipeline is a YAML file under .interlock/ on the target.",
  );

/** @param {RunRow} run */
export const sourceOf = (run) => run.event ?? (run.source === "DISPATCH" ? `dispatch by ${run.requestedBy}` : "schedule");

/** @param {RunRow} run */
export const subjectOf = (run) => (run.pullRequest ? `#${run.pullRequest}` : run.ref.replace(/^refs\/(heads\/)?/, ""));

/** @param {RunRow} run */
export const took = (run) => run.startedAt && elapsed(run.startedAt, run.finishedAt ? Date.parse(run.finishedAt) : null);

/**
 * @param {string} queue
 * @param {RunRow[]} runs
 */
const runTable = (queue, runs) =>
  table(
    runs,
    (run) => run.number,
    [
      {
        title: "Run",
        kind: "main",
        cell: (run) => html`<a class="change" href=${runPath(queue, run.number)}>${run.pipeline} ${run.number}</a><p class="quiet">${run.detail}</p>`,
      },
      { title: "State", kind: "tight", cell: (run) => runBadge(run.state) },
      { title: "Source", cell: sourceOf },
      { title: "About", cell: (run) => html`${subjectOf(run)} ${hash(run.commit)}` },
      { title: "Took", kind: "number", cell: took },
      { title: "Requested", kind: "number", cell: (run) => ago(run.requestedAt) },
      { title: "Actions", kind: "actions", cell: (run) => runActions(queue, run).map((action) => actionButton(action, "small plain")) },
    ],
    "There have been none.",
  );
