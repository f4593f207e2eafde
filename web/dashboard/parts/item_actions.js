/** @import { Admission, ItemDetail, ItemRow, Priority, QueueGlance, Risk } from "../api/types.js" */
/** @import { Action } from "./dialog.js" */
import * as api from "../api/generated.js";
import { ask, Failure } from "../api/request.js";
import { may } from "../api/session.js";
import { count, label } from "../lib/format.js";
import { choiceField, reasonField, textField } from "./forms.js";

/** @param {ItemRow} item */
const isSetAside = (item) => !item.closed && ["BLOCKED", "FAILED", "STALE"].includes(item.state);

/** @param {Priority} chosen */
function priorityField(chosen) {
  const priorities = Object.keys(api.priorityMeanings);
  return choiceField(
    "Priority",
    "priority",
    priorities.map((priority) => [priority, label(priority)]),
    chosen,
  );
}

/**
 * A rejection is an answer to the API, and a failure to the person who asked.
 * @param {Admission[]} admissions
 */
function describe(admissions) {
  const sentence = (/** @type {Admission} */ { change, outcome, detail }) =>
    outcome === "ADMITTED" ? `${change} is queued.` : `${change} was ${outcome.toLowerCase()}: ${detail}.`;
  if (admissions.some(({ outcome }) => outcome === "REJECTED")) throw new Failure(admissions.map(sentence).join("\n"));
  if (admissions.length <= 3) return admissions.map(sentence).join(" ");
  const deferred = admissions.filter(({ outcome }) => outcome === "DEFERRED").length;
  return `${count(admissions.length, "change")} were queued${deferred ? `, ${deferred} of them deferred` : ""}.`;
}

/** @param {string} text */
const words = (text) => text.split(/\s+/).filter(Boolean);

/**
 * @param {QueueGlance} queue
 * @returns {Action}
 */
export const addAction = ({ name: queue, forge }) => ({
  verb: "Add",
  subject: `changes to ${queue}`,
  effect: "Each is pinned at the commit that it has now, and lands once its checks pass.",
  fields: [
    forge
      ? textField("Pull requests", { name: "changes", required: true, placeholder: "#7" }, "Their numbers, addresses or branches, with spaces between them.")
      : textField("Changes", { name: "changes", required: true, placeholder: "my-branch" }, "Branches, refs or commits, with spaces between them."),
    textField("After", { name: "after" }, "Optional. Changes in the queue that must land first."),
    may("priority.manage") && priorityField("NORMAL"),
    choiceField(
      "Risk",
      "risk",
      [
        ["", "By its paths"],
        ["LOW", "Low"],
        ["HIGH", "High: test it alone"],
      ],
      "",
    ),
  ],
  run: async (field) => {
    // Asking for NORMAL would lower the priority of a change that is already in line.
    const priority = field("priority") && field("priority") !== "NORMAL" ? /** @type {Priority} */ (field("priority")) : null;
    const input = { queue, changes: words(field("changes")), after: words(field("after")), priority, risk: /** @type {Risk} */ (field("risk")) || null };
    return describe((await ask(api.enqueue, { input })).enqueue.admissions);
  },
});

const pendingNote = "is already being pushed. This takes effect only if it does not land.";

/** @typedef {(input: {queue: string, item: string}, item: ItemRow) => Omit<Action, "subject">} ItemAction */

/** @type {ItemAction} */
const retry = (input) => ({
  verb: "Retry",
  effect: "It joins the line again, at the revision that it pinned.",
  run: async () => describe([(await ask(api.retryItem, { input })).retryItem.admission]),
});

/** @type {ItemAction} */
const prioritize = (input, item) => ({
  verb: "Prioritize",
  effect: "Priority changes what is tested first. It waives no check.",
  fields: [priorityField(item.priority), reasonField()],
  run: async (field) => {
    const priority = /** @type {Priority} */ (field("priority"));
    await ask(api.prioritizeItem, { input: { ...input, priority, reason: field("reason") } });
    return `${item.change} now has ${label(priority).toLowerCase()} priority.`;
  },
});

/** @type {ItemAction} */
const hold = (input, item) => ({
  verb: "Hold",
  effect: "It does not land until it is released, and then gets its place back.",
  fields: reasonField(),
  run: async (field) => {
    const { pending } = (await ask(api.holdItem, { input: { ...input, reason: field("reason") } })).holdItem;
    return `${item.change} ${pending ? pendingNote : "is held."}`;
  },
});

/** @type {ItemAction} */
const release = (input, item) => ({
  verb: "Release",
  effect: "The hold is lifted, and it gets its place back.",
  run: async () => {
    await ask(api.releaseItem, { input });
    return `${item.change} is released.`;
  },
});

/** @type {ItemAction} */
const remove = (input, item) => ({
  verb: "Remove",
  effect: "It leaves the queue, and its checks are cancelled. The branch is not touched.",
  grave: true,
  fields: reasonField(),
  run: async (field) => {
    const answer = (await ask(api.removeItem, { input: { ...input, reason: field("reason") } })).removeItem;
    if (answer.item?.state === "COMPLETED") return `${item.change} had already landed.`;
    return `${item.change} ${answer.pending ? pendingNote : "is removed."}`;
  },
});

/** @type {ItemAction} */
const revert = (input) => ({
  verb: "Revert",
  effect: "A branch that undoes it is pushed, and queued like any other change.",
  grave: true,
  fields: reasonField(),
  run: async (field) => describe([(await ask(api.revertItem, { input: { ...input, reason: field("reason") } })).revertItem.admission]),
});

/**
 * What the viewer may do to an item as it stands.
 * @param {string} queue
 * @param {ItemRow} item
 * @returns {Action[]}
 */
export function itemActions(queue, item) {
  const inLine = !item.closed && !isSetAside(item);
  // One that joins the line by itself can be steered like one in it. Only its proposal checks could be retried.
  const deferred = !item.closed && ["REVIEW_MISSING", "NOT_READY", "QUEUE_FULL"].includes(item.reason ?? "");
  const pastRetrying = deferred && (item.reason !== "NOT_READY" || Boolean(item.pullRequest?.blockers.length));
  const offered = [
    isSetAside(item) && !pastRetrying && !item.hold && item.state !== "STALE" && may("enqueue") && retry,
    (inLine || deferred) && may("priority.manage") && prioritize,
    (inLine || deferred) && !item.hold && may("remove") && hold,
    !item.closed && item.hold && may("remove") && release,
    !item.closed && may("remove") && remove,
    item.state === "COMPLETED" && may("enqueue") && revert,
  ];
  return offered.flatMap((make) => (make ? { subject: item.change, ...make({ queue, item: item.id }, item) } : []));
}

/**
 * Offers to waive a check, once one has ended without a pass.
 * @param {string} queue
 * @param {ItemDetail} item
 * @returns {Action[]}
 */
export function overrideActions(queue, item) {
  const unmet = item.candidate?.evidence.filter(({ status }) => !["PENDING", "RUNNING", "PASSED", "OVERRIDDEN", "CANCELLED"].includes(status)) ?? [];
  if (unmet.length === 0 || item.closed || !may("checks.override")) return [];
  /** @type {Action} */
  const override = {
    verb: "Override",
    subject: `a check of ${item.change}`,
    effect: "This revision may then land without passing the check. It is tested alone, and the audit report marks its commit.",
    grave: true,
    fields: [
      choiceField(
        "Check",
        "check",
        unmet.map(({ check }) => [check, check]),
        null,
      ),
      textField("Reason", { name: "reason", required: true }, "It is kept in the audit log."),
    ],
    run: async (field) => {
      await ask(api.overrideCheck, { input: { queue, item: item.id, check: field("check"), reason: field("reason") } });
      return `${field("check")} is waived for ${item.change}.`;
    },
  };
  return [override];
}

/**
 * Offers to land an item without its evidence.
 * @param {string} queue
 * @param {ItemDetail} item
 * @returns {Action[]}
 */
export function breakGlassActions(queue, item) {
  if (item.closed || !may("breakglass")) return [];
  /** @type {Action} */
  const breakGlass = {
    verb: "Break glass",
    subject: `for ${item.change}`,
    effect: "This revision lands at once, whatever its checks and reviews say, and through a pause. The audit report marks its commit.",
    grave: true,
    fields: textField("Reason", { name: "reason", required: true }, "It is kept in the audit log, and sent to the queue's webhooks."),
    run: async (field) => {
      await ask(api.breakGlass, { input: { queue, item: item.id, reason: field("reason") } });
      return `${item.change} is being landed by break-glass.`;
    },
  };
  return [breakGlass];
}
