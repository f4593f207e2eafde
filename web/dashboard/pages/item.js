/** @import { ItemDetail } from "../api/types.js" */
import { h } from "preact";
import { listAttempts, showItem } from "../api/generated.js";
import { useLive } from "../api/use_live.js";
import { label, number } from "../lib/format.js";
import { html } from "../lib/html.js";
import { parameter } from "../lib/router.js";
import { itemBadge, priorityBadge, riskBadge } from "../parts/badges.js";
import { actionButton } from "../parts/dialog.js";
import { icon } from "../parts/icons.js";
import { breakGlassActions, itemActions, overrideActions } from "../parts/item_actions.js";
import { facts, loaded, missing, pager, panel, useTitle } from "../parts/layout.js";
import { candidateTable, cautions } from "../parts/rows.js";
import { candidateLink, candidatePath, commitLink, estimate, hash, itemLink, itemPath, moment, outsideLink, said } from "../parts/values.js";

/** @param {{queue: string, id: string}} props */
export function ItemPage({ queue, id }) {
  const answer = useLive(showItem, { queue, item: id, after: parameter("after") }, { queue, idleMs: 5000 });
  const item = answer.data?.queue?.item;
  useTitle(item ? `${itemBadge.look(item.state)[2]}: ${item.change}` : id);
  return loaded(answer, () => {
    if (!item) return missing("item", id);
    const emergency = answer.data?.queue?.policy.allowBreakGlass ? breakGlassActions(queue, item) : [];
    return html`
      <header class="page-head">
        <div><div class="title"><h2 class="subject">${item.change}</h2>${itemBadge(item.state)}${!item.closed && cautions(item)}</div><p class="quiet" id="item-title">${item.title}</p></div>
        <div class="tools">${[...emergency, ...overrideActions(queue, item), ...itemActions(queue, item)].map((action) => actionButton(action))}</div>
      </header>
      ${explanation(queue, item)}
      <div class="columns">
        <div>${timeline(queue, item)}${h(Attempts, { queue, item })}</div>
        ${details(queue, item)}
      </div>`;
  });
}

/**
 * @param {string} queue
 * @param {ItemDetail} item
 */
function explanation(queue, { state, candidate, conflicts, explanation: { summary, details, waitsFor, advice } }) {
  const list = (/** @type {string} */ title, /** @type {string[]} */ entries) =>
    entries.length > 0 && html`<h3>${title}</h3><ul>${entries.map((entry) => html`<li>${entry}</li>`)}</ul>`;
  return html`
    <section id="explanation" class="panel verdict ${itemBadge.look(state)[0]}" aria-label="Explanation">
      <p class="summary">${summary}</p>
      ${details.map((detail) => html`<p>${detail}</p>`)}
      ${list("It waits for", waitsFor)}
      ${list("Files that conflict", conflicts)}
      ${advice && html`<h3>What to do</h3><p>${withCommands(advice)}</p>`}
      ${candidate && html`<p><a href=${candidatePath(queue, candidate.id)}>See the checks and their output</a></p>`}
    </section>`;
}

/**
 * Sets apart the commands in a piece of advice.
 * @param {string} advice
 */
const withCommands = (advice) => advice.split(/(?<=: )(interlock .+?)(?=\. [A-Z]|$)/).map((part, index) => (index % 2 ? html`<code>${part}</code>` : part));

/**
 * Leaves out the queue's own bookkeeping where that changed nothing that is shown.
 * @param {ItemDetail["timeline"]["nodes"]} transitions
 */
const withoutRepeats = (transitions) =>
  transitions.filter(({ actor, state, detail, candidateId }, index) => {
    const last = transitions[index - 1];
    return actor !== "interlock" || state !== last?.state || detail !== last.detail || candidateId !== last.candidateId;
  });

/**
 * @param {string} queue
 * @param {ItemDetail} item
 */
function timeline(queue, { timeline: { nodes: all, pageInfo } }) {
  const nodes = withoutRepeats(all);
  const entries = nodes.map(({ event, actor, at, state, detail, candidateId }, index) => {
    const [tone, shape, text] = itemBadge.look(state);
    const newCandidate = candidateId && candidateId !== nodes[index - 1]?.candidateId;
    return html`
      <li>
        <span class="dot ${tone}">${icon(shape === "spinner" ? "play" : shape)}</span>
        <div>
          <p><strong>${text}</strong>${newCandidate && html` in candidate ${candidateLink(queue, candidateId)}`}</p>
          ${detail && html`<p>${detail}</p>`}
          <p class="quiet"><code>${event}</code> by ${actor}</p>
        </div>
        <span class="quiet">${moment(at)}</span>
      </li>`;
  });
  return panel({ id: "timeline", title: "Timeline" }, html`<ol class="timeline">${entries}</ol>${pager("after", pageInfo)}`);
}

/** @param {{queue: string, item: ItemDetail}} props */
function Attempts({ queue, item }) {
  const answer = useLive(listAttempts, { queue, item: item.id, after: parameter("attempts") }, { queue, paceMs: 1000 });
  const rows = loaded(answer, ({ queue: found }) => [
    candidateTable(queue, found?.candidates.nodes ?? [], "It has not been tested yet."),
    found && pager("attempts", found.candidates.pageInfo),
  ]);
  return panel({ id: "attempts", title: "Attempts" }, rows);
}

/**
 * @param {string} queue
 * @param {ItemDetail} item
 */
function details(queue, item) {
  const dependencies = item.dependencies.map(
    ({ change, stacked, item: other }) => html`<p><a href=${itemPath(queue, other?.id ?? change)}>${change}</a>${stacked && " (stacked)"}</p>`,
  );
  const entries = facts([
    ["Pull request", item.pullRequest && outsideLink(item.pullRequest.url, `Open ${item.change}`)],
    ["Approved by", item.pullRequest && (item.pullRequest.approvers.join(", ") || "Nobody, at this revision")],
    ["Position", item.position && number(item.position)],
    ["Lands in", item.estimatedLandingAt && estimate(item.estimatedLandingAt)],
    ["Risk", riskBadge(item.risk)],
    ["Priority", priorityBadge(item.priority)],
    ["Revision", hash(item.revision)],
    ["Author", item.author.name],
    ["Queued by", item.admittedBy],
    ["Queued", moment(item.admittedAt)],
    ["Strategy", item.strategy && label(item.strategy)],
    ["Lands after", dependencies.length > 0 && dependencies],
    ["Kept behind", item.separatedBehind && itemLink(queue, item.separatedBehind)],
    ["Waived", item.overrides.length > 0 && item.overrides.map((override) => html`<p>${override.check}, by ${said(override)}</p>`)],
    ["Held by", item.hold && said(item.hold)],
    ["Removal asked by", item.cancellationRequest && said(item.cancellationRequest)],
    ["Failures", item.failures || null],
    ["Requeues", item.requeues || null],
    ["Landed as", item.landedCommit && commitLink(queue, item.landedCommit)],
    ["Tested as", item.testedCommit && commitLink(queue, item.testedCommit)],
    ["Superseded by", item.supersededBy && itemLink(queue, item.supersededBy)],
    ["Reverts", item.reverts && itemLink(queue, item.reverts)],
    ["Reverted by", item.revertedBy && itemLink(queue, item.revertedBy)],
    ["Item", hash(item.id)],
  ]);
  return panel({ id: "details", title: "Details" }, entries);
}
