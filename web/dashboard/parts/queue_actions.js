/** @import { OperationalState, QueueGlance } from "../api/types.js" */
/** @import { Action } from "./dialog.js" */
import { operationalStateMeanings, setEnablement, setOperationalState } from "../api/generated.js";
import { ask } from "../api/request.js";
import { may } from "../api/session.js";
import { choiceField, reasonField } from "./forms.js";

/** @type {{state: OperationalState, verb: string, outcome: string}[]} */
const switches = [
  { state: "ACTIVE", verb: "Resume", outcome: "active" },
  { state: "PAUSED", verb: "Pause", outcome: "paused" },
  { state: "DRAIN_ONLY", verb: "Drain", outcome: "draining" },
  { state: "FROZEN", verb: "Freeze", outcome: "frozen" },
];

/**
 * Each names the version that the viewer saw, so that it cannot undo what someone else has done since.
 * @param {QueueGlance} queue
 * @returns {Action[]}
 */
export function operationActions({ name, operationalState, operationalVersion }) {
  const offered = switches.filter(({ state }) => state !== operationalState && may([state, operationalState].includes("FROZEN") ? "freeze" : "pause"));
  return offered.map(({ state, verb, outcome }) => ({
    verb,
    subject: name,
    effect: operationalStateMeanings[state],
    grave: state === "FROZEN",
    fields: [
      reasonField(),
      state === "PAUSED" &&
        choiceField(
          "Emergencies",
          "hotfixes",
          [
            ["", "Wait too"],
            ["land", "Land all the same"],
          ],
          "",
        ),
    ],
    run: async (field) => {
      const input = { queue: name, state, reason: field("reason"), expectedVersion: operationalVersion, allowHotfixes: field("hotfixes") ? true : null };
      const { pending } = (await ask(setOperationalState, { input })).setOperationalState;
      return `${name} is ${outcome}.${pending ? " A push had already been decided, and may still move the target." : ""}`;
    },
  }));
}

/**
 * @param {QueueGlance} queue
 * @returns {Action}
 */
export function enablementAction({ name, enablement }) {
  const state = enablement.state === "ENABLED" ? "DISABLED" : "ENABLED";
  return {
    verb: state === "ENABLED" ? "Enable" : "Disable",
    subject: `post-merge validation of ${name}`,
    effect: "This holds from the target's tip onward. Changes go on landing either way.",
    fields: reasonField(),
    run: async (field) => {
      await ask(setEnablement, { input: { queue: name, state, reason: field("reason"), expectedVersion: enablement.version } });
      return `Post-merge validation of ${name} is ${state.toLowerCase()}.`;
    },
  };
}
