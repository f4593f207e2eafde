/** @import { Carriage } from "../api/types.js" */

/**
 * @typedef {object} Run
 * @property {Carriage} candidate
 * @property {Carriage["steps"]} steps What it adds to the candidate ahead of it.
 * @property {Run[]} behind The candidates built on it. The first goes on along the same track.
 */

/**
 * @param {Carriage[]} candidates
 * @returns {Run[]}
 */
export function layTrack(candidates) {
  return candidates.map((candidate) => ({ candidate, steps: candidate.steps, behind: [] }));
}
