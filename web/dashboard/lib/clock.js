import { Store } from "./store.js";

// A Date header has whole seconds, and takes a while to arrive.
const toleratedSkewMs = 3000;
let skewMs = 0;

/** The server's time, so that a browser whose clock is wrong still shows true waits. */
export const now = () => Date.now() + skewMs;

/** @param {string | null} header */
export function noteServerDate(header) {
  const skew = Date.parse(header ?? "") - Date.now();
  if (!Number.isNaN(skew)) skewMs = Math.abs(skew) > toleratedSkewMs ? skew : 0;
}

/** Ticks each second. */
export const clock = new Store(now());
setInterval(() => document.hidden || clock.set(now()), 1000);

/** @param {number} ms */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export const minute = 60_000;
export const hour = 60 * minute;
export const day = 24 * hour;

/**
 * Reads a time from a URL. One that is malformed, or that the API could not take, is null.
 * @param {string | null} written
 */
export function parseTime(written) {
  const time = Date.parse(written ?? "");
  return time >= 0 && time < Date.UTC(10_000, 0) ? time : null;
}

/** @param {number | null} time */
export const isoTime = (time) => (time === null ? null : new Date(time).toISOString());
