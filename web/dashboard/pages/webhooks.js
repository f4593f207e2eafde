/** @import { DeliveryRow, WebhookRow } from "../api/types.js" */
import { useEffect } from "preact/hooks";
import { getWebhook, listWebhooks } from "../api/generated.js";
import { may } from "../api/session.js";
import { useLive } from "../api/use_live.js";
import { count, number } from "../lib/format.js";
import { html } from "../lib/html.js";
import { pathTo } from "../lib/router.js";
import { useStore } from "../lib/store.js";
import { badge } from "../parts/badges.js";
import { actionButton } from "../parts/dialog.js";
import { facts, loaded, notice, panel, table, useTitle } from "../parts/layout.js";
import { ago, command, moment } from "../parts/values.js";
import { createWebhookAction, newSecret, redeliverAction, webhookControls } from "./webhook_actions.js";

// A delivery makes no event, so it has to be asked for.
const refreshing = { paceMs: 1000, idleMs: 2000 };

/** @param {WebhookRow} webhook */
function stateBadge({ paused, failures }) {
  if (paused) return badge(["warn", "pause", "Paused"], "Its events are waiting.");
  return failures > 0 ? badge(["bad", "alert", "Failing"], `${count(failures, "attempt")} failed.`) : badge(["good", "check", "Active"]);
}

/** @param {WebhookRow} webhook */
const events = ({ on, format }) => on.join(", ") || (format === "SLACK" ? "Those that need attention" : "All");

/** @param {WebhookRow} webhook */
const formatName = ({ format }) => (format === "SLACK" ? "Slack" : "JSON");

export function WebhooksPage() {
  useTitle("Webhooks");
  const answer = useLive(listWebhooks, {}, refreshing);
  const list = (/** @type {WebhookRow[]} */ webhooks) =>
    table(
      webhooks,
      ({ name }) => name,
      [
        { title: "Webhook", kind: "main", cell: ({ name }) => html`<a href=${pathTo(["outgoing-webhooks", name])}>${name}</a>` },
        { title: "State", cell: stateBadge },
        { title: "Host", cell: ({ host }) => host },
        { title: "Format", cell: formatName },
        { title: "Events", cell: events },
        { title: "Last attempt", cell: ({ lastDelivery }) => (lastDelivery ? ago(lastDelivery.at) : "–") },
      ],
      "There are none yet. A webhook sends events to another system, or notifications to Slack.",
    );
  return html`
    <header class="page-head"><h1>Webhooks</h1><div class="tools">${may("admin") && actionButton(createWebhookAction())}</div></header>
    ${loaded(answer, ({ outgoingWebhooks }) => panel({ id: "webhooks", title: "Outgoing" }, list(outgoingWebhooks)))}`;
}

/** @param {{name: string}} props */
export function WebhookPage({ name }) {
  useTitle(name);
  const secret = useStore(newSecret);
  useEffect(() => () => newSecret.set(null), []);
  return loaded(
    useLive(getWebhook, { name }, refreshing),
    ({ outgoingWebhook: webhook, webhookDeliveries }) => html`
      <header class="page-head">
        <div>
          <div class="title"><h1>${name}</h1><div class="badges" id="standing">${stateBadge(webhook)}</div></div>
          <p class="quiet clipped">${formatName(webhook)} to ${webhook.host}</p>
        </div>
        <div class="tools">${webhookControls(webhook)}</div>
      </header>
      ${webhook.nextAttemptAt && notice("bad", html`Its events are waiting: ${webhook.lastDelivery?.failure}. The next attempt is at ${moment(webhook.nextAttemptAt)}.`)}
      ${secret?.name === name && panel({ id: "secret", title: "Signing secret", note: "It is shown only this once." }, command(secret.value))}
      ${panel({ id: "settings", title: "Settings" }, settings(webhook))}
      ${panel({ id: "deliveries", title: "Deliveries", note: "Newest first" }, deliveries(name, webhookDeliveries))}`,
  );
}

/** @param {WebhookRow} webhook */
const settings = (webhook) =>
  facts([
    ["Events", events(webhook)],
    ["Queue", webhook.queue ?? "All"],
    ["Paths", webhook.paths.join(", ")],
    ["Owners", webhook.owners.join(", ")],
    ["Created", html`${moment(webhook.createdAt)} by ${webhook.createdBy}`],
  ]);

/**
 * @param {string} name
 * @param {DeliveryRow[]} rows
 */
const deliveries = (name, rows) =>
  table(
    rows,
    ({ eventId, at }) => eventId + at,
    [
      { title: "Event", kind: "tight", cell: ({ event, eventId }) => html`<code title=${eventId}>${event}</code>` },
      { title: "Result", kind: "main", cell: ({ failure }) => html`${badge(failure ? ["bad", "cross", "Failed"] : ["good", "check", "Accepted"])} ${failure}` },
      { title: "Attempt", kind: "tight", cell: ({ attempt }) => attempt ?? "By hand" },
      { title: "Took", kind: "tight", cell: ({ durationMs }) => `${number(durationMs)} ms` },
      { title: "When", kind: "tight", cell: ({ at }) => moment(at) },
      { title: "Actions", kind: "actions", cell: (row) => row.event !== "webhook.ping" && actionButton(redeliverAction(name, row), "small") },
    ],
    "Nothing has been sent yet.",
  );
