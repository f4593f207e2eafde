/** @import { CandidateDetail } from "../api/types.js" */
/** @import { ReadOutput } from "../parts/output.js" */
import { candidateOutput, candidatePurposeMeanings, candidateStateMeanings, showCandidate } from "../api/generated.js";
import { ask } from "../api/request.js";
import { useLive } from "../api/use_live.js";
import { count, label, number, shellWord, short } from "../lib/format.js";
import { html } from "../lib/html.js";
import { candidateBadge, purposeBadge } from "../parts/badges.js";
import { chosenRun, evidencePanels } from "../parts/evidence.js";
import { facts, loaded, missing, panel, table, useTitle } from "../parts/layout.js";
import { candidateLink, command, commitLink, hash, itemLink, moment } from "../parts/values.js";

/** @param {{queue: string, id: string}} props */
export function CandidatePage({ queue, id }) {
  useTitle(`Candidate ${short(id)}`);
  return loaded(useLive(showCandidate, { queue, candidate: id }, { queue }), ({ candidate }) => {
    if (!candidate) return missing("candidate", id);
    /** @type {ReadOutput} */
    const read = async (part, signal) => (await ask(candidateOutput, { queue, candidate: candidate.id, ...part }, signal)).candidate?.evidence;
    return html`
      <header class="page-head"><div class="title"><h2 class="subject">Candidate ${short(candidate.id)}</h2>${candidateBadge(candidate.state)}${purposeBadge(candidate.purpose)}</div></header>
      <section id="explanation" class="panel verdict ${candidateBadge.look(candidate.state)[0]}" aria-label="Explanation">
        <p class="summary">${candidate.reason ? label(candidate.reason) : candidateStateMeanings[candidate.state]}</p>
        ${candidate.detail && html`<p>${candidate.detail}</p>`}
        <h3>Why it was built</h3>
        <p>${candidate.rationale || candidatePurposeMeanings[candidate.purpose]}</p>
      </section>
      <div class="columns">
        <div>${evidencePanels(candidate.evidence, read)}${reproduction(candidate)}${steps(queue, candidate)}</div>
        ${details(queue, candidate)}
      </div>`;
  });
}

/**
 * @param {string} queue
 * @param {CandidateDetail} candidate
 */
function steps(queue, candidate) {
  const rows = table(
    candidate.steps,
    (step) => step.commit,
    [
      { title: "Change", kind: "main", cell: ({ item, change }) => (item ? html`${itemLink(queue, item)}<p class="quiet clipped">${item.title}</p>` : change) },
      { title: "Added by", kind: "tight", cell: (step) => `${step.inherited ? "its parent" : "itself"}${step.landedSince ? ", and landed since" : ""}` },
      { title: "Revision", kind: "tight", cell: (step) => hash(step.revision) },
      { title: "Strategy", kind: "tight", cell: (step) => label(step.strategy) },
      { title: "Result", kind: "tight", cell: (step) => hash(step.commit) },
    ],
    "It carries no change.",
  );
  return panel({ id: "steps", title: "Changes carried", note: number(candidate.steps.length) }, rows);
}

/** @param {CandidateDetail} candidate */
function reproduction(candidate) {
  const check = chosenRun(candidate.evidence)?.check;
  const line = `interlock reproduce --candidate ${candidate.id.slice(0, 12)} ${check ? `--check ${shellWord(check)}` : "--checkout-only"}`;
  const note = check ? "Checks this very commit out, and runs the check as a runner would" : "Checks this very commit out";
  return panel({ id: "reproduce", title: "Reproduce it", note }, html`<div class="padded">${command(line)}</div>`);
}

/**
 * @param {string} queue
 * @param {CandidateDetail} candidate
 */
function details(queue, candidate) {
  const whole = (/** @type {string} */ id) => html`<code>${id}</code>`;
  const entries = facts([
    ["Mergeability", label(candidate.mergeability)],
    ["Base", commitLink(queue, candidate.base)],
    ["Built on", candidate.parentId && html`candidate ${candidateLink(queue, candidate.parentId)}`],
    ["Commit", whole(candidate.commit)],
    ["Tree", candidate.tree && whole(candidate.tree)],
    ["Policy digest", whole(candidate.policyDigest)],
    ["Branch", whole(candidate.branch)],
    ["Differs in", count(candidate.pathCount, "path")],
    ["Built", moment(candidate.builtAt)],
    ["Ended", candidate.finishedAt && moment(candidate.finishedAt)],
  ]);
  return panel({ id: "details", title: "Details" }, entries);
}
