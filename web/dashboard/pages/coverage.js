/** @import { CommitStatus, Interval, QueueGlance, ShowEnablementResult } from "../api/types.js" */
import { h } from "preact";
import { coverageMeanings, lookUpCommit, showEnablement } from "../api/generated.js";
import { may } from "../api/session.js";
import { useLive } from "../api/use_live.js";
import { commitOf } from "../lib/format.js";
import { html, onSubmit } from "../lib/html.js";
import { go, here, parameter } from "../lib/router.js";
import { enablementBadge } from "../parts/badges.js";
import { actionButton } from "../parts/dialog.js";
import { facts, loaded, pager, panel, useTitle } from "../parts/layout.js";
import { enablementAction } from "../parts/queue_actions.js";
import { ago, commitLink, hash, itemLink, moment } from "../parts/values.js";
import { postMergeResult, TargetCommits } from "./target_commits.js";

/** @param {{queue: QueueGlance}} props */
export function CoveragePage({ queue }) {
  const { name } = queue;
  useTitle(`Coverage of ${name}`);
  const commit = parameter("commit");
  const answer = useLive(showEnablement, { queue: name, after: parameter("versions") }, { queue: name, paceMs: 1000 });
  const breakage = answer.data?.queue?.breakage;
  const lookUp = html`
    <form class="filters" onSubmit=${onSubmit((field) => go(here({ commit: field("commit") })))}>
      <input name="commit" key=${commit} defaultValue=${commit} aria-label="Commit" placeholder="A commit's id or URI" autocomplete="off" spellcheck=${false} />
      <button type="submit">Look up</button>
    </form>
    ${commit && h(Lookup, { queue: name, commit, key: commit })}`;
  const tools = !queue.archived && may("enablement.manage") && actionButton(enablementAction(queue), "small");
  const history = loaded(answer, ({ queue: found }) => found && intervals(name, found.enablementHistory));
  return html`
    ${breakage && redTarget(name, breakage)}
    <div class="columns">
      <div>${panel({ id: "lookup", title: "Was a commit covered?" }, lookUp)}${h(TargetCommits, { queue })}</div>
      ${panel({ id: "enablement", title: "Enablement", tools }, history)}
    </div>`;
}

/** @typedef {NonNullable<ShowEnablementResult["queue"]>} Enablement */

/**
 * @param {string} queue
 * @param {NonNullable<Enablement["breakage"]>} breakage
 */
const redTarget = (queue, { state, detail, bad, openedAt, culprit }) => html`
  <section class="panel verdict bad">
    <p class="summary">The target was found red ${ago(openedAt)}.</p>
    <p>
      ${state === "FOUND" ? "The first bad commit is " : "The earliest commit known to be red is "}${commitLink(queue, bad)}
      ${culprit && html`, from ${itemLink(queue, culprit)}`}${state === "BISECTING" ? ". The search goes on." : "."}
    </p>
    ${detail && html`<p>${detail}</p>`}
  </section>`;

/** @param {{queue: string, commit: string}} props */
function Lookup({ queue, commit }) {
  return loaded(useLive(lookUpCommit, { queue, commit }, { queue, paceMs: 2000 }), ({ queueStatus }) => lookedUp(queue, queueStatus));
}

/**
 * @param {string} queue
 * @param {CommitStatus} status
 */
function lookedUp(queue, status) {
  const { commitUri, answeredForCommitUri, enablement, validation } = status;
  return facts([
    ["Commit", commitUri && html`<code>${commitOf(commitUri)}</code>`],
    ["Brought in by", answeredForCommitUri && answeredForCommitUri !== commitUri && hash(commitOf(answeredForCommitUri))],
    ["Enablement", html`${enablementBadge(enablement.state)} by version ${enablement.version}, ${boundary(queue, enablement)}`],
    ["Result", validation && html`${postMergeResult(queue, status)} ${coverageMeanings[validation.coverage]}`],
  ]);
}

/**
 * @param {string} queue
 * @param {Interval} interval
 */
const boundary = (queue, { effectiveFromCommitUri: from }) => (from ? html`from ${commitLink(queue, commitOf(from))}` : "from the first commit");

/**
 * @param {string} queue
 * @param {Enablement["enablementHistory"]} history
 */
function intervals(queue, { nodes, pageInfo }) {
  const entries = nodes.map(
    (interval) => html`
      <li key=${interval.version} class=${interval.state.toLowerCase()}>
        <p>${enablementBadge(interval.state)} ${boundary(queue, interval)}</p>
        ${interval.reason && html`<p>${interval.reason}</p>`}
        <p class="quiet">Version ${interval.version}, by ${interval.actor}, ${moment(interval.changedAtMs)}</p>
      </li>`,
  );
  return html`<ol class="intervals">${entries}</ol>${pager("versions", pageInfo)}`;
}
