/** @import { View } from "../lib/html.js" */
import { dateTime } from "../lib/format.js";
import { html } from "../lib/html.js";
import { empty, table } from "./layout.js";

/**
 * A chart of two measures over time: a solid one, and a hatched one above it, so that colour is not needed.
 * @template Bucket
 * @typedef {object} Chart
 * @property {[Measure<Bucket>, Measure<Bucket>]} measures
 * @property {boolean} [overlapping] The second measure counts from the axis, and not from the top of the first.
 * @property {(value: number) => string} write
 * @property {number[]} units Round amounts, of which the axis's steps are a small multiple.
 * @property {string} whenEmpty
 */

/**
 * @template Bucket
 * @typedef {{name: string, of: (bucket: Bucket) => number | null}} Measure
 */

const gridSteps = 4;

/**
 * @param {number} highest
 * @param {number[]} units
 */
function gridStep(highest, units) {
  const needed = highest / gridSteps;
  const unit = units.findLast((candidate) => candidate <= needed) ?? 1;
  const magnitude = 10 ** Math.max(0, Math.floor(Math.log10(needed / unit)));
  return unit * magnitude * ([1, 2, 3, 5].find((multiple) => unit * magnitude * multiple >= needed) ?? 10);
}

const timeFormat = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const dayFormat = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

/**
 * @template {{since: string}} Bucket
 * @param {Bucket[]} buckets
 * @param {number} bucketSeconds
 * @param {Chart<Bucket>} chart
 */
export function columnChart(buckets, bucketSeconds, { measures, overlapping, write, units, whenEmpty }) {
  const [solid, hatched] = measures;
  const top = (/** @type {Bucket} */ bucket) => (hatched.of(bucket) ?? 0) + (overlapping ? 0 : (solid.of(bucket) ?? 0));
  const filled = buckets.filter((bucket) => top(bucket) > 0);
  if (filled.length === 0) return empty(whenEmpty);
  const step = gridStep(Math.max(...filled.map(top)), units);
  const height = (/** @type {number} */ value) => ({ height: `${(value / (step * gridSteps)) * 100}%` });
  const written = (/** @type {Measure<Bucket>} */ measure, /** @type {Bucket} */ bucket) => write(measure.of(bucket) ?? 0);
  const column = (/** @type {Bucket} */ bucket) => html`
    <div title=${[dateTime(bucket.since), ...(top(bucket) > 0 ? measures : []).map((measure) => `${measure.name}: ${written(measure, bucket)}`)].join("\n")}>
      <i class="hatched" style=${height(top(bucket) - (solid.of(bucket) ?? 0))}></i><i class="solid" style=${height(solid.of(bucket) ?? 0)}></i>
    </div>`;
  const format = bucketSeconds > 3600 ? dayFormat : timeFormat;
  const labelEvery = Math.ceil(buckets.length / 5);
  const figures = table(
    filled,
    (bucket) => bucket.since,
    [
      { title: "From", cell: (bucket) => dateTime(bucket.since) },
      ...measures.map((measure) => numberColumn(measure.name, (/** @type {Bucket} */ bucket) => written(measure, bucket))),
    ],
    "",
  );
  return html`
    <figure class="chart">
      <figcaption><span><i class="solid"></i>${solid.name}</span><span><i class="hatched"></i>${hatched.name}</span></figcaption>
      <div class="plot" aria-hidden="true">
        <div class="scale">${Array.from({ length: gridSteps + 1 }, (_, line) => html`<span>${write(step * (gridSteps - line))}</span>`)}</div>
        <div class="bars">${buckets.map(column)}</div>
        <div class="times">${buckets.map(({ since }, index) => html`<span>${index % labelEvery === 0 && index < buckets.length - 1 && format.format(new Date(since))}</span>`)}</div>
      </div>
    </figure>
    <details class="as-table"><summary>Show as a table</summary>${figures}</details>`;
}

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => View} cell
 */
export const numberColumn = (title, cell) => ({ title, cell, kind: /** @type {const} */ ("number") });

/** @param {number} share */
export const shareBar = (share) => html`<span class="bar"><span style=${{ width: `${share * 100}%` }}></span></span>`;

/**
 * @param {{name: string, meaning: string, value: number, written: string}[]} rows
 * @param {string} whenEmpty
 */
export function ranking(rows, whenEmpty) {
  if (rows.length === 0) return empty(whenEmpty);
  const highest = Math.max(...rows.map(({ value }) => value)) || 1;
  const entry = (/** @type {(typeof rows)[number]} */ { name, meaning, value, written }) =>
    html`<li><p><strong>${name}</strong><span>${written}</span></p>${shareBar(value / highest)}<p class="quiet">${meaning}</p></li>`;
  return html`<ol class="ranking">${rows.map(entry)}</ol>`;
}
