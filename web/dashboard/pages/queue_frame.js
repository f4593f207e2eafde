/** @import { QueueGlance } from "../api/types.js" */
import { h } from "preact";
import { showQueue } from "../api/generated.js";
import { may } from "../api/session.js";
import { useLive } from "../api/use_live.js";
import { html } from "../lib/html.js";
import { address, pathTo } from "../lib/router.js";
import { queueBadges } from "../parts/badges.js";
import { actionButton } from "../parts/dialog.js";
import { shownMoment } from "../parts/history.js";
import { addAction } from "../parts/item_actions.js";
import { loaded, missing, notice } from "../parts/layout.js";
import { operationActions } from "../parts/queue_actions.js";
import { destination } from "../parts/values.js";
import { CandidatePage } from "./candidate.js";
import { CoveragePage } from "./coverage.js";
import { InsightsPage } from "./insights.js";
import { ItemPage } from "./item.js";
import { PipelinesPage } from "./pipelines.js";
import { ProposalPage, ProposalsPage } from "./proposals.js";
import { RunPage } from "./run.js";
import { SubmissionsPage } from "./submissions.js";
import { TrainPage } from "./train.js";
import { ValidationPage } from "./validation.js";

const tabs = [
  { text: "Train", path: [], covers: ["", "items", "candidates"] },
  { text: "Proposals", path: ["proposals"], covers: ["proposals"] },
  { text: "Submissions", path: ["submissions"], covers: ["submissions"] },
  { text: "Coverage", path: ["coverage"], covers: ["coverage", "validations"] },
  { text: "Pipelines", path: ["pipelines"], covers: ["pipelines", "runs"] },
  { text: "Insights", path: ["insights"], covers: ["insights"] },
];

/**
 * What every page of a queue has around it: its standing now, its controls and its tabs.
 * @param {{name: string, rest: string[]}} props
 */
export function QueueFrame({ name, rest }) {
  const [section = ""] = rest;
  const tab = (/** @type {(typeof tabs)[number]} */ { text, path, covers }) =>
    html`<a href=${pathTo(["queues", name, ...path])} aria-current=${covers.includes(section) && "page"}>${text}</a>`;
  return loaded(useLive(showQueue, { queue: name }, { queue: name }), ({ queue }) => {
    if (!queue) return missing("queue named", name);
    return html`
      <header class="page-head">
        <div>
          <div class="title"><h1>${queue.name}</h1><div class="badges" id="standing">${queueBadges(queue)}</div></div>
          ${destination(queue)}
        </div>
        <div class="tools">${!queue.archived && shownMoment() === null && controls(queue)}</div>
      </header>
      <nav class="tabs" aria-label="Pages of ${queue.name}">${tabs.map(tab)}<a href=${pathTo(["audit"], { queue: name })}>Audit</a></nav>
      <div id="notices">${queue.notices.map((text) => notice(queue.health === "UNHEALTHY" ? "bad" : "warn", text))}</div>
      ${content(queue, rest)}`;
  });
}

/** @param {QueueGlance} queue */
const controls = (queue) => [...operationActions(queue).map((action) => actionButton(action)), may("enqueue") && actionButton(addAction(queue), "primary")];

/**
 * @param {QueueGlance} queue
 * @param {string[]} path
 */
function content(queue, [section, ...rest]) {
  // An item can be named by its branch, which may have slashes.
  const id = rest.join("/");
  if (!section) return h(TrainPage, { queue });
  if (section === "items" && id) return h(ItemPage, { queue: queue.name, id, key: id });
  if (section === "candidates" && id) return h(CandidatePage, { queue: queue.name, id, key: id });
  if (section === "validations" && /^\d{1,9}$/.test(id)) return h(ValidationPage, { queue: queue.name, attempt: Number(id), key: id });
  if (section === "proposals") return id ? h(ProposalPage, { queue: queue.name, change: id, key: id }) : h(ProposalsPage, { queue: queue.name });
  if (section === "submissions" && !id) return h(SubmissionsPage, { queue: queue.name });
  if (section === "coverage" && !id) return h(CoveragePage, { queue });
  if (section === "pipelines" && !id) return h(PipelinesPage, { queue: queue.name });
  if (section === "runs" && /^\d{1,9}$/.test(id)) return h(RunPage, { queue: queue.name, number: Number(id), key: id });
  if (section === "insights" && !id) return h(InsightsPage, { queue });
  return missing("page at", address.value.pathname);
}
