import { day, hour, minute } from "../lib/clock.js";
import { html, onValue } from "../lib/html.js";
import { go, here, parameter } from "../lib/router.js";
import { options } from "./forms.js";

const periods = [
  { name: "10m", text: "Last 10 minutes", ms: 10 * minute },
  { name: "1h", text: "Last hour", ms: hour },
  { name: "1d", text: "Last day", ms: day },
  { name: "7d", text: "Last 7 days", ms: 7 * day },
  { name: "30d", text: "Last 30 days", ms: 30 * day },
  { name: "365d", text: "Last year", ms: 365 * day },
];

/**
 * The length of the period that the address names.
 * @param {number} usualMs
 */
export const chosenPeriod = (usualMs) => periods.find(({ name }) => name === parameter("period"))?.ms ?? usualMs;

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
