/** @import { Lane, RequestRow, RunnerRow } from "../api/types.js" */
import { laneMeanings, listRunners } from "../api/generated.js";
import { useLive } from "../api/use_live.js";
import { label, number } from "../lib/format.js";
import { html } from "../lib/html.js";
import { pathTo } from "../lib/router.js";
import { badge } from "../parts/badges.js";
import { shareBar } from "../parts/charts.js";
import { empty, loaded, panel, table, useTitle } from "../parts/layout.js";
import { ago, elapsed, hash } from "../parts/values.js";

const lanes = /** @type {Lane[]} */ (Object.keys(laneMeanings));
const shownPerLane = 50;

export function RunnersPage() {
  useTitle("Runners");
  // A runner comes and goes without an event.
  const answer = useLive(listRunners, {}, { paceMs: 1000, idleMs: 3000 });
  const body = loaded(answer, ({ runners, checkRequests }) => [connected(runners), ...lanes.map((name) => lane(name, checkRequests))]);
  return html`<header class="page-head"><h1>Runners</h1></header>${body}`;
}

/** @param {RunnerRow[]} runners */
function connected(runners) {
  const rows = table(
    runners,
    (runner) => `${runner.token} ${runner.name} ${runner.connectedAt}`,
    [
      {
        title: "Runner",
        kind: "main",
        cell: ({ name, token }) => html`<strong>${name}</strong><p class="quiet">${token ? `token ${token}` : "the server's own"}</p>`,
      },
      { title: "Busy", cell: ({ busy, slots }) => html`<div class="busy">${busy} of ${slots} slots busy${shareBar(busy / slots)}</div>` },
      { title: "Labels", cell: (runner) => runner.labels.join(", ") },
      { title: "Connected", kind: "number", cell: (runner) => ago(runner.connectedAt) },
    ],
    "No runner is connected, so only external checks can pass.",
  );
  return panel({ id: "runners", title: "Connected", note: number(runners.length) }, rows);
}

/**
 * @param {Lane} name
 * @param {RequestRow[]} requests
 */
function lane(name, requests) {
  const waiting = requests.filter((request) => request.lane === name);
  const rows = table(
    waiting.slice(0, shownPerLane),
    (request) => `${request.queue} ${request.subject} ${request.commit} ${request.check}`,
    [
      { title: "Check", kind: "main", cell: (request) => html`<strong>${request.check}</strong><p class="quiet clipped">${request.subject}</p>` },
      { title: "Queue", kind: "tight", cell: ({ queue }) => html`<a href=${pathTo(["queues", queue])}>${queue}</a>` },
      { title: "Commit", kind: "tight", cell: (request) => hash(request.commit) },
      { title: "Needs", cell: ({ labels, servable }) => html`${labels.join(", ")} ${!servable && badge(["warn", "alert", "No runner suits it"])}` },
      { title: "Waited", kind: "number", cell: (request) => elapsed(request.requestedAt) },
    ],
    "No check waits here.",
  );
  const more = waiting.length > shownPerLane && empty(`More wait behind these ${shownPerLane}.`);
  return panel({ id: `lane-${name.toLowerCase()}`, title: `${label(name)} lane`, note: laneMeanings[name] }, [rows, more]);
}
