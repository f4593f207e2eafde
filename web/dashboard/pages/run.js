/** @import { ReadOutput } from "../parts/output.js" */
import { h } from "preact";
import { pipelineOutput, runStateMeanings, showRun } from "../api/generated.js";
import { ask } from "../api/request.js";
import { useLive } from "../api/use_live.js";
import { html } from "../lib/html.js";
import { runBadge } from "../parts/badges.js";
import { actionButton } from "../parts/dialog.js";
import { facts, loaded, panel, useTitle } from "../parts/layout.js";
import { Output } from "../parts/output.js";
import { hash, moment } from "../parts/values.js";
import { commandList, runActions } from "./pipeline_actions.js";
import { sourceOf, subjectOf, took } from "./pipelines.js";

/** @param {{queue: string, number: number}} props */
export function RunPage({ queue, number }) {
  useTitle(`Run ${number}`);
  return loaded(useLive(showRun, { queue, number }, { idleMs: 5000 }), ({ pipelineRun: run }) => {
    const delivery = { check: run.pipeline, attempt: Math.max(run.deliveries, 1), status: run.finishedAt ? run.state : "RUNNING" };
    /** @type {ReadOutput} */
    const read = async ({ offset, last }, signal) => [{ ...delivery, ...(await ask(pipelineOutput, { queue, number, offset, last }, signal)).pipelineRun }];
    const details = facts([
      ["Source", sourceOf(run)],
      ["Scheduled for", run.scheduledFor && moment(run.scheduledFor)],
      ["About", subjectOf(run)],
      ["Commit", hash(run.commit)],
      ["Inputs", run.inputs.length > 0 && run.inputs.map(({ name, value }) => html`<p><code>${name}=${value}</code></p>`)],
      ["Labels", run.labels.join(", ")],
      ["Runner", run.runner],
      ["Requested", moment(run.requestedAt)],
      ["Took", took(run)],
    ]);
    return html`
      <header class="page-head">
        <div class="title"><h2 class="subject">Run ${number} of ${run.pipeline}</h2>${runBadge(run.state)}</div>
        <div class="tools">${runActions(queue, run).map((action) => actionButton(action))}</div>
      </header>
      <section class="panel verdict ${runBadge.look(run.state)[0]}" aria-label="Explanation">
        <p class="summary">${runStateMeanings[run.state]}</p>
        ${run.detail && html`<p>${run.detail}</p>`}
      </section>
      <div class="columns">
        <div>${run.deliveries > 0 && h(Output, { run: delivery, read, key: run.deliveries })}${panel({ id: "commands", title: "Commands" }, commandList(run.commands))}</div>
        ${panel({ id: "details", title: "Details" }, details)}
      </div>`;
  });
}
