import { day, hour, minute } from "../lib/clock.js";
import { html, onValue } from "../lib/html.js";
import { go, here, parameter } from "../lib/router.js";
import { options } from "./forms.js";

const periods = [
  { name: "10m", text: "Last 10 minutes", ms: 10 * minute, bucketMs: minute },
  { name: "1h", text: "Last hour", ms: hour, bucketMs: 2 * minute },
  { name: "1d", text: "Last day", ms: day, bucketMs: hour },
  { name: "7d", text: "Last 7 days", ms: 7 * day, bucketMs: 6 * hour },
  { name: "30d", text: "Last 30 days", ms: 30 * day, bucketMs: day },
  { name: "365d", text: "Last year", ms: 365 * day, bucketMs: 7 * day },
];

/**
 * The length of the period that the address names.
 * @param {number} usualMs
 */
export const chosenPeriod = (usualMs) => periods.find(({ name }) => name === parameter("period"))?.ms ?? usualMs;

/**
 * The length of one column of a chart of a period.
 * @param {number} periodMs
 */
export const bucketOf = (periodMs) => periods.find(({ ms }) => ms === periodMs)?.bucketMs ?? day;

/**
 * The shortest period that reaches so far back, or else the longest.
 * @param {number} ageMs
 */
export const periodCovering = (ageMs) => periods.find(({ ms }) => ms >= ageMs)?.ms ?? 365 * day;

/**
 * @param {number} chosenMs
 * @param {(period: string) => void} [choose]
 */
export const periodPicker = (chosenMs, choose = (period) => go(here({ period, after: null }))) => html`
  <select aria-label="Period" onChange=${onValue(choose)}>
    ${options(
      periods.map(({ name, text }) => [name, text]),
      periods.find(({ ms }) => ms === chosenMs)?.name ?? null,
    )}
  </select>`;
