/** @import { CandidatePurpose, Carriage } from "../api/types.js" */

/**
 * @typedef {object} Run
 * @property {Carriage} candidate
 * @property {Carriage["steps"]} steps What it adds to the candidate ahead of it.
 * @property {Run[]} behind The candidates built on it. The first goes on along the same track, and the others branch off.
 */

/** @type {Record<CandidatePurpose, number>} */
const distanceFromMainLine = { HOTFIX: 0, TRAIN: 1, BATCH: 1, HEDGE: 2, PROBE: 3, TARGET_TEST: 4 };

/**
 * Arranges the current candidates as a tree, and returns those that stand directly on the target.
 * @param {Carriage[]} candidates
 * @returns {Run[]}
 */
export function layTrack(candidates) {
  /** @type {Run[]} */
  const runs = candidates
    .toSorted((a, b) => distanceFromMainLine[a.purpose] - distanceFromMainLine[b.purpose] || a.attempt - b.attempt)
    .map((candidate) => ({ candidate, steps: candidate.steps.filter((step) => !step.landedSince), behind: [] }));
  /** @type {Run[]} */
  const onTarget = [];
  for (const run of runs) {
    // A candidate can outlive its parent. It then stands on the nearest one that it still contains, with more to carry.
    const endingAt = (/** @type {string} */ commit) => runs.filter(({ candidate }) => candidate.commit === commit);
    const coupling = run.steps.findLastIndex((step) => step.inherited && endingAt(step.commit).length > 0);
    const ahead = endingAt(run.steps[coupling]?.commit ?? "");
    const parent = ahead.find(({ candidate }) => candidate.id === run.candidate.parentId) ?? ahead[0];
    run.steps = run.steps.slice(coupling + 1);
    (parent?.behind ?? onTarget).push(run);
  }
  return onTarget;
}
