/** @import { QueueCard } from "../api/types.js" */
import { h } from "preact";
import { listQueues } from "../api/generated.js";
import { may } from "../api/session.js";
import { useLive } from "../api/use_live.js";
import { duration, number } from "../lib/format.js";
import { html } from "../lib/html.js";
import { parameter, pathTo } from "../lib/router.js";
import { queueBadges } from "../parts/badges.js";
import { actionButton } from "../parts/dialog.js";
import { facts, loaded, notice, pager, useTitle } from "../parts/layout.js";
import { ago, commitLink, destination, elapsed } from "../parts/values.js";
import { createAction, FirstQueue } from "./create_queue.js";

export function QueuesPage() {
  useTitle("Queues");
  const after = parameter("after");
  return loaded(useLive(listQueues, { after }, { paceMs: 1000 }), ({ queues }) => {
    if (queues.nodes.length === 0 && !after) return h(FirstQueue, {});
    return html`
      <header class="page-head"><h1>Queues</h1><div class="tools">${may("admin") && actionButton(createAction())}</div></header>
      <div class="cards">${queues.nodes.map(card)}</div>
      ${pager("after", queues.pageInfo)}`;
  });
}

const mostWagons = 14;

/** @param {QueueCard} queue */
function card(queue) {
  const [longest] = queue.longest.nodes;
  const wagons = Array.from({ length: Math.min(queue.depth, mostWagons) }, () => html`<i></i>`);
  return html`
    <article class="panel card" key=${queue.name}>
      <h2><a href=${pathTo(["queues", queue.name])}>${queue.name}</a></h2>
      ${destination(queue)}
      <div class="badges">${queueBadges(queue)}</div>
      <div class="model-train" aria-hidden="true"><b class=${queue.targetAlarm?.red && "bad"}></b>${wagons}${queue.depth > mostWagons && "…"}</div>
      <div class="figures">
        ${facts([
          ["In line", number(queue.depth)],
          ["Usual wait", queue.recentMedianWaitSeconds === null ? "–" : duration(queue.recentMedianWaitSeconds * 1000)],
          ["Longest wait", longest ? elapsed(longest.admittedAt) : "–"],
          ["Set aside", number(queue.setAside)],
        ])}
      </div>
      ${facts([
        ["Target head", commitLink(queue.name, queue.head)],
        ["Last green", queue.lastGreen ? html`${commitLink(queue.name, queue.lastGreen.commit)}, ${ago(queue.lastGreen.at)}` : "None yet"],
      ])}
      ${queue.notices.map((text) => notice("warn", text))}
    </article>`;
}
