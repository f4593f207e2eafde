/** @import { CommitStatus, QueueGlance } from "../api/types.js" */
import { listCommits, lookUpCommits } from "../api/generated.js";
import { ask } from "../api/request.js";
import { useAnswer } from "../api/use_live.js";
import { day, isoTime, now } from "../lib/clock.js";
import { number } from "../lib/format.js";
import { html } from "../lib/html.js";
import { parameter, pathTo } from "../lib/router.js";
import { badge, coverageBadge, standingBadge, validationBadge } from "../parts/badges.js";
import { loaded, pager, panel, table } from "../parts/layout.js";
import { chosenPeriod, periodPicker } from "../parts/period.js";
import { ago, commitLink } from "../parts/values.js";

const pageSize = 30;

/**
 * A commit's coverage, linked to the run that decides it. A later run that covers it may be red, so that is said too.
 * @param {string} queue
 * @param {CommitStatus} status
 */
export function postMergeResult(queue, { validation }) {
  if (!validation?.decidedBy) return validation && coverageBadge(validation.coverage);
  const { coverage, decidedBy } = validation;
  const [tone, shape, text] = validationBadge.look(decidedBy.state);
  const shown =
    coverage === "COVERED_BY_LATER_RUN" ? badge([tone === "good" ? "quiet" : tone, shape, `Later run ${text.toLowerCase()}`]) : coverageBadge(coverage);
  return html`<a href=${pathTo(["queues", queue, "validations", String(decidedBy.attempt)])}>${shown}</a>`;
}

/**
 * Lists the target's commits. Beside them runs a line that is solid where validation was owed.
 * @param {{queue: QueueGlance}} props
 */
export function TargetCommits({ queue: { name, target, lastGreen } }) {
  const [period, after] = [chosenPeriod(7 * day), parameter("after")];
  const load = async (/** @type {AbortSignal} */ signal) => {
    const { commits } = (await ask(listCommits, { queue: name, since: isoTime(now() - period) }, signal)).auditReport;
    const start = commits.findIndex(({ commit }) => commit === after) + 1;
    const page = commits.slice(start, start + pageSize);
    const ids = page.map(({ commit }) => commit);
    const statuses = ids.length > 0 ? (await ask(lookUpCommits, { queue: name, commits: ids }, signal)).queueStatuses : [];
    const rows = page.map((commit, index) => ({ ...commit, status: statuses[index]?.status, error: statuses[index]?.error }));
    return { rows, total: commits.length, end: { hasNextPage: start + pageSize < commits.length, endCursor: ids.at(-1) ?? null } };
  };
  // Each answer reads the remote, so it is asked for less often than most.
  const answer = useAnswer(load, `${period} ${after}`, { queue: name, paceMs: 3000, idleMs: 60_000 });
  const body = loaded(answer, ({ rows, end }) => [
    table(
      rows,
      (row) => row.commit,
      [
        {
          title: "Commit",
          kind: "main",
          cell: (row) => html`
            <div class="on-line ${row.status?.enablement.state.toLowerCase() ?? ""}">
              <p class="clipped">${commitLink(name, row.commit)} ${row.title}</p>
              <p class="quiet">${row.author.name}, ${ago(row.arrivedAt)} ${row.commit === lastGreen?.commit && badge(["good", "flag", "Last green"])}</p>
              ${row.error && html`<p>${row.error.message}</p>`}
            </div>`,
        },
        { title: "Arrival", kind: "tight", cell: (row) => html`<span title=${row.detail}>${standingBadge(row.standing)}</span>` },
        {
          title: "Owed",
          kind: "tight",
          cell: ({ status }) => status && `${status.enablement.state === "ENABLED" ? "Yes" : "No"} (v${status.enablement.version})`,
        },
        { title: "Post-merge", kind: "tight", cell: ({ status }) => status && postMergeResult(name, status) },
      ],
      "No commit arrived in this period.",
    ),
    pager("after", end),
  ]);
  return panel({ id: "commits", title: `Commits of ${target}`, note: answer.data && number(answer.data.total), tools: periodPicker(period) }, body);
}
