/** @import { ItemName, Note, QueueGlance } from "../api/types.js" */
import { h } from "preact";
import { clock, minute, now } from "../lib/clock.js";
import { dateTime, duration, short } from "../lib/format.js";
import { html } from "../lib/html.js";
import { pathTo } from "../lib/router.js";
import { useStore } from "../lib/store.js";
import { icon } from "./icons.js";
import { toast } from "./toast.js";

/** @param {string} id */
export const hash = (id) => html`<code title=${id}>${short(id)}</code>`;

/**
 * @param {string} queue
 * @param {string} id
 */
export const itemPath = (queue, id) => pathTo(["queues", queue, "items", id]);

/**
 * @param {string} queue
 * @param {string} id
 */
export const candidatePath = (queue, id) => pathTo(["queues", queue, "candidates", id]);

/**
 * @param {string} queue
 * @param {ItemName} item
 */
export const itemLink = (queue, item) => html`<a class="change" href=${itemPath(queue, item.id)} title=${item.title}>${item.change}</a>`;

/**
 * @param {string} queue
 * @param {string} id
 */
export const candidateLink = (queue, id) => html`<a href=${candidatePath(queue, id)}>${hash(id)}</a>`;

/**
 * Links a commit of the target to its coverage.
 * @param {string} queue
 * @param {string} commit
 */
export const commitLink = (queue, commit) => html`<a href=${pathTo(["queues", queue, "coverage"], { commit })}>${hash(commit)}</a>`;

/**
 * Links to an address that outside CI gave, unless it is not a web page.
 * @param {string} url
 * @param {string} text
 */
export const outsideLink = (url, text) => (/^https?:\/\//i.test(url) ? html`<a href=${url} target="_blank" rel="noopener noreferrer">${text}</a>` : url);

const forgeNames = { GITEA: "Gitea", GITHUB: "GitHub", GITLAB: "GitLab" };

/**
 * Says what a queue lands on.
 * @param {QueueGlance} queue
 */
export const destination = ({ forge, target, repo }) => html`
  <p class="quiet clipped destination" title=${repo}>
    ${forge ? html`${forgeNames[forge]} pull requests to ${target} in ${outsideLink(repo, repo.replace(/^https?:\/\//, ""))}` : `${target} in ${repo}`}
  </p>`;

/** @param {string | number} at */
export const moment = (at) => html`<time datetime=${new Date(at).toISOString()}>${dateTime(at)}</time>`;

/** @param {{since: string, until: number | null, suffix: string}} props */
function Elapsed({ since, until, suffix }) {
  useStore(clock);
  return html`<time datetime=${since} title=${dateTime(since)}>${duration((until ?? now()) - Date.parse(since))}${suffix}</time>`;
}

/**
 * The time from one instant to another, or to the present, counting up.
 * @param {string} since
 * @param {number | null} [until]
 */
export const elapsed = (since, until = null) => h(Elapsed, { since, until, suffix: "" });

/**
 * @param {string} since
 * @param {number | null} [until]
 */
export const ago = (since, until = null) => h(Elapsed, { since, until, suffix: " ago" });

/** @param {{due: string, from: number | null}} props */
function Estimate({ due, from }) {
  useStore(clock);
  const leftMs = Date.parse(due) - (from ?? now());
  // An estimate is not good to the second.
  const grain = leftMs < minute ? 5000 : minute;
  return html`<time datetime=${due} title="${dateTime(due)}, if it passes">${leftMs > 0 ? `~${duration(Math.ceil(leftMs / grain) * grain)}` : "soon"}</time>`;
}

/**
 * The time left until an item should land.
 * @param {string | null} due
 * @param {number | null} [from]
 */
export const estimate = (due, from = null) => (due ? h(Estimate, { due, from }) : html`<span class="quiet" title="There is no estimate">–</span>`);

/** @param {Note} note */
export const said = ({ actor, reason, at }) => html`${actor}, ${ago(at)}${reason && `: ${reason}`}`;

/** @param {string} text */
export function command(text) {
  const copy = () =>
    navigator.clipboard.writeText(text).then(
      () => toast("Copied."),
      () => toast("The browser refused to copy. Select the text instead."),
    );
  // A page on plain HTTP, other than on this machine, has no clipboard.
  return html`
    <div class="command">
      <pre tabindex="0">${text}</pre>
      ${navigator.clipboard && html`<button class="small" onClick=${copy}>${icon("copy")}Copy</button>`}
    </div>`;
}
