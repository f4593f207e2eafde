/** @import * as api from "../api/types.js" */
/** @import { Icon } from "./icons.js" */
import * as meanings from "../api/generated.js";
import { label } from "../lib/format.js";
import { html } from "../lib/html.js";
import { icon } from "./icons.js";

/** @typedef {"good" | "bad" | "warn" | "busy" | "quiet"} Tone */
/** @typedef {[tone: Tone, icon: Icon, text?: string]} Look A state has a shape and words, so its colour is never needed. */

/**
 * @param {Look} look
 * @param {string} [meaning]
 */
export const badge = ([tone, shape, text], meaning) => html`<span class="badge ${tone}" title=${meaning}>${icon(shape)}${text}</span>`;

/**
 * Makes the badge of an enum. The type checker demands a look for each of its values.
 * @template {string} Value
 * @param {Record<Value, string>} meaning
 * @param {Record<NoInfer<Value>, Look>} looks
 */
function badges(meaning, looks) {
  /** @type {(value: Value) => Required<Look>} */
  const look = (value) => {
    // A page that was loaded before an upgrade can meet a value that it does not know.
    const [tone, shape, text = label(value)] = looks[value] ?? ["quiet", "question"];
    return [tone, shape, text];
  };
  return Object.assign((/** @type {Value} */ value) => badge(look(value), meaning[value]), { look });
}

export const itemBadge = badges(meanings.itemStateMeanings, {
  WAITING: ["quiet", "clock"],
  PREPARING: ["busy", "ring"],
  SPECULATING: ["busy", "spinner"],
  VALIDATING: ["busy", "spinner"],
  READY: ["good", "flag"],
  SUBMITTING: ["good", "up"],
  SUBMITTED: ["good", "up"],
  COMPLETED: ["good", "check", "Landed"],
  STALE: ["warn", "again"],
  BLOCKED: ["warn", "barred"],
  FAILED: ["bad", "cross"],
  CANCELLED: ["quiet", "dash"],
});

export const candidateBadge = badges(meanings.candidateStateMeanings, {
  PREPARING: ["quiet", "ring"],
  VALIDATING: ["busy", "spinner", "Testing"],
  PASSED: ["good", "flag"],
  SUBMITTING: ["good", "up", "Landing"],
  LANDED: ["good", "check"],
  CARRIED: ["good", "layers"],
  FAILED: ["bad", "cross"],
  INCONCLUSIVE: ["warn", "question"],
  STALE: ["quiet", "again"],
});

export const checkBadge = badges(meanings.checkStatusMeanings, {
  PENDING: ["quiet", "ring"],
  RUNNING: ["busy", "spinner"],
  PASSED: ["good", "check"],
  FAILED: ["bad", "cross"],
  ERRORED: ["warn", "alert"],
  SKIPPED: ["quiet", "right"],
  NEUTRAL: ["quiet", "question"],
  TIMED_OUT: ["bad", "clock"],
  NEVER_STARTED: ["warn", "barred"],
  OVERRIDDEN: ["warn", "flag"],
  CANCELLED: ["quiet", "dash"],
});

export const purposeBadge = badges(meanings.candidatePurposeMeanings, {
  TRAIN: ["quiet", "left"],
  BATCH: ["quiet", "layers"],
  HEDGE: ["quiet", "branch"],
  PROBE: ["quiet", "search"],
  HOTFIX: ["bad", "alert"],
  TARGET_TEST: ["warn", "question"],
});

export const diagnosisBadge = badges(meanings.diagnosisMeanings, {
  DETERMINISTIC: ["bad", "cross"],
  SUSPECTED_FLAKY: ["warn", "again"],
  INFRASTRUCTURE: ["quiet", "alert"],
});

export const riskBadge = badges(meanings.riskMeanings, {
  LOW: ["quiet", "layers", "Low risk"],
  NORMAL: ["quiet", "dash", "Normal risk"],
  HIGH: ["warn", "alert", "High risk"],
});

export const quarantineBadge = () => badge(["warn", "barred", "Quarantined"], "It runs and is recorded, but stops nothing.");

const healthBadge = badges(meanings.healthMeanings, {
  HEALTHY: ["good", "check"],
  DEGRADED: ["warn", "alert"],
  FROZEN: ["busy", "snow"],
  SUBMISSION_UNCERTAIN: ["warn", "question"],
  UNHEALTHY: ["bad", "cross"],
});

const operationBadge = badges(meanings.operationalStateMeanings, {
  ACTIVE: ["quiet", "play"],
  DRAIN_ONLY: ["warn", "drain", "Draining"],
  PAUSED: ["warn", "pause"],
  FROZEN: ["busy", "snow"],
});

export const enablementBadge = badges(meanings.enablementStateMeanings, {
  ENABLED: ["quiet", "check", "Post-merge enabled"],
  DISABLED: ["quiet", "dash", "Post-merge disabled"],
});

export const priorityBadge = badges(meanings.priorityMeanings, {
  NORMAL: ["quiet", "dash"],
  HIGH: ["busy", "up"],
  RELEASE_CRITICAL: ["warn", "flag"],
  EMERGENCY: ["bad", "alert"],
});

export const submissionBadge = badges(meanings.submissionStateMeanings, {
  PREPARED: ["busy", "ring"],
  SUBMITTING: ["busy", "spinner"],
  SUBMITTED: ["busy", "up"],
  VERIFIED: ["good", "check"],
  FAILED: ["bad", "cross"],
  UNKNOWN: ["warn", "question"],
  RECONCILED: ["quiet", "again"],
});

export const coverageBadge = badges(meanings.coverageMeanings, {
  NOT_COVERED: ["quiet", "dash"],
  PENDING: ["busy", "clock"],
  GREEN: ["good", "check"],
  RED: ["bad", "cross"],
  COVERED_BY_LATER_RUN: ["quiet", "up"],
});

export const validationBadge = badges(meanings.validationStateMeanings, {
  WAITING: ["quiet", "clock"],
  RUNNING: ["busy", "spinner"],
  GREEN: ["good", "check"],
  RED: ["bad", "cross"],
  INCONCLUSIVE: ["warn", "question"],
  SUPERSEDED: ["quiet", "up"],
  CANCELLED: ["quiet", "dash"],
});

export const proposalBadge = badges(meanings.proposalStateMeanings, {
  UNCHECKED: ["quiet", "dash"],
  UNTRUSTED: ["warn", "barred"],
  WAITING: ["quiet", "clock"],
  RUNNING: ["busy", "spinner"],
  PASSED: ["good", "check"],
  FAILED: ["bad", "cross"],
  CONFLICT: ["warn", "branch"],
  NOTHING_TO_LAND: ["quiet", "dash"],
  INCONCLUSIVE: ["warn", "question"],
  EXPIRED: ["warn", "clock"],
});

export const runBadge = badges(meanings.runStateMeanings, {
  HELD: ["warn", "pause"],
  WAITING: ["quiet", "clock"],
  RUNNING: ["busy", "spinner"],
  PASSED: ["good", "check"],
  FAILED: ["bad", "cross"],
  TIMED_OUT: ["bad", "clock"],
  ERRORED: ["warn", "alert"],
  CANCELLED: ["quiet", "dash"],
  SKIPPED: ["quiet", "right"],
});

export const standingBadge = badges(meanings.standingMeanings, {
  VERIFIED: ["good", "check"],
  OVERRIDDEN: ["warn", "flag"],
  BREAK_GLASS: ["warn", "alert"],
  BYPASS: ["warn", "branch"],
  UNEXPLAINED: ["quiet", "question"],
});

export const projectionBadge = badges(meanings.projectionStateMeanings, {
  FOLLOWING: ["good", "check"],
  BUILDING: ["busy", "spinner"],
  STOPPED: ["bad", "cross"],
});

/** @param {api.QueueGlance} queue */
export function queueBadges(queue) {
  if (queue.archived) return badge(["quiet", "dash", "Archived"]);
  return html`
    ${queue.health !== "FROZEN" && healthBadge(queue.health)}
    ${operationBadge(queue.operationalState)}
    ${enablementBadge(queue.enablement.state)}
    ${queue.openFreezeWindow && badge(["busy", "snow", `Freeze window: ${queue.openFreezeWindow.name}`], "Checks go on, and nothing lands until it ends.")}
    ${(queue.breakage || queue.targetAlarm?.red) && badge(["bad", "cross", "Target is red"], "A check fails on the target itself.")}`;
}
