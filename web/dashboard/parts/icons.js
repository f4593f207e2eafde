import { html } from "../lib/html.js";

const ring = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5";

const paths = {
  check: "M3 8.5l3.25 3.25L13 4.75",
  cross: "M4 4l8 8M12 4l-8 8",
  clock: `${ring}M8 4.75V8l2.25 1.5`,
  spinner: "M8 2a6 6 0 1 1-6 6",
  ring: "M8 3.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9",
  alert: "M8 2L1.5 13.5h13zM8 6.5v3M8 11.5v.01",
  barred: `${ring}M3.6 3.6l8.8 8.8`,
  dash: "M4 8h8",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  play: "M5 3v10l8-5z",
  snow: "M8 1.5v13M2.4 4.75l11.2 6.5M2.4 11.25l11.2-6.5",
  drain: "M8 2v8M4.5 7L8 10.5L11.5 7M3 13.5h10",
  up: "M8 13V3M4 7l4-4l4 4",
  left: "M10 3.5L5.5 8l4.5 4.5",
  right: "M6 3.5L10.5 8L6 12.5",
  question: "M5.5 6a2.5 2.5 0 1 1 3.6 2.25C8.4 8.6 8 9 8 10M8 13v.01",
  again: "M13.5 8a5.5 5.5 0 1 1-1.8-4.1M12.5 1.5v3h-3",
  plus: "M8 3v10M3 8h10",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9M10.5 10.5L14 14",
  branch: "M4.5 2v12M4.5 10.5c0-3.5 7-1.5 7-6.5M9.5 5.5l2-2l2 2",
  layers: "M8 2l6 3.25L8 8.5L2 5.25zM2 9l6 3.25L14 9",
  flag: "M3.5 14V2.5h9l-2 3l2 3h-9",
  copy: "M5.5 5.5h8v8h-8zM10.5 3V2.5h-8v8H3",
};

/** @typedef {keyof typeof paths} Icon */

/** @param {Icon} name */
export const icon = (name) => html`<svg class="icon ${name}" viewBox="0 0 16 16" aria-hidden="true"><path d=${paths[name]} /></svg>`;
