import { execute } from "./api.js";
import { byId, messageOf } from "./dom.js";
import { failureView, resultView } from "./results.js";

/** @import { Operation } from "./api.js" */

const maxResultsShown = 100;

const results = byId("results", HTMLElement);
const status = byId("status", HTMLElement);
const stopButton = byId("stop", HTMLButtonElement);

/** @type {AbortController | undefined} */
let running;

stopButton.addEventListener("click", () => {
  stop();
  results.focus();
});

/**
 * Shows an operation's results as they come, newest first, in place of any earlier run's.
 * @param {() => Operation} readOperation What it throws is shown as a failure.
 * @param {string} token
 */
export async function run(readOperation, token) {
  clear();
  running = new AbortController();
  const { signal } = running;
  stopButton.hidden = false;
  status.textContent = "Waiting…";
  results.scrollIntoView({ block: "nearest" });
  try {
    const outcome = await show(readOperation(), token, signal);
    if (!signal.aborted) finish(outcome);
  } catch (thrown) {
    if (signal.aborted) return;
    results.prepend(failureView({ message: messageOf(thrown) }));
    finish("Failed");
  }
}

/** Stops what runs, and removes what it showed. */
export function clear() {
  finish("");
  results.replaceChildren();
}

function stop() {
  finish("Stopped");
}

/** @param {string} outcome */
function finish(outcome) {
  running?.abort();
  stopButton.hidden = true;
  status.textContent = outcome;
}

/**
 * @param {Operation} operation
 * @param {string} token
 * @param {AbortSignal} signal
 * @returns {Promise<string>} How it ended.
 */
async function show(operation, token, signal) {
  const began = performance.now();
  let count = 0;
  let failed = false;
  for await (const result of execute(operation, token, signal)) {
    // Results that had already arrived keep coming after an abort.
    signal.throwIfAborted();
    failed = Boolean(result.errors?.length);
    results.prepend(resultView(result, ++count));
    results.children[maxResultsShown]?.remove();
    status.textContent = `Listening, ${count} so far`;
  }
  if (failed) return "Failed";
  return count === 1 ? `Done in ${Math.round(performance.now() - began)} ms` : `Ended after ${count} results`;
}
