/** @import { ReadOutput } from "../parts/output.js" */
import { showValidation, validationOutput, validationPurposeMeanings, validationStateMeanings } from "../api/generated.js";
import { ask } from "../api/request.js";
import { useLive } from "../api/use_live.js";
import { html } from "../lib/html.js";
import { validationBadge } from "../parts/badges.js";
import { evidencePanels } from "../parts/evidence.js";
import { facts, loaded, missing, panel, useTitle } from "../parts/layout.js";
import { commitLink, moment } from "../parts/values.js";

/** @param {{queue: string, attempt: number}} props */
export function ValidationPage({ queue, attempt }) {
  useTitle(`Post-merge run ${attempt}`);
  /** @type {ReadOutput} */
  const read = async ({ offset, last }, signal) => (await ask(validationOutput, { queue, attempt, offset, last }, signal)).queue?.validation?.evidence;
  return loaded(useLive(showValidation, { queue, attempt }, { queue }), (data) => {
    const run = data.queue?.validation;
    if (!run) return missing("post-merge run", String(attempt));
    const details = facts([
      ["Commit", commitLink(queue, run.commit)],
      ["Why", validationPurposeMeanings[run.purpose]],
      ["Base", run.base && commitLink(queue, run.base)],
      ["Asked by", run.requestedBy],
      ["Asked", moment(run.requestedAt)],
      ["Ended", run.finishedAt && moment(run.finishedAt)],
    ]);
    return html`
      <header class="page-head"><div class="title"><h2 class="subject">Post-merge run ${attempt}</h2>${validationBadge(run.state)}</div></header>
      <section class="panel verdict ${validationBadge.look(run.state)[0]}" aria-label="Explanation">
        <p class="summary">${validationStateMeanings[run.state]}</p>
        ${run.detail && html`<p>${run.detail}</p>`}
      </section>
      <div class="columns"><div>${evidencePanels(run.evidence, read)}</div>${panel({ id: "details", title: "Details" }, details)}</div>`;
  });
}
