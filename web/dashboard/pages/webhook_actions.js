/** @import { DeliveryRow, SetOutgoingWebhookInput, WebhookRow } from "../api/types.js" */
/** @import { Action } from "../parts/dialog.js" */
/** @import { Fields } from "../parts/forms.js" */
import { createOutgoingWebhook, deleteOutgoingWebhook, pingOutgoingWebhook, redeliverEvent, setOutgoingWebhook } from "../api/generated.js";
import { ask, Failure } from "../api/request.js";
import { go, pathTo } from "../lib/router.js";
import { Store } from "../lib/store.js";
import { actionButton } from "../parts/dialog.js";
import { choiceField, textField } from "../parts/forms.js";

/** It is kept only until its webhook's page is left. */
export const newSecret = new Store(/** @type {{name: string, value: string} | null} */ (null));

/** @param {WebhookRow} [webhook] */
const settingsFields = (webhook) => [
  textField(
    "URL",
    { name: "url", required: !webhook, placeholder: "https://example.com/hook" },
    webhook ? "Leave it empty to keep the present one." : "It is never shown again.",
  ),
  choiceField(
    "Format",
    "format",
    [
      ["JSON", "JSON, for programs"],
      ["SLACK", "Slack, for people"],
    ],
    webhook?.format ?? "JSON",
  ),
  textField(
    "Events",
    { name: "on", defaultValue: webhook?.on.join(", "), placeholder: "item, target.bypassed" },
    "Optional. Slack otherwise takes those that need attention, and JSON all.",
  ),
  textField("Queue", { name: "queue", defaultValue: webhook?.queue, placeholder: "All" }),
  textField("Paths", { name: "paths", defaultValue: webhook?.paths.join(", "), placeholder: "All" }),
  textField("Owners", { name: "owners", defaultValue: webhook?.owners.join(", "), placeholder: "Any" }, "As the target's CODEOWNERS names them."),
];

/**
 * Splits at commas, other than those in a pattern's braces.
 * @param {string} typed
 */
const entries = (typed) => (typed.match(/(?:\{[^}]*\}|[^,])+/g) ?? []).map((entry) => entry.trim()).filter(Boolean);

/** @param {Fields} field */
const settingsOf = (field) => ({
  format: /** @type {WebhookRow["format"]} */ (field("format")),
  on: entries(field("on")),
  queue: field("queue"),
  paths: entries(field("paths")),
  owners: entries(field("owners")),
});

/** @returns {Action} */
export const createWebhookAction = () => ({
  verb: "Create a webhook",
  subject: "",
  effect: "It is sent the events from now on, in order, until it accepts each.",
  fields: [textField("Name", { name: "name", required: true, placeholder: "deploys" }), ...settingsFields()],
  run: async (field) => {
    const name = field("name");
    const created = await ask(createOutgoingWebhook, { input: { name, url: field("url"), ...settingsOf(field) } });
    newSecret.set({ name, value: created.createOutgoingWebhook.secret ?? "" });
    go(pathTo(["outgoing-webhooks", name]));
    return `${name} is subscribed.`;
  },
});

/** @param {{delivery: DeliveryRow}} answer */
function accepted({ delivery }) {
  if (delivery.failure) throw new Failure(`It was not delivered: ${delivery.failure}`);
  return `${delivery.event} was accepted.`;
}

/**
 * @param {string} name
 * @param {DeliveryRow} delivery
 * @returns {Action}
 */
export const redeliverAction = (name, { event, eventId }) => ({
  verb: "Redeliver",
  subject: event,
  effect: "It is sent now, out of turn, with the same id.",
  run: async () => accepted((await ask(redeliverEvent, { input: { name, eventId } })).redeliverEvent),
});

/** @param {WebhookRow} webhook */
export function webhookControls(webhook) {
  const { name, paused, failures, lastDelivery } = webhook;
  const set = async (/** @type {Omit<SetOutgoingWebhookInput, "name">} */ change, /** @type {string} */ outcome) => {
    const { secret } = (await ask(setOutgoingWebhook, { input: { name, ...change } })).setOutgoingWebhook;
    if (secret) newSecret.set({ name, value: secret });
    return `${name} ${outcome}.`;
  };
  const remove = async () => {
    await ask(deleteOutgoingWebhook, { input: { name } });
    go(pathTo(["outgoing-webhooks"]));
    return `${name} is deleted.`;
  };
  const control = (/** @type {Omit<Action, "subject">} */ action) => actionButton({ subject: name, ...action });
  return [
    control({
      verb: "Ping",
      effect: "A test message is sent now.",
      run: async () => accepted((await ask(pingOutgoingWebhook, { input: { name } })).pingOutgoingWebhook),
    }),
    control({
      verb: "Edit",
      effect: "It keeps its place in the log.",
      fields: settingsFields(webhook),
      run: (field) => set({ url: field("url") || null, ...settingsOf(field) }, "is changed"),
    }),
    paused
      ? control({ verb: "Resume", effect: "It is sent the events that waited.", run: () => set({ paused: false }, "is resumed") })
      : control({ verb: "Pause", effect: "Its events wait until it is resumed.", run: () => set({ paused: true }, "is paused") }),
    failures > 0 &&
      lastDelivery &&
      actionButton({
        verb: "Skip",
        subject: lastDelivery.event,
        effect: "This one event is passed over.",
        grave: true,
        run: () => set({ skipEvent: lastDelivery.eventId }, "goes on"),
      }),
    actionButton({
      verb: "Rotate",
      subject: `the secret of ${name}`,
      effect: "The old secret signs beside the new one for 24 hours.",
      run: () => set({ rotateSecret: true }, "has a new secret"),
    }),
    control({ verb: "Delete", effect: "What it has not been sent is dropped.", grave: true, run: remove }),
  ];
}
