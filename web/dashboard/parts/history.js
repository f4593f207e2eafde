import { useRef } from "preact/hooks";
import { clock, hour, isoTime, now, parseTime } from "../lib/clock.js";
import { dateTime } from "../lib/format.js";
import { html, onValue } from "../lib/html.js";
import { amend, here, parameter } from "../lib/router.js";
import { useStore } from "../lib/store.js";
import { chosenPeriod, periodCovering, periodPicker } from "./period.js";

const notches = 600;

let lastRead = { written: /** @type {string | null} */ (null), time: /** @type {number | null} */ (null) };

/**
 * The moment that the address asks for, or null for the present. A time in the future is the present, and stays so
 * when the clock passes it, or the page would stop by itself.
 */
export function shownMoment() {
  const written = parameter("at");
  if (written !== lastRead.written) {
    const time = parseTime(written);
    lastRead = { written, time: time !== null && time < now() ? time : null };
  }
  return lastRead.time;
}

/**
 * Scrubs a queue back through its history.
 * @param {{createdAt: string}} props
 */
export function HistorySlider({ createdAt }) {
  useStore(clock);
  const at = shownMoment();
  // The scale stands still in the past, so that the thumb does not creep from under the pointer.
  const scaleEnd = useRef(now());
  if (at === null || at > scaleEnd.current) scaleEnd.current = now();
  const end = scaleEnd.current;
  const period = Math.max(chosenPeriod(hour), at === null ? 0 : periodCovering(end - at));
  // A queue's time of creation has digits beyond the millisecond.
  const start = Math.min(Math.max(Date.parse(createdAt) + 1, end - period), end - 1);
  const notch = at === null ? notches : Math.min(Math.round(((at - start) / (end - start)) * notches), notches - 1);
  const scrub = (/** @type {string} */ value) => {
    const time = Number(value) === notches ? null : start + Math.round(((end - start) * Number(value)) / notches);
    amend(here({ at: isoTime(time), line: null, aside: null }));
  };
  const shown = at === null ? "Now" : dateTime(at);
  return html`
    <div class="history">
      <label for="history">History</label>
      ${periodPicker(period, (name) => amend(here({ period: name, at: null })))}
      <input id="history" type="range" min="0" max=${notches} value=${notch} aria-valuetext=${shown} onInput=${onValue(scrub)} />
      <span class="present">
        ${shown}${at !== null && html`<a class="button small primary" href=${here({ at: null, line: null, aside: null })}>Back to live</a>`}
      </span>
    </div>`;
}
