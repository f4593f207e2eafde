/** @import { Carriage, CheckRun, TrainView } from "../api/types.js" */
/** @import { View } from "../lib/html.js" */
import { clock, now } from "../lib/clock.js";
import { count, duration, short } from "../lib/format.js";
import { html } from "../lib/html.js";
import { useStore } from "../lib/store.js";
import { candidateBadge, checkBadge, purposeBadge } from "./badges.js";
import { icon } from "./icons.js";
import { layTrack } from "./track.js";
import { candidatePath, commitLink, itemLink } from "./values.js";

/** @import { Run } from "./track.js" */
/** @typedef {{queue: string, time: number, usualMs: Map<string, number>}} Scene */

// A carriage has room for so many lines of each. Its page has the rest.
const shownChanges = 2;
const shownChecks = 3;

/**
 * Draws the candidates as carriages, each coupled behind the one that it was built on.
 * @param {{view: TrainView, at: number | null}} props
 */
export function Railway({ view, at }) {
  useStore(clock);
  const scene = { queue: view.name, time: at ?? now(), usualMs: usualDurations(view) };
  const runs = layTrack(view.currentCandidates);
  const idle = view.depth === 0 ? "The line is clear." : `Nothing is under test. ${count(view.depth, "change")} in line.`;
  return html`
    <div class="railway ${at === null ? "" : "past"}" role="group" aria-label="The train, from the target's head outward" tabindex="0">
      <div class="run">
        <div class="stop terminus">
          <div class="station ${view.targetAlarm?.red ? "bad" : view.targetAlarm ? "warn" : "good"}">
            <span>${view.targetAlarm?.red ? "Red target" : view.targetAlarm ? "In doubt" : "Target"}</span><strong title=${view.target}>${view.target}</strong>${commitLink(view.name, view.head)}
          </div>
        </div>
        ${runs.length > 0 ? branches(scene, runs) : html`<div class="stop clear"><p>${idle}</p></div>`}
      </div>
    </div>`;
}

/**
 * How long each check took when it last passed, which is what its progress is measured against.
 * @param {TrainView} view
 */
function usualDurations(view) {
  const runs = [...view.passed.nodes.toReversed(), ...view.currentCandidates].flatMap((candidate) => candidate.evidence);
  return new Map(runs.filter((run) => run.status === "PASSED").map((run) => [run.check, ranFor(run, 0)]));
}

/**
 * @param {CheckRun} run
 * @param {number} time
 */
const ranFor = ({ startedAt, finishedAt }, time) => (startedAt ? Math.max(0, (finishedAt ? Date.parse(finishedAt) : time) - Date.parse(startedAt)) : 0);

/**
 * @param {Scene} scene
 * @param {Run[]} runs
 * @returns {View}
 */
const branches = (scene, runs) => html`
  <ol class="branches">
    ${runs.map(
      (run) => html`
        <li class="run" key=${run.candidate.attempt}>
          <div class="stop">${carriage(scene, run)}${run.behind.length === 0 && signpost(run.candidate)}</div>
          ${run.behind.length > 0 && branches(scene, run.behind)}
        </li>`,
    )}
  </ol>`;

/**
 * @param {Scene} scene
 * @param {Run} run
 */
function carriage(scene, { candidate, steps }) {
  const [tone] = candidateBadge.look(candidate.state);
  const [, shape, purpose] = purposeBadge.look(candidate.purpose);
  const page = candidatePath(scene.queue, candidate.id);
  const checks = candidate.evidence.length > shownChecks ? candidate.evidence.toSorted(byInterest).slice(0, shownChecks - 1) : candidate.evidence;
  const others = candidate.evidence.filter((run) => !checks.includes(run));
  return html`
    <article class="carriage ${tone} ${candidate.purpose.toLowerCase()}" title=${candidate.rationale}>
      <header>
        <a href=${page}>${icon(shape)}${purpose}${steps.length > 1 && ` of ${steps.length}`}<span class="unseen"> ${short(candidate.id)}</span></a>
        ${candidateBadge(candidate.state)}
      </header>
      <div class="load">${load(scene.queue, steps, page)}</div>
      <ul class="checks">
        ${checks.map((run) => checkProgress(scene, run))}
        ${others.length > 0 && html`<li class="more"><a href=${page}>${others.length} more, ${others.filter((run) => run.status === "PASSED").length} passed</a></li>`}
      </ul>
    </article>`;
}

/**
 * Only the last carriage of a track has room beside it to say why it is there.
 * @param {Carriage} candidate
 */
const signpost = ({ rationale }) => rationale && html`<p class="signpost"><strong>Why</strong>${rationale}</p>`;

/**
 * @param {string} queue
 * @param {Carriage["steps"]} steps
 * @param {string} page
 */
function load(queue, steps, page) {
  const name = (/** @type {Carriage["steps"][number]} */ step) => (step.item ? itemLink(queue, step.item) : step.change);
  // A pull request's number says less than a branch's name.
  const titleOf = (/** @type {Carriage["steps"][number]} */ step) => step.change.startsWith("#") && html` <span class="quiet">${step.item?.title}</span>`;
  const [only] = steps;
  if (!only) return html`<p>The target alone</p>`;
  if (steps.length === 1) return html`<p>${name(only)}</p><p class="quiet">${only.item?.title}</p>`;
  if (steps.length <= shownChanges) return steps.map((step) => html`<p>${name(step)}${titleOf(step)}</p>`);
  const rest = steps.slice(1).map((step) => step.change);
  return html`<p>${name(only)}${titleOf(only)}</p><p><a class="quiet" href=${page} title=${rest.join("\n")}>+ ${rest.join(", ")}</a></p>`;
}

/**
 * @param {CheckRun} a
 * @param {CheckRun} b
 */
function byInterest(a, b) {
  const rank = (/** @type {CheckRun} */ run) => ["RUNNING", "PENDING", "PASSED"].indexOf(run.status);
  return rank(a) - rank(b);
}

/**
 * @param {Scene} scene
 * @param {CheckRun} run
 */
function checkProgress({ time, usualMs }, run) {
  const [tone, shape, text] = checkBadge.look(run.status);
  const [ranMs, usual] = [ranFor(run, time), usualMs.get(run.check)];
  const running = run.status === "RUNNING";
  const share = running && usual ? Math.min(ranMs / usual, 0.95) : Number(run.status !== "PENDING");
  return html`
    <li key=${run.check} class=${tone} title="${run.check}: ${text}${running && usual ? `, and last took ${duration(usual)}` : ""}">
      ${icon(shape)}<span class="name">${run.check}</span><span class="unseen">${text}</span>
      <span class="bar ${running && !usual ? "unknown" : ""}"><span style=${{ width: `${share * 100}%` }}></span></span>
      <span class="took">${run.startedAt && duration(ranMs)}</span>
    </li>`;
}
