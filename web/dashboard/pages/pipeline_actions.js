/** @import { PipelineRow, RunRow, RunState } from "../api/types.js" */
/** @import { Action } from "../parts/dialog.js" */
import { cancelRun, dispatchPipeline, releaseRun, setSchedule } from "../api/generated.js";
import { ask } from "../api/request.js";
import { may } from "../api/session.js";
import { label } from "../lib/format.js";
import { html } from "../lib/html.js";
import { go, pathTo } from "../lib/router.js";
import { choiceField, reasonField, textField } from "../parts/forms.js";

/**
 * @param {string} queue
 * @param {number} number
 */
export const runPath = (queue, number) => pathTo(["queues", queue, "runs", String(number)]);

/** @param {string[]} commands */
export const commandList = (commands) => html`<pre class="screen" tabindex="0">${commands.map((command) => `$ ${command}`).join("\n")}</pre>`;

/** @param {PipelineRow["inputs"][number]} input */
function inputField({ name, description, default: initial, required, choices }) {
  if (choices.length === 0) return textField(name, { name, required, defaultValue: initial }, description ?? undefined);
  const values = required ? choices : ["", ...choices];
  return choiceField(
    name,
    name,
    values.map((value) => [value, value]),
    initial,
  );
}

/**
 * @param {string} queue
 * @param {PipelineRow} pipeline
 * @returns {Action}
 */
const dispatchAction = (queue, { name, inputs, commands }) => ({
  verb: "Run",
  subject: name,
  effect: "It runs on the target's head. Its inputs are kept in the log.",
  fields: [commandList(commands), ...inputs.map(inputField)],
  async run(field) {
    const values = inputs.map((input) => ({ name: input.name, value: field(input.name) }));
    const { number } = (await ask(dispatchPipeline, { input: { queue, pipeline: name, inputs: values } })).dispatchPipeline;
    go(runPath(queue, number));
    return `Run ${number} is requested.`;
  },
});

/**
 * The digest keeps the consent to the commands that the dialog shows.
 * @param {string} queue
 * @param {PipelineRow} pipeline
 * @param {boolean} enabled
 * @returns {Action}
 */
const scheduleAction = (queue, { name, digest, commands }, enabled) => ({
  verb: enabled ? "Enable" : "Disable",
  subject: `the schedule of ${name}`,
  effect: enabled ? "It fires until it is disabled, or the pipeline changes." : "Runs that it has started go on.",
  fields: enabled && commandList(commands),
  async run() {
    await ask(setSchedule, { input: { queue, pipeline: name, enabled, digest } });
    return `The schedule of ${name} is ${enabled ? "enabled" : "disabled"}.`;
  },
});

/**
 * @param {string} queue
 * @param {PipelineRow} pipeline
 */
export function pipelineActions(queue, pipeline) {
  if (!may("admin")) return [];
  const { dispatch, schedule } = pipeline;
  return [...(dispatch ? [dispatchAction(queue, pipeline)] : []), ...(schedule ? [scheduleAction(queue, pipeline, !schedule.enabled)] : [])];
}

/**
 * @param {number} number
 * @param {{run: {state: RunState} | null}} answer
 */
const outcome = (number, { run }) => (run ? `Run ${number}: ${label(run.state)}.` : "It is recorded.");

/**
 * @param {string} queue
 * @param {RunRow} run
 * @returns {Action[]}
 */
export function runActions(queue, { number, state, finishedAt }) {
  const subject = `run ${number}`;
  /** @type {Action} */
  const release = {
    verb: "Release",
    subject,
    effect: "If it is part of a loop, the loop goes on until it is held again.",
    run: async () => outcome(number, (await ask(releaseRun, { input: { queue, number } })).releaseRun),
  };
  /** @type {Action} */
  const cancel = {
    verb: "Stop",
    subject,
    effect: "It is cancelled, and its commands are killed where they are.",
    fields: reasonField(),
    grave: true,
    run: async (field) => outcome(number, (await ask(cancelRun, { input: { queue, number, reason: field("reason") } })).cancelRun),
  };
  return [...(state === "HELD" && may("admin") ? [release] : []), ...(!finishedAt && may("pause") ? [cancel] : [])];
}
